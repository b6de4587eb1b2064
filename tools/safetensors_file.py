"""Writes .safetensors files a piece at a time, so that a full-size checkpoint never has to fit in memory."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from tools.random_weights import Floats

Array = npt.NDArray[Any]


@dataclass(frozen=True)
class Entry:
    name: str
    dtype: str  # As safetensors spells it.
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * {"U8": 1, "F8_E4M3": 1, "BF16": 2, "F16": 2}.get(self.dtype, 4)


def to_bf16(values: Floats) -> npt.NDArray[np.uint16]:
    """The bits of `values` as bfloat16, rounded towards zero."""
    return (values.view(np.uint32) >> 16).astype(np.uint16)


def from_bf16(bits: npt.NDArray[np.uint16]) -> Floats:
    return (bits.astype(np.uint32) << 16).view(np.float32)


def write_safetensors(
    path: Path,
    entries: list[Entry],
    data: Iterable[Array] | None,
    writer: str = "pt",
    metadata: dict[str, str] | None = None,
) -> None:
    """`data` gives the entries' bytes in order. With none, the file is sparse and reads as zeros.

    PyTorch's writer aligns the data. MLX's does not, so for `writer="mlx"` it starts at an odd offset, unless the
    file is sparse: reading that is meant to cost nothing, and an unaligned tensor has to be copied.
    """
    header: dict[str, object] = {"__metadata__": metadata or {"format": writer}}
    end = 0
    for entry in entries:
        header[entry.name] = {"dtype": entry.dtype, "shape": entry.shape, "data_offsets": [end, end + entry.size]}
        end += entry.size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8 + (writer == "mlx" and data is not None))
    size = 8 + len(text) + end
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        if data is None:
            file.truncate(size)
            return
        for piece in data:
            file.write(np.ascontiguousarray(piece).data)
        assert file.tell() == size, f"the data of {path} does not match its header"
