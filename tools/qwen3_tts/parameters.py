"""The tensors of common layers, with the spread of random values that keeps a signal's size through each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tools.qwen3_tts.configs import Json


@dataclass(frozen=True)
class Parameter:
    name: str
    shape: tuple[int, ...]
    deviation: float = 0.1
    mean: float = 0.0
    is_linear: bool = False  # The weight of a linear layer, which is what MLX quantises.


Parameters = Iterator[Parameter]


def factors(name: str, width: int) -> Parameter:
    return Parameter(name, (width,), mean=1.0)


def linear(name: str, inputs: int, outputs: int, bias: bool = False) -> Parameters:
    yield Parameter(f"{name}.weight", (outputs, inputs), 1 / math.sqrt(inputs), is_linear=True)
    if bias:
        yield Parameter(f"{name}.bias", (outputs,))


def conv(name: str, inputs: int, outputs: int, taps: int = 1, bias: bool = True, gain: float = 1.0) -> Parameters:
    yield Parameter(f"{name}.weight", (outputs, inputs, taps), gain / math.sqrt(inputs * taps))
    if bias:
        yield Parameter(f"{name}.bias", (outputs,), 0.1 * gain)


def conv_transpose(name: str, inputs: int, outputs: int, taps: int, stride: int, gain: float = 1.0) -> Parameters:
    yield Parameter(f"{name}.weight", (inputs, outputs, taps), gain / math.sqrt(inputs * taps / stride))
    yield Parameter(f"{name}.bias", (outputs,))


def layer_norm(name: str, width: int) -> Parameters:
    yield factors(f"{name}.weight", width)
    yield Parameter(f"{name}.bias", (width,))


def attention(name: str, c: Json) -> Parameters:
    width, head = c["hidden_size"], c["head_dim"]
    yield from linear(f"{name}.q_proj", width, c["num_attention_heads"] * head)
    yield from linear(f"{name}.k_proj", width, c["num_key_value_heads"] * head)
    yield from linear(f"{name}.v_proj", width, c["num_key_value_heads"] * head)
    yield from linear(f"{name}.o_proj", c["num_attention_heads"] * head, width)


def layer_scales(layer: str, width: int) -> Parameters:
    for branch in ("self_attn", "mlp"):
        yield Parameter(f"{layer}.{branch}_layer_scale.scale", (width,), mean=0.5)


def decoder(name: str, c: Json, qwen3: bool) -> Parameters:
    """Qwen3's layers normalise their heads. The codec's scale their branches instead."""
    width, mlp = c["hidden_size"], c["intermediate_size"]
    for index in range(c["num_hidden_layers"]):
        layer = f"{name}.layers.{index}"
        yield factors(f"{layer}.input_layernorm.weight", width)
        yield factors(f"{layer}.post_attention_layernorm.weight", width)
        yield from attention(f"{layer}.self_attn", c)
        yield from linear(f"{layer}.mlp.gate_proj", width, mlp)
        yield from linear(f"{layer}.mlp.up_proj", width, mlp)
        yield from linear(f"{layer}.mlp.down_proj", mlp, width)
        if qwen3:
            yield factors(f"{layer}.self_attn.q_norm.weight", c["head_dim"])
            yield factors(f"{layer}.self_attn.k_norm.weight", c["head_dim"])
        else:
            yield from layer_scales(layer, width)
    yield factors(f"{name}.norm.weight", width)
