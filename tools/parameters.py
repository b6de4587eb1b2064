"""The tensors of common layers, with the spread of random values that keeps a signal's size through each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tools.random_weights import Floats, noise

Json = dict[str, Any]

MAX_BLOCK = 20_000_000  # Values made at once.


@dataclass(frozen=True)
class Parameter:
    name: str
    shape: tuple[int, ...]
    deviation: float = 0.1
    mean: float = 0.0
    is_linear: bool = False  # The weight of a linear layer, which is what MLX quantises.
    is_float32: bool = False  # Stays so in a file of bfloat16.
    seed: str = ""  # Tells apart the tensors of one name in different files.


Parameters = Iterator[Parameter]


def value_blocks(parameter: Parameter) -> Iterator[Floats]:
    """The parameter's values, some rows at a time."""
    rows, *rest = parameter.shape
    step = MAX_BLOCK // math.prod(rest)
    for start in range(0, rows, step):
        values = noise(
            f"{parameter.seed}{parameter.name}/{start}", (min(step, rows - start), *rest), parameter.deviation
        )
        values += np.float32(parameter.mean)
        yield values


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
