"""A clip of 896x512x121 in the PyTorch reference, with full-size random weights that are already on the GPU."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from ltx_core.components.diffusion_steps import EulerDiffusionStep
from ltx_core.model import audio_vae, transformer, upsampler, video_vae

from bench.ltx_floor import Products
from bench.ltx_reference import audio_latent, audio_state, modality, video_state
from tools.ltx.checkpoint import REAL_SIZE, files_of_2_3

SIGMAS = [1.0, 0.99375, 0.9875, 0.98125, 0.975, 0.909375, 0.725, 0.421875, 0.0]
LATENT_FRAMES, LATENT_HEIGHT, LATENT_WIDTH = 16, 16, 28
AUDIO_TOKENS, TEXT_TOKENS = 126, 1024


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def build(configurator: Any, metadata: dict[str, Any]) -> Any:
    """With values spread like those of random_weights.cpp: zeros would run faster."""
    with torch.device("meta"):
        model = configurator.from_metadata(metadata)
    model = model.to(torch.bfloat16).to_empty(device="cuda").eval()
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        is_gain = tensor.dim() == 1 and name.endswith(("weight", "std-of-means"))
        tensor.normal_(float(is_gain), 1 / math.sqrt(tensor[0].numel() if tensor.dim() > 1 else 100))
    return model


def denoise(model: Any, height: int, width: int, sigmas: list[float]) -> None:
    """One stage, on a latent of that size."""
    video = video_state(normal(1, 128, LATENT_FRAMES, height, width))
    states = [video, audio_state(audio_latent(normal(AUDIO_TOKENS, 128)))]
    texts = [normal(1, TEXT_TOKENS, width) for width in (4096, 2048)]
    schedule = torch.tensor(sigmas, device="cuda")
    for step in range(len(sigmas) - 1):
        inputs = [modality(state, text, schedule[step : step + 1]) for state, text in zip(states, texts, strict=True)]
        states = [
            replace(state, latent=EulerDiffusionStep().step(state.latent, denoised, schedule, step))
            for state, denoised in zip(states, model(*inputs, None), strict=True)
        ]
    assert all(state.latent.isfinite().all() for state in states)


def seconds(work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def both_stages(model: Any, height: int = LATENT_HEIGHT, width: int = LATENT_WIDTH) -> tuple[float, float]:
    first = seconds(lambda: denoise(model, height // 2, width // 2, SIGMAS))
    return first, seconds(lambda: denoise(model, height, width, SIGMAS[-4:]))


def denoising_seconds(sizes: list[tuple[int, int]], runs: int) -> list[float]:
    """For each width and height, the median of both stages together, after a run to warm up."""
    whole, _ = (file.metadata for file in files_of_2_3(REAL_SIZE["ltx-2.3"]).values())
    model = transformer.X0Model(build(transformer.LTXModelConfigurator, whole))
    times = ([sum(both_stages(model, height // 32, width // 32)) for _ in range(1 + runs)] for width, height in sizes)
    return [statistics.median(warm) for _, *warm in times]


def measure(runs: int) -> tuple[list[tuple[float, float]], Products]:
    """The seconds of both stages in each run, after one to warm up, and the products of a whole clip."""
    whole, upscaler_file = (file.metadata for file in files_of_2_3(REAL_SIZE["ltx-2.3"]).values())
    model = transformer.X0Model(build(transformer.LTXModelConfigurator, whole))
    upscaler = build(upsampler.LatentUpsamplerConfigurator, upscaler_file)
    decoder = build(video_vae.VideoDecoderConfigurator, whole)
    audio_decoder = build(audio_vae.AudioDecoderConfigurator, whole)
    vocoder = build(audio_vae.VocoderConfigurator, whole).float()

    products = Products()
    with products.of(model, upscaler, decoder, audio_decoder, vocoder):
        both_stages(model)
        decoder(upscaler(normal(1, 128, LATENT_FRAMES, LATENT_HEIGHT // 2, LATENT_WIDTH // 2)))
        vocoder(audio_decoder(audio_latent(normal(AUDIO_TOKENS, 128))).float())
    return [both_stages(model) for _ in range(runs)], products
