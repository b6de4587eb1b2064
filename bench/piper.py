"""Piper voices: a sentence from a cold command beside the official `piper`, and warm synthesis beside onnxruntime."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperVoice

from eval.piper_driver import Scales, our_voice
from eval.piper_voices import HIGH, STARTER, download, ids_of
from tools.checkout import program

SENTENCE = "The museum on the far side of the river opens at nine, and it stays open until the evening."
SCALES = Scales(noise=0.667, length=1, duration_noise=0)  # With no noise in the durations, both make as many samples.
ROUNDS = 9
REST = 0.2  # Seconds. Both thread pools spin for a while after their work, which would slow the other.


def medians(ours: Callable[[], float], theirs: Callable[[], float]) -> tuple[float, float]:
    """Of the seconds that each reports, taking turns. The first round warms them, and does not count."""

    def rested(measure: Callable[[], float]) -> float:
        time.sleep(REST)
        return measure()

    rounds = [(rested(ours), rested(theirs)) for _ in range(1 + ROUNDS)][1:]
    return statistics.median(pair[0] for pair in rounds), statistics.median(pair[1] for pair in rounds)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def cold_command(name: str) -> None:
    """A new process each time, with the files in the page cache."""
    voice = download(name)

    def command(*words: str | Path) -> Callable[[], float]:
        return lambda: seconds(lambda: subprocess.run(words, input=SENTENCE.encode(), check=True, capture_output=True))

    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = medians(
            command(program("kinevox"), "say", "--voice", voice, "-o", Path(scratch, "ours.wav")),
            command(Path(sys.executable).with_name("piper"), "-m", voice, "-f", Path(scratch, "theirs.wav")),
        )
    print(f"{name}, cold command: Kinevox {ours:.2f} s, piper {theirs:.2f} s, {theirs / ours:.2f}x")


def warm_synthesis(name: str) -> None:
    voice = download(name)
    official = PiperVoice.load(voice)
    ids = ids_of(official, SENTENCE)
    inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array(SCALES, np.float32)}
    with our_voice(voice) as speak:
        first = speak(ids, SCALES, 0)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = first.threads
        session = onnxruntime.InferenceSession(voice, options)
        if session.run(None, inputs)[0].size != first.samples.size:
            raise RuntimeError("Kinevox and onnxruntime made speech of different lengths")
        ours, theirs = medians(
            lambda: speak(ids, SCALES, 0).seconds, lambda: seconds(lambda: session.run(None, inputs))
        )
    print(
        f"{name}, warm, {first.samples.size / official.config.sample_rate:.1f} s of speech on {first.threads} threads:"
        f" Kinevox {1000 * ours:.0f} ms, onnxruntime {1000 * theirs:.0f} ms, {theirs / ours:.2f}x"
    )


def run() -> None:
    cold_command(STARTER)
    for name in (STARTER, HIGH):
        warm_synthesis(name)
