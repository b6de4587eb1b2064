"""How a cluster's throughput grows with its nodes. The workers only wait, so the machine's cores set no limit, and all
else is real: the broker, each node's process, and every sync. One server with no cluster is the baseline."""

import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.server import SHORT_JOB, Served, serve
from tools.checkout import BUILD, program
from tools.piper_voice import write_tiny_voices

JOB_SECONDS = 1
JOBS_EACH = 15
NODES = (1, 2, 4, 8)


@contextlib.contextmanager
def running(*command: str | Path, **variables: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def broker(folder: Path) -> Iterator[str]:
    """Gives its URL."""
    folder.mkdir()
    options = ["--jetstream", "--addr=127.0.0.1", "--port=-1", f"--store_dir={folder}", f"--ports_file_dir={folder}"]
    with running(shutil.which("nats-server") or "/usr/sbin/nats-server", *options) as process:
        ports = folder / f"nats-server_{process.pid}.ports"
        while not (ports.exists() and ports.stat().st_size):
            assert process.poll() is None, "nats-server did not start"
            time.sleep(0.02)
        yield json.loads(ports.read_text())["nats"][0]


def install(root: Path) -> Path:
    """A `kinevox` beside a worker that waits."""
    stand_in = BUILD / "tests" / "metal-stand-in"
    worker = root / "kinevox-worker-torch"
    worker.write_text(f"#!/bin/sh\nSTAND_IN_SECONDS={JOB_SECONDS} exec '{stand_in}' \"$1\" torch 2.11.0\n")
    worker.chmod(0o700)
    return Path(shutil.copy(program("kinevox"), root))


def jobs_a_second(server: Served, count: int) -> float:
    """From before the first is submitted until the last is recorded."""
    start = time.perf_counter()
    for job in [server.call("POST", "/v1/jobs", SHORT_JOB)["id"] for _ in range(count)]:
        assert b'"succeeded"' in server.send("GET", f"/v1/jobs/{job}/events")
    return count / (time.perf_counter() - start)


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_tiny_voices(root / "piper")
        kinevox, model = install(root), f"--model=piper={root}/piper/en_US-tiny-medium.onnx"

        def machine(name: str) -> dict[str, str]:
            return {"HOME": str(root), "KINEVOX_HOME": str(root / name), "HF_HUB_OFFLINE": "1"}

        with serve(kinevox, "serve", "--port=0", model, **machine("alone")) as alone:
            jobs_a_second(alone, 1)
            print(f"No cluster: {jobs_a_second(alone, JOBS_EACH):.2f} jobs a second")

        rates: list[float] = []
        for count in NODES:
            with contextlib.ExitStack() as stack:
                joining = "--cluster=" + stack.enter_context(broker(root / f"broker-{count}"))
                # The server lacks the model, so it takes no job itself.
                server = stack.enter_context(serve(kinevox, "serve", "--port=0", joining, **machine(f"server-{count}")))
                for number in range(count):
                    stack.enter_context(running(kinevox, "node", joining, model, **machine(f"node-{number}")))
                while len(server.call("GET", "/v1/nodes")["data"]) <= count:
                    time.sleep(0.1)
                jobs_a_second(server, count)
                rates.append(jobs_a_second(server, count * JOBS_EACH))
                print(f"Nodes: {count}; {rates[-1]:.2f} jobs a second, {rates[-1] / rates[0]:.2f}x one node")
