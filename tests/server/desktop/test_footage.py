"""Retake, extend and IC-LoRA."""

import base64
from pathlib import Path

import pytest

from tests.cli.driver import ffmpeg
from tests.server.driver import probe


def shape(answer, tmp_path):
    picture = probe(Path(answer["video_path"]).read_bytes(), tmp_path)[0]
    return picture["width"], picture["height"], int(picture["nb_frames"])


def test_retake(desktop, source, tmp_path):
    body = {"video_path": str(source), "start_time": 0.5, "duration": 2, "prompt": "", "model": "pro"}
    answer = desktop.post("/api/retake", body, mode="replace_video", resolution={"width": 1024, "height": 576})
    assert shape(answer, tmp_path) == (128, 64, 24)
    assert desktop.progress()["result"] == answer["video_path"]
    job = desktop.last_job()
    assert (job["request"]["tracks"], job["request"]["resolution"]) == ("picture", "540p")
    assert job["result"]["span"] == {"first": 4, "end": 20}


def test_the_weights_stay_loaded_between_clips(fresh, source):
    fresh.lease_file = None  # A CPU that is shared with other programs is given back whole.
    assert not fresh.add_model("ltx-2.3").start().get("/health")["models_loaded"]
    workers = []
    for _ in range(2):
        fresh.post("/api/retake", video_path=str(source), start_time=0, duration=2, mode="replace_video")
        workers.append([worker["pid"] for worker in fresh.workers("ltx-2.3")])
    assert workers[0] == workers[1] != []
    assert fresh.get("/health")["active_model"] == "fast"


@pytest.mark.parametrize(("mode", "first"), [("end", 24), ("start", 0)])
def test_extend(desktop, source, tmp_path, mode, first):
    body = {"video_path": str(source), "duration": 2, "prompt": "the fox runs on", "mode": mode, "model": "pro"}
    assert shape(desktop.post("/api/extend", body), tmp_path) == (128, 64, 40)
    assert desktop.last_job()["result"]["span"] == {"first": first, "end": first + 16}


@pytest.mark.parametrize(
    ("path", "changes", "status"),
    [
        ("/api/retake", {"duration": 1.9}, 400),
        ("/api/retake", {"start_time": 5}, 400),
        ("/api/retake", {"mode": "replace_all"}, 422),
        ("/api/retake", {"video_path": "/no/such/clip.mp4"}, 400),
        ("/api/extend", {"duration": 0}, 422),
        ("/api/extend", {"duration": 21}, 400),
        ("/api/extend", {"model": "fast"}, 422),
        ("/api/ic-lora/generate", {"prompt": ""}, 400),
        ("/api/ic-lora/generate", {"conditioning_type": "custom"}, 400),
        ("/api/ic-lora/generate", {"ic_lora_id": "absent"}, 404),
        ("/api/ic-lora/generate", {"audio_mode": "loud"}, 422),
        ("/api/ic-lora/generate", {"conditioning_strength": 1.25}, 501),
        ("/api/ic-lora/extract-conditioning", {"video_path": __file__}, 400),
    ],
)
def test_refusals(desktop, source, path, changes, status):
    body = {"video_path": str(source), "start_time": 0, "duration": 2, "prompt": "a fox", "conditioning_type": "canny"}
    desktop.post(path, body | changes, status)


def test_a_preview_shows_the_frame_and_what_is_drawn_from_it(desktop, source):
    def colours(uri):
        jpeg = base64.b64decode(uri.partition(",")[2])
        rgb = ffmpeg("-f", "jpeg_pipe", "-i", "-", "-f", "rawvideo", "-pix_fmt", "rgb24", "-", stdin=jpeg)
        assert len(rgb) == 128 * 64 * 3
        return list(zip(rgb[::3], rgb[1::3], rgb[2::3], strict=True))

    def preview(kind, time):
        body = {"video_path": str(source), "conditioning_type": kind, "frame_time": time}
        return desktop.post("/api/ic-lora/extract-conditioning", body)

    canny, depth, later = preview("canny", 0), preview("depth", 0), preview("canny", 2.5)
    assert canny["original"] == depth["original"] != later["original"]
    edges = colours(canny["conditioning"])
    assert max(max(pixel) - min(pixel) for pixel in edges) < 8
    assert 0 < sum(pixel[0] > 128 for pixel in edges) < len(edges) / 2
    assert colours(depth["conditioning"]) not in (edges, colours(depth["original"]))


@pytest.mark.parametrize(
    ("changes", "made", "asked"),
    [
        ({"fps_override": 2, "lora_strength": 0.5}, (768, 384, 6), {"control_type": "canny", "fps": 2}),
        (
            {"conditioning_type": "depth", "skip_stage_2": True, "resolution_factor": 0.5, "audio_mode": "source"},
            (192, 128, 24),
            {"control_type": "depth", "control_one_stage": True},
        ),
        (
            {"conditioning_type": "custom", "custom_lora_ref": "loras/style.safetensors", "use_lora_in_stage_2": True}
            | {"audio_mode": "off"},
            (128, 128, 24),
            {"control_type": "as_given", "control_one_stage": True, "sound": False},
        ),
    ],
)
def test_ic_lora(desktop, source, tmp_path, changes, made, asked):
    body = {"video_path": str(source), "control_video_path": str(source), "conditioning_type": "canny", "images": []}
    answer = desktop.post("/api/ic-lora/generate", body | changes, prompt="a fox", conditioning_strength=0.8)
    assert shape(answer, tmp_path) == made
    job = desktop.last_job()
    assert job["request"] == job["request"] | asked | {"control_strength": 0.8}
    assert ("audio" in job["request"]) == (changes.get("audio_mode") == "source")
    assert job["result"]["sound"] == (changes.get("audio_mode") != "off")
    assert [lora["strength"] for lora in job["result"]["loras"]] == [changes.get("lora_strength", 1)]
