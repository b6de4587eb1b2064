"""`kinevox say` against the `qwen-tts` package at full size, greedy and in float32: the same samples, or a failure.

It runs on random 0.6B folders that the package itself has saved, and on the published weights where they download.
KINEVOX_QWEN_TOKENIZER may name a folder with the published tokenizer's files, for a machine that cannot fetch them.
"""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from qwen_tts import Qwen3TTSModel
from safetensors.numpy import load_file

from eval.downloads import download
from tools.checkout import run_json
from tools.qwen3_tts.checkpoint import REAL_SIZE, write_checkpoint
from tools.random_weights import Floats

# No word has a capital inside it: given a folder, the package splits those otherwise than Qwen's tokenizer does.
TEXT = "Hello from Kinevox, it is 9:45 in Zürich and 你好 means hello."
TRANSCRIPT = "This is only a buzz."
INSTRUCTION = "A calm, low voice."
MAX_TOKENS = 24
MOST_ERROR = 2 / 32768  # Two steps of the 16-bit output.

TOKENIZER_FILES = ["vocab.json", "merges.txt", "tokenizer_config.json"]
RANDOM = ["qwen3-tts-0.6b-customvoice", "qwen3-tts-0.6b"]
PUBLISHED = [f"Qwen/Qwen3-TTS-12Hz-{name}" for name in ("0.6B-CustomVoice", "0.6B-Base", "1.7B-VoiceDesign")]


@dataclass
class Case:
    name: str
    flags: list[str | Path]
    expected: Floats


def find_tokenizer() -> Path | None:
    if named := os.environ.get("KINEVOX_QWEN_TOKENIZER"):
        print(f"Tokenizer: the one in {named}")
        return Path(named)
    found = download(PUBLISHED[0], TOKENIZER_FILES, only_those=True)
    if isinstance(found, Path):
        print(f"Tokenizer: that of {PUBLISHED[0]}")
        return found
    print(f"Tokenizer: a generated one, since the published one cannot be downloaded ({found})")
    return None


def write_recording(path: Path) -> None:
    sound = load_file(Path(__file__).parents[1] / "tests/fixtures/qwen3_tts/parts.safetensors")["recording"]
    soundfile.write(path, np.tile(sound[:, 0], 4), 24000, subtype="PCM_16")


def official_cases(tts: Qwen3TTSModel, recording: Path) -> list[Case]:
    def say(method: Any, **voice: object) -> Floats:
        waveforms, _ = method(TEXT, **voice, do_sample=False, subtalker_dosample=False, max_new_tokens=MAX_TOKENS)
        return np.asarray(waveforms[0], dtype=np.float32)

    if tts.model.tts_model_type == "custom_voice":
        return [Case("preset", ["--voice", "ryan"], say(tts.generate_custom_voice, speaker="ryan"))]
    if tts.model.tts_model_type == "voice_design":
        return [Case("designed", ["--instruct", INSTRUCTION], say(tts.generate_voice_design, instruct=INSTRUCTION))]
    from_vector = say(tts.generate_voice_clone, ref_audio=str(recording), x_vector_only_mode=True)
    in_context = say(tts.generate_voice_clone, ref_audio=str(recording), ref_text=TRANSCRIPT)
    # The package cuts off the reference's samples at a place computed in floating point, which can be one too early.
    in_context = in_context[len(in_context) % 1920 :]
    return [
        Case("cloned from a speaker vector", ["--ref-audio", recording], from_vector),
        Case("cloned in context", ["--ref-audio", recording, "--ref-text", TRANSCRIPT], in_context),
    ]


def save_with_the_package(tts: Qwen3TTSModel, folder: Path) -> None:
    """In bfloat16, as published, which loses nothing of weights that were read from it."""
    del tts.model.config.speaker_encoder_config.dtype  # Loading adds it, and the package cannot then save its config.
    tts.model.to(torch.bfloat16).save_pretrained(folder)
    tts.processor.save_pretrained(folder)
    tts.model.speech_tokenizer.model.save_pretrained(folder / "speech_tokenizer")
    tts.model.speech_tokenizer.feature_extractor.save_pretrained(folder / "speech_tokenizer")


def matches(label: str, folder: Path, case: Case, output: Path) -> bool:
    exact = ["--temperature", 0, "--quantize", "none", "--max-tokens", MAX_TOKENS, "--device", "cpu"]
    run_json("kinevox", "say", TEXT, "--model", folder, *case.flags, *exact, "-o", output, "--json")
    samples, _ = soundfile.read(output, dtype="float32")
    if len(samples) != len(case.expected):
        print(f"{label}, {case.name}: {len(samples)} samples where the package has {len(case.expected)}")
        return False
    error = float(np.abs(samples - case.expected).max())
    clamped = float(np.mean(np.abs(case.expected) >= 1))
    print(
        f"{label}, {case.name}: largest error {error:.1e} (limit {MOST_ERROR:.1e}) in {len(samples)} samples"
        f" of deviation {case.expected.std():.2f}, {clamped:.1%} of them clamped"
    )
    return error <= MOST_ERROR and clamped < 0.01


def check_random(name: str, tokenizer: Path | None, recording: Path) -> list[bool]:
    with tempfile.TemporaryDirectory() as scratch:
        source, saved = Path(scratch, "source"), Path(scratch, "saved")
        write_checkpoint(REAL_SIZE[name], source)
        for file in TOKENIZER_FILES:
            if tokenizer:
                shutil.copyfile(tokenizer / file, source / file)
        # The package cannot load what it saves, so it speaks first.
        tts = Qwen3TTSModel.from_pretrained(str(source), dtype=torch.float32)
        cases = official_cases(tts, recording)
        save_with_the_package(tts, saved)
        del tts
        return [matches(f"random {name}", saved, case, Path(scratch, "ours.wav")) for case in cases]


def check_published(repository: str, recording: Path) -> list[bool]:
    folder = download(repository, ["model.safetensors", "speech_tokenizer/model.safetensors"])
    if isinstance(folder, str):
        print(f"{repository}: not run, since it cannot be downloaded ({folder})")
        return []
    cases = official_cases(Qwen3TTSModel.from_pretrained(str(folder), dtype=torch.float32), recording)
    return [matches(repository, folder, case, recording.with_name("ours.wav")) for case in cases]


def run() -> bool:
    tokenizer = find_tokenizer()
    with tempfile.TemporaryDirectory() as scratch:
        recording = Path(scratch, "recording.wav")
        write_recording(recording)
        results = [result for name in RANDOM for result in check_random(name, tokenizer, recording)]
        results += [result for repository in PUBLISHED for result in check_published(repository, recording)]
    return all(results)
