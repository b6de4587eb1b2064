"""MLX's affine quantisation: each group of 64 inputs of a row is scale * code + bias."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from tools.random_weights import Floats
from tools.safetensors_file import from_bf16, to_bf16

GROUP_SIZE = 64


class Packed(NamedTuple):
    weight: npt.NDArray[np.uint32]  # [out, in * bits / 32], the first code in the lowest bits.
    scales: npt.NDArray[np.uint16]  # bfloat16 [out, in / 64]
    biases: npt.NDArray[np.uint16]


def pack(matrix: Floats, bits: int) -> Packed:
    """As in MLX, code 0 stands for the end of the range that is further from zero, so half the scales are negative."""
    rows, top = len(matrix), 2**bits - 1
    groups = matrix.reshape(rows, -1, GROUP_SIZE)
    low, high = groups.min(axis=-1), groups.max(axis=-1)
    start, end = np.where(-low > high, low, high), np.where(-low > high, high, low)
    scales, biases = to_bf16((end - start) / np.float32(top)), to_bf16(start)
    step = from_bf16(scales)[..., None]
    steps = (groups - from_bf16(biases)[..., None]) / np.where(step == 0, np.float32(1), step)
    codes = np.rint(steps).clip(0, top).astype(np.uint8).reshape(rows, -1)
    if bits == 4:
        codes = codes[:, 0::2] | codes[:, 1::2] << 4
    return Packed(codes.view("<u4"), scales, biases)
