"""What the fixtures of the transformer and of the whole pipelines share. They need Lightricks/LTX-2 at v1.2.0."""

import itertools
import math
import tempfile
from pathlib import Path
from unittest import mock

import torch
from safetensors.torch import save_file

from tools.ltx.checkpoint import TINY, write_model
from tools.random_weights import noise

FPS = 30000 / 1001

# Draw k is the run of this pool that starts at k · POOL_STRIDE, so that a fixture need not hold every draw.
POOL = torch.from_numpy(noise("pool", (16384,))).bfloat16()
POOL_STRIDE = 131

_scratch = tempfile.TemporaryDirectory()


def tiny_folder(version):
    folder = Path(_scratch.name) / version
    if not folder.exists():
        write_model(TINY[f"ltx-{version}"], folder)
    return folder


def transformer_file(version):
    (path,) = tiny_folder(version).rglob("*-22b-distilled*.safetensors")
    return str(path)


def pooled_noise():
    """While this is entered, `torch.randn` draws from the pool."""
    starts = itertools.count(0, POOL_STRIDE)

    def draw(*shape, **_):
        shape = shape if isinstance(shape[0], int) else shape[0]
        return POOL[next(starts) :][: math.prod(shape)].float().reshape(shape)

    return mock.patch.object(torch, "randn", draw)


def random(name, *shape):
    """Exact in bfloat16, which halves what is stored."""
    return torch.from_numpy(noise(name, shape)).bfloat16()


def save(name, tensors):
    path = Path(__file__).parents[1] / "fixtures" / "ltx" / f"{name}.safetensors"
    assert all(tensor.isfinite().all() for tensor in tensors.values())
    save_file({key: tensor.clone(memory_format=torch.contiguous_format) for key, tensor in tensors.items()}, path)
    print(f"{path.name}: {path.stat().st_size} bytes")
