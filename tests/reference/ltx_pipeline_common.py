"""Running upstream's whole pipelines on the tiny models, in float32 and from known noise."""

import contextlib
from unittest import mock

import torch
from ltx_pipelines.utils import helpers
from ltx_pipelines.utils.blocks import DiffusionStage
from ltx_pipelines.utils.model_paths import ModelPaths
from ltx_sampling_common import POOL, tiny_folder, transformer_file

from tools.ltx.checkpoint import GEMMA_3_FOLDER

CPU = torch.device("cpu")


def tiny_file(version, pattern):
    (path,) = tiny_folder(version).rglob(pattern)
    return str(path)


def upscaler_file(version):
    return tiny_file(version, "*-spatial-upscaler-*")


def model_paths(version):
    if version == "2.3":
        return ModelPaths.from_monolith(transformer_file(version), tiny_file(version, GEMMA_3_FOLDER))
    return ModelPaths.from_split(
        transformer_path=transformer_file(version),
        text_encoder_path=tiny_file(version, "gemma4-*"),
        video_vae_path=tiny_file(version, "*-video-vae-*"),
        audio_vae_path=tiny_file(version, "*-audio-vae-*"),
        duration_head_path=tiny_file(version, "*-duration-head-*"),
    )


def pooled_image(image_path, height, width, **_):
    """An image's "path" is the stride at which its pixels are read from the pool."""
    places = torch.arange(height * width * 3) * int(image_path) % len(POOL)
    return (POOL[places].float() / 2).reshape(1, 1, height, width, 3).permute(0, 4, 1, 2, 3)


class Float32Torch:
    """The pipelines name bfloat16 in their own text."""

    def __getattr__(self, name):
        return getattr(torch, "float32" if name == "bfloat16" else name)


@contextlib.contextmanager
def in_float32(*modules):
    """While this is entered, the pipelines of `modules` compute in float32 and take their images from the pool."""
    build = DiffusionStage._build_transformer  # It keeps the types of the file.
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.inference_mode())
        stack.enter_context(
            mock.patch.object(DiffusionStage, "_build_transformer", lambda *a, **k: build(*a, **k).float())
        )
        stack.enter_context(mock.patch.object(helpers, "load_image_and_preprocess", pooled_image))
        for module in modules:
            stack.enter_context(mock.patch.object(module, "torch", Float32Torch()))
        yield


def frame_values(chunks, shape, stride):
    frames = torch.cat(list(chunks))
    assert frames.shape == (*shape, 3)
    assert ((frames == 0) | (frames == 1)).float().mean() < 0.2 and frames.std() > 0.05  # A clamp would hide mistakes.
    return frames.flatten()[::stride]


def sound_values(sound, stride):
    assert sound.sampling_rate == 48000 and sound.waveform.abs().max() < 0.99 and sound.waveform.std() > 0.01
    return sound.waveform.T.flatten()[::stride]
