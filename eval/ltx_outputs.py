"""What `ltx_core` makes of the files and inputs that ltx.cpp is given, in our layouts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from ltx_core.conditioning import VideoConditionByKeyframeIndex, VideoConditionByLatentIndex
from ltx_core.loader import SingleGPUModelBuilder
from ltx_core.model import audio_vae, transformer, upsampler, video_vae
from safetensors.torch import load_file

from bench.ltx_reference import audio_latent, audio_state, modality, video_state


def channels_first(x: torch.Tensor) -> torch.Tensor:
    return x.permute(3, 0, 1, 2)[None]


def channels_last(x: torch.Tensor) -> torch.Tensor:
    return x[0].permute(1, 2, 3, 0)


def velocities(model: Any, inputs: dict[str, torch.Tensor]) -> Any:
    """With a first frame, a later keyframe and unequal sigmas."""
    image = channels_first(inputs["image"])
    images = [
        VideoConditionByLatentIndex(image, strength=0.7, latent_idx=0),
        VideoConditionByKeyframeIndex(image, frame_idx=13, strength=1.0),
    ]
    video = video_state(channels_first(inputs["video"]), images)
    held = video.latent * video.denoise_mask + video.clean_latent * (1 - video.denoise_mask)
    sigmas = torch.tensor([[0.725], [0.3]], device="cuda")
    return model(
        modality(replace(video, latent=held.to(image.dtype)), inputs["video_text"][None], sigmas[0]),
        modality(audio_state(audio_latent(inputs["audio"])), inputs["audio_text"][None], sigmas[1]),
        None,
    )


def outputs(folder: Path, dtype: torch.dtype) -> Iterator[tuple[str, torch.Tensor]]:
    def build(file: str, configurator: Any, keys: Any = None) -> Any:
        builder = SingleGPUModelBuilder(configurator, str(folder / f"{file}.safetensors"), keys)
        return builder.build(device=torch.device("cuda"), dtype=dtype).to(dtype).eval()

    inputs = {name: x.to("cuda", dtype) for name, x in load_file(folder / "inputs.safetensors").items()}
    model = build("transformer", transformer.LTXModelConfigurator, transformer.LTXV_MODEL_COMFY_RENAMING_MAP)
    yield from zip(("video_velocity", "audio_velocity"), velocities(model, inputs), strict=True)

    encoder = build("video_vae", video_vae.VideoEncoderConfigurator, video_vae.VAE_ENCODER_COMFY_KEYS_FILTER)
    upscaler = build("upscaler", upsampler.LatentUpsamplerConfigurator)
    decoder = build("video_vae", video_vae.VideoDecoderConfigurator, video_vae.VAE_DECODER_COMFY_KEYS_FILTER)
    latent = channels_first(inputs["latent"])
    yield "encoder", channels_last(encoder(channels_first(inputs["pixels"])))
    yield "upscaler", channels_last(upsampler.upsample_video(latent, encoder, upscaler))
    yield "decoder", channels_last(decoder(latent))

    sound = build("audio", audio_vae.AudioDecoderConfigurator, audio_vae.AUDIO_VAE_DECODER_COMFY_KEYS_FILTER)
    vocoder = build("audio", audio_vae.VocoderConfigurator, audio_vae.VOCODER_COMFY_KEYS_FILTER)
    yield "audio_decoder", sound(audio_latent(inputs["audio"]))[0].transpose(0, 1)
    yield "vocoder", vocoder(inputs["mel"].reshape(1, -1, 2, 64).transpose(1, 2))[0].T
