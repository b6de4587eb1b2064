"""Runs `kinevox` on the tiny models, in an empty folder, with a cache of its own and no network."""

import json
import os
import shutil
import subprocess
import sys
import time
import wave
from pathlib import Path

import psutil

BUILD = Path(__file__).parents[2] / "build"
MODELS = BUILD / "tests" / "models"

PIPER = MODELS / "piper" / "en_US-tiny-medium.onnx"
PIPER_TRIO = MODELS / "piper" / "en_GB-trio-high.onnx"
BASE = MODELS / "qwen3-tts"
CUSTOM_VOICE = MODELS / "qwen3-tts-customvoice"
VOICE_DESIGN = MODELS / "qwen3-tts-voicedesign"
ENDLESS = MODELS / "qwen3-tts-endless"
WHISPER = MODELS / "whisper"

FRAME = 1920  # Samples of Qwen3-TTS.
PIECE = 19 * FRAME  # A tiny model stops after this much, whatever the text.
TIMEOUT = 120  # Only so that a hang fails instead of lasting.
ON_MAC = sys.platform == "darwin"


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def read_wav(path):
    """The samples of a mono 16-bit file, as bytes."""
    with wave.open(str(path)) as file:
        assert (file.getnchannels(), file.getsampwidth()) == (1, 2)
        samples = file.readframes(file.getnframes())
        assert len(samples) == 2 * file.getnframes()
        return samples


def ffmpeg(*arguments, stdin=b""):
    command = ["ffmpeg", "-v", "error", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=TIMEOUT)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


class Kinevox:
    def __init__(self, root):
        assert MODELS.exists(), "`./dev test` writes the tiny models"
        self.root = root
        self.folder = root / "work"
        self.folder.mkdir()
        self.cache = root / "hf" / "hub"
        self.program = BUILD / "bin" / "kinevox"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "HF_HOME": str(root / "hf"),
            "HF_HUB_OFFLINE": "1",
            "KINEVOX_LTX_ENDPOINT": "nowhere",  # No address, so that no test can reach the real service.
            "CUDA_VISIBLE_DEVICES": "",
            "OMP_NUM_THREADS": "1",
        }
        self.processes = []

    def start(self, *arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [self.program, *arguments], env=self.environment, cwd=self.folder, **(streams | options)
        )
        self.processes.append(process)
        return process

    def stop_all(self):
        for process in self.processes:
            with process:
                process.kill()

    def run(self, *arguments, stdin=b"", status=0, **options):
        """Its stdout is bytes, and its stderr text."""
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        stdout, stderr = process.communicate(stdin, timeout=TIMEOUT)
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr.decode(errors="replace"))

    def say(self, *arguments, **options):
        """The report, with the file's samples under "samples"."""
        report = json.loads(self.run("say", "--json", "-o", "out.wav", *arguments, **options).stdout)
        return report | {"samples": read_wav(self.folder / "out.wav")}

    def samples(self, *arguments, **options):
        return self.say("--seed", "1", *arguments, **options)["samples"]

    def error(self, *arguments, status, **options):
        """The error of a `say` that must fail and leave the folder as it was."""
        before = self.files()
        result = self.run("say", "--json", *arguments, status=status, **options)
        error = json.loads(result.stdout)["error"]
        assert error["message"] in result.stderr
        assert self.files() == before
        return error | {"stderr": result.stderr}

    def refusal(self, *arguments, **options):
        return self.error(*arguments, status=2, **options)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def record(self, name, *options, seconds=1, pitch=220):
        """Makes a recording to clone."""
        ffmpeg("-f", "lavfi", "-i", f"sine={pitch}:r=24000:d={seconds}", *options, self.root / name)
        return self.root / name

    def install(self, repository, source, within=""):
        """Puts a tiny model into the cache, in the place of a published one."""
        folder = self.cache / f"models--{repository.replace('/', '--')}"
        shutil.copytree(source, folder / "snapshots" / ("0" * 40) / within)
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs" / "main").write_text("0" * 40)

    def install_starter_voice(self):
        staged = self.root / "staged"
        staged.mkdir()
        for suffix in (".onnx", ".onnx.json"):
            shutil.copy(PIPER.with_suffix(suffix), staged / f"en_US-ljspeech-medium{suffix}")
        self.install("rhasspy/piper-voices", staged, within="en/en_US/ljspeech/medium")
