"""Runs the built fuzz targets side by side. Usage: SECONDS [TARGET...]"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fuzz import seeds

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build" / "fuzz"
TARGETS = sorted(source.stem for source in (HERE / "targets").glob("*.cpp"))


def run(target: str, *arguments: str | Path, **variables: str) -> str | None:
    """Gives libFuzzer's log, or prints its report."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, "TMPDIR": scratch, **variables}
        done = subprocess.run([BUILD / "bin" / target, *arguments], env=environment, stderr=subprocess.PIPE)
    log = done.stderr.decode(errors="replace")
    if done.returncode == 0:
        return log
    print(f"{target} FAILED", re.split(r"^#\d+\t.*\n", log, flags=re.MULTILINE)[-1], sep="\n", flush=True)
    return None


def fuzz(target: str, seconds: int) -> bool:
    """The corpus stays, so that the next run goes on from it."""
    folder = BUILD / "runs" / target
    corpus, sown = folder / "corpus", folder / "seeds"
    shutil.rmtree(sown, ignore_errors=True)
    sown.mkdir(parents=True)
    corpus.mkdir(exist_ok=True)
    getattr(seeds, target)(sown)
    if not run(target, *sown.iterdir(), KINEVOX_FUZZ_SEEDS="1"):  # One that is refused would lead nowhere.
        return False
    limits = [f"-max_total_time={seconds}", "-timeout=30", "-malloc_limit_mb=256"]
    options = [f"-dict={HERE / 'edges.dict'}", "-print_funcs=0", f"-artifact_prefix={folder}/"]
    log = run(target, *limits, *options, corpus, sown)
    if end := re.search(r"^#(\d+)\tDONE +cov: (\d+)", log or "", re.MULTILINE):
        print(f"{target:16} {int(end[1]):9,} inputs {int(end[2]):6,} edges", flush=True)
    return end is not None


def main(seconds: str, *targets: str) -> None:
    if not seconds.isdecimal() or int(seconds) == 0 or not set(targets) <= set(TARGETS):
        sys.exit(f"Give the whole seconds for each target, and then any of: {', '.join(TARGETS)}.")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda target: fuzz(target, int(seconds)), targets or TARGETS))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
