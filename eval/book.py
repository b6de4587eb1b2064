"""A story of 2,000 words in the starter voice, checked by Whisper: killed halfway, resumed, and then edited."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from eval.piper_voices import STARTER
from tools.checkout import program

STORY = Path(__file__).with_name("book_text.txt")
EDIT = ("It was Peter who thought of the bell.", "It was the boy who first thought of the bell.")


class Reading:
    """One command, which is run several times with a store of its own."""

    def __init__(self, folder: Path) -> None:
        self.text = folder / "story.txt"
        self.text.write_text(STORY.read_text())
        self.output = folder / "story.mp3"
        self.store = folder / "pieces"
        self.environment = os.environ | {"KINEVOX_HOME": str(folder)}
        self.command = [str(program("kinevox")), "say", "--file", str(self.text), "--voice", STARTER, "--json"]

    def finish(self, *arguments: str | Path) -> tuple[int, Any]:
        command = [*self.command, *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        assert done.returncode in (0, 3), done.stderr
        return done.returncode, json.loads(done.stdout)

    def kill_after(self, lines: int) -> None:
        command = [*self.command, "-o", str(self.output)]
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL) as process:
            while len(list(self.store.glob("*-0.json"))) < lines:
                assert process.poll() is None, "it ended before it could be killed"
                time.sleep(0.05)
            process.kill()

    def pieces(self) -> dict[str, int]:
        """When each finished piece's audio was written."""
        return {path.stem: path.with_suffix(".flac").stat().st_mtime_ns for path in self.store.glob("*.json")}


def lines_of(pieces: set[str]) -> int:
    return len({name.split("-")[0] for name in pieces})


def run() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        reading = Reading(Path(folder))
        total = len(reading.finish("--preview")[1]["pieces"])
        reading.kill_after(total // 2)
        kept = reading.pieces()
        print(f"{len(STORY.read_text().split())} words in {total} lines; killed with {lines_of(set(kept))} made")
        left_nothing = not reading.output.exists()

        status, resumed = reading.finish("-o", reading.output)
        after = reading.pieces()
        lines = resumed["lines"]
        untouched = kept.items() <= after.items()
        only_missing = untouched and lines["made"] == lines_of(set(after) - set(kept))
        print(f"Resumed: {lines}, {resumed['duration']:.0f} s of speech; the earlier pieces untouched: {untouched}")
        print(f"{resumed['verify_model']} flags {len(resumed['flagged'])} lines; exit status {status}")
        for line in resumed["flagged"]:
            print(f"  {line['text']} {line['problem']}")

        reading.text.write_text(STORY.read_text().replace(*EDIT))
        edited = reading.finish("-o", reading.output)[1]["lines"]
        print(f"After editing one sentence: {edited}")
        return bool(left_nothing and only_missing and status == 0 and lines["checked"] == total and edited["made"] == 1)
