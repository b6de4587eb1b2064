"""`kinevox say` against Microsoft's code at full size, in float32 and with the same noise, from text and published
voices to samples. It runs on random weights, and on the published ones where they download.

KINEVOX_QWEN_TOKENIZER may name a folder with the published tokenizer's files, for a machine that cannot fetch them.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from eval.downloads import download
from tools.checkout import real_size_model, run_json
from tools.vibevoice.upstream import published_preset, run_apart

TEXT = "Hello from Kinevox, it's 9:45 in Zürich."
CASES = [("en-Davis_man", "sde", 5, 1.5), ("en-Emma_woman", "ode", 20, 1.3)]  # Voice, solver, steps and guidance.
SEED, LATENT = 3, 64
FRAMES = 24
MOST_ERROR = 2 / 32768  # Two steps of the 16-bit output.

MODEL, TOKENIZER = "microsoft/VibeVoice-Realtime-0.5B", "Qwen/Qwen2.5-0.5B"


def find_tokenizer() -> Path | None:
    named = os.environ.get("KINEVOX_QWEN_TOKENIZER")
    found = Path(named) if named else download(TOKENIZER, ["vocab.json", "merges.txt", "tokenizer_config.json"], True)
    if isinstance(found, Path):
        print(f"Tokenizer: the one in {found}")
        return found
    print(f"Tokenizer: a generated one, since the published one cannot be downloaded ({found})")
    return None


def assemble(folder: Path, weights: Path, tokenizer: Path) -> None:
    (folder / "voices").mkdir()
    files = [weights / "config.json", weights / "model.safetensors", tokenizer / "vocab.json", tokenizer / "merges.txt"]
    for file in files:
        (folder / file.name).symlink_to(file.resolve())
    for voice, *_ in CASES:
        (folder / "voices" / f"{voice}.pt").symlink_to(published_preset(voice).resolve())


def check(label: str, weights: Path, tokenizer: Path) -> bool:
    from tools.vibevoice.official import Official, noise_of

    official, passed = Official(weights, tokenizer), True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        assemble(folder, weights, tokenizer)
        for voice, solver, steps, guidance in CASES:
            official.use_solver(solver, steps)
            with official.fixed_noise(noise_of(SEED, FRAMES, steps, LATENT)):
                expected = official.say(TEXT, official.voice(published_preset(voice)), guidance, FRAMES).numpy()
            flags = ["--voice", voice, "--solver", solver, "--steps", steps, "--cfg-scale", guidance, "--seed", SEED]
            flags += ["--max-tokens", FRAMES + 1, "--no-normalize", "--quantize", "none", "--device", "cpu"]
            run_json("kinevox", "say", TEXT, "--model", folder, *flags, "-o", folder / "ours.wav", "--json")
            samples, _ = soundfile.read(folder / "ours.wav", dtype="float32")
            error = np.abs(samples - expected.clip(-1, 1)).max() if len(samples) == len(expected) else np.inf
            print(
                f"{label}, {voice}, {solver}: largest error {error:.1e} (limit {MOST_ERROR:.1e}) in {len(samples)}"
                f" samples, where the reference has {len(expected)} of deviation {expected.std():.2f}"
            )
            passed &= bool(error <= MOST_ERROR)
    return passed


def main() -> bool:
    tokenizer, random = find_tokenizer(), real_size_model("realtime-0.5b")
    passed = check("random weights", random, tokenizer or random)
    published = download(MODEL, ["config.json", "model.safetensors"], only_those=True)
    if isinstance(published, Path) and tokenizer:
        return check(MODEL, published, tokenizer) and passed
    reason = published if isinstance(published, str) else "its tokenizer is missing"
    print(f"{MODEL}: not run, since it cannot be downloaded ({reason})")
    return passed


def run() -> bool:
    return run_apart("eval.vibevoice")


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
