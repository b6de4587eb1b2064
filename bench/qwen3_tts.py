"""Whole synthesis with Qwen3-TTS 0.6B on the CPU, codec included, beside the official package on the same cores."""

import statistics
import time
from pathlib import Path

import torch
from qwen_tts import Qwen3TTSModel

from tools.checkout import real_size_model, run_json

TEXT = "The quick brown fox jumps over the lazy dog, and then it rests."
VOICE = "ryan"
TOKENS = 51  # Four seconds of speech.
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


def run() -> None:
    folder = real_size_model("qwen3-tts-0.6b-customvoice")
    # Which precision is faster depends on the processor, and the baseline is the faster.
    models = {name: Qwen3TTSModel.from_pretrained(str(folder), dtype=dtype) for name, dtype in PRECISIONS.items()}
    for model in models.values():
        official_seconds(model, tokens=3)

    seconds: dict[str, list[float]] = {name: [] for name in (*models, "none", "8", "4")}
    peaks: dict[str, int] = {}
    for _ in range(ROUNDS):
        for name, model in models.items():
            seconds[name].append(official_seconds(model, TOKENS))
        for quantize in ("none", "8", "4"):
            elapsed, peaks[quantize] = ours(folder, quantize)
            seconds[quantize].append(elapsed)

    median = {name: statistics.median(times) for name, times in seconds.items()}
    baseline = min(median[name] for name in models)
    print(f"{TOKENS - 1} frames on {torch.get_num_threads()} threads, median of {ROUNDS}")
    for name in models:
        print(f"qwen-tts, {name}: {median[name]:.2f} s")
    for quantize, peak in peaks.items():
        ratio = baseline / median[quantize]
        print(f"Kinevox, --quantize {quantize}: {median[quantize]:.2f} s, {ratio:.1f}x, peak {peak / 1e9:.2f} GB")
