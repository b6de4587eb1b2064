"""Stores what `ltx_core` makes of positions, a block, the transformer and a stage of sampling, in float32."""

import tempfile
from dataclasses import replace
from pathlib import Path

import torch
from ltx_core.components.diffusion_steps import EulerAncestralDiffusionStep, EulerDiffusionStep
from ltx_core.components.noisers import GaussianNoiser
from ltx_core.components.patchifiers import AudioPatchifier, VideoLatentPatchifier
from ltx_core.conditioning import VideoConditionByKeyframeIndex, VideoConditionByLatentIndex
from ltx_core.loader import SingleGPUModelBuilder
from ltx_core.model.transformer import LTXV_MODEL_COMFY_RENAMING_MAP, LTXModelConfigurator, X0Model
from ltx_core.model.transformer.rope import generate_freq_grid_np, precompute_freqs_cis
from ltx_core.tools import AudioLatentTools, VideoLatentTools
from ltx_core.types import AudioLatentShape, VideoLatentShape, VideoPixelShape
from ltx_pipelines.utils.denoisers import SimpleDenoiser
from ltx_pipelines.utils.helpers import modality_from_latent_state, state_with_conditionings
from ltx_pipelines.utils.samplers import euler_ancestral_denoising_loop, euler_denoising_loop
from ltx_sampling_common import FPS, POOL, pooled_noise, random, save, transformer_file
from safetensors.torch import load_file

from tools.ltx import fp8

CPU = torch.device("cpu")
STREAMS = ("video", "audio")

INPUTS = {
    "video.latent": random("video", 3, 2, 3, 128),
    "audio.latent": random("audio", 7, 128),
    "first_image": random("first", 1, 2, 3, 128),
    "later_image": random("later", 1, 2, 3, 128),
    "video.text": random("video text", 11, 32),
    "audio.text": random("audio text", 11, 16),
}
TEXT = [INPUTS[f"{stream}.text"].float()[None] for stream in STREAMS]


def channels_first(name):
    return INPUTS[name].float().permute(3, 0, 1, 2)[None]


def video_state(latent, conditionings=()):
    tools = VideoLatentTools(VideoLatentPatchifier(1), VideoLatentShape.from_torch_shape(latent.shape), FPS)
    return state_with_conditionings(tools.create_initial_state(CPU, torch.float32, latent), conditionings, tools)


def audio_state(tokens):
    latent = tokens.float().reshape(1, -1, 8, 16).transpose(1, 2)
    tools = AudioLatentTools(AudioPatchifier(1), AudioLatentShape.from_torch_shape(latent.shape))
    return tools.create_initial_state(CPU, torch.float32, latent)


def plain_states():
    return video_state(channels_first("video.latent")), audio_state(INPUTS["audio.latent"])


def conditioned_states():
    images = [
        VideoConditionByKeyframeIndex(channels_first("later_image"), frame_idx=13, strength=1.0),
        VideoConditionByLatentIndex(channels_first("first_image"), strength=0.7, latent_idx=0),
    ]
    audio = audio_state(INPUTS["audio.latent"])
    audio.denoise_mask[:, :2] = 0.5
    return video_state(channels_first("video.latent"), images), audio


def positions():
    """RoPE is at the real widths, on the last tokens of a 1080p clip of 20 seconds."""
    video, audio = conditioned_states()
    out = {"video.positions": video.positions[0].mean(-1), "audio.positions": audio.positions[0].mean(-1)}
    clips = [(frames, fps) for frames in (9, 17, 25, 121, 481) for fps in (10, 24, 25, FPS, 50)]
    counts = [AudioLatentShape.from_video_pixel_shape(VideoPixelShape(1, n, 64, 64, fps)).frames for n, fps in clips]
    out["audio_token_counts"] = torch.tensor(counts, dtype=torch.int32)

    video = video_state(torch.zeros(1, 1, 75, 34, 60)).positions[:, :, -2:]
    audio = audio_state(torch.zeros(500, 128)).positions[:, :, -2:]
    for name, cells, width, extents in (
        ("video", video, 4096, [20, 2048, 2048]),
        ("cross", video[:, :1], 2048, [20]),
        ("audio", audio, 2048, [20]),
    ):
        options = {"max_pos": extents, "use_middle_indices_grid": True, "freq_grid_generator": generate_freq_grid_np}
        tables = precompute_freqs_cis(cells, width, torch.float32, **options)
        out[f"rope.{name}.cos"], out[f"rope.{name}.sin"] = (table[0].transpose(0, 1).flatten(1) for table in tables)
    return out


