"""Seeded weights keyed by tensor name, so that tests and reference scripts get the same model without storing it."""

import hashlib
import math

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]


def noise(name: str, shape: tuple[int, ...], deviation: float = 1.0) -> Floats:
    """Uniform values of mean 0. They come from PCG64's raw bits, which NumPy keeps the same in every version."""
    count = math.prod(shape)
    seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "little")
    bits = np.random.PCG64(seed).random_raw((count + 3) // 4)
    values = bits.view("<i2")[:count].astype(np.float32)
    values *= np.float32(deviation * math.sqrt(3) / 32768)
    return values.reshape(shape)
