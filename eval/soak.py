"""2,000 mixed jobs through one data folder, with kills, cancels and a full disk. Nothing may be lost, and memory and
descriptors must stay flat. The disk is a small tmpfs in a namespace of this program's own, so it takes Linux."""

import contextlib
import errno
import hashlib
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil

from eval.soak_server import MODELS, SoakServer, Usage
from tools.checkout import BUILD
from tools.make_model import write_for_tests

ROUNDS, JOBS_IN_A_ROUND = 100, 20

# A kill would hide a leak, so each kind stops after these rounds. The process then has ten to warm up.
LAST_SERVER_KILL, LAST_WORKER_KILL = 24, 49
MOST_MEMORY_GROWTH = 0.1

Json = dict[str, Any]

SPEECH: Json = {"kind": "speech", "model": "piper", "text": "Hello there."}
CLIP: Json = {"kind": "video", "model": "ltx", "prompt": "a fox", "size": "64x64", "frames": 9}
IMAGE: Json = {"kind": "image", "model": "z", "prompt": "a fox", "size": "32x32", "steps": 2}
TALK: Json = {"kind": "talk", "model": "ltx", "speech_model": "piper", "text": "Hi.", "size": "64x64", "fps": 8}


def any_request(chance: random.Random, photo: str) -> Json:
    shares = [
        (46, SPEECH),
        (15, SPEECH | {"format": "mp3"}),
        (10, SPEECH | {"text": "One line. And another.", "lines": True, "verify": False}),
        (15, SPEECH | {"model": "qwen", "max_tokens": 4}),
        (11, IMAGE),
        (1, CLIP),
        (1, CLIP | {"image": photo}),
        (1, TALK | {"image": photo}),
    ]
    [(_, request)] = chance.choices(shares, [share for share, _ in shares])
    return request | {"seed": chance.randrange(3)}


