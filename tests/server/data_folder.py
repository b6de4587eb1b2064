"""Keeps a data folder as this version writes it, with all that a client could then read from it.

Run `python -m tests.server.data_folder` once for each new format. A fixture that exists is never written again.
"""

import contextlib
import fcntl
import hashlib
import json
import shutil
import sqlite3
import tarfile
import tempfile
from pathlib import Path

from .driver import IMAGE, SPEECH, Server

FIXTURES = Path(__file__).parents[1] / "fixtures" / "data"
KEY = "the-saved-key"
CLIP = {"kind": "video", "model": "ltx", "prompt": "a fox", "size": "64x64", "frames": 9}
KEYED = {"json": SPEECH | {"text": "Grüße, 世界.", "format": "opus"}, "headers": {"Idempotency-Key": "kept"}}


def format_of(home):
    """The queue's, and that of saved voices."""
    with contextlib.closing(sqlite3.connect(home / "queue" / "queue.db")) as database:
        [(queue,)] = database.execute("PRAGMA user_version")
    voices = max(json.loads(file.read_text())["format"] for file in home.glob("voices/*/voice.json"))
    return f"queue-{queue}-voices-{voices}"


def answer(server, path):
    response = server.http.get(path).raise_for_status()
    is_json = response.headers["content-type"].startswith("application/json")
    return response.json() if is_json else hashlib.sha256(response.content).hexdigest()


def save_voice(server, name):
    recording = server.cli.record("me.opus", "-y", "-b:a", "8k").read_bytes()
    form = {"data": {"name": name, "text": "A tone."}, "files": {"audio_sample": ("me.opus", recording)}}
    server.call("POST", "/v1/audio/voices", **form)
    return recording


def finish_jobs(server):
    """Gives the paths that show them, and a request of every kind."""
    upload = server.upload(save_voice(server, "Zoë"), "me.opus")
    image, clip = server.run(IMAGE, size="32x32"), server.run(CLIP, frames=17)
    lines = SPEECH | {"text": "# Dawn\n\nOh.", "text_format": "markdown", "lines": True, "verify": False}
    book = server.run(lines, format="opus")
    made = [server.finish(server.call("POST", "/v1/jobs", 202, **KEYED)), image, clip, book]
    failed = server.finish(server.call("POST", "/v1/models/pull", 202, json={"model": "ltx-2.3"}), "failed")

    paths = [f"/v1/jobs/{job['id']}{part}" for job in made for part in ("", "/content")]
    paths += [f"/v1/jobs/{book['id']}/{part}" for part in ("lines", "lines/0/audio", "captions")]
    paths += [f"/v1/jobs/{failed['id']}", "/v1/files", f"/v1/files/{upload}/content"]
    paths += ["/v1/audio/voices/Zoë", "/v1/audio/voices/Zoë/recording"]
    footage = {"model": "ltx", "prompt": "on", "clip": clip["id"]}
    return paths, [
        SPEECH | {"model": "base", "voice": "Zoë"},
        SPEECH | {"model": "base", "ref_audio": upload},
        lines,
        IMAGE | {"image": image["id"], "size": None},
        CLIP | {"image": f"{image['id']}@last:0.8"},
        footage | {"kind": "retake", "start": 0.2, "end": 0.4},
        footage | {"kind": "extend", "seconds": 0.3},
        footage | {"kind": "bridge", "next_clip": clip["id"], "seconds": 0.3},
        {"kind": "talk", "image": image["id"], "text": "Hi.", "speech_model": "piper", "size": "64x64", "fps": 8},
    ]


def fill(server, lease):
    """Ends by killing the server, with a job of every kind still to be done."""
    server.home.mkdir()
    (server.home / "config.toml").write_text("max_queue = 77\n")
    server.start("--lease-file", lease)
    paths, requests = finish_jobs(server)
    with lease.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        unfinished = [server.submit(request)["id"] for request in requests]
        server.call("POST", f"/v1/jobs/{unfinished[-1]}/move", json={"before": unfinished[-2]})
        cancelled = f"/v1/jobs/{server.submit(SPEECH)['id']}"
        server.call("POST", f"{cancelled}/cancel")
        answers = {path: answer(server, path) for path in [*paths, cancelled]}
        server.call("PATCH", "/v1/settings", json={"api_key": KEY, "hub_token": "a-token", "ltx_key": "a-key"})
        server.kill()
    return {"answers": answers, "unfinished": unfinished, "in_order": unfinished[:-3:-1]}


def main():
    with tempfile.TemporaryDirectory() as scratch, Server(root := Path(scratch)) as server:
        (root / "expected.json").write_text(json.dumps(fill(server, root / "lease"), indent=1))
        shutil.rmtree(server.home / "embeddings")  # A cache, and larger than all the rest.
        (server.home / "server.json").unlink()  # It has this machine's paths.
        (server.home / "queue" / "reserve").unlink()  # Noise, which the next server writes again.
        name = format_of(shutil.copytree(server.home, root / "copy"))  # Opening the database empties its log.
        FIXTURES.mkdir(exist_ok=True)
        with tarfile.open(FIXTURES / f"{name}.tar.xz", "x:xz") as archive:
            for member in ("home", "expected.json"):
                archive.add(root / member, member)


if __name__ == "__main__":
    main()
