"""Our Whisper, kept loaded as a worker keeps it."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from tools.checkout import WORKER_ENVIRONMENT, program

REPOSITORY = os.environ.get("KINEVOX_EVAL_WHISPER", "openai/whisper-base")


def download() -> Path:
    return Path(snapshot_download(REPOSITORY, allow_patterns=["*.json", "merges.txt", "model.safetensors"]))


@contextlib.contextmanager
def our_whisper() -> Iterator[Callable[..., Any]]:
    """Gives a function of a file and the fields that eval/whisper.cpp reads."""
    command = [program("eval-whisper"), download()]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=WORKER_ENVIRONMENT, stdin=pipe, stdout=pipe, text=True) as process:

        def hear(audio: Path, **fields: object) -> Any:
            assert process.stdin and process.stdout
            print(json.dumps({"audio": str(audio), **fields}), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            if not answer:
                raise RuntimeError("eval-whisper stopped")
            return json.loads(answer)

        yield hear
