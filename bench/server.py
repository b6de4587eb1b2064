"""What `kinevox serve` costs: its start, memory and latency, cancels, and long lists. The models are the tiny ones, so
the server's share is all that shows. Python's `http.server`, which does nothing else, is the baseline."""

import contextlib
import http.client
import json
import os
import re
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

from tools.checkout import program
from tools.piper_voice import write_tiny_voices
from tools.qwen3_tts.checkpoint import ENDLESS, write_checkpoint

STARTS = 15
PROBES = 3000
CANCELS = 5
PAGES = 200
JOBS = 1000

SHORT_JOB = {"kind": "speech", "model": "piper", "text": "Hello there."}
ENDLESS_JOB = {"kind": "speech", "model": "endless", "text": "Hi.", "max_tokens": 30_000}


class Served:
    """A server's process, which has answered once."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout is not None
        port = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())
        assert port, "the server did not start"
        self.pid = process.pid
        self.connection = http.client.HTTPConnection("127.0.0.1", int(port[1]))
        self.send("GET", "/health")

    def send(self, method: str, path: str, body: object = None) -> bytes:
        self.connection.request(method, path, json.dumps(body).encode() if body else None)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status < 300, content
        return content

    def call(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.send(method, path, body))

    def run_job(self) -> str:
        job = str(self.call("POST", "/v1/jobs", SHORT_JOB)["id"])
        assert b'"succeeded"' in self.send("GET", f"/v1/jobs/{job}/events")
        return job

    def start_endless_job(self) -> tuple[str, int]:
        """Its id and its worker's pid, once it is speaking."""
        job = self.call("POST", "/v1/jobs", ENDLESS_JOB)["id"]
        while (self.call("GET", f"/v1/jobs/{job}")["progress"] or {}).get("phase") != "speaking":
            time.sleep(0.02)
        return job, self.worker("endless")

    def worker(self, model: str) -> int:
        return next(int(one["pid"]) for one in self.call("GET", "/v1/telemetry")["workers"] if one["model"] == model)


@contextlib.contextmanager
def serve(*command: str | Path, **variables: str) -> Iterator[Served]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KINEVOX_")} | variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as it:
        try:
            yield Served(it)
        finally:
            it.terminate()


Starter = Callable[[], contextlib.AbstractContextManager[Served]]


def kinevox(root: Path, home: str) -> Starter:
    models = [f"--model=piper={root}/piper/en_US-tiny-medium.onnx", f"--model=endless={root}/endless"]
    command = [str(program("kinevox")), "serve", "--port=0", "--device=cpu", *models]
    return lambda: serve(*command, KINEVOX_HOME=str(root / home), HF_HUB_OFFLINE="1")


def baseline(root: Path) -> Starter:
    (root / "health").write_text('{"status": "ok"}')
    return lambda: serve(sys.executable, "-u", "-m", "http.server", "--bind=127.0.0.1", f"--directory={root}", "0")


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def resident_mib(pid: int) -> float:
    return float(psutil.Process(pid).memory_info().rss / 2**20)


def fill(root: Path, home: str, count: int) -> list[str]:
    """Runs a job, then copies its rows, each with an empty file for its result. Gives the ids in order."""
    with kinevox(root, home)() as server:
        first = server.run_job()
    ids = [f"job_{int(first[4:], 16) + number:022x}" for number in range(count)]
    queue = root / home / "queue"
    with contextlib.closing(sqlite3.connect(queue / "queue.db")) as database, database:
        tables = {"jobs": "kind, status, extension, finished_at, record", "requests": "abridged, request"}
        for table, columns in tables.items():
            copy = f"INSERT INTO {table} (id, {columns}) SELECT ?, {columns} FROM {table} WHERE id = ?"
            database.executemany(copy, ((job, first) for job in ids[1:]))
    for job in ids[1:]:
        (queue / "results" / f"{job}.wav").touch()
    return ids


def measure_starts(starters: dict[str, Starter]) -> None:
    times: dict[str, list[float]] = {name: [] for name in starters}
    for _ in range(STARTS):
        for name, start in starters.items():
            with contextlib.ExitStack() as stack:
                times[name].append(milliseconds(stack.enter_context, start()))
    for name, start in starters.items():
        with start() as server:
            time.sleep(2)
            print(
                f"{name}: ready in {statistics.median(times[name]):.0f} ms, idle in {resident_mib(server.pid):.1f} MiB"
            )


