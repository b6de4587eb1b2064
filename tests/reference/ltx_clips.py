"""Stores the frames and sound that `DistilledPipeline` makes with the tiny models, in float32 and from known noise."""

from unittest import mock

import torch
from ltx_pipelines import distilled
from ltx_pipelines.utils import helpers
from ltx_pipelines.utils.args import ImageConditioningInput
from ltx_pipelines.utils.blocks import DiffusionStage
from ltx_pipelines.utils.model_paths import ModelPaths
from ltx_sampling_common import FPS, POOL, pooled_noise, save, tiny_folder, transformer_file

from tools.ltx.checkpoint import GEMMA_3_FOLDER

PROMPT = "A red fox is crossing a frozen lake at dawn."
FRAMES, HEIGHT, WIDTH = 17, 128, 192
FRAME_STRIDE, SOUND_STRIDE = 101, 7  # Of the values that are stored.

# An image's "path" is the stride at which its pixels are read from the pool.
IMAGES = [ImageConditioningInput("3", 0, 0.9, 0), ImageConditioningInput("5", 11, 0.6, 0)]


def pooled_image(image_path, height, width, **_):
    places = torch.arange(height * width * 3) * int(image_path) % len(POOL)
    return (POOL[places].float() / 2).reshape(1, 1, height, width, 3).permute(0, 4, 1, 2, 3)


class Float32Torch:
    """The pipeline names bfloat16 in its own text."""

    def __getattr__(self, name):
        return getattr(torch, "float32" if name == "bfloat16" else name)


def load(version):
    def file(pattern):
        (path,) = tiny_folder(version).rglob(pattern)
        return str(path)

    if version == "2.3":
        paths = ModelPaths.from_monolith(transformer_file(version), file(GEMMA_3_FOLDER))
    else:
        paths = ModelPaths.from_split(
            transformer_path=transformer_file(version),
            text_encoder_path=file("gemma4-*"),
            video_vae_path=file("*-video-vae-*"),
            audio_vae_path=file("*-audio-vae-*"),
            duration_head_path=file("*-duration-head-*"),
        )
    return distilled.DistilledPipeline(paths, file("*-spatial-upscaler-*"), [], device=torch.device("cpu"))


def outputs(version):
    pipeline = load(version)
    assert pipeline.use_ancestral_sampler == (version == "2.5")
    tokens = pipeline.prompt_encoder._build_text_encoder().tokenizer.tokenize_with_weights(PROMPT)["gemma"]
    out = {f"{version}.ids": torch.tensor([token for token, is_real in tokens if is_real], dtype=torch.int32)}
    for name, images in (("plain", []), ("images", IMAGES)):
        with pooled_noise():
            chunks, sound, _, _ = pipeline(PROMPT, 0, HEIGHT, WIDTH, FPS, images, FRAMES, tiling_config=None)
            frames = torch.cat(list(chunks))
        # Values on a clamp would hide mistakes.
        assert ((frames == 0) | (frames == 1)).float().mean() < 0.2 and frames.std() > 0.05
        assert sound.waveform.abs().max() < 0.99 and sound.waveform.std() > 0.01
        assert frames.shape == (FRAMES, HEIGHT, WIDTH, 3) and sound.sampling_rate == 48000
        out[f"{version}.{name}.frames"] = frames.flatten()[::FRAME_STRIDE]
        out[f"{version}.{name}.sound"] = sound.waveform.T.flatten()[::SOUND_STRIDE]
    return out


build_transformer = DiffusionStage._build_transformer  # It keeps the types of the file.

with (
    torch.inference_mode(),
    mock.patch.object(distilled, "torch", Float32Torch()),
    mock.patch.object(DiffusionStage, "_build_transformer", lambda *a, **k: build_transformer(*a, **k).float()),
    mock.patch.object(helpers, "load_image_and_preprocess", pooled_image),
):
    save("clips", {"pool": POOL} | outputs("2.3") | outputs("2.5"))
