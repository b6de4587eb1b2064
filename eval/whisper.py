"""Whisper on its real weights: our text against transformers' greedy output."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from eval.piper_voices import VOICES
from eval.whisper_driver import REPOSITORY, download, our_whisper
from eval.whisper_sounds import FOREIGN, RATE, foreign, read, said, write
from tools.random_weights import Floats, noise

TEXTS = Path(__file__).with_name("check_texts.txt").read_text().splitlines()


@dataclass(frozen=True)
class Clip:
    name: str
    samples: Floats
    language: str | None = "en"
    timestamps: bool = False
    prompt: str | None = None


class Reference:
    def __init__(self) -> None:
        self.processor = WhisperProcessor.from_pretrained(download())
        self.model = WhisperForConditionalGeneration.from_pretrained(download())

    def hear(self, file: Path, clip: Clip) -> str:
        samples = read(file)[0]
        long = samples.size > 30 * RATE
        whole = {"truncation": False, "padding": "longest"} if long else {}
        inputs = self.processor(samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True, **whole)
        prompt = self.processor.get_prompt_ids(clip.prompt, return_tensors="pt") if clip.prompt else None
        task = {"language": clip.language, "task": "transcribe"} if self.model.generation_config.is_multilingual else {}
        with torch.inference_mode():
            tokens = self.model.generate(**inputs, **task, return_timestamps=clip.timestamps or long, prompt_ids=prompt)
        text = self.processor.decode(tokens[0], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return str(text).strip()


def sentence(number: int) -> Floats:
    return said(TEXTS[number], VOICES[number % len(VOICES)])


def passage(first: int, seconds: float) -> Floats:
    """Whole sentences in changing voices, up to that length."""
    parts: list[Floats] = []
    for number in range(first, len(TEXTS)):
        if sum(part.size for part in parts) + sentence(number).size > seconds * RATE:
            break
        parts += [sentence(number), np.zeros(RATE // 4, np.float32)]
    return np.concatenate(parts[:-1])


def clips() -> Iterator[Clip]:
    for number in range(0, 100, 7):
        yield Clip(f"sentence {number}", sentence(number), language=None if number % 3 == 0 else "en")
    for language in FOREIGN:
        yield Clip(f"espeak-ng, {language}", foreign(language), language=None)
    speech = sentence(20)
    yield Clip("in noise", speech * 0.7 + noise("hiss", speech.shape, 0.04))
    yield Clip("faint", speech * 0.01)
    yield Clip("clipped", np.clip(speech * 8, -1, 1))
    yield Clip("with an echo", ((speech + np.roll(speech, RATE // 8) * 0.6) * 0.6).astype(np.float32))
    yield Clip("cut off", speech[RATE // 2 : 3 * RATE])
    yield Clip("silence", np.zeros(2 * RATE, np.float32))
    yield Clip("with a prompt", sentence(10), prompt="Tadhg and Niamh, 2 of Siobhán's cousins.")
    yield Clip("with timestamps", passage(50, 15), timestamps=True)
    yield Clip("nearly a window", passage(30, 30))
    yield Clip("a minute", passage(8, 60), language=None)
    yield Clip("two minutes", passage(60, 120))
    if folder := os.environ.get("KINEVOX_EVAL_RECORDINGS"):
        for file in sorted(Path(folder).rglob("*.wav")):
            samples, rate = read(file)
            if rate != RATE:
                raise ValueError(f"{file} must have 16-bit mono samples at {RATE} Hz")
            yield Clip(file.name, samples, language=None)


def run() -> bool:
    reference = Reference()
    equal, words = [], 0
    with our_whisper() as hear, tempfile.TemporaryDirectory() as scratch:
        for clip in clips():
            file = write(Path(scratch, "clip.wav"), clip.samples)
            ours = hear(file, language=clip.language, timestamps=clip.timestamps, prompt=clip.prompt)["text"]
            theirs = reference.hear(file, clip)
            equal.append(ours == theirs)
            words += len(theirs.split())
            print(f"{clip.name}: {'equal' if equal[-1] else 'DIFFERENT'}: {theirs[:70]}", flush=True)
            if ours != theirs:
                print(f"    Kinevox:      {ours}\n    transformers: {theirs}")
    print(f"{REPOSITORY}: equal to transformers on {sum(equal)} of {len(equal)} clips, with {words} words")
    return all(equal)
