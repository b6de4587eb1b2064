"""A tiny LTX-2.3 folder whose checkpoint is laid out like Lightricks' fp8 ones."""

import json
import re
from pathlib import Path

import numpy as np

from tools.ltx.checkpoint import TINY, files_of_2_3, write_model
from tools.parameters import Parameter, value_blocks
from tools.safetensors_file import Array, Entry, to_bf16, write_safetensors

CHECKPOINT = "ltx-2.3-22b-distilled-fp8.safetensors"

# What each code from 0 to 126 stands for. The highest bit is the sign.
MAGNITUDES = np.array([code * 2.0**-9 if code < 8 else (8 + code % 8) * 2.0 ** (code // 8 - 10) for code in range(127)])


def stored(parameter: Parameter) -> list[tuple[Entry, Array]]:
    """As in the published files, the linear layers of some blocks have one scale each. Other blocks stay in bf16."""
    name, shape = parameter.name, parameter.shape
    values = np.concatenate([*value_blocks(parameter)])
    if parameter.is_float32:
        return [(Entry(name, "F32", shape), values)]
    if not re.search(r"\.transformer_blocks\.[12]\..*\.weight$", name) or len(shape) != 2:
        return [(Entry(name, "BF16", shape), to_bf16(values))]
    scale = np.abs(values).max() / MAGNITUDES[-1]
    codes = np.searchsorted((MAGNITUDES[1:] + MAGNITUDES[:-1]) / 2, np.abs(values) / scale) + 128 * (values < 0)
    return [
        (Entry(name, "F8_E4M3", shape), codes.astype(np.uint8)),
        (Entry(f"{name}_scale", "F32", ()), np.array([scale], np.float32)),
        (Entry(f"{name.removesuffix('weight')}input_scale", "F32", ()), np.array([0.02], np.float32)),
    ]


def write_tiny(folder: Path) -> None:
    model = TINY["ltx-2.3"]
    write_model(model, folder)
    name, file = next(iter(files_of_2_3(model).items()))
    (folder / name).unlink()
    tensors = [tensor for parameter in file.parameters for tensor in stored(parameter)]
    tensors.sort(key=lambda tensor: -tensor[1].itemsize)  # Which keeps each aligned.
    metadata = {key: value if isinstance(value, str) else json.dumps(value) for key, value in file.metadata.items()}
    write_safetensors(folder / CHECKPOINT, [entry for entry, _ in tensors], (x for _, x in tensors), metadata=metadata)
