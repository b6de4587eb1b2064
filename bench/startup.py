"""How long `kinevox --help` takes, beside a program that does nothing."""

import statistics
import subprocess
import time
from pathlib import Path

from tools.checkout import program

RUNS = 50


def milliseconds(*command: str | Path) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def run() -> None:
    print(f"kinevox --help: {milliseconds(program('kinevox'), '--help'):.1f} ms; true: {milliseconds('true'):.1f} ms")
