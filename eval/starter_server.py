"""`kinevox serve` with the real starter voice, and a client's ways to it."""

import contextlib
import http.client
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from websockets.sync.client import connect

from eval.piper_voices import STARTER, download
from tools.checkout import program


@dataclass
class StarterServer:
    pid: int
    address: str

    @contextlib.contextmanager
    def request(self, path: str, body: object = None) -> Iterator[http.client.HTTPResponse]:
        """On a connection of its own, which is dropped at the end of the block."""
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST" if body else "GET", path, json.dumps(body).encode() if body else None)
            with connection.getresponse() as response:
                assert response.status == 200, response.read()
                yield response

    def get(self, path: str) -> Any:
        with self.request(path) as response:
            return json.load(response)

    def socket(self, path: str, **query: object) -> Any:
        return connect(f"ws://{self.address}{path}?{urlencode(query)}", proxy=None, max_queue=None)


@contextlib.contextmanager
def starter_server() -> Iterator[StarterServer]:
    command = [str(program("kinevox")), "serve", "--port=0", f"--model=starter={download(STARTER)}", "--only=starter"]
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"KINEVOX_HOME": home}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.stdout is not None
                address = process.stdout.readline().decode().strip().removeprefix("http://")
                assert address, "the server did not start"
                yield StarterServer(process.pid, address)
            finally:
                process.terminate()
