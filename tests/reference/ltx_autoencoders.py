"""LTX's autoencoders, upscaler and vocoder: `./dev reference tests/reference/ltx_autoencoders.py`."""

import tempfile
from pathlib import Path

import torch
from ltx_core.loader.single_gpu_model_builder import SingleGPUModelBuilder
from ltx_core.model import audio_vae, upsampler, video_vae
from ltx_core.tiling import DimensionSizeConfig, TileSizeConfig
from safetensors.torch import save_file

from tools.ltx import checkpoint
from tools.random_weights import noise

# Sizes and overlaps in time, height and width. In `crowded`, three tiles meet in time and across.
TILINGS = {
    "ordinary": ((32, 8), (96, 32), (96, 32)),
    "crowded": ((32, 24), (96, 64), (128, 96)),
    "abutting": ((16, 0), (0, 0), (64, 0)),
}


def build(path, configurator, keys=None):
    builder = SingleGPUModelBuilder(model_path=str(path), model_class_configurator=configurator, model_sd_ops=keys)
    return builder.build(device=torch.device("cpu"), dtype=torch.float32).eval()


def random(name, *shape, deviation=1.0):
    """Exact in bfloat16, in which inputs are stored."""
    return torch.from_numpy(noise(name, shape, deviation)).bfloat16()


def channels_first(x):
    return x.float().permute(3, 0, 1, 2)[None]


def channels_last(x):
    return x[0].permute(1, 2, 3, 0)


def every(step, x):
    """A sample of a large result. The step is prime, so it visits every frame, colour and place in a patch."""
    return x.flatten()[::step]


def check_waveform(samples):
    """A clamped or faint waveform would hide mistakes."""
    assert 0.03 < samples.std() < 0.3 and samples.abs().max() < 0.99, (samples.std(), samples.abs().max())
    return samples


def encoding(vae_file, upscaler_file):
    encoder = build(vae_file, video_vae.VideoEncoderConfigurator, video_vae.VAE_ENCODER_COMFY_KEYS_FILTER)
    # The clip is the picture's first rows and columns, moving.
    picture = random("picture", 1, 64, 96, 3, deviation=0.5)
    clip = torch.cat([picture[:, i : i + 32, 2 * i : 2 * i + 64] for i in range(17)])
    yield "picture", picture
    yield "picture/latent", channels_last(encoder(channels_first(picture)))
    yield "clip/latent", channels_last(encoder(channels_first(clip)))

    upscaler = build(upscaler_file, upsampler.LatentUpsamplerConfigurator)
    small = random("small", 3, 2, 3, 128)
    yield "small", small
    yield "small/upscaled", channels_last(upsampler.upsample_video(channels_first(small), encoder, upscaler))


def decoding(vae_file):
    decoder = build(vae_file, video_vae.VideoDecoderConfigurator, video_vae.VAE_DECODER_COMFY_KEYS_FILTER)
    latent = random("latent", 19, 2, 2, 128)
    yield "latent", latent
    for frames, step in ((1, 5), (2, 23), (3, 41), (9, 211), (19, 401)):
        pixels = channels_last(decoder(channels_first(latent[:frames])))
        assert 0.2 < pixels.std() < 0.5, pixels.std()
        yield f"latent/{frames}", every(step, pixels)

    large = random("large", 6, 4, 6, 128)
    yield "large", large
    for name, axes in TILINGS.items():
        tiling = TileSizeConfig(*(DimensionSizeConfig(*axis) for axis in axes))
        pieces = [*decoder.tiled_decode(channels_first(large), tiling)]
        yield f"large/{name}", every(499, channels_last(torch.cat(pieces, dim=2)))


def sound(file):
    decoder = build(file, audio_vae.AudioDecoderConfigurator, audio_vae.AUDIO_VAE_DECODER_COMFY_KEYS_FILTER)
    vocoder = build(file, audio_vae.VocoderConfigurator, audio_vae.VOCODER_COMFY_KEYS_FILTER)
    tokens = random("tokens", 3, 128)
    yield "tokens", tokens
    for count in (1, 3):
        mel = decoder(tokens[:count].float().reshape(1, count, 8, 16).transpose(1, 2))
        yield f"{count}/mel", mel[0].transpose(0, 1).flatten(1)
        yield f"{count}/narrowband", check_waveform(vocoder.vocoder(mel)[0].T)
        yield f"{count}/samples", check_waveform(vocoder(mel)[0].T)

    narrow, spectrogram = vocoder.vocoder(mel), vocoder._compute_mel
    high = vocoder.bwe_generator(spectrogram(narrow).transpose(2, 3))
    moved = (
        (vocoder.vocoder(mel.flip(2)) - narrow).std() / narrow.std(),
        (vocoder.bwe_generator(spectrogram(narrow.flip(1)).transpose(2, 3)) - high).std() / high.std(),
    )
    assert min(moved) > 0.1, f"the input hardly matters: {moved}"

    # Both clamps, and the floor under the logarithm.
    loud = vocoder(20 * mel[:, :, :5])[0].T
    assert 0.01 < (loud.abs() == 1).float().mean() < 0.9
    yield "loud/samples", loud
    vocoder.vocoder.forward = lambda _: torch.zeros(1, 2, 160)
    yield "silence/samples", vocoder(mel)[0].T


def parts(model):
    with tempfile.TemporaryDirectory() as scratch:
        files = (checkpoint.files_of_2_3 if model.version == "2.3" else checkpoint.files_of_2_5)(model)

        def written(word):
            name = next(name for name in files if word in name)
            path = Path(scratch) / name
            checkpoint.write_file(path, files[name], hollow=False)
            return path

        vae, audio = (written("22b"),) * 2 if model.version == "2.3" else (written("video-vae"), written("audio-vae"))
        return dict([*sound(audio), *encoding(vae, written("upscaler")), *decoding(vae)])


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name, model in checkpoint.TINY.items():
        with torch.no_grad():
            tensors = {key: value.contiguous().clone() for key, value in parts(model).items()}
        path = Path(__file__).parents[1] / "fixtures" / "ltx" / f"autoencoders-{name.removeprefix('ltx-')}.safetensors"
        save_file(tensors, path)
        print(f"{path.name}: {path.stat().st_size} bytes")
