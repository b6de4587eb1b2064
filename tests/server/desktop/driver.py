"""Plays LTX Desktop: starts `kinevox serve --ltx-desktop` as its shell does, and sends what its client sends."""

import contextlib
import fcntl
import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.cli.driver import MODELS, TIMEOUT, wait_until
from tests.server.driver import Server

from . import contract

TOKEN, ADMIN_TOKEN = "the-launch-token_0", "the-admin-token_0"

CLIP = {
    "prompt": "a fox",
    "model": "fast",
    "duration": 2,
    "resolution": "540p",
    "fps": 24,
    "audio": True,
    "cameraMotion": "none",
    "negativePrompt": "",
    "aspectRatio": "16:9",
}
IMAGE = {"prompt": "a fox", "width": 70, "height": 48, "numSteps": 2, "numImages": 1}


def files_in(folder):
    """All that could show a change."""
    found = {path: path.stat() for path in folder.rglob("*") if "outputs" not in path.relative_to(folder).parts}
    return {path: (each.st_mode, each.st_nlink, each.st_size, each.st_mtime_ns) for path, each in found.items()}


class Desktop(Server):
    """Not yet started. Every answer of call() and send() is held to the contract."""

    def __init__(self, root):
        super().__init__(root, models={})
        self.data = root / "Desktop's data"
        self.models_folder = self.data / "models"
        self.data.mkdir()
        self.lease_file = root / "gpu.lock"
        self.cli.environment |= {
            "LTX_APP_DATA_DIR": str(self.data),
            "LTX_AUTH_TOKEN": TOKEN,
            "LTX_ADMIN_TOKEN": ADMIN_TOKEN,
            "LTX_PORT": "0",
            "KINEVOX_LTX_ENDPOINT": "no cloud",
        }
        self.save_settings(prompt_enhancer_enabled_t2v=False)
        self.background = ThreadPoolExecutor()

    def save_settings(self, **settings):
        """As the application's own backend would."""
        (self.data / "settings.json").write_text(json.dumps(settings))

    def add_model(self, name, within=""):
        shutil.copytree(MODELS / name, self.models_folder / within, dirs_exist_ok=True)
        return self

    def start(self, *arguments):
        with self.log_file.open("ab") as log:
            lease = ("--lease-file", self.lease_file) if self.lease_file else ()
            self.process = self.cli.start("serve", "--ltx-desktop", *lease, *arguments, stderr=log)
        return self.connect(self.process.stdout)

    def connect(self, output):
        ready = re.fullmatch(r"Server running on (http://127\.0\.0\.1:\d+)\n", output.readline().decode())
        assert ready, self.log()
        self.url = ready[1]
        self.background.submit(self._keep_log, output)
        headers = {"Authorization": f"Bearer {TOKEN}", "Origin": "file://"}
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=TIMEOUT, trust_env=False, verify=False)
        return self

    def _keep_log(self, output):
        for line in output:
            with self.log_file.open("ab") as log:
                log.write(line)

    def call(self, method, path, status=200, **options):
        response = self.http.request(method, path, **options)
        assert response.status_code == status, response.text
        return response.json() if path.startswith("/v1/") else contract.check(method, response)

    def post(self, path, body=None, status=200, **changes):
        return self.call("POST", path, status, json=(body or {}) | changes)

    def send(self, path, body, **changes):
        """A request that stays open. The future gives its answer."""
        return self.background.submit(self.post, path, body, **changes)

    def set(self, **settings):
        self.post("/api/settings", settings)

    def progress(self, condition=lambda now: True):
        """The first that meets the condition."""

        def poll():
            time.sleep(0.05)  # Or checking the answers would take a core from the job.
            now = self.get("/api/generation/progress")
            return now if condition(now) else None

        return wait_until(poll)

    def waiting(self):
        return self.progress(lambda now: now["phase"].startswith("waiting_for_local_accelerator"))

    def last_job(self):
        return self.job(self.get("/v1/jobs", limit=1)["data"][0])

    @contextlib.contextmanager
    def device_taken(self):
        """Another program has the device meanwhile, so that a job is sure to be under way."""
        with self.lease_file.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.truncate(0)
            lock.write(json.dumps({"schema": "ltx.local-metal-lock.v1", "product": "Other App", "pid": 77}))
            lock.flush()
            yield

    def outputs(self):
        return sorted(str(path) for path in (self.data / "outputs").iterdir())
