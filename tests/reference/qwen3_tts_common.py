"""Loads the tiny checkpoints with the `qwen-tts` package, and makes the inputs that its fixtures share."""

import contextlib
import functools
import json
import tempfile
from pathlib import Path

import numpy as np
import torch
from qwen_tts import Qwen3TTSModel
from safetensors.torch import load_file, save_file

from tools.qwen3_tts.checkpoint import ENDLESS, TINY, write_checkpoint
from tools.random_weights import noise

RATE = 24000
FRAME = 1920
GREEDY = {"do_sample": False, "subtalker_dosample": False}


def unpack_mlx(folder):
    """Rewrites an MLX conversion as the plain float32 checkpoint that it stands for."""
    config = json.loads((folder / "config.json").read_text())
    bits = config.pop("quantization")["bits"]
    del config["quantization_config"]
    (folder / "config.json").write_text(json.dumps(config))

    packed, plain = load_file(folder / "model.safetensors"), {}
    for name, tensor in packed.items():
        layer, _, part = name.rpartition(".")
        if tensor.dtype == torch.uint32:
            codes = (tensor.long()[..., None] >> torch.arange(0, 32, bits)) % 2**bits
            scales, biases = (packed[f"{layer}.{key}"].float()[..., None] for key in ("scales", "biases"))
            plain[name] = (codes.reshape(len(codes), -1, 64) * scales + biases).flatten(1)
        elif part not in ("scales", "biases"):
            plain[name] = (tensor.transpose(1, 2) if tensor.ndim == 3 else tensor).float().contiguous()
    (folder / "model.safetensors").unlink()
    save_file(plain, folder / "model.safetensors", metadata={"format": "pt"})


@functools.cache
def load(name):
    checkpoint = ENDLESS if name == "qwen3-tts-endless" else TINY[name]
    with tempfile.TemporaryDirectory() as scratch:
        write_checkpoint(checkpoint, Path(scratch))
        if checkpoint.bits:
            unpack_mlx(Path(scratch))
        return Qwen3TTSModel.from_pretrained(scratch, dtype=torch.float32)


def recording():
    """Just over a second of a gliding, swelling buzz after some silence. It is exact as 16-bit samples, and no stride
    of the encoder divides its length."""
    time = np.arange(23_003) / RATE
    phase = 2 * np.pi * (110 * time + 70 * time**2)
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 30))
    sound = 0.25 * buzz * np.sin(9 * time) ** 2 + noise("recording", time.shape, 0.01)
    return (np.round(np.concatenate([np.zeros(1200), sound]) * 32768) / 32768).astype(np.float32)


def random_codes(name, frames):
    return torch.from_numpy((noise(name, (frames, 16), 1000).astype(np.int64)) % 256)


def check_waveform(samples):
    """A clamped or faint waveform would hide mistakes."""
    assert 0.03 < float(samples.std()) < 0.3 and float(abs(samples).max()) < 0.99
    return samples


@contextlib.contextmanager
def replaced(owner, name, value):
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def save(name, tensors):
    def stored(value):
        tensor = torch.as_tensor(value).clone(memory_format=torch.contiguous_format)
        return tensor.float() if tensor.is_floating_point() else tensor.int()

    path = Path(__file__).parents[1] / "fixtures" / "qwen3_tts" / f"{name}.safetensors"
    save_file({key: stored(value) for key, value in tensors.items()}, path)
    print(f"{path.name}: {path.stat().st_size} bytes")