class Soak:
    def __init__(self, disk: Path, server: SoakServer) -> None:
        self.server = server
        self.ballast = disk / "ballast"
        self.chance = random.Random(1)
        self.counts: Counter[str] = Counter()
        self.requests: dict[str, Json] = {}  # Of every job that was accepted and is not deleted.
        self.ends: dict[str, Json] = {}  # As each was first seen.
        self.digests: dict[str, str] = {}  # Of what each request makes.
        self.photo = self.submit("photo", IMAGE) or ""
        self.check(self.photo, may_lack_room=False, was_cancelled=False)
        self.counts.clear()

    def submit(self, key: str, request: Json) -> str | None:
        """Nothing if a full disk refuses it."""
        status, content = self.server.send("POST", "/v1/jobs", request, key)
        if status == 507 and self.ballast.exists():
            self.counts["refused by a full disk, and sent again"] += 1
            return None
        assert status in (200, 202), content
        job = str(json.loads(content)["id"])
        assert (status == 200) == (job in self.requests), f"{key} made two jobs, or one that was refused"
        self.requests[job] = request
        return job

    def fill_disk(self) -> None:
        self.counts["full disks"] += 1
        with self.ballast.open("wb", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC

    def look(self, job: str) -> Json:
        """A job that has ended never changes."""
        now: Json = self.server.get(f"/v1/jobs/{job}")
        if now["finished_at"] or job in self.ends:
            assert now == self.ends.setdefault(job, now), (now, self.ends[job])
        return now

    def check(self, job: str, may_lack_room: bool, was_cancelled: bool) -> None:
        """Waits for its end."""
        self.server.fetch(f"/v1/jobs/{job}/events")
        now = self.look(job)
        self.counts[now["status"]] += 1
        self.counts["run again"] += now["attempts"] > 1
        if now["status"] == "failed":
            assert may_lack_room and now["error"]["code"] == "disk_full", now
        else:
            assert now["status"] == ("cancelled" if was_cancelled else "succeeded"), now
        self.check_content(job)

    def check_content(self, job: str) -> None:
        """A request makes the same bytes every time, whatever befell the job."""
        if self.ends[job]["status"] != "succeeded":
            return
        digest = hashlib.sha256(self.server.fetch(f"/v1/jobs/{job}/content")).hexdigest()
        assert digest == self.digests.setdefault(json.dumps(self.requests[job]), digest), self.ends[job]

    def cancel(self, job: str) -> bool:
        """False if it had ended already."""
        answer = json.loads(self.server.fetch(f"/v1/jobs/{job}/cancel", "POST"))
        return answer["status"] not in ("succeeded", "failed")

    def play_round(self, number: int) -> None:
        fills = number % 5 == 2
        requests = {f"{number}-{n}": any_request(self.chance, self.photo) for n in range(JOBS_IN_A_ROUND)}
        jobs: list[str] = []
        cancelled = set()
        for index, (key, request) in enumerate(requests.items()):
            if fills and index == JOBS_IN_A_ROUND // 2:
                self.fill_disk()
            if job := self.submit(key, request):
                jobs.append(job)
            if self.chance.random() < 0.15 and self.cancel(victim := self.chance.choice(jobs[-5:])):
                cancelled.add(victim)
        time.sleep(self.chance.uniform(0, 0.05))
        for job in jobs:
            self.look(job)

        if number <= LAST_SERVER_KILL and number % 6 == 0:
            self.counts["server kills"] += 1
            self.server.kill()
            self.ballast.unlink(missing_ok=True)
            self.server.start()
        elif number <= LAST_WORKER_KILL and number % 6 == 1:
            for worker in self.server.workers():
                with contextlib.suppress(psutil.NoSuchProcess):
                    worker.kill()
                    self.counts["worker kills"] += 1
        for job in jobs:
            self.server.fetch(f"/v1/jobs/{job}/events")
        self.ballast.unlink(missing_ok=True)

        for key, request in requests.items():  # As a client does that is unsure what arrived.
            job = self.submit(key, request) or ""
            self.check(job, may_lack_room=fills and job in jobs, was_cancelled=job in cancelled)
        for job in self.chance.sample(jobs, len(jobs) // 4):
            self.server.fetch(f"/v1/jobs/{job}", "DELETE")
            self.counts["deleted"] += 1
            del self.requests[job]

    def check_store(self) -> None:
        """After one more kill, it holds every job that was not deleted, and nothing else."""
        self.server.kill()
        self.server.start()
        listed: list[str] = []
        while page := self.server.get("/v1/jobs?limit=100" + (f"&after={listed[-1]}" if listed else ""))["data"]:
            listed += [job["id"] for job in page]
        assert sorted(listed) == sorted(self.requests)
        for job in listed:
            self.look(job)
            self.check_content(job)
        queue = self.server.home / "queue"
        made = {job for job in listed if self.ends[job]["status"] == "succeeded"}
        results = list((queue / "results").iterdir())
        assert {file.stem for file in results if file.suffix != ".lines"} == made
        assert {file.stem for file in results} <= set(listed)  # A job has its lines however it ended.
        assert not (strays := [file for name in ("work", "spool", "uploads") for file in (queue / name).iterdir()]), (
            strays
        )


def is_flat(name: str, samples: list[Usage], last_kill: int) -> bool:
    """Compares ten warm rounds with the last ten, by their peaks, since a worker is absent now and then."""
    warm = last_kill + 11
    early, late = (Usage(*map(max, zip(*rounds, strict=True))) for rounds in (samples[warm : warm + 10], samples[-10:]))
    print(
        f"{name}, from job {(warm + 10) * JOBS_IN_A_ROUND} to the last: "
        f"{early.megabytes:.1f} to {late.megabytes:.1f} MB, "
        f"{early.descriptors} to {late.descriptors} descriptors, {early.threads} to {late.threads} threads"
    )
    within = late.megabytes <= early.megabytes * (1 + MOST_MEMORY_GROWTH)
    return within and late.descriptors <= early.descriptors and late.threads <= early.threads


def soak_on(disk: Path) -> bool:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "soak", disk], check=True)
    log = BUILD / "soak.log"
    log.unlink(missing_ok=True)
    server = SoakServer(disk / "home", log)
    try:
        soak = Soak(disk, server)
        samples = []
        for number in range(ROUNDS):
            soak.play_round(number)
            time.sleep(0.1)  # For the last connection and its thread to go.
            samples.append(server.usage())
            if number % 10 == 9:
                own, workers = (f"{usage.megabytes:6.1f} MB, {usage.descriptors} descriptors" for usage in samples[-1])
                print(f"{(number + 1) * JOBS_IN_A_ROUND:5} jobs: server {own}; workers {workers}", flush=True)
        soak.check_store()
    finally:
        server.kill()
    print("Nothing was lost.", "; ".join(f"{what}: {count}" for what, count in sorted(soak.counts.items())))
    server_is_flat = is_flat("Server", [own for own, _ in samples], LAST_SERVER_KILL)
    return is_flat("Workers", [workers for _, workers in samples], LAST_WORKER_KILL) and server_is_flat


def run() -> bool:
    if sys.platform != "linux":
        print("Not run: the full disk is made in a Linux namespace.")
        return True
    write_for_tests(MODELS)
    with tempfile.TemporaryDirectory() as disk:
        command = ["unshare", "--map-root-user", "--mount", sys.executable, "-m", __name__, disk]
        return subprocess.run(command, check=False).returncode == 0


if __name__ == "__main__":
    sys.exit(not soak_on(Path(sys.argv[1])))
