"""Drives `ltx_core` as its distilled pipeline does, without the media libraries that the pipeline needs."""

from collections.abc import Sequence
from typing import Any

import torch
from ltx_core.components.patchifiers import AudioPatchifier, VideoLatentPatchifier
from ltx_core.model.transformer import Modality
from ltx_core.tools import AudioLatentTools, VideoLatentTools
from ltx_core.types import AudioLatentShape, VideoLatentShape

FPS = 24


def video_state(latent: torch.Tensor, conditionings: Sequence[Any] = ()) -> Any:
    """From [1, channels, frames, height, width]."""
    tools = VideoLatentTools(VideoLatentPatchifier(1), VideoLatentShape.from_torch_shape(latent.shape), FPS)
    state = tools.create_initial_state(latent.device, latent.dtype, latent)
    for conditioning in conditionings:
        state = conditioning.apply_to(state, tools)
    return state


def audio_latent(tokens: torch.Tensor) -> torch.Tensor:
    """From [tokens, 128]."""
    return tokens.reshape(1, -1, 8, 16).transpose(1, 2)


def audio_state(latent: torch.Tensor) -> Any:
    tools = AudioLatentTools(AudioPatchifier(1), AudioLatentShape.from_torch_shape(latent.shape))
    return tools.create_initial_state(latent.device, latent.dtype, latent)


def modality(state: Any, text: torch.Tensor, sigma: torch.Tensor) -> Any:
    """`text` is [1, tokens, width], and `sigma` is [1]."""
    return Modality(
        latent=state.latent,
        sigma=sigma,
        timesteps=state.denoise_mask * sigma,
        positions=state.positions,
        context=text,
        keyframes_mask=state.keyframes_mask,
    )
