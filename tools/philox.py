"""The draws of src/base/random.h, so that a reference can be given the noise that a seed gives Kinevox."""

import numpy as np
import numpy.typing as npt

from tools.random_weights import Floats

LOW = 2**32 - 1


def philox(index: int, stream: int, key: int) -> list[int]:
    counter, k0, k1 = [index & LOW, index >> 32, stream, 0], key & LOW, key >> 32
    for _ in range(10):
        a, b = 0xD2511F53 * counter[0], 0xCD9E8D57 * counter[2]
        counter = [b >> 32 ^ counter[1] ^ k0, b & LOW, a >> 32 ^ counter[3] ^ k1, a & LOW]
        k0, k1 = (k0 + 0x9E3779B9) & LOW, (k1 + 0xBB67AE85) & LOW
    return counter


def fork(seed: int, index: int) -> int:
    block = philox(index, 1, seed)
    return block[1] << 32 | block[0]


def uniform(seed: int, count: int) -> npt.NDArray[np.float64]:
    """The first draws, whose count is a multiple of four."""
    bits = np.array([philox(index, 0, seed) for index in range(count // 4)])
    return np.asarray(bits.ravel() >> 8, np.float64) / 2**24


def normal(seed: int, shape: tuple[int, ...]) -> Floats:
    """Likewise."""
    first, second = uniform(seed, int(np.prod(shape))).reshape(-1, 2).T
    radius, angle = np.sqrt(-2 * np.log(1 - first)), 2 * np.pi * second
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1).astype(np.float32).reshape(shape)
