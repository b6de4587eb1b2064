"""A frame of Qwen3-TTS 1.7B on an NVIDIA GPU, sampling included, beside the same in PyTorch under a CUDA graph and
beside the time that reading its weights takes. Then what each kind of kernel costs."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from bench.torch_frame import TorchFrames
from tools.checkout import real_size_model, run_json

PROMPT = 40
FRAMES = 200
TEMPERATURE = 0.9
CHECKED_FRAMES = 6
TARGET = 3.5  # Times as fast as the baseline, in bf16.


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


def bytes_a_microsecond() -> float:
    """The faster of copying 2 GiB, which counts twice, and only reading it."""
    source = torch.randn(2**29, device="cuda")
    target = torch.empty_like(source)

    def rate(work: Callable[[], object], passes: int) -> float:
        times = []
        for _ in range(21):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            work()
            end.record()
            end.synchronize()
            times.append(1000 * start.elapsed_time(end))
        return float(passes * source.nbytes / statistics.median(times))

    return max(rate(lambda: target.copy_(source), 2), rate(source.sum, 1))


def print_parts(parts: list[Any], bandwidth: float) -> None:
    print(f"  {'':22} {'count':>5} {'µs each':>8} {'to read':>8} {'ms a frame':>10}")
    for part in parts:
        reading = f"{part['bytes'] / bandwidth:.2f}" if part["bytes"] else ""
        total = part["count"] * part["microseconds"] / 1000
        print(f"  {part['name']:22} {part['count']:5} {part['microseconds']:8.2f} {reading:>8} {total:10.3f}")


def run() -> bool | None:
    if not torch.cuda.is_available():
        print("not run: there is no NVIDIA GPU")
        return None
    model = real_size_model("qwen3-tts-1.7b")
    with torch.inference_mode():
        check_same_frame(model)
        baseline = torch_milliseconds(model)
    bandwidth = bytes_a_microsecond()
    print(f"{torch.cuda.get_device_name()}; the first {CHECKED_FRAMES} greedy frames equal PyTorch's in float32")
    print(f"Memory: {bandwidth / 1e6:.2f} TB/s")
    print(f"PyTorch in a CUDA graph, bf16: {baseline:.2f} ms a frame")
    times = {}
    for quantize, label in (("none", "bf16"), ("8", "8 bits")):
        milliseconds = times[quantize] = ours(model, quantize, FRAMES, TEMPERATURE)["milliseconds"]
        parts = run_json("bench-frame-parts", model, "cuda", quantize, 1, PROMPT + FRAMES // 2)
        limit = sum(part["count"] * part["bytes"] for part in parts) / bandwidth / 1000
        print(
            f"Kinevox, {label}: {milliseconds:.2f} ms a frame, {baseline / milliseconds:.2f}x; "
            f"memory allows {limit:.2f} ms, so {limit / milliseconds:.0%} of the limit"
        )
        print_parts(parts, bandwidth)
    milliseconds = ours(model, "4", FRAMES, TEMPERATURE)["milliseconds"]
    print(f"Kinevox, 4 bits: {milliseconds:.2f} ms a frame, {baseline / milliseconds:.2f}x")
    return bool(baseline / times["none"] >= TARGET and times["8"] < times["none"])
