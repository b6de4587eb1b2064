"""Sound for a tiny Whisper to hear, the same in a reference script and in a test."""

import wave
from pathlib import Path

import numpy as np

from tools.random_weights import Floats, noise

RATE = 16000


def warble(seconds: float) -> Floats:
    """A wandering tone in some noise, which grows louder throughout, on the steps of 16 bits."""
    time = np.arange(round(seconds * RATE)) / RATE
    tone = np.sin(2 * np.pi * (2000 * time + 400 * np.sin(3 * time) + 300 * np.sin(0.7 * time)))
    sound = (tone + noise("warble", time.shape, 0.002)) * (0.02 + 0.6 * time / seconds)
    return np.asarray(np.round(sound * 32768) / 32768, np.float32)


def write_warble(file: Path, seconds: float) -> Path:
    with wave.open(str(file), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((warble(seconds) * 32768).astype(np.int16).tobytes())
    return file
