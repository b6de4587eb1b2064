"""A frame of Qwen3-TTS 1.7B on an NVIDIA GPU, sampling included, beside the same in PyTorch under a CUDA graph."""

import statistics
import time
from pathlib import Path
from typing import Any

import torch

from bench.torch_frame import TorchFrames
from tools.checkout import real_size_model, run_json

PROMPT = 40
FRAMES = 200
TEMPERATURE = 0.9
CHECKED_FRAMES = 6


def ours(model: Path, quantize: str, frames: int, temperature: float) -> Any:
    return run_json("bench-frames", model, "cuda", quantize, PROMPT, frames, temperature)


def check_same_frame(model: Path) -> None:
    """Greedy and in float32, the baseline must give our codes, or the two are not doing the same work."""
    baseline = TorchFrames(model, torch.float32, PROMPT, CHECKED_FRAMES, temperature=0)
    for frame in ours(model, "none", CHECKED_FRAMES, temperature=0)["frames"]:
        baseline.step()
        if baseline.codes.tolist() != frame:
            raise RuntimeError(f"Kinevox made the frame {frame} and PyTorch {baseline.codes.tolist()}")


def torch_milliseconds(model: Path) -> float:
    baseline = TorchFrames(model, torch.bfloat16, PROMPT, FRAMES, TEMPERATURE)
    baseline.step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        baseline.step()
    times = []
    for _ in range(FRAMES - 1):
        start = time.perf_counter()
        graph.replay()
        baseline.codes.tolist()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def run() -> None:
    if not torch.cuda.is_available():
        print("not run: there is no NVIDIA GPU")
        return
    model = real_size_model("qwen3-tts-1.7b")
    with torch.inference_mode():
        check_same_frame(model)
        baseline = torch_milliseconds(model)
    print(f"{torch.cuda.get_device_name()}; the first {CHECKED_FRAMES} greedy frames equal PyTorch's in float32")
    print(f"PyTorch in a CUDA graph, bf16: {baseline:.2f} ms a frame")
    for quantize, label in (("none", "bf16"), ("8", "8 bits"), ("4", "4 bits")):
        milliseconds = ours(model, quantize, FRAMES, TEMPERATURE)["milliseconds"]
        print(f"Kinevox, {label}: {milliseconds:.2f} ms a frame, {baseline / milliseconds:.2f}x")
