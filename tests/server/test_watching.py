"""What a page needs: its own files, one stream of every job, a queue that it can reorder, and pictures of files."""

import json
import subprocess
from pathlib import Path

import pytest

from .driver import ENDLESS_SPEECH, SPEECH, VIDEO, probe

WEB = Path(__file__).parents[2] / "web"


def events_of(response):
    name = None
    for line in response.raise_for_status().iter_lines():
        key, _, value = line.partition(": ")
        if key == "event":
            name = value
        elif key == "data":
            yield name, json.loads(value)


def test_the_studio_is_served_as_it_is_written_under_a_strict_policy(server):
    for path in ("/", "/web", "/?from=bookmark"):
        page = server.http.get(path)
        assert page.content == (WEB / "index.html").read_bytes()
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]
    for file in WEB.rglob("*.js"):
        assert server.http.get(f"/web/{file.relative_to(WEB)}").content == file.read_bytes()
    assert server.http.get("/", headers={"If-None-Match": page.headers["etag"]}).status_code == 304
    assert server.http.get("/web/%2e%2e/README.md").status_code == 404


def test_one_stream_follows_every_job_through_a_move_and_a_deletion(own_server):
    server = own_server.start()
    running = server.wait(server.submit(ENDLESS_SPEECH), lambda job: job["progress"])
    first, second = (server.submit(SPEECH, text=text) for text in ("First.", "Second."))
    with server.http.stream("GET", "/v1/events") as response:
        events = events_of(response)
        start = [next(events) for _ in range(4)]
        assert [data.get("id", name) for name, data in start] == [running["id"], first["id"], second["id"], "ready"]
        assert start[1][1]["request"]["text"] == "First."

        def until(name, job, **fields):
            wanted = {"id": job["id"], **fields}.items()
            assert any(event == name and wanted <= data.items() for event, data in events)

        assert server.call("POST", f"/v1/jobs/{second['id']}/move", json={"before": first["id"]})["position"] == 1
        until("job", first, position=2)
        assert server.error("POST", f"/v1/jobs/{running['id']}/move", 409, json={})["code"] == "conflict"
        server.call("DELETE", f"/v1/jobs/{running['id']}")
        until("deleted", running)
        until("job", first, status="succeeded")
    assert server.job(second)["finished_at"] <= server.job(first)["started_at"]


def test_a_clip_has_a_description_and_pictures(server, tmp_path):
    job = server.run(VIDEO)
    media = server.get(f"/v1/media/{job['id']}", waveform=20)
    assert (media["width"], media["height"], media["fps"], media["sound"]) == (128, 64, 24, True)
    assert media["duration"] == pytest.approx(9 / 24, abs=0.01)
    assert len(media["waveform"]) == 20
    picture = server.http.get(f"/v1/media/{job['id']}/picture", params={"at": 0.2, "size": 64}).raise_for_status()
    assert [(s["codec_name"], s["width"], s["height"]) for s in probe(picture.content, tmp_path)] == [("mjpeg", 64, 32)]
    assert server.error("GET", f"/v1/jobs/{job['id']}/preview", 404)["code"] == "not_found"


def test_a_waveform_shows_where_the_sound_is(server, tmp_path):
    tone = "aevalsrc=0.5*sin(2764*t)*gte(t\\,1):d=2"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", tone, tmp_path / "late.wav"], check=True)
    media = server.get(f"/v1/media/{server.upload(tmp_path / 'late.wav')}", waveform=4)
    assert media["width"] is None
    assert [media["waveform"][0], media["waveform"][3]] == pytest.approx([0, 0.5], abs=0.02)


def test_a_file_that_is_no_media_gets_its_reason_and_no_path(server):
    upload = server.upload(b"only words")
    for path in (f"/v1/media/{upload}", f"/v1/media/{upload}/picture"):
        message = server.error("GET", path, 400)["message"]
        assert upload in message
        assert str(server.home) not in message
    assert server.error("GET", "/v1/media/file_0", 404)["code"] == "not_found"
