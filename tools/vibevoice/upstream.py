"""Finds a checkout of microsoft/VibeVoice on PYTHONPATH, without importing it."""

import importlib.util
import subprocess
import sys
from pathlib import Path


def checkout() -> Path | None:
    spec = importlib.util.find_spec("vibevoice")
    return Path(spec.origin).parents[1] if spec and spec.origin else None


def published_preset(name: str) -> Path:
    folder = checkout()
    assert folder
    return folder / "demo" / "voices" / "streaming_model" / f"{name}.pt"


def run_apart(module: str) -> bool:
    """Runs `module` as a program, since Microsoft's code cannot share a process with the other references."""
    if checkout() is None:
        print("not run: put a checkout of microsoft/VibeVoice at e73d1e1 on PYTHONPATH")
        return True
    return subprocess.run([sys.executable, "-u", "-m", module], check=False).returncode == 0
