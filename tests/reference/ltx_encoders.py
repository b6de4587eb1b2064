"""Stores what `ltx_core` encodes sound and a long clip to, each at once."""

import torch
from ltx_autoencoders import build, channels_first, channels_last, random
from ltx_core.model import audio_vae, video_vae
from ltx_core.types import Audio
from ltx_sampling_common import save, transformer_file

RATE = 16000
LENGTHS = (600, 640, 3999)  # Under a token, exactly one, and a sample short of a hop.


def sound():
    """A sweep on the left, and on the right a burst, then silence that meets the logarithm's floor."""
    encoder = build(
        transformer_file("2.3"), audio_vae.AudioEncoderConfigurator, audio_vae.AUDIO_VAE_ENCODER_COMFY_KEYS_FILTER
    )
    time = torch.arange(max(LENGTHS)) / RATE
    hiss = random("hiss", 2, len(time), deviation=0.05).float()
    samples = torch.stack([0.5 * torch.sin(2e4 * time**2) + hiss[0], 4 * hiss[1] * (time < 0.1)]).bfloat16()
    yield "sound", samples.T
    for length in LENGTHS:
        latent = audio_vae.encode_audio(Audio(samples[None, :, :length].float(), RATE), encoder)
        yield f"sound/{length}", latent[0].transpose(0, 1).flatten(1)


def clip():
    """A window that moves over a picture."""
    encoder = build(
        transformer_file("2.3"), video_vae.VideoEncoderConfigurator, video_vae.VAE_ENCODER_COMFY_KEYS_FILTER
    )
    picture = random("strip", 1, 32, 72, 3, deviation=0.5)
    yield "strip", picture
    frames = torch.cat([picture[:, :, i : i + 32] for i in range(41)])
    yield "strip/latent", channels_last(encoder(channels_first(frames)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.no_grad():
        save("encoders", dict([*sound(), *clip()]))
