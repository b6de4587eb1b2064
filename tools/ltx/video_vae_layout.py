"""The tensors of the video autoencoder and the latent upscaler."""

import math

from tools.parameters import Json, Parameter, Parameters, layer_norm

CUBE = (3, 3, 3)
CELLS = {"compress_space": 4, "compress_time": 2, "compress_all": 8}  # That a block makes one, or makes of one.


def convolution(name: str, inputs: int, outputs: int, taps: tuple[int, ...], gain: float = 1.0) -> Parameters:
    yield Parameter(f"{name}.weight", (outputs, inputs, *taps), gain / math.sqrt(inputs * math.prod(taps)))
    yield Parameter(f"{name}.bias", (outputs,))


def statistics(width: int) -> Parameters:
    yield Parameter("per_channel_statistics.mean-of-means", (width,), 0.3)
    yield Parameter("per_channel_statistics.std-of-means", (width,), 0.2, mean=1.0)


def residual_run(name: str, width: int, layers: int) -> Parameters:
    for index in range(layers):
        for conv in ("conv1", "conv2"):
            yield from convolution(f"{name}.res_blocks.{index}.{conv}.conv", width, width, CUBE)


def encoder(c: Json) -> Parameters:
    width = c["encoder_base_channels"]
    yield from convolution("encoder.conv_in.conv", c["in_channels"] * c["patch_size"] ** 2, width, CUBE)
    for index, (kind, settings) in enumerate(c["encoder_blocks"]):
        name = f"encoder.down_blocks.{index}"
        if kind == "res_x":
            yield from residual_run(name, width, settings["num_layers"])
        else:
            inputs, width = width, width * settings["multiplier"]
            yield from convolution(f"{name}.conv.conv", inputs, width // CELLS[kind.removesuffix("_res")], CUBE)
    yield from convolution("encoder.conv_out.conv", width, c["latent_channels"] + 1, CUBE)


def decoder(c: Json) -> Parameters:
    blocks = c["decoder_blocks"][::-1]
    width = c["decoder_base_channels"] * math.prod(settings.get("multiplier", 1) for _, settings in blocks)
    yield from convolution("decoder.conv_in.conv", c["latent_channels"], width, CUBE)
    for index, (kind, settings) in enumerate(blocks):
        name = f"decoder.up_blocks.{index}"
        if kind == "res_x":
            yield from residual_run(name, width, settings["num_layers"])
        else:
            inputs, width = width, width // settings["multiplier"]
            yield from convolution(f"{name}.conv.conv", inputs, width * CELLS[kind], CUBE)
    # The gain keeps nearly all colours between -1 and 1.
    yield from convolution("decoder.conv_out.conv", width, c["out_channels"] * c["patch_size"] ** 2, CUBE, gain=0.5)


def video_vae_parameters(c: Json) -> Parameters:
    """Under `vae` in LTX-2.3's file, and with no prefix in LTX-2.5's."""
    yield from encoder(c)
    yield from decoder(c)
    yield from statistics(c["latent_channels"])


def upscaler_parameters(c: Json) -> Parameters:
    """With no prefix."""
    width = c["mid_channels"]
    yield from convolution("initial_conv", c["in_channels"], width, CUBE)
    yield from layer_norm("initial_norm", width)
    for stage in ("res_blocks", "post_upsample_res_blocks"):
        for index in range(c["num_blocks_per_stage"]):
            for half in (1, 2):
                yield from convolution(f"{stage}.{index}.conv{half}", width, width, CUBE)
                yield from layer_norm(f"{stage}.{index}.norm{half}", width)
    yield from convolution("upsampler.0", width, 4 * width, (3, 3))
    yield from convolution("final_conv", width, c["in_channels"], CUBE)
