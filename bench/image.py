"""Z-Image-Turbo at 1024x1024 on an NVIDIA GPU, in bf16 with full-size random weights, from text and from an image.

It runs from a prompt's tokens to pixels. The baselines are the transformer's products alone and, where it is installed,
diffusers' pipeline. Each needs about 22 GB of GPU memory.
"""

import importlib.util
import statistics
import tempfile
from pathlib import Path
from typing import Any

import torch

from bench.video import verdict
from bench.video_pipelines import GIB, MOST_PLAN_ERROR, listed
from tools.checkout import run_json
from tools.z_image.checkpoint import REAL_SIZE, write_model

SIDE = 1024
LIMIT_GIB = 6

MOST_OVER_FLOOR = 1.5


def median_seconds(images: list[Any]) -> dict[str, float]:
    return {phase: statistics.median(image["seconds"][phase] for image in images) for phase in images[0]["seconds"]}


def check_memory(name: str, image: Any) -> bool:
    peak, predicted = max(image["peak_bytes"].values()) / GIB, image["predicted_bytes"] / GIB
    print(f"{name}, {image['resident_blocks']} resident blocks, peaks in GiB: {listed(image['peak_bytes'], GIB)}")
    return verdict(abs(predicted / peak - 1) <= MOST_PLAN_ERROR, f"a peak of {peak:.2f} GiB, planned {predicted:.2f}")


def check(report: Any, reference: dict[str, float]) -> bool:
    met = []
    for name in ("from_text", "from_image"):
        ours = median_seconds(report[name])
        whole = sum(ours.values())
        print(f"{name}, warm, {whole:.2f} s: {listed(ours)}")
        if reference:
            own = whole - ours["encoding_prompt"]
            met.append(verdict(own < reference[name], f"after the prompt {own:.2f} s, diffusers {reference[name]:.2f}"))
        met.append(check_memory(name, report[name][-1]))
    print(f"the first image, which loads each network, seconds: {listed(report['first']['seconds'])}")
    print(f"under {LIMIT_GIB} GiB, seconds: {listed(report['limited']['seconds'])}")
    met.append(check_memory(f"under {LIMIT_GIB} GiB", report["limited"]))
    over = median_seconds(report["from_text"])["denoising"] / report["products_seconds"]
    return all([*met, verdict(over <= MOST_OVER_FLOOR, f"denoising takes {over:.2f}x its products alone")])


def run() -> bool | None:
    if not torch.cuda.is_available():
        print("not run: it needs an NVIDIA GPU")
        return None
    print(torch.cuda.get_device_name())
    model = REAL_SIZE["z-image-turbo"]
    reference = {}
    if importlib.util.find_spec("diffusers"):
        from bench.image_baseline import measure

        reference = measure(model, SIDE, "cuda")
        torch.cuda.empty_cache()
    with tempfile.TemporaryDirectory() as folder:
        write_model(model, Path(folder), hollow=True)
        return check(run_json("bench-image", folder, "cuda", SIDE, LIMIT_GIB), reference)
