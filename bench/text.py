"""How long the clean-up of text takes."""

import subprocess

from tools.checkout import program


def run() -> None:
    subprocess.run([program("bench-text")], check=True)
