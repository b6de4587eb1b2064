"""Runs `kinevox serve` on the tiny models, with a home and a cache of its own and no network."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx2
import psutil

from tests.cli.driver import BASE, CUSTOM_VOICE, ENDLESS, MODELS, PIPER, TIMEOUT, Kinevox, is_alive, wait_until

SERVED = {"piper": PIPER, "base": BASE, "custom": CUSTOM_VOICE, "endless": ENDLESS, "ltx": MODELS / "ltx-2.3"}
SERVED |= {"pro": MODELS / "ltx-2.3-dev", "z": MODELS / "z-image-turbo"}

SPEECH = {"kind": "speech", "model": "piper", "text": "Hello there."}
VIDEO = {"kind": "video", "model": "ltx", "prompt": "a fox", "size": "128x64", "frames": 9}
IMAGE = {"kind": "image", "prompt": "a fox", "size": "64x48", "steps": 2}
ENDLESS_SPEECH = {"kind": "speech", "model": "endless", "text": "Hi.", "max_tokens": 30_000}

SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")


class Server:
    """Not yet started. `cli` runs other verbs with the same home, cache and variables."""

    def __init__(self, root, models=SERVED):
        self.cli = Kinevox(root)
        self.home = root / "home"
        self.cli.environment["KINEVOX_HOME"] = str(self.home)
        self.cli.environment |= {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        self.cli.program = Path(os.environ.get("KINEVOX_TEST_PROGRAM", self.cli.program)).absolute()
        self.models = models
        self.log_file = root / "server.log"
        self.process = None

    def start(self, *arguments, key=None, port=0):
        """Returns once it answers. After stop() or kill() it may be started again, by default on another port."""
        served = [word for name, path in self.models.items() for word in ("--model", f"{name}={path}")]
        with self.log_file.open("ab") as log:
            self.process = self.cli.start("serve", "--port", str(port), *served, *map(str, arguments), stderr=log)
        self.url = self.process.stdout.readline().decode().strip()
        assert self.url.startswith("http://"), self.log()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=TIMEOUT, trust_env=False, verify=False)
        return self

    def stop(self):
        """An orderly shutdown, which must succeed."""
        self.http.close()
        self.process.terminate()
        assert self.process.wait(TIMEOUT) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.http.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process and self.process.poll() is None:
                self.stop()
        finally:
            self.cli.stop_all()
        assert not SANITIZER_REPORT.search(self.log()), self.log()

    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def call(self, method, path, status=200, **options):
        """The JSON of an answer that must have this status."""
        response = self.http.request(method, path, **options)
        assert response.status_code == status, response.text
        return response.json()

    def get(self, path, **query):
        return self.call("GET", path, params=query)

    def error(self, method, path, status, **options):
        return self.call(method, path, status, **options)["error"]

    def upload(self, content, name="input.bin"):
        """The id of these bytes, or of this file's."""
        content = content.read_bytes() if isinstance(content, Path) else content
        return self.call("POST", "/v1/files", files={"file": (name, content)}, data={"purpose": "user_data"})["id"]

    def submit(self, request, **changes):
        return self.call("POST", "/v1/jobs", 202, json=request | changes)

    def job(self, job):
        return self.get(f"/v1/jobs/{job['id']}")

    def wait(self, job, condition):
        """The job, once it meets the condition. It is a failure if it ends without."""

        def check():
            now = self.job(job)
            assert condition(now) or now["status"] in ("queued", "running"), now | {"request": "..."}
            return now if condition(now) else None

        return wait_until(check)

    def finish(self, job, status="succeeded"):
        return self.wait(job, lambda now: now["status"] == status)

    def run(self, request, **changes):
        return self.finish(self.submit(request, **changes))

    def content(self, job):
        return self.http.get(f"/v1/jobs/{job['id']}/content").raise_for_status().content

    def events(self, job, after=None):
        """Yields (id, name, data) until the stream ends."""
        headers = {"Last-Event-ID": after} if after else {}
        with self.http.stream("GET", f"/v1/jobs/{job['id']}/events", headers=headers) as response:
            fields = {}
            for line in response.raise_for_status().iter_lines():
                name, _, value = line.partition(": ")
                fields[name] = value
                if not line and "data" in fields:
                    yield fields.get("id"), fields.get("event"), json.loads(fields["data"])
                    fields = {}

    def workers(self, model):
        return [worker for worker in self.get("/v1/telemetry")["workers"] if worker["model"] == model]

    def children(self):
        """The pids of the server's live workers, found without its help."""
        return [child.pid for child in psutil.Process(self.process.pid).children() if is_alive(child.pid)]


def probe(content, tmp_path):
    """ffprobe's view of the streams in these bytes."""
    (tmp_path / "probed").write_bytes(content)
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", tmp_path / "probed"]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT).stdout)["streams"]
