"""Qwen3-TTS 0.6B on the CPU, from tokens to samples: a batch of streams beside one stream alone."""

from tools.checkout import real_size_model, run_json

STREAMS = 8
FRAMES = 47  # Whole chunks of the codec.


def report(quantize: str) -> bool:
    model = real_size_model("qwen3-tts-0.6b-customvoice")
    result = run_json("bench-streams", model, "cpu", quantize, STREAMS, FRAMES, 1, 100)  # One request arrives alone.
    alone, together = result["arrivals"]["slowest_speed"], STREAMS * result["crowd"]["slowest_speed"]
    print(f"--quantize {quantize}, in seconds of speech a second: {alone:.2f} for one stream, ", end="")
    print(f"{together:.2f} for {STREAMS} together, {together / alone:.2f}x")
    for title, key in (("A step, by streams", "steps"), ("The codec, by frames", "chunks")):
        print(f"  {title}: {', '.join(f'{size}: {time:.0f}' for size, time in result[key].items())} ms")
    print(f"  A seed's samples in the batch {'are' if result['same_samples'] else 'are NOT'} those that it gets alone")
    return bool(result["same_samples"])


def run() -> bool:
    same = [report(quantize) for quantize in ("8", "4")]
    return all(same)