def measure_health(server: Served, other: Served) -> None:
    def p99s() -> str:
        times: tuple[list[float], list[float]] = ([], [])
        for _ in range(PROBES):
            for one, taken in zip((server, other), times, strict=True):
                one.connection.close()
                time.sleep(0.001)
                taken.append(milliseconds(one.send, "GET", "/health"))
        return "{:.2f} ms; http.server: {:.2f} ms".format(*(statistics.quantiles(one, n=100)[98] for one in times))

    print(f"/health p99, idle: {p99s()}")
    jobs = [server.start_endless_job()[0]]
    jobs += [server.call("POST", "/v1/jobs", ENDLESS_JOB)["id"] for _ in range(99)]  # Each has a cap on its length.
    print(f"/health p99, during a job: {p99s()}")
    assert server.call("GET", f"/v1/jobs/{jobs[-1]}")["status"] == "queued"
    for job in reversed(jobs):
        server.send("DELETE", f"/v1/jobs/{job}")


def measure_cancels(server: Served) -> None:
    def obeyed(job: str, _: int) -> None:
        assert server.call("POST", f"/v1/jobs/{job}/cancel")["status"] == "cancelled"

    def until_gone(pid: int, end: Callable[[], object]) -> None:
        end()
        while psutil.pid_exists(pid):
            time.sleep(0.0002)

    def frozen(job: str, pid: int) -> None:
        os.kill(pid, signal.SIGSTOP)
        until_gone(pid, lambda: obeyed(job, pid))

    def killed(_: str, pid: int) -> None:
        until_gone(pid, lambda: os.kill(pid, signal.SIGKILL))

    for name, end in (
        ("Cancel, to the end of the job", obeyed),
        ("Cancel of a frozen worker, to its process being gone", frozen),
        ("kill -9 of that worker", killed),
    ):
        times = []
        for _ in range(CANCELS):
            job, pid = server.start_endless_job()
            times.append(milliseconds(end, job, pid))
            server.send("DELETE", f"/v1/jobs/{job}")
        print(f"{name}: {max(times):.0f} ms at worst")


def measure_lists(stores: list[tuple[Served, list[str]]]) -> None:
    for name, query in (
        ("the newest", ""),
        ("from the middle", "&after={}"),
        ("of a status none has", "&status=failed"),
    ):
        times: list[list[float]] = [[] for _ in stores]
        for _ in range(PAGES):
            for (server, ids), taken in zip(stores, times, strict=True):
                taken.append(milliseconds(server.send, "GET", "/v1/jobs?limit=20" + query.format(ids[len(ids) // 2])))
        medians = [
            f"{statistics.median(one):.2f} ms at {len(ids):,}" for (_, ids), one in zip(stores, times, strict=True)
        ]
        print(f"A page of 20 jobs, {name}: {'; '.join(medians)}")


def measure_growth(server: Served) -> None:
    for done in range(1, 100 + JOBS + 1):
        server.send("GET", f"/v1/jobs/{server.run_job()}/content")
        if done in (100, 100 + JOBS // 2, 100 + JOBS):
            descriptors = psutil.Process(server.pid).num_fds()
            print(
                f"After {done} jobs: {resident_mib(server.pid):.1f} MiB and {descriptors} descriptors; "
                f"its worker: {resident_mib(server.worker('piper')):.1f} MiB"
            )


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_tiny_voices(root / "piper")
        write_checkpoint(ENDLESS, root / "endless")
        few, many = fill(root, "few", 10_000), fill(root, "many", 100_000)
        measure_starts(
            {
                "Kinevox": kinevox(root, "empty"),
                "With 100,000 jobs": kinevox(root, "many"),
                "http.server": baseline(root),
            }
        )
        with kinevox(root, "few")() as small, kinevox(root, "many")() as large:
            measure_lists([(small, few), (large, many)])
        with kinevox(root, "empty")() as server, baseline(root)() as other:
            measure_health(server, other)
            measure_cancels(server)
        with kinevox(root, "growing")() as server:
            measure_growth(server)
