"""The client's sequences around one generation: watching it, leaving it, and cancelling it."""

import contextlib
import json
import re
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.server.driver import probe

from .driver import CLIP, IMAGE, TOKEN


def test_generate(desktop, photo, tmp_path):
    (start := tmp_path / "first frame.png").write_bytes(photo)
    mode, baseline = start.stat().st_mode, desktop.progress()["id"]
    loras = [{"ref": "loras/style.safetensors", "scale": 0.5}]
    changes = {"aspectRatio": "9:16", "imagePath": str(start), "loras": loras, "cameraMotion": "jib_up", "seed": 3}
    posted, seen = desktop.send("/api/generate", CLIP | changes), []
    desktop.progress(lambda now: seen.append(now) or posted.done())
    answer = posted.result()

    picture, sound = probe(Path(answer["video_path"]).read_bytes(), tmp_path)
    assert (answer["resolved_width"], answer["resolved_height"]) == (picture["width"], picture["height"]) == (512, 896)
    assert (picture["nb_frames"], sound["codec_type"]) == ("49", "audio")
    final = desktop.progress()
    assert (final["status"], final["progress"], final["result"]) == ("complete", 100, answer["video_path"])
    assert final["id"] != baseline

    working = [now for now in seen if now["status"] == "running" and now["id"] == final["id"]]
    figures = [now["progress"] for now in working]
    assert figures == sorted(figures)
    assert any(0 < figure < 100 for figure in figures)
    assert "inference" not in {now["phase"] for now in working}  # In which the client shows a timer instead.

    job = desktop.last_job()
    assert (job["request"]["seed"], job["request"]["prompt"]) == (3, "a fox The camera rises on a crane.")
    assert [(lora["name"], lora["strength"]) for lora in job["result"]["loras"]] == [("style.safetensors", 0.5)]
    assert (start.read_bytes(), start.stat().st_mode, start.stat().st_nlink) == (photo, mode, 1)


def test_reload_in_mid_job(desktop):
    with desktop.device_taken():
        with contextlib.closing(HTTPConnection(desktop.url.removeprefix("http://"))) as page:
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
            page.request("POST", "/api/generate-image", json.dumps(IMAGE), headers)
            desktop.waiting()
        waiting = desktop.waiting()
        assert re.fullmatch(r"waiting_for_local_accelerator:Other App:pid=77:\d+\.\ds", waiting["phase"])
        assert (waiting["status"], waiting["cancellable"]) == ("running", True)
        busy = {"code": "HTTP_409", "message": "Generation already in progress"}
        assert desktop.post("/api/generate", CLIP, 409) == busy
        assert desktop.post("/api/enhance-prompt", {"prompt": "a fox"}, 409) == busy

        telemetry = desktop.get("/api/runtime-telemetry")
        assert (telemetry["active_engine"], telemetry["active_pipeline"]) == ("torch", "image")
        assert (telemetry["local_metal_lease_status"], telemetry["local_metal_lease_owner"]["pid"]) == ("waiting", 77)
    final = desktop.progress(lambda now: now["status"] != "running")
    assert (final["status"], final["id"]) == ("complete", waiting["id"])
    assert Path(final["result"][0]).read_bytes() == desktop.content(desktop.last_job())

    desktop.post("/api/generate", CLIP, 400, imagePath="/no/such/photo.png")
    assert desktop.progress() == final  # A refusal does not hide it.
    assert desktop.get("/api/runtime-telemetry")["active_engine"] is None


@pytest.mark.parametrize(("path", "body"), [("/api/generate", CLIP), ("/api/generate-image", IMAGE | {"numImages": 2})])
def test_cancel(desktop, path, body):
    before = desktop.outputs()
    with desktop.device_taken():
        posted = desktop.send(path, body)
        waiting = desktop.waiting()
        assert desktop.post("/api/generate/cancel") == {"status": "cancelling", "id": waiting["id"]}
        assert posted.result() == {"status": "cancelled"}
    final = desktop.progress()
    assert (final["status"], final["id"], final["cancellable"]) == ("cancelled", waiting["id"], False)
    assert desktop.post("/api/generate/cancel") == {"status": "no_active_generation"}
    assert (desktop.last_job()["status"], desktop.outputs()) == ("cancelled", before)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_next_start_finishes_a_generation_under_the_same_id(fresh, ending):
    fresh.add_model("z-image-turbo", "Z-Image-Turbo").start()
    with fresh.device_taken():
        fresh.send("/api/generate-image", IMAGE)
        waiting = fresh.waiting()
        getattr(fresh, ending)()
    final = fresh.start().progress(lambda now: now["status"] != "running")
    assert (final["status"], final["id"], final["result"]) == ("complete", waiting["id"], fresh.outputs())
    fresh.stop()
    assert fresh.start().progress() == final


