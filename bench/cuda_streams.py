"""Qwen3-TTS 1.7B on an NVIDIA GPU, from tokens to samples: first audio, a full batch, and random arrivals."""

import torch

from tools.checkout import real_size_model, run_json

STREAMS = 128
FRAMES = 100
REQUESTS = 160
REQUESTS_A_SECOND = 20

# Milliseconds.
FIRST_AUDIO_TARGET = 30
ARRIVALS_TARGET = 50


def report(quantize: str, label: str) -> bool:
    model = real_size_model("qwen3-tts-1.7b")
    result = run_json("bench-streams", model, "cuda", quantize, STREAMS, FRAMES, REQUESTS, REQUESTS_A_SECOND)
    crowd, arrivals = result["crowd"], result["arrivals"]
    print(f"{label}, streams of {FRAMES} frames; peak memory {result['peak_bytes'] / 2**30:.1f} GiB")
    print(f"  First audio alone: {result['first_audio']:.1f} ms (target {FIRST_AUDIO_TARGET})")
    print(
        f"  {REQUESTS} requests at {REQUESTS_A_SECOND} a second: first audio {arrivals['first_p50']:.1f} ms, "
        f"p95 {arrivals['first_p95']:.1f} (target {ARRIVALS_TARGET}); longest stall {arrivals['longest_stall']:.0f} ms"
    )
    print(
        f"  {STREAMS} at once: the slowest is {crowd['slowest_speed']:.2f}x real time (target 1); "
        f"first audio p95 {crowd['first_p95']:.0f} ms; longest stall {crowd['longest_stall']:.0f} ms"
    )
    for title, key in (("A step, by streams", "steps"), ("The codec, by frames", "chunks")):
        print(f"  {title}: {', '.join(f'{size}: {time:.2f}' for size, time in result[key].items())} ms")
    in_time = result["first_audio"] < FIRST_AUDIO_TARGET and arrivals["first_p95"] < ARRIVALS_TARGET
    return bool(in_time and crowd["slowest_speed"] > 1)


def run() -> bool | None:
    if not torch.cuda.is_available():
        print("not run: there is no NVIDIA GPU")
        return None
    print(torch.cuda.get_device_name())
    met = [report(quantize, label) for quantize, label in (("none", "bf16"), ("8", "8 bits"))]
    return all(met)
