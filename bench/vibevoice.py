"""VibeVoice-Realtime from tokens to samples, beside Microsoft's code on the same cores and, if there is one, GPU.

The weights are random and full-size, the voice is a published one, and both sides take the web demo's settings.
"""

import statistics
import sys
import tempfile
import time
from typing import Any

import numpy as np
import torch

from tools.checkout import real_size_model, run_json
from tools.vibevoice.upstream import published_preset, run_apart

TEXT = "The quick brown fox jumps over the lazy dog."
VOICE = "en-Davis_man"
STEPS, GUIDANCE, LATENT = 5, 1.5, 64
FRAMES = 30  # Four seconds of speech.
CHECKED_FRAMES = 6
MOST_ERROR = 1e-3  # Of the largest sample.
ROUNDS = 3

LEAST_SPEEDUP = {"cpu": 3, "cuda": 5}

# --quantize, and the frames decoded at once: one for a listener. A GPU always decodes one. The target is for
# the first two, which are the defaults.
SETTINGS = {"cpu": [("8", 6), ("8", 1), ("none", 6), ("4", 6)], "cuda": [("none", 1)]}


def ours(device: str, quantize: str, chunk: int, frames: int, tokens: list[int]) -> Any:
    with tempfile.NamedTemporaryFile() as file:
        model = [real_size_model("realtime-0.5b"), published_preset(VOICE), device, quantize]
        report = run_json("bench-vibevoice", *model, chunk, frames, file.name, *tokens)
        return report | {"samples": np.fromfile(file.name, dtype=np.float32)}


def compare(device: str) -> bool:
    from tools.vibevoice.official import Official, noise_of

    folder = real_size_model("realtime-0.5b")
    # Which precision is faster depends on the processor, and the baseline is the faster.
    models = {name: Official(folder, folder, device, getattr(torch, name)) for name in ("float32", "bfloat16")}
    voices = {name: model.voice(published_preset(VOICE)) for name, model in models.items()}
    for name, model in models.items():
        model.use_solver("sde", STEPS)
        model.say(TEXT, voices[name], GUIDANCE, CHECKED_FRAMES)  # Warms up.

    exact = models["float32"]
    tokens = exact.inputs(TEXT, voices["float32"])["tts_text_ids"][0].tolist()
    with (
        exact.fixed_noise(noise_of(0, CHECKED_FRAMES, STEPS, LATENT)),
        torch.backends.cudnn.flags(True, allow_tf32=False),
    ):
        expected = exact.say(TEXT, voices["float32"], GUIDANCE, CHECKED_FRAMES).numpy()
    error = np.abs(ours(device, "none", 1, CHECKED_FRAMES, tokens)["samples"] - expected).max() / np.abs(expected).max()
    place = torch.cuda.get_device_name() if device == "cuda" else f"{torch.get_num_threads()} threads"
    print(f"{place}: the first {CHECKED_FRAMES} frames are within {error:.1e} of the reference's in float32")

    theirs: dict[str, list[float]] = {name: [] for name in models}
    reports: dict[tuple[str, int], list[Any]] = {setting: [] for setting in SETTINGS[device]}
    for _ in range(ROUNDS):
        for name, model in models.items():
            start = time.perf_counter()
            model.say(TEXT, voices[name], GUIDANCE, FRAMES)
            theirs[name].append(time.perf_counter() - start)
        for setting, runs in reports.items():
            runs.append(ours(device, *setting, FRAMES, tokens))

    print(f"{FRAMES} frames, median of {ROUNDS}")
    for name, times in theirs.items():
        print(f"Microsoft's code, {name}: {statistics.median(times):.3f} s")
    ratios = []
    for (quantize, chunk), runs in reports.items():
        seconds, decoding, first = (
            statistics.median(r[k] for r in runs) for k in ("seconds", "decoding", "first_audio")
        )
        ratios.append(min(map(statistics.median, theirs.values())) / seconds)
        manner = f"live, first sound after {1000 * first:.0f} ms" if chunk == 1 else "to a file"
        print(f"Kinevox, --quantize {quantize}, {manner}: {seconds:.3f} s ({decoding:.3f} decoding), {ratios[-1]:.1f}x")
    met = min(ratios[:2]) >= LEAST_SPEEDUP[device]
    print(f"{'met' if met else 'MISSED'}: at least {LEAST_SPEEDUP[device]}x with the defaults")
    return met and bool(error <= MOST_ERROR)


def run() -> bool:
    return run_apart("bench.vibevoice")


if __name__ == "__main__":
    results = [compare(device) for device in (["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])]
    sys.exit(0 if all(results) else 1)
