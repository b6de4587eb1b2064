"""Runs `kinevox` against a mock hub, on files that only look like models."""

import contextlib
import json
import random
import subprocess
import time
from pathlib import Path

from mock_hub import VOICES, MockHub, etag_of, voice_path

KINEVOX = Path(__file__).parents[2] / "build" / "bin" / "kinevox"

VOICE = "en_US-ljspeech-medium"
SIBLING = "de_DE-thorsten-low"
ONNX = random.Random(1).randbytes(600_000)
SIBLING_ONNX = random.Random(2).randbytes(50_000)
VOICE_CONFIG = b'{"espeak": {"voice": "en"}}'

MAIN_MODEL = "Qwen/Qwen3-TTS-12Hz-0.6B-CustomVoice"
CODEC = "Qwen/Qwen3-TTS-Tokenizer-12Hz"
CODEC_FILES = {"config.json": b'{"model_type": "qwen3_tts_tokenizer_12hz"}', "model.safetensors": b"codec" * 1000}


def qwen_files(variant="base", codec=True):
    files = {
        "config.json": json.dumps({"model_type": "qwen3_tts", "tts_model_type": variant}).encode(),
        "generation_config.json": b'{"top_k": 50}',
        "tokenizer_config.json": b"{}",
        "vocab.json": b'{"a": 0}',
        "merges.txt": b"a b\n",
        "model.safetensors": b"talker" * 10_000,
    }
    return files | {f"speech_tokenizer/{name}": content for name, content in CODEC_FILES.items() if codec}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


class Client:
    def __init__(self, hub, folder):
        self.hub = hub
        self.folder = folder
        self.cache = folder / "hf" / "hub"
        self.environment = hub.environment(folder / "hf") | {"HOME": str(folder)}
        for name in ("XDG_DATA_HOME", "KINEVOX_MODEL_PATH"):
            self.environment.pop(name, None)

    def start(self, *arguments, stderr=subprocess.PIPE, **variables):
        environment = self.environment | variables
        return subprocess.Popen(
            [KINEVOX, *arguments], env=environment, cwd=self.folder, stdout=subprocess.PIPE, stderr=stderr, text=True
        )

    def run(self, *arguments, status=0, **variables):
        with self.start(*arguments, **variables) as process:
            try:
                stdout, stderr = process.communicate(timeout=120)
            finally:
                process.kill()
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def json(self, *arguments, **variables):
        return json.loads(self.run(*arguments, "--json", **variables).stdout)

    def error(self, *arguments, status=1, **variables):
        return self.json(*arguments, status=status, **variables)["error"]["message"]

    def listed(self, *arguments):
        return {model["name"]: model for model in self.json("list", *arguments)["models"]}

    def repository(self, name=VOICES):
        return self.cache / f"models--{name.replace('/', '--')}"

    def partials(self):
        return list(self.cache.rglob("*.incomplete"))

    def write_snapshot(self, repository, commit, files):
        """Caches files as Python's client does when it is asked for a commit."""
        blobs = self.repository(repository) / "blobs"
        blobs.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (blobs / etag_of(name, content)).write_bytes(content)
            link = self.repository(repository) / "snapshots" / commit / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to("../" * (2 + name.count("/")) + f"blobs/{etag_of(name, content)}")

    def voice_blob(self):
        return self.repository() / "blobs" / etag_of(voice_path(VOICE), ONNX)


@contextlib.contextmanager
def client_with_voices(folder, tls=None):
    with MockHub(tls) as hub:
        voices = {VOICE: (ONNX, VOICE_CONFIG), SIBLING: (SIBLING_ONNX, VOICE_CONFIG)}
        hub.publish_voices(voices, aliases={SIBLING: ["de-thorsten-low"]})
        yield Client(hub, folder)
