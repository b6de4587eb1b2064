"""Stores the frames and sound that `DistilledPipeline` makes with the tiny models, in float32 and from known noise."""

import torch
from ltx_pipeline_common import CPU, frame_values, in_float32, model_paths, sound_values, upscaler_file
from ltx_pipelines import distilled
from ltx_pipelines.utils.args import ImageConditioningInput
from ltx_sampling_common import FPS, POOL, pooled_noise, save

PROMPT = "A red fox is crossing a frozen lake at dawn."
FRAMES, HEIGHT, WIDTH = 17, 128, 192
FRAME_STRIDE, SOUND_STRIDE = 101, 7  # Of the values that are stored.

IMAGES = [ImageConditioningInput("3", 0, 0.9, 0), ImageConditioningInput("5", 11, 0.6, 0)]


def outputs(version):
    pipeline = distilled.DistilledPipeline(model_paths(version), upscaler_file(version), [], device=CPU)
    assert pipeline.use_ancestral_sampler == (version == "2.5")
    tokens = pipeline.prompt_encoder._build_text_encoder().tokenizer.tokenize_with_weights(PROMPT)["gemma"]
    out = {f"{version}.ids": torch.tensor([token for token, is_real in tokens if is_real], dtype=torch.int32)}
    for name, images in (("plain", []), ("images", IMAGES)):
        with pooled_noise():
            chunks, sound, _, _ = pipeline(PROMPT, 0, HEIGHT, WIDTH, FPS, images, FRAMES, tiling_config=None)
            out[f"{version}.{name}.frames"] = frame_values(chunks, (FRAMES, HEIGHT, WIDTH), FRAME_STRIDE)
        out[f"{version}.{name}.sound"] = sound_values(sound, SOUND_STRIDE)
    return out


with in_float32(distilled):
    save("clips", {"pool": POOL} | outputs("2.3") | outputs("2.5"))
