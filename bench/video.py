"""An LTX-2.3 clip of 896x512x121 on an NVIDIA GPU, in bf16 with full-size random weights, beside the PyTorch reference.

It runs from embeddings to frames and sound, so it leaves out the text encoder and media coding. The reference and
Kinevox run in turn, and each needs about 50 GB of GPU memory.
"""

import importlib.util
import statistics
import tempfile
from pathlib import Path
from typing import Any

import torch

from bench.video_pipelines import GIB, MOST_PLAN_ERROR, listed
from tools.checkout import run_json
from tools.ltx.checkpoint import REAL_SIZE, write_model

RUNS = 3
LIMIT_GIB = 12
ROOMY_GIB = 48

LEAST_SPEEDUP = 1.15
MOST_OVER_FLOOR = 1.5
LEAST_SHARE_OF_COPY_RATE = 0.85


def pinned_copy_rate() -> float:
    from bench.ltx_baseline import seconds

    host = torch.ones(GIB, dtype=torch.uint8, pin_memory=True)
    device = host.cuda()
    return GIB / statistics.median(seconds(lambda: device.copy_(host, non_blocking=True)) for _ in range(5))


def verdict(met: bool, figure: str) -> bool:
    print(f"{'met' if met else 'MISSED'}: {figure}")
    return met


def check_speed(clips: list[Any], reference: list[tuple[float, float]], floor: dict[str, float]) -> list[bool]:
    first, *warm = (clip["seconds"] for clip in clips)
    ours = {phase: statistics.median(clip[phase] for clip in warm) for phase in first}
    theirs = [statistics.median(stage) for stage in zip(*reference, strict=True)]
    denoising, whole, alone = ours["first_stage"] + ours["second_stage"], sum(ours.values()), sum(floor.values())
    print(f"reference, seconds: first_stage {theirs[0]:.2f}, second_stage {theirs[1]:.2f}")
    print(f"products alone, seconds: {listed(floor)}")
    print(f"Kinevox, seconds: {listed(ours)}")
    print(f"Kinevox's first clip, which loads each network, seconds: {listed(first)}")
    speedup = sum(theirs) / denoising
    return [
        verdict(speedup >= LEAST_SPEEDUP, f"denoising in {denoising:.2f} s, {speedup:.2f}x as fast as the reference"),
        verdict(whole / alone <= MOST_OVER_FLOOR, f"a clip in {whole:.2f} s, {whole / alone:.2f}x its products alone"),
    ]


def check_memory(clip: Any, limit: int) -> list[bool]:
    peak, predicted = max(clip["peak_bytes"].values()) / GIB, clip["predicted_bytes"] / GIB
    print(f"under {limit} GiB, {clip['resident_blocks']} resident blocks, seconds: {listed(clip['seconds'])}")
    print(f"under {limit} GiB, peaks in GiB: {listed(clip['peak_bytes'], GIB)}")
    return [
        verdict(peak < limit and clip["frames"] == 121, f"{clip['frames']} frames with a peak of {peak:.2f} GiB"),
        verdict(abs(predicted / peak - 1) <= MOST_PLAN_ERROR, f"the plan predicts {predicted:.2f} GiB"),
    ]


def check_streaming(clip: Any, copy_rate: float) -> bool:
    rate = clip["streamed"]["bytes"] / clip["streamed"]["seconds"]
    figure = f"streaming at {rate / 1e9:.1f} GB/s, {rate / copy_rate:.0%} of a pinned copy's {copy_rate / 1e9:.1f}"
    return verdict(rate >= LEAST_SHARE_OF_COPY_RATE * copy_rate, figure)


def run() -> bool | None:
    if not torch.cuda.is_available() or importlib.util.find_spec("ltx_core") is None:
        print("not run: it needs an NVIDIA GPU, and ltx_core from Lightricks/LTX-2 v1.2.0")
        return None
    from bench.ltx_baseline import measure

    print(torch.cuda.get_device_name())
    with torch.inference_mode():
        reference, products = measure(RUNS)
        floor = products.seconds_by_kind()
        copy_rate = pinned_copy_rate()
    torch.cuda.empty_cache()

    with tempfile.TemporaryDirectory() as folder:
        write_model(REAL_SIZE["ltx-2.3"], Path(folder), hollow=True)
        met = check_speed(run_json("bench-video", folder, "kept", 1 + RUNS), reference, floor)
        met += check_memory(run_json("bench-video", folder, "planned", ROOMY_GIB), ROOMY_GIB)
        limited = run_json("bench-video", folder, "planned", LIMIT_GIB)
    return all([*met, *check_memory(limited, LIMIT_GIB), check_streaming(limited, copy_rate)])
