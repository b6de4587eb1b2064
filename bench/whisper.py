"""Whisper, loaded, from a file to its text, beside transformers' greedy decoding on as many threads."""

import tempfile
from pathlib import Path

import torch

from bench.piper import medians, seconds
from eval.whisper import Clip, Reference, passage, sentence
from eval.whisper_driver import REPOSITORY, our_whisper
from eval.whisper_sounds import RATE, write

LEAST_SPEEDUP = 2


def run() -> bool:
    reference = Reference()
    with our_whisper() as hear, tempfile.TemporaryDirectory() as scratch:

        def speedup(clip: Clip) -> float:
            file = write(Path(scratch, "clip.wav"), clip.samples)
            first = hear(file, language=clip.language)
            torch.set_num_threads(first["threads"])
            if first["text"] != reference.hear(file, clip):
                raise RuntimeError(f"Kinevox and transformers heard different words in {clip.name}")
            ours, theirs = medians(
                lambda: hear(file, language=clip.language)["seconds"],
                lambda: seconds(lambda: reference.hear(file, clip)),
            )
            print(
                f"{REPOSITORY}, {clip.name}, {clip.samples.size / RATE:.0f} s on {first['threads']} threads:"
                f" Kinevox {ours:.2f} s, transformers {theirs:.2f} s, {theirs / ours:.2f}x"
            )
            return theirs / ours

        clips = [
            Clip("a sentence", sentence(14)),
            Clip("a sentence, with its language detected", sentence(14), language=None),
            Clip("a passage", passage(30, 30)),
            Clip("a minute", passage(8, 60)),
        ]
        return min(map(speedup, clips)) >= LEAST_SPEEDUP
