"""What benchmarks and evaluations share: the built programs, full-size models, and running a suite by name."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tools.qwen3_tts.checkpoint import REAL_SIZE, write_checkpoint
from tools.vibevoice import checkpoint as vibevoice

BUILD = Path(os.environ.get("KINEVOX_BUILD") or Path(__file__).parent.parent / "build")

# For a driver that stands in for the worker: the setting that `kinevox` gives that (src/jobs/worker.cpp).
WORKER_ENVIRONMENT = {"GOMP_SPINCOUNT": "2000", **os.environ}


def program(name: str) -> Path:
    return BUILD / "bin" / name


def run_json(name: str, *arguments: object) -> Any:
    """Runs one of our programs and parses what it prints. Its stderr is shown only if it fails."""
    command = [str(program(name)), *map(str, arguments)]
    done = subprocess.run(command, env=WORKER_ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{name} exited with {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def real_size_model(name: str) -> Path:
    """A full-size model with random weights, written under the build folder when it is first asked for."""
    folder = BUILD / "models" / name
    if not folder.exists():
        partial = folder.with_name(f"{name}.partial")
        if name in vibevoice.REAL_SIZE:
            vibevoice.write_checkpoint(vibevoice.REAL_SIZE[name], partial)
        else:
            write_checkpoint(REAL_SIZE[name], partial)
        partial.rename(folder)
    return folder


def run_suite(package: str, names: Sequence[str]) -> None:
    """Calls `run` in each module that the command line names, or in all. Exits with 1 if one returns False."""
    chosen = sys.argv[1:] or names
    if unknown := set(chosen) - set(names):
        sys.exit(f"There is no {', '.join(sorted(unknown))}. Choose from: {', '.join(names)}.")
    failed = []
    for name in chosen:
        print(f"== {name}", flush=True)
        if importlib.import_module(f"{package}.{name}").run() is False:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
