"""The tensors of Z-Image's three networks."""

import math

from tools.parameters import Json, Parameter, Parameters, factors, layer_norm, linear
from tools.qwen3_tts.layers import decoder

TIME_FEATURES = 256
TIME_HIDDEN = 1024


def text_encoder_parameters(c: Json) -> Parameters:
    yield Parameter("model.embed_tokens.weight", (c["vocab_size"], c["hidden_size"]), 1.0)
    yield from decoder("model", c, qwen3=True)


def block(name: str, c: Json, modulated: bool) -> Parameters:
    width, inner = c["dim"], int(c["dim"] / 3 * 8)
    for product in ("to_q", "to_k", "to_v", "to_out.0"):
        yield from linear(f"{name}.attention.{product}", width, width)
    for norm in ("norm_q", "norm_k"):
        yield factors(f"{name}.attention.{norm}.weight", width // c["n_heads"])
    for norm in ("attention_norm1", "attention_norm2", "ffn_norm1", "ffn_norm2"):
        yield factors(f"{name}.{norm}.weight", width)
    yield from linear(f"{name}.feed_forward.w1", width, inner)
    yield from linear(f"{name}.feed_forward.w2", inner, width)
    yield from linear(f"{name}.feed_forward.w3", width, inner)
    if modulated:
        yield from linear(f"{name}.adaLN_modulation.0", min(width, TIME_FEATURES), 4 * width, bias=True)


def transformer_parameters(c: Json) -> Parameters:
    width, time, patch = c["dim"], min(c["dim"], TIME_FEATURES), 4 * c["in_channels"]
    yield from linear("all_x_embedder.2-1", patch, width, bias=True)
    yield from linear("all_final_layer.2-1.adaLN_modulation.1", time, width, bias=True)
    yield from linear("all_final_layer.2-1.linear", width, patch, bias=True)
    yield from linear("t_embedder.mlp.0", TIME_FEATURES, TIME_HIDDEN, bias=True)
    yield from linear("t_embedder.mlp.2", TIME_HIDDEN, time, bias=True)
    yield factors("cap_embedder.0.weight", c["cap_feat_dim"])
    yield from linear("cap_embedder.1", c["cap_feat_dim"], width, bias=True)
    yield Parameter("x_pad_token", (1, width), 1.0)
    yield Parameter("cap_pad_token", (1, width), 1.0)
    for index in range(c["n_refiner_layers"]):
        yield from block(f"noise_refiner.{index}", c, modulated=True)
        yield from block(f"context_refiner.{index}", c, modulated=False)
    for index in range(c["n_layers"]):
        yield from block(f"layers.{index}", c, modulated=True)


def conv2d(name: str, inputs: int, outputs: int, side: int = 3, gain: float = 1.0) -> Parameters:
    yield Parameter(f"{name}.weight", (outputs, inputs, side, side), gain / math.sqrt(inputs) / side)
    yield Parameter(f"{name}.bias", (outputs,))


def resnets(name: str, inputs: int, outputs: int, count: int) -> Parameters:
    for index in range(count):
        resnet, width = f"{name}.resnets.{index}", outputs if index else inputs
        yield from layer_norm(f"{resnet}.norm1", width)
        yield from conv2d(f"{resnet}.conv1", width, outputs)
        yield from layer_norm(f"{resnet}.norm2", outputs)
        yield from conv2d(f"{resnet}.conv2", outputs, outputs)
        if width != outputs:
            yield from conv2d(f"{resnet}.conv_shortcut", width, outputs, side=1)


def middle(name: str, width: int) -> Parameters:
    yield from resnets(name, width, width, 2)
    yield from layer_norm(f"{name}.attentions.0.group_norm", width)
    for product in ("to_q", "to_k", "to_v", "to_out.0"):
        yield from linear(f"{name}.attentions.0.{product}", width, width, bias=True)


def vae_parameters(c: Json) -> Parameters:
    widths, depth, latent = c["block_out_channels"], c["layers_per_block"], c["latent_channels"]
    yield from conv2d("encoder.conv_in", 3, widths[0])
    for level, width in enumerate(widths):
        yield from resnets(f"encoder.down_blocks.{level}", widths[max(level - 1, 0)], width, depth)
        if level < len(widths) - 1:
            yield from conv2d(f"encoder.down_blocks.{level}.downsamplers.0.conv", width, width)
    yield from middle("encoder.mid_block", widths[-1])
    yield from layer_norm("encoder.conv_norm_out", widths[-1])
    yield from conv2d("encoder.conv_out", widths[-1], 2 * latent)

    widths = widths[::-1]
    yield from conv2d("decoder.conv_in", latent, widths[0])
    yield from middle("decoder.mid_block", widths[0])
    for level, width in enumerate(widths):
        yield from resnets(f"decoder.up_blocks.{level}", widths[max(level - 1, 0)], width, depth + 1)
        if level < len(widths) - 1:
            yield from conv2d(f"decoder.up_blocks.{level}.upsamplers.0.conv", width, width)
    yield from layer_norm("decoder.conv_norm_out", widths[-1])
    yield from conv2d("decoder.conv_out", widths[-1], 3, gain=0.5)  # Few colours are then out of range.
