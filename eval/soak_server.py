"""A server on the tiny models, for the soak to kill and start again."""

import contextlib
import http.client
import json
import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tools.checkout import BUILD, program

MODELS = BUILD / "tests" / "models"
SERVED = {"piper": "piper/en_US-tiny-medium.onnx", "qwen": "qwen3-tts", "ltx": "ltx-2.3", "z": "z-image-turbo"}


class Usage(NamedTuple):
    megabytes: float  # Resident, less what is mapped from files.
    descriptors: int
    threads: int


def usage_of(processes: list[psutil.Process]) -> Usage:
    return Usage(
        sum(memory.rss - memory.shared for memory in map(psutil.Process.memory_info, processes)) / 1e6,
        sum(process.num_fds() for process in processes),
        sum(process.num_threads() for process in processes),
    )


class SoakServer:
    def __init__(self, home: Path, log: Path) -> None:
        self.home, self.log = home, log
        self.start()

    def start(self) -> None:
        models = [f"--model={name}={MODELS / path}" for name, path in SERVED.items()]
        # Only the soak is to end a worker, however busy the machine is.
        patience = ["--cancel-seconds=60", "--idle-seconds=3600"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "KINEVOX_HOME": str(self.home)}
        environment |= {"HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
        command = [str(program("kinevox")), "serve", "--port=0", *models, *patience]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log)
        assert self.process.stdout is not None
        self.address = self.process.stdout.readline().decode().strip().removeprefix("http://")
        assert self.address, f"the server did not start; see {self.log}"

    def kill(self) -> None:
        with self.process:
            self.process.kill()

    def workers(self) -> list[psutil.Process]:
        return list(psutil.Process(self.process.pid).children())

    def usage(self) -> tuple[Usage, Usage]:
        """Its own, and that of all its workers."""
        return usage_of([psutil.Process(self.process.pid)]), usage_of(self.workers())

    def send(self, method: str, path: str, body: object = None, key: str | None = None) -> tuple[int, bytes]:
        """On a new connection each time, so that a leak of those would show too."""
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=300)) as connection:
            connection.request(
                method, path, json.dumps(body) if body else None, {"Idempotency-Key": key} if key else {}
            )
            response = connection.getresponse()
            return response.status, response.read()

    def fetch(self, path: str, method: str = "GET") -> bytes:
        status, content = self.send(method, path)
        assert status == 200, (method, path, content)
        return content

    def get(self, path: str) -> Any:
        return json.loads(self.fetch(path))
