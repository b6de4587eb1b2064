"""The jobs that work on footage, sound and photos, and one job's result as another's input."""

import json

import pytest

from tests.cli.driver import MODELS, ffmpeg

from .driver import ENDLESS_SPEECH, SPEECH, VIDEO, probe

TALK = {"kind": "talk", "text": "Hello there.", "speech_model": "piper", "size": "64x64"}


def plan_of(server, request, **changes):
    return server.call("POST", "/v1/jobs", json=request | changes | {"dry_run": True})["plan"]


@pytest.mark.parametrize(
    ("fields", "frames"),
    [
        ({"kind": "retake", "start": 0.4, "end": 0.6}, 20),
        ({"kind": "extend", "seconds": 0.5, "at": "start"}, 30),
        ({"kind": "bridge", "seconds": 0.5}, 50),
    ],
)
def test_work_on_footage_is_as_planned_and_can_be_repeated(server, footage, tmp_path, fields, frames):
    clip = server.upload(footage)
    request = fields | {"prompt": "a fox", "clip": clip, "next_clip": clip if fields["kind"] == "bridge" else None}
    plan = plan_of(server, request)
    assert (plan["width"], plan["height"], plan["fps"], plan["frames"]) == (100, 60, 20, frames)

    job = server.run(request)
    picture = probe(server.content(job), tmp_path)[0]
    assert (job["kind"], picture["width"], int(picture["nb_frames"])) == (fields["kind"], 100, frames)
    assert server.content(server.run(job["request"])) == server.content(job)


def test_sound_a_control_video_and_loras_can_be_repeated(server, footage):
    clip, lora = server.upload(footage), server.upload(MODELS / "loras" / "style.safetensors")
    for fields in ({"audio": clip, "frames": None}, {"control": clip, "control_type": "canny", "size": "128x128"}):
        job = server.run(VIDEO | fields, lora={"file": lora, "strength": 0.5, "name": "ink"})
        (match,) = (match for match in job["result"]["loras"] if match["name"] == "ink")
        assert (match["strength"], match["matched"]) == (0.5, match["tensors"])
        assert server.content(server.run(job["request"])) == server.content(job)


def test_a_result_outlasts_its_jobs_deletion_and_a_restart(own_server):
    server = own_server.start()
    source = server.run(VIDEO)
    ahead = server.submit(VIDEO, size="1024x1024", frames=1001)
    job = server.submit({"kind": "extend", "prompt": "on", "clip": source["id"], "seconds": 0.5})
    assert job["request"]["clip"] == source["id"]
    server.call("DELETE", f"/v1/jobs/{source['id']}")
    server.kill()

    server.start().call("DELETE", f"/v1/jobs/{ahead['id']}")
    assert server.finish(job)["result"]["frames"] == 21
    assert server.error("POST", "/v1/jobs", 400, json=job["request"])["param"] == "clip"
    assert not any((server.home / "queue" / "uploads").iterdir())


def test_a_job_with_no_fitting_file_is_refused_under_its_own_id(server):
    unfinished, speech = server.submit(ENDLESS_SPEECH), server.submit(SPEECH)

    def refusal(job):
        error = server.error("POST", "/v1/jobs", 400, json={"kind": "extend", "prompt": "on", "clip": job["id"]})
        assert (error["param"], job["id"] in error["message"], "file_" in error["message"]) == ("clip", True, False)
        return error["message"]

    assert "Wait until" in refusal(speech)
    server.call("POST", f"/v1/jobs/{unfinished['id']}/cancel")
    assert "cancelled" in refusal(unfinished)
    refusal(server.finish(speech))


def test_a_talk_is_its_speech_and_then_a_clip_of_that_sound(server, photo):
    request = TALK | {"image": server.upload(photo), "seed": 3, "metadata": False}
    assert plan_of(server, request)["estimated"]
    job = server.submit(request)
    seen = [data["progress"] for _, _, data in server.events(job) if data["progress"]]
    fractions = [progress["fraction"] or 0 for progress in seen]
    assert fractions == sorted(fractions)

    job = server.finish(job)
    speech = server.run(SPEECH, seed=3)
    approved = request | {"text": None, "speech_model": None, "audio": speech["id"]}
    plan = plan_of(server, approved)
    assert (plan["estimated"], plan["frames"]) == (False, job["result"]["frames"])
    assert job["result"]["speech"]["duration"] == speech["result"]["duration"] <= job["result"]["duration"]
    assert "speaks" in job["request"]["prompt"]
    assert server.content(server.run(approved)) == server.content(job) == server.content(server.run(job["request"]))


def test_a_long_script_is_planned_in_parts_and_listed_cut_short(server, photo):
    request = TALK | {"image": server.upload(photo), "text": "Hello there. " * 100}
    plan = plan_of(server, request)
    assert plan["parts"] > 1
    assert 60 < plan["duration"] < 120
    job = server.submit(request)
    assert server.get("/v1/jobs", kind="talk")["data"][0]["request"]["text"].endswith("…")
    assert server.call("POST", f"/v1/jobs/{job['id']}/cancel")["request"]["text"] == request["text"]


@pytest.mark.parametrize("speaking", [True, False])
def test_a_talk_is_cancelled_in_either_half(server, photo, speaking):
    long_sound = ffmpeg("-f", "lavfi", "-i", "sine=220:r=8000:d=600", "-f", "wav", "-")
    source = {"text": "Hello there. " * 2000} if speaking else {"audio": server.upload(long_sound)}
    request = {"kind": "talk", "image": server.upload(photo), "size": "256x256"} | source
    job = server.submit(request, speech_model="piper" if speaking else None)
    server.wait(job, lambda now: now["progress"] and now["progress"]["fraction"])
    server.call("POST", f"/v1/jobs/{job['id']}/cancel")
    assert server.finish(job, "cancelled")["content"] is None


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"image": None}, "image"),
        ({"text": None, "speech_model": None}, "text"),
        ({"text": " "}, "text"),
        ({"text": "Far too long. " * 10_000}, "text"),
        ({"speech_model": "ltx"}, "speech_model"),
        ({"model": "piper"}, "model"),
        ({"size": "100x100"}, "size"),
        ({"steps": 4}, "steps"),
        ({"seconds": 4}, "seconds"),
    ],
)
def test_either_half_of_a_talk_is_refused_before_it_is_queued(server, photo, changes, field):
    error = server.error("POST", "/v1/jobs", 400, json=TALK | {"image": server.upload(photo)} | changes)
    assert error["param"] == field
    assert "/proc/" not in json.dumps(error)


def test_the_runtime_shows_a_route_for_each_kind_of_work(server):
    capabilities = {entry["capability"]: entry for entry in server.get("/v1/runtime")["capabilities"]}
    clips = ("lora", "audio_to_video", "talk", "retake", "extend", "bridge", "ic_lora", "ic_lora_depth")
    for name, model in (dict.fromkeys(clips, "ltx") | {"guided_video": "pro", "image": "z"}).items():
        assert (capabilities[name]["model"], capabilities[name]["route"]["engine"]) == (model, "torch")
