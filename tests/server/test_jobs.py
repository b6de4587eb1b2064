"""Submitting, following, fetching and deleting jobs."""

import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.driver import PIPER, ffmpeg

from .driver import ENDLESS_SPEECH, SERVED, SPEECH, VIDEO, probe


def speaking(job):
    return (job["progress"] or {}).get("phase") == "speaking"


@pytest.fixture(scope="module")
def photo(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "tall.png"
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=90x160", "-frames:v", 1, path)
    return server.upload(path)


def without_measurements(report):
    return {
        key: None if key in ("model", "voice", "timings", "peak_memory_bytes", "plan") else value
        for key, value in report.items()
        if key != "output"
    }


def test_speech_is_what_the_command_makes(server, own_server):
    job = server.submit(SPEECH, seed=5, format="flac")
    assert job["request"] | {"model": "piper", "seed": 5, "text": SPEECH["text"]} == job["request"]
    assert job["route"]["device"] == "cpu"
    assert job["route"]["reason"]
    job = server.finish(job)

    cli = own_server.cli
    report = json.loads(
        cli.run("say", SPEECH["text"], "--model", PIPER, "--seed", "5", "-o", "a.flac", "--json").stdout
    )
    assert without_measurements(job["result"]) == without_measurements(report)
    assert server.content(job) == (cli.folder / "a.flac").read_bytes()
    assert job["content"]["bytes"] == len(server.content(job))
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]


def test_video_is_what_the_command_makes(server, own_server, tmp_path):
    job = server.run(VIDEO, prompt="a hare", seed=5, no_metadata=True)  # One that the server has not yet encoded.
    words = ["a hare", "--model", SERVED["ltx"], "--size", "128x64", "--frames", "9", "--seed", "5", "--no-metadata"]
    report = json.loads(own_server.cli.run("video", *words, "--json").stdout)
    assert without_measurements(job["result"]) == without_measurements(report)
    assert server.content(job) == (own_server.cli.folder / "video.mp4").read_bytes()
    picture = probe(server.content(job), tmp_path)[0]
    assert (picture["width"], picture["height"], picture["nb_frames"]) == (128, 64, "9")


def test_every_option_of_the_command_is_a_field(server):
    schemas = server.get("/openapi.json")["components"]["schemas"]
    local = {"server", "local", "help", "output", "json", "file", "lease_file", "text_encoder"}
    local |= {"captions", "captions_by"}  # More outputs, which a job has at /captions.
    for verb, schema, request in (("say", "SpeechJobRequest", SPEECH), ("video", "VideoJobRequest", VIDEO)):
        flags = re.findall(r"^ +(?:-\w,)?--([a-z-]+)", server.cli.run(verb, "--help").stdout.decode(), re.MULTILINE)
        fields = schemas[schema]["properties"]
        assert "seed" in flags
        assert {flag.replace("-", "_") for flag in flags} - local <= set(fields)
        for field in fields:
            error = server.error("POST", "/v1/jobs", 400, json=request | {field: [[]]})
            assert error["param"] == field
            assert "no field called" not in error["message"]


def test_a_dry_run_resolves_the_size_from_the_photo_and_queues_nothing(server, photo):
    before = server.get("/v1/jobs")["first_id"]
    request = {"kind": "video", "model": "ltx", "prompt": "x", "image": photo, "seconds": 1, "dry_run": True}
    answer = server.call("POST", "/v1/jobs", json=request)
    assert (answer["request"]["size"], answer["request"]["frames"]) == ("512x896", 25)
    assert answer["request"]["image"] == [{"file": photo, "frame": 0, "strength": 1}]
    assert answer["plan"]["plan"]["peak_bytes"] > 0
    assert server.call("POST", "/v1/jobs", json=answer["request"] | {"dry_run": True})["request"] == answer["request"]
    assert server.get("/v1/jobs")["first_id"] == before


def test_a_preview_shows_the_text_as_it_would_be_said(server):
    answer = server.call("POST", "/v1/jobs", json=SPEECH | {"text": "**Bold** words.", "preview": True})
    assert answer["preview"] == {"text": "Bold words.", "pieces": ["Bold words."]}


