"""What the server adds to the starter voice's first audio, and what interrupted streams leave behind."""

import json
import statistics
import time

import psutil

from eval.starter_server import StarterServer, starter_server

SPEECH = "/v1/audio/speech"
SENTENCE = "The museum opens at nine."
LONG_TEXT = "Yes. " * 200
ROUNDS = 100
SETTLING = 100  # Interruptions before the first count, in which the allocators reach their size.
INTERRUPTIONS = 500


def first_audio(server: StarterServer) -> tuple[float, float]:
    """In milliseconds: from connecting to the client's first audio, and the worker's own time to those samples."""
    start = time.perf_counter()
    with server.request(SPEECH, {"input": SENTENCE, "response_format": "pcm", "stream_format": "sse"}) as events:
        events.read(1)
        heard = time.perf_counter() - start
        done = json.loads(events.read().rpartition(b"data: ")[2])
    return 1000 * heard, 1000 * done["result"]["timings"]["first_audio"]


def measure_first_audio(server: StarterServer) -> None:
    rounds = [first_audio(server) for _ in range(3 + ROUNDS)][3:]
    client, worker = (statistics.median(times) for times in zip(*rounds, strict=True))
    added = statistics.quantiles([heard - made for heard, made in rounds], n=10)
    print(f"first audio: {client:.1f} ms at the client, {worker:.0f} ms in the worker")
    print(f"the server adds {added[4]:.1f} ms (median of {ROUNDS}), {added[8]:.1f} ms at the 90th percentile")


def interrupt(server: StarterServer, number: int) -> None:
    """At its first audio, in each of four ways in turn."""
    if number % 4 < 2:
        with server.request(SPEECH, {"input": LONG_TEXT, "stream_format": ("audio", "sse")[number % 4]}) as body:
            body.read(1)
        return
    live = number % 4 == 3
    with server.socket(f"{SPEECH}/stream") if live else server.socket("/stream", text=LONG_TEXT) as socket:
        if live:
            socket.send(json.dumps({"type": "text", "text": LONG_TEXT}))
        next(message for message in socket if isinstance(message, bytes))
        if live:
            socket.send(json.dumps({"type": "interrupt"}))
            next(message for message in socket if isinstance(message, str) and "interrupted" in message)


def holdings(pid: int) -> str:
    process = psutil.Process(pid)
    resident = process.memory_info().rss / 2**20
    return f"{process.num_fds()} descriptors, {process.num_threads()} threads, {resident:.1f} MiB"


def measure_leaks(server: StarterServer) -> None:
    (worker,) = (one["pid"] for one in server.get("/v1/telemetry")["workers"] if one["model"] == "starter")
    for count, label in ((SETTLING, "before"), (INTERRUPTIONS, "after")):
        for number in range(count):
            interrupt(server, number)
        time.sleep(2)
        print(f"{label} {INTERRUPTIONS} interrupted streams: server {holdings(server.pid)}; worker {holdings(worker)}")
    assert not server.get("/v1/telemetry")["running"]


def run() -> None:
    with starter_server() as server:
        measure_first_audio(server)
        measure_leaks(server)
