"""Time to first audio from a warm server on the CPU: a saved voice, the same recording sent each time, and a preset."""

import base64
import json
import os
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from tools.checkout import program, real_size_model

TEXT = "The quick brown fox jumps over the lazy dog, and then it rests."
SENTENCE = "I walked along the river on a quiet morning. "  # Three seconds of speech.
SECONDS = (3, 9)
ROUNDS = 3
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def first_audio(url: str, fields: dict[str, str]) -> float:
    """The speech ends with its first two frames, so that nothing of it is left to slow the next."""
    body = {"input": TEXT, "language": "english", "response_format": "pcm", "max_tokens": 3, "seed": 1} | fields
    start = time.perf_counter()
    with OPENER.open(f"{url}/v1/audio/speech", json.dumps(body).encode()) as response:
        assert response.read(1)
        elapsed = time.perf_counter() - start
        response.read()
    return elapsed


def make_cases(home: Path, environment: dict[str, str]) -> dict[str, dict[str, str]]:
    cases = {"Preset": {"model": "custom", "voice": "ryan"}}
    for seconds, transcribed in [(SECONDS[-1], False), *((seconds, True) for seconds in SECONDS)]:
        clip = home / f"{seconds}.m4a"
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", f"sine=220:d={seconds}", clip], check=True)
        name = f"{seconds} s, {'with' if transcribed else 'no'} transcript"
        words = SENTENCE * (seconds // 3)
        add = [str(program("kinevox")), "voices", "add", name, "--from", str(clip), *["--text", words] * transcribed]
        subprocess.run(add, env=environment, check=True, stdout=subprocess.DEVNULL)
        sent = {"model": "base", "ref_audio": f"data:audio/mp4;base64,{base64.b64encode(clip.read_bytes()).decode()}"}
        cases[f"{name}, uncached"] = sent | ({"ref_text": words} if transcribed else {})
        cases[f"{name}, saved"] = {"model": "base", "voice": name}
    return cases


def run() -> None:
    models = {"base": real_size_model("qwen3-tts-0.6b"), "custom": real_size_model("qwen3-tts-0.6b-customvoice")}
    serve = [str(program("kinevox")), "serve", "--port=0", "--device=cpu"]
    serve += [f"--model={name}={folder}" for name, folder in models.items()]
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"KINEVOX_HOME": home}
        cases = make_cases(Path(home), environment)
        with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().decode().strip()
                # The first round loads the models and fills the cache.
                rounds = [[first_audio(url, fields) for fields in cases.values()] for _ in range(1 + ROUNDS)][1:]
            finally:
                server.terminate()

    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"Qwen3-TTS 0.6B, 8 bits, median of {ROUNDS}")
    for name, median in zip(cases, medians, strict=True):
        print(f"{name}: {median * 1000:.0f} ms, {median / medians[0]:.2f}x the preset")