def test_saved_embeddings_are_an_upload_that_repeats_the_clip(server, photo):
    request = VIDEO | {"seed": 1, "metadata": False, "image": [f"{photo}@last:0.8"]}
    first = server.run(request, save_embeddings=True)
    again = server.run(request, prompt=None, embeddings=first["result"]["embeddings"])
    assert not again["result"]["prompt_encoded"]
    assert server.content(again) == server.content(first)


def test_an_upload_outlasts_its_deletion_for_a_job_that_has_it(server):
    recording = server.upload(server.cli.record("voice.wav"))
    blocker = server.submit(ENDLESS_SPEECH)
    job = server.submit(SPEECH, model="base", ref_audio=recording)
    assert job["position"] == 1
    server.call("DELETE", f"/v1/files/{recording}")
    server.call("DELETE", f"/v1/jobs/{blocker['id']}")
    assert server.finish(job)["result"]["duration"] > 0
    assert server.error("POST", "/v1/jobs", 400, json=job["request"])["param"] == "ref_audio"


@pytest.mark.parametrize(
    ("request_", "status", "param", "words"),
    [
        ({}, 400, "kind", "speech, video, retake"),
        ([], 400, None, "object"),
        (SPEECH | {"kind": "song"}, 400, "kind", "song"),
        (SPEECH | {"txet": "x"}, 400, "txet", "Did you mean text"),
        (SPEECH | {"frames": 9}, 400, "frames", "no field"),
        (SPEECH | {"text": " "}, 400, "text", "empty"),
        (SPEECH | {"top_k": 5}, 400, "top_k", ""),
        (SPEECH | {"model": "custom", "voice": "nobody"}, 400, "voice", "nobody"),
        (SPEECH | {"model": "ltx"}, 400, "model", "not a speech model"),
        (SPEECH | {"model": "pipr"}, 404, "model", "piper"),
        (SPEECH | {"model": "qwen3-tts"}, 404, "model", "pull"),
        (SPEECH | {"model": str(PIPER)}, 404, "model", "no path"),
        (SPEECH | {"model": None, "voice": str(PIPER)}, 400, "voice", "no path"),
        (SPEECH | {"model": "base", "ref_audio": str(PIPER)}, 400, "ref_audio", ""),
        (SPEECH | {"output": "a.wav"}, 400, "output", "no path"),
        (SPEECH | {"engine": "jax"}, 400, "engine", "jax"),
        (SPEECH | {"model": "custom", "device": "cuda"}, 422, "device", ""),
        (VIDEO | {"size": "100x100"}, 400, "size", "64x64 or 128x128"),
        (VIDEO | {"size": "8192x8192"}, 400, "size", "4096"),
        (VIDEO | {"frames": 10}, 400, "frames", "9 or 17"),
        (VIDEO | {"prompt": "x" * 70_000}, 400, "prompt", "64 KiB"),
        (VIDEO | {"image": "http://photos.invalid/a.png"}, 400, "image", ""),
        (VIDEO | {"model": "piper"}, 400, "model", "not a video model"),
        (VIDEO | {"size": "4096x4096", "frames": 1401, "memory_limit": "1MiB"}, 400, "memory_limit", "memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_by_name_and_queues_nothing(server, request_, status, param, words):
    before = server.get("/v1/jobs")["first_id"]
    error = server.error("POST", "/v1/jobs", status, json=request_)
    assert error["param"] == param
    assert words in error["message"]
    assert server.get("/v1/jobs")["first_id"] == before


def test_an_unreadable_upload_is_refused_under_its_own_id(server):
    junk = server.upload(b"not media at all")
    for request, param in ((VIDEO, "image"), (VIDEO, "embeddings"), (SPEECH | {"model": "base"}, "ref_audio")):
        error = server.error("POST", "/v1/jobs", 400, json=request | {param: junk})
        assert error["param"] == param
        assert junk in error["message"]
        assert str(server.home) not in error["message"]


def test_a_request_with_no_model_gets_one_and_a_seed(server):
    job = server.run({"kind": "speech", "text": "Hello."})
    assert server.get(f"/v1/models/{job['request']['model']}")["on_disk"]
    assert job["result"]["seed"] == job["request"]["seed"]


def test_retries_with_one_key_make_one_job(server):
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    reordered = dict(reversed(SPEECH.items()))
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(lambda body: server.http.post("/v1/jobs", json=body, headers=headers), [SPEECH, reordered] * 2)
        )
    assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 202]
    assert len({(answer.json()["id"], answer.json()["request"]["seed"]) for answer in answers}) == 1
    assert (
        server.error("POST", "/v1/jobs", 409, json=SPEECH | {"text": "Other."}, headers=headers)["code"] == "conflict"
    )
    assert server.error("POST", "/v1/jobs", 400, json=SPEECH, headers={"Idempotency-Key": "k" * 256})


def test_lists_are_paged_and_filtered(server):
    jobs = [server.submit(SPEECH, text=f"Number {n}.") for n in range(5)]
    ids = [server.finish(job)["id"] for job in jobs]

    def listed(**query):
        return [job["id"] for job in server.get("/v1/jobs", **query)["data"]]

    page = server.get("/v1/jobs", limit=2)
    assert (page["first_id"], page["last_id"], page["has_more"]) == (ids[4], ids[3], True)
    assert listed(limit=2, after=ids[3]) == [ids[2], ids[1]]
    assert listed(order="asc", after=ids[1], status="succeeded", kind="speech") == ids[2:]
    assert listed(order="asc", after=ids[1], status="failed") == listed(order="asc", after=ids[1], kind="video") == []
    for name, value in (("limit", 0), ("limit", 101), ("limit", "x"), ("order", "up"), ("status", "x"), ("kind", "x")):
        assert server.error("GET", "/v1/jobs", 400, params={name: value})["param"] == name


def test_a_list_cuts_long_text_at_a_character(server):
    text = "a" + "é" * 200
    job = server.run(SPEECH, text=text)
    assert server.get("/v1/jobs", limit=1)["data"][0]["request"]["text"] == text[:128] + "…"
    assert job["request"]["text"] == text


def test_content_comes_in_ranges_and_goes_with_the_job(server):
    job = server.run(SPEECH, format="mp3")
    whole = server.http.get(job["content"]["url"])
    assert whole.headers["content-type"] == "audio/mpeg"
    part = server.http.get(job["content"]["url"], headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, whole.content[10:20])

    assert list(server.home.rglob(f"{job['id']}.mp3"))
    assert server.call("DELETE", f"/v1/jobs/{job['id']}")["deleted"]
    assert not list(server.home.rglob(f"{job['id']}.mp3"))
    for method, end in (("GET", ""), ("GET", "/content"), ("GET", "/events"), ("POST", "/cancel"), ("DELETE", "")):
        assert server.error(method, f"/v1/jobs/{job['id']}{end}", 404)["code"] == "not_found"


def test_events_can_be_rejoined_and_cancel_ends_them(server):
    running, queued = server.submit(ENDLESS_SPEECH), server.submit(SPEECH)
    seen = next(id_ for id_, _, job in server.events(running) if speaking(job))
    assert server.error("GET", f"/v1/jobs/{running['id']}/content", 409)["code"] == "conflict"
    assert server.call("POST", f"/v1/jobs/{queued['id']}/cancel")["status"] == "cancelled"

    rejoined = server.events(running, after=seen)
    events = [next(rejoined)]
    server.call("POST", f"/v1/jobs/{running['id']}/cancel")
    events += rejoined
    numbers = [int(id_) for id_, _, _ in events]
    assert numbers == sorted(numbers)
    assert numbers[0] >= int(seen)
    assert events[-1][2]["status"] == "cancelled"

    assert [job["status"] for _, _, job in server.events(running, after=seen)] == ["cancelled"]
    assert list(server.events(running, after=events[-1][0])) == []
    assert server.job(queued)["attempts"] == 0
    done = server.run(SPEECH)
    assert server.call("POST", f"/v1/jobs/{done['id']}/cancel") == done


def test_a_videos_progress_never_falls(server):
    states = [job for _, _, job in server.events(server.submit(VIDEO))]
    fractions = [job["progress"]["fraction"] for job in states if (job["progress"] or {}).get("fraction") is not None]
    assert fractions
    assert fractions == sorted(fractions)
    assert states[-1]["status"] == "succeeded"
