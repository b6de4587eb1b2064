"""Whole synthesis with Qwen3-TTS 0.6B on the CPU, codec included, beside the official package on the same cores."""

import statistics
import time
from pathlib import Path

import torch
from qwen_tts import Qwen3TTSModel

from tools.checkout import real_size_model, run_json

TEXT = "The quick brown fox jumps over the lazy dog, and then it rests."
VOICE = "ryan"
TOKENS = 51
SECONDS = (TOKENS - 1) / 12.5
ROUNDS = 3
PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def official_seconds(model: Qwen3TTSModel, tokens: int) -> float:
    start = time.perf_counter()
    model.generate_custom_voice(TEXT, speaker=VOICE, language="english", max_new_tokens=tokens)
    return time.perf_counter() - start


def ours(folder: Path, quantize: str) -> tuple[float, int]:
    """Seconds from the loaded model to the last byte, and the worker's peak memory."""
    options = ["--voice", VOICE, "--language", "english", "--max-tokens", TOKENS, "--quantize", quantize]
    report = run_json(
        "kinevox", "say", TEXT, "--model", folder, *options, "--device=cpu", "--format=wav", "-o/dev/null", "--json"
    )
    return report["timings"]["synthesis"], report["peak_memory_bytes"]


def faster_official(folder: Path) -> tuple[str, Qwen3TTSModel]:
    """Which precision is faster depends on the processor."""
    models = {name: Qwen3TTSModel.from_pretrained(str(folder), dtype=dtype) for name, dtype in PRECISIONS.items()}
    for model in models.values():
        official_seconds(model, tokens=2)
    return min(models.items(), key=lambda named: official_seconds(named[1], tokens=6))


def run() -> None:
    folder = real_size_model("qwen3-tts-0.6b-customvoice")
    precision, model = faster_official(folder)
    theirs = []
    seconds: dict[str, list[float]] = {quantize: [] for quantize in ("none", "8", "4")}
    peaks: dict[str, int] = {}
    for _ in range(ROUNDS):
        theirs.append(official_seconds(model, TOKENS))
        for quantize, times in seconds.items():
            elapsed, peaks[quantize] = ours(folder, quantize)
            times.append(elapsed)

    baseline = statistics.median(theirs)
    print(f"{TOKENS - 1} frames on {torch.get_num_threads()} threads, median of {ROUNDS}")
    print(f"qwen-tts, {precision}: {baseline:.2f} s")
    for quantize, times in seconds.items():
        median = statistics.median(times)
        print(
            f"Kinevox, --quantize {quantize}: {median:.2f} s, {baseline / median:.1f}x, "
            f"{SECONDS / median:.2f}x real time, peak {peaks[quantize] / 1e9:.2f} GB"
        )
