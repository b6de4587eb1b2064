"""Time and memory of a book of one hour and of ten, as M4B with captions, from an empty store.

The voice is a tiny random one at 8 kHz and nothing is checked, so this is the cost of all but the models, whose own is
the same for each line. The baseline is the shorter book.
"""

import contextlib
import json
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from tools.checkout import program
from tools.piper_voice import ONE_SPEAKER, write_voice

HOURS = (1, 10)
SAMPLE_LINES = 40
MIB = 2**20

# It speaks about as fast as a real voice, so an hour has as many lines.
VOICE = replace(
    ONE_SPEAKER,
    sample_rate=8000,
    strides=(8, 6, 2),
    upsample_taps=(16, 12, 4),
    resblock_taps=(3,),
    resblock_dilations=((1, 2),),
    decoder_width=32,
)


@dataclass
class Cost:
    audio: float
    wall: float
    cpu: float
    command_peak: int
    tree_peak: int


def write_book(path: Path, lines: int) -> None:
    """No two lines are the same, or they would share a piece."""
    with path.open("w") as book:
        for line in range(lines):
            book.write(f"# Chapter {line // 200 + 1}\n\n" if line % 200 == 0 else "")
            book.write(f"On day {line} the ferry came round the point, and the village walked down to meet it.")
            book.write("\n\n" if line % 5 == 4 else " ")


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, voice: Path) -> Cost:
    command = [str(program("kinevox")), "say", "--file", "book.md", "--voice", str(voice), "--no-verify", "--json"]
    command += ["-o", "book.m4b", "--captions", "book.vtt"]
    environment = os.environ | {"KINEVOX_HOME": str(folder)}
    start, cpu = time.perf_counter(), children_cpu()
    command_peak = tree_peak = 0
    with (
        (folder / "report").open("w") as report,
        psutil.Popen(command, cwd=folder, env=environment, stdout=report, stderr=subprocess.DEVNULL) as process,
    ):
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                own = process.memory_info().rss
                command_peak = max(command_peak, own)
                tree_peak = max(tree_peak, own + sum(child.memory_info().rss for child in process.children()))
            time.sleep(0.1)
    result = json.loads((folder / "report").read_text())
    assert process.returncode == 0, result
    return Cost(result["duration"], time.perf_counter() - start, children_cpu() - cpu, command_peak, tree_peak)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        voice = write_voice(VOICE, root)
        write_book(root / "book.md", SAMPLE_LINES)
        seconds_a_line = measure(root, voice).audio / SAMPLE_LINES
        for hours in HOURS:
            folder = root / str(hours)
            folder.mkdir()
            lines = round(hours * 3600 / seconds_a_line)
            write_book(folder / "book.md", lines)
            cost = measure(folder, voice)
            made = cost.audio / 3600
            print(
                f"{made:.1f} h in {lines} lines: {cost.wall / made:.1f} s an hour ({cost.cpu / made:.1f} s of CPU); "
                f"peak {cost.tree_peak / MIB:.0f} MiB, {cost.command_peak / MIB:.0f} of them the command's",
                flush=True,
            )
