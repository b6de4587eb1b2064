"""Our VITS on phoneme ids, with no text step before it and no normalising after, so that it can be compared."""

import contextlib
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from tools.checkout import WORKER_ENVIRONMENT, program
from tools.random_weights import Floats


class Scales(NamedTuple):
    """In the order of the ONNX graph's input."""

    noise: float
    length: float
    duration_noise: float


@dataclass(frozen=True)
class Utterance:
    seconds: float
    threads: int
    frames: Floats  # Of each id.
    duration_noise: Floats  # [1, 2, ids], unscaled, as the reference draws it.
    prior_noise: Floats  # [1, latent, frames]
    samples: Floats


def read_array(stream: IO[bytes]) -> Floats:
    header = stream.read(8)
    if not header:
        raise RuntimeError("eval-piper stopped")
    return np.frombuffer(stream.read(4 * int.from_bytes(header, "little")), np.float32).copy()


@contextlib.contextmanager
def our_voice(file: Path, speaker: int = 0) -> Iterator[Callable[[Sequence[int], Scales, int], Utterance]]:
    """Keeps the voice loaded, and gives a function of ids, scales and a seed."""
    command = [program("eval-piper"), file]
    with subprocess.Popen(command, env=WORKER_ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def speak(ids: Sequence[int], scales: Scales, seed: int) -> Utterance:
            assert process.stdin and process.stdout
            process.stdin.write(" ".join(map(str, [speaker, *scales, seed, *ids])).encode() + b"\n")
            process.stdin.flush()
            (seconds, threads), frames, noise, samples = (read_array(process.stdout) for _ in range(4))
            duration_noise = noise[: 2 * len(ids)].reshape(1, 2, -1)
            prior_noise = noise[2 * len(ids) :].reshape(1, int(frames.sum()), -1).transpose(0, 2, 1).copy()
            return Utterance(float(seconds), int(threads), frames, duration_noise, prior_noise, samples)

        yield speak
