"""LTX-2.3 in fp8 and in 8 and 4 bits on an NVIDIA GPU, beside the PyTorch reference in bf16. The weights are
full-size and random, but for a GGUF file of zeros, and media coding is left out. It needs an 80 GB GPU."""

import importlib.util
import statistics
import tempfile
from pathlib import Path

import torch

from bench.video import verdict
from bench.video_pipelines import GIB, MOST_PLAN_ERROR, listed
from tools.checkout import run_json
from tools.ltx import gguf
from tools.ltx.checkpoint import GEMMA_3_FOLDER, REAL_SIZE, write_model

RUNS = 3
SIZES = [(896, 512), (1280, 704)]
SMALL_GPU_GIB, SMALL_HOST_GIB = 8, 24

LEAST_SPEEDUP = 1.6
MOST_SECONDS = {"none": 3.5, "fp8": 2.5}


def warm_clip(folder: str, quantize: str, size: tuple[int, int]) -> dict[str, float]:
    _, *warm = (clip["seconds"] for clip in run_json("bench-video", folder, "kept", 1 + RUNS, quantize, *size))
    seconds = {phase: statistics.median(clip[phase] for clip in warm) for phase in warm[0]}
    print(f"{size[0]}x{size[1]}, {quantize}, seconds: {listed(seconds)}; in all {sum(seconds.values()):.2f}")
    return seconds


def check_speed(folder: str, prompt: float) -> list[bool]:
    from bench.ltx_baseline import denoising_seconds

    with torch.inference_mode():
        reference = denoising_seconds(SIZES, RUNS)
    torch.cuda.empty_cache()
    met = []
    for size, theirs in zip(SIZES, reference, strict=True):
        for quantize, most in MOST_SECONDS.items():
            seconds = warm_clip(folder, quantize, size)
            ours, whole = seconds["first_stage"] + seconds["second_stage"], prompt + sum(seconds.values())
            figure = f"denoising in {ours:.2f} s, {theirs / ours:.2f}x as fast as the reference's {theirs:.2f} s"
            if quantize == "fp8":
                met.append(verdict(theirs / ours >= LEAST_SPEEDUP, figure))
            else:
                print(figure)
            if size == SIZES[0]:
                met.append(verdict(whole < most, f"from a new prompt to frames and sound in {whole:.2f} s"))
    return met


def check_small_card(folder: str, quantize: str | Path, gemma: Path) -> bool:
    clip = run_json("bench-video", folder, "planned", SMALL_GPU_GIB, quantize, gemma)
    peak, predicted = max(clip["peak_bytes"].values()) / GIB, clip["predicted_bytes"] / GIB
    host = clip["host_peak_bytes"] / GIB
    print(f"under {SMALL_GPU_GIB} GiB, {quantize}, {clip['resident_blocks']} resident: {listed(clip['seconds'])}")
    fits = clip["frames"] == 121 and peak < SMALL_GPU_GIB and host < SMALL_HOST_GIB
    figure = f"a peak of {peak:.2f} GiB, where the plan predicts {predicted:.2f}, and {host:.1f} GiB on the host"
    return verdict(fits and abs(predicted / peak - 1) <= MOST_PLAN_ERROR, figure)


def run() -> bool | None:
    if not torch.cuda.is_available() or importlib.util.find_spec("ltx_core") is None:
        print("not run: it needs an NVIDIA GPU, and ltx_core from Lightricks/LTX-2 v1.2.0")
        return None
    print(torch.cuda.get_device_name())
    with tempfile.TemporaryDirectory() as folder:
        write_model(REAL_SIZE["ltx-2.3"], Path(folder), hollow=True)
        prompt = statistics.median(run_json("bench-video-weights", folder, "text", "none")["none"]["seconds"])
        print(f"a prompt takes {prompt:.2f} s")
        met = check_speed(folder, prompt)
        mixed = gguf.write_models(gguf.REAL_SIZE, Path(folder) / "comfy", "Q4_K")
        met += [check_small_card(folder, form, Path(folder) / GEMMA_3_FOLDER) for form in ("fp8", "8", "4")]
        met.append(check_small_card(folder, mixed, next(Path(folder).glob("comfy/text_encoders/*.gguf"))))
        for name, error in run_json("bench-video-weights", folder, "error").items():
            print(f"{name} against bf16, relative error in %: {listed(error, 0.01)}")
    return all(met)