def modalities(states, sigmas):
    return [
        modality_from_latent_state(s, t, torch.tensor([sigma]))
        for s, t, sigma in zip(states, TEXT, sigmas, strict=True)
    ]


def block(model):
    """The timesteps' vectors are stored for one token of each mask, in rising order."""
    states, out = conditioned_states(), {}
    video, audio = modalities(states, (0.725, 0.3))
    before = model.video_args_preprocessor.prepare(video, audio), model.audio_args_preprocessor.prepare(audio, video)
    after = model.transformer_blocks[1](*(replace(args, cross_attn_perturbation_mask=1) for args in before))
    for name, state, args, result in zip(STREAMS, states, before, after, strict=True):
        mask = state.denoise_mask.flatten()
        tokens = [mask.tolist().index(value) for value in mask.unique().tolist()]
        out[f"block.{name}.input"], out[f"block.{name}.output"] = args.x[0], result.x[0]
        out[f"block.{name}.own"] = args.timesteps[0, tokens]
        out[f"block.{name}.cross"] = args.cross_scale_shift_timestep[0, tokens]
        out[f"block.{name}.text"], out[f"block.{name}.cross_gate"] = (
            args.prompt_timestep[0],
            args.cross_gate_timestep[0],
        )
    return out


def stage(model, loop, stepper, **options):
    sigmas = torch.tensor([0.975, 0.725, 0.421875, 0.0])
    with pooled_noise():
        states = [GaussianNoiser(None)(state, sigmas[0].item()) for state in conditioned_states()]
        states = loop(sigmas, *states, stepper, X0Model(model), SimpleDenoiser(*TEXT), **options)
    return [state.latent for state in states]


def outputs(version):
    builder = SingleGPUModelBuilder(LTXModelConfigurator, transformer_file(version), LTXV_MODEL_COMFY_RENAMING_MAP)
    model = builder.build(device=CPU, dtype=torch.float32).float().eval()
    results = {
        "plain": model(*modalities(plain_states(), (0.99375, 0.99375)), None),
        "conditioned": model(*modalities(conditioned_states(), (0.725, 0.3)), None),
        "euler": stage(model, euler_denoising_loop, EulerDiffusionStep()),
        "ancestral": stage(
            model, euler_ancestral_denoising_loop, EulerAncestralDiffusionStep(), model_dtype=torch.float32
        ),
    }
    out = {f"{key}.{name}": x[0] for key, pair in results.items() for name, x in zip(STREAMS, pair, strict=True)}
    return out | block(model)


def fp8_outputs():
    """With an fp8 file's weights widened."""
    with tempfile.TemporaryDirectory() as folder:
        fp8.write_tiny(Path(folder))
        stored = load_file(Path(folder) / fp8.CHECKPOINT)
    builder = SingleGPUModelBuilder(LTXModelConfigurator, transformer_file("2.3"), LTXV_MODEL_COMFY_RENAMING_MAP)
    model = builder.build(device=CPU, dtype=torch.float32).float().eval()
    for name, layer in model.named_modules():
        if (key := f"model.diffusion_model.{name}.weight") + "_scale" in stored:
            layer.weight.copy_(stored[key].float() * stored[key + "_scale"])
    results = model(*modalities(conditioned_states(), (0.725, 0.3)), None)
    return {name: x[0] for name, x in zip(STREAMS, results, strict=True)}


with torch.inference_mode():
    save("fp8", fp8_outputs())
    per_version = {f"{version}.{key}": x for version in ("2.3", "2.5") for key, x in outputs(version).items()}
    save("transformer", INPUTS | {"pool": POOL} | positions() | per_version)