def test_a_job_that_fails_says_why(desktop, photo, tmp_path):
    (start := tmp_path / "photo.png").write_bytes(photo)
    with desktop.device_taken():
        posted = desktop.send("/api/generate-image", IMAGE, status=500, imagePath=str(start))
        desktop.waiting()
        start.unlink()
    assert str(start) in posted.result()["message"]
    assert desktop.progress()["status"] == "error"


@pytest.mark.parametrize(
    ("changes", "status", "code"),
    [
        ({"prompt": " "}, 422, "HTTP_422"),
        ({"duration": "5"}, 422, "HTTP_422"),
        ({"duration": 7}, 422, "HTTP_422"),
        ({"fps": 30}, 422, "HTTP_422"),
        ({"cameraMotion": "spin"}, 422, "HTTP_422"),
        ({"loras": [{"ref": "loras/style.safetensors", "scale": 5}]}, 422, "HTTP_422"),
        ({"model": "pro"}, 422, "INVALID_VIDEO_GENERATION_SPEC"),
        ({"resolution": "2160p"}, 422, "INVALID_VIDEO_GENERATION_SPEC"),
        ({"fps": 50, "duration": 20}, 422, "INVALID_VIDEO_GENERATION_SPEC"),
        ({"duration": None}, 422, "INVALID_VIDEO_GENERATION_SPEC"),
        ({"loras": [{"ref": "../settings.json"}]}, 400, "HTTP_400"),
        ({"audioPath": __file__}, 400, "HTTP_400"),
    ],
)
def test_refusals(desktop, changes, status, code):
    answer = desktop.post("/api/generate", CLIP | changes, status)
    assert answer["code"] == code
    assert changes.get("audioPath", "") in answer["message"]


def test_images(desktop, photo, tmp_path):
    desktop.set(seedLocked=True, lockedSeed=10)
    paths = desktop.post("/api/generate-image", IMAGE, numImages=2, of_a_later_version=1)["image_paths"]
    desktop.set(seedLocked=False)
    assert [job["request"]["seed"] for job in desktop.get("/v1/jobs", limit=2)["data"]] == [11, 10]
    assert desktop.progress()["result"] == paths
    [picture] = probe(Path(paths[1]).read_bytes(), tmp_path)
    assert (picture["width"], picture["height"]) == (64, 48)

    (start := tmp_path / "photo.png").write_bytes(photo)
    [edited] = desktop.post("/api/generate-image", IMAGE, imagePath=str(start))["image_paths"]
    assert "zit_edit" in edited
    assert probe(Path(edited).read_bytes(), tmp_path)[0]["width"] == 160
    refusal = desktop.post("/api/generate-image", IMAGE, 422, imagePath=str(start), strength=0)
    assert refusal["code"] == "EDIT_STRENGTH_TOO_LOW_FOR_STEPS"


def test_the_prompt_is_enhanced_before_the_camera_is_added(desktop):
    desktop.set(promptEnhancerEnabledT2V=True)
    posted = desktop.send("/api/generate", CLIP, cameraMotion="static", seed=1)
    before = desktop.progress(lambda now: now["status"] == "running" and now["id"])["id"]
    desktop.set(promptEnhancerEnabledT2V=False)
    assert desktop.post("/api/generate/cancel")["id"] == before
    posted.result()
    job = desktop.last_job()
    assert job["warnings"] == []
    assert job["request"]["prompt"].endswith(" The camera stands on a tripod and never moves.")
    assert not job["request"]["prompt"].startswith("a fox The camera")
