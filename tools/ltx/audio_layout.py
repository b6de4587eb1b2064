"""The tensors of the audio autoencoder and the vocoder."""

import math

from tools.ltx.video_vae_layout import convolution, statistics
from tools.parameters import Json, Parameter, Parameters, conv, conv_transpose

SQUARE = (3, 3)
FILTER_TAPS = 12


def res_block(name: str, inputs: int, outputs: int) -> Parameters:
    yield from convolution(f"{name}.conv1.conv", inputs, outputs, SQUARE)
    yield from convolution(f"{name}.conv2.conv", outputs, outputs, SQUARE)
    if inputs != outputs:
        yield from convolution(f"{name}.nin_shortcut.conv", inputs, outputs, (1, 1))


def audio_vae_parameters(c: Json) -> Parameters:
    """Under `audio_vae`."""
    c = c["model"]["params"]["ddconfig"]
    widths = [c["ch"] * multiplier for multiplier in c["ch_mult"]]
    yield from statistics(c["ch"])
    for block in ("encoder.mid.block_1", "encoder.mid.block_2", "decoder.mid.block_1", "decoder.mid.block_2"):
        yield from res_block(block, widths[-1], widths[-1])

    width = c["ch"]
    yield from convolution("encoder.conv_in.conv", c["in_channels"], width, SQUARE)
    for level, outputs in enumerate(widths):
        for index in range(c["num_res_blocks"]):
            yield from res_block(f"encoder.down.{level}.block.{index}", width, outputs)
            width = outputs
        if level < len(widths) - 1:
            yield from convolution(f"encoder.down.{level}.downsample.conv", width, width, SQUARE)
    yield from convolution("encoder.conv_out.conv", width, 2 * c["z_channels"], SQUARE)

    yield from convolution("decoder.conv_in.conv", c["z_channels"], width, SQUARE)
    for level, outputs in reversed([*enumerate(widths)]):
        for index in range(c["num_res_blocks"] + 1):
            yield from res_block(f"decoder.up.{level}.block.{index}", width, outputs)
            width = outputs
        if level > 0:
            yield from convolution(f"decoder.up.{level}.upsample.conv.conv", width, width, SQUARE)
    yield from convolution("decoder.conv_out.conv", width, c["out_ch"], SQUARE)


def antialiased_snake(name: str, width: int) -> Parameters:
    yield Parameter(f"{name}.act.alpha", (width,), 0.3)
    yield Parameter(f"{name}.act.beta", (width,), 0.3)
    # Unlike the real ones, these are not symmetric, so that a reversed filter shows.
    for part in ("upsample", "downsample.lowpass"):
        yield Parameter(f"{name}.{part}.filter", (1, 1, FILTER_TAPS), 0.2, mean=0.5 / FILTER_TAPS)


def generator(name: str, c: Json) -> Parameters:
    """The gains keep the sound well off the clamp, and leave it moved by the input."""
    width, kernels = c["upsample_initial_channel"], c["resblock_kernel_sizes"]
    yield from conv(f"{name}.conv_pre", 128, width, 7, gain=0.7)
    for stage, (rate, taps) in enumerate(zip(c["upsample_rates"], c["upsample_kernel_sizes"], strict=True)):
        yield from conv_transpose(f"{name}.ups.{stage}", width, width // 2, taps, rate, gain=1.1)
        width //= 2
        for branch, kernel in enumerate(kernels):
            block = f"{name}.resblocks.{stage * len(kernels) + branch}"
            for unit in range(3):
                for half in (1, 2):
                    yield from antialiased_snake(f"{block}.acts{half}.{unit}", width)
                    yield from conv(f"{block}.convs{half}.{unit}", width, width, kernel, gain=0.5)
    yield from antialiased_snake(f"{name}.act_post", width)
    yield from conv(f"{name}.conv_post", width, 2, 7, bias=c["use_bias_at_final"], gain=0.15)


def vocoder_parameters(c: Json) -> Parameters:
    """Under `vocoder`, bandwidth extension included."""
    yield from generator("vocoder", c["vocoder"])
    yield from generator("bwe_generator", c["bwe"])
    window = c["bwe"]["n_fft"]
    frequencies = window // 2 + 1
    for basis in ("forward_basis", "inverse_basis"):
        yield Parameter(f"mel_stft.stft_fn.{basis}", (2 * frequencies, 1, window), 4 / math.sqrt(window))
    # The mean keeps each bin's sum positive, and so off the floor of the logarithm.
    yield Parameter("mel_stft.mel_basis", (c["bwe"]["num_mels"], frequencies), 3 / frequencies, mean=2 / frequencies)
