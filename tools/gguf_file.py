"""Writes GGUF files, of version 3."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.random_weights import Floats
from tools.safetensors_file import Array

ALIGNMENT = 32

# Each type's number, and the values and bytes in one of its blocks.
TYPES = {"F32": (0, 1, 4), "BF16": (30, 1, 2), "Q8_0": (8, 32, 34), "Q4_K": (12, 256, 144), "Q6_K": (14, 256, 210)}

Scalar = int | float | str
Metadata = dict[str, Scalar | Sequence[Scalar]]


@dataclass(frozen=True)
class Tensor:
    name: str
    kind: str
    shape: tuple[int, ...]
    data: Array | None  # With none, its bytes take no room and read as zeros.

    @property
    def size(self) -> int:
        _, values, size = TYPES[self.kind]
        return math.prod(self.shape) // values * size


def to_q8_0(values: Floats) -> tuple[Array, Floats]:
    """The blocks' bytes, and the values that they stand for."""
    groups = values.reshape(-1, 32)
    scales = (np.abs(groups).max(axis=1, keepdims=True) / 127).astype(np.float16)
    codes = np.clip(np.rint(groups / scales), -127, 127).astype(np.int8)
    return np.hstack([scales.view(np.uint8), codes.view(np.uint8)]), codes * scales.astype(np.float32)


def kind_of(value: Scalar) -> int:
    return 8 if isinstance(value, str) else 6 if isinstance(value, float) else 5


def packed(value: Scalar) -> bytes:
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    return struct.pack("<f" if isinstance(value, float) else "<i", value)


def write_gguf(path: Path, metadata: Metadata, tensors: list[Tensor]) -> None:
    header = bytearray(b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(metadata)))
    for key, value in metadata.items():
        header += packed(key)
        if isinstance(value, int | float | str):
            header += struct.pack("<I", kind_of(value)) + packed(value)
        else:
            header += struct.pack("<IIQ", 9, kind_of(value[0]), len(value)) + b"".join(map(packed, value))
    offsets = [0]
    for tensor in tensors:
        axes = len(tensor.shape)
        header += packed(tensor.name)
        header += struct.pack(f"<I{axes}QIQ", axes, *reversed(tensor.shape), TYPES[tensor.kind][0], offsets[-1])
        offsets.append(offsets[-1] + tensor.size + -tensor.size % ALIGNMENT)
    start = len(header) + -len(header) % ALIGNMENT
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(header)
        file.truncate(start + offsets[-1])
        for tensor, offset in zip(tensors, offsets, strict=False):
            if tensor.data is not None:
                file.seek(start + offset)
                file.write(tensor.data.tobytes())
