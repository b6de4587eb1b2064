"""The description of the API is the committed one, and is true."""

import json
import os
import shutil
from pathlib import Path

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.cli.driver import MODELS

from .driver import ENDLESS_SPEECH, IMAGE, SERVED, SPEECH, VIDEO, Server

DOCUMENT = Path(__file__).parents[2] / "docs" / "openapi.json"
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


def closed(value):
    """The document, with no room in a response for a field that it does not describe."""
    if isinstance(value, list):
        return [closed(item) for item in value]
    if not isinstance(value, dict):
        return value
    members = {key: closed(item) for key, item in value.items()}
    return {"additionalProperties": False} | members if {"properties", "required"} <= set(value) else members


def load(server):
    return schemathesis.openapi.from_dict(closed(server.get("/openapi.json")))


def operations():
    paths = json.loads(DOCUMENT.read_text())["paths"] if DOCUMENT.exists() else {}
    return [
        (method.upper(), path)
        for path, methods in paths.items()
        for method, operation in methods.items()
        if "101" not in operation["responses"]  # A WebSocket.
    ]


def test_the_committed_document_is_the_servers(server):
    served = json.dumps(server.get("/openapi.json"), indent=2, ensure_ascii=False) + "\n"
    if os.environ.get("KINEVOX_WRITE_OPENAPI"):
        DOCUMENT.write_text(served)
    assert DOCUMENT.read_text() == served, "run this test with KINEVOX_WRITE_OPENAPI=1, and commit the change"
    schemathesis.openapi.from_dict(json.loads(served)).validate()


def test_real_answers_match_their_schemas(server, photo, footage):
    schema = load(server)

    def check(method, path, **parts):
        return schema[path][method].Case(**parts).call_and_validate(base_url=server.url, checks=CHECKS).json()

    def post(body):
        return check("POST", "/v1/jobs", body=body, media_type="application/json")

    for request, switch in ((SPEECH, "preview"), (VIDEO | {"save_embeddings": True}, "dry_run")):
        assert post(request | {switch: True})["route"]
        server.finish(post(request))
    retake = {"kind": "retake", "prompt": "a fox", "clip": server.upload(footage), "start": 0.4, "end": 0.6}
    talk = {"kind": "talk", "image": server.upload(photo), "text": "Hi.", "speech_model": "piper", "size": "64x64"}
    for request in (IMAGE, retake | {"lora": server.upload(MODELS / "loras" / "style.safetensors")}, talk):
        assert post(request | {"dry_run": True})["plan"]
        server.finish(post(request))
    assert check("GET", "/v1/videos")["data"]
    image = {"prompt": "a fox", "size": "32x32"}
    assert check("POST", "/v1/images/generations", body=image, media_type="application/json")["data"]
    server.finish(server.call("POST", "/v1/models/pull", 202, json={"model": "qwen3-tts"}), "failed")
    running = server.wait(post(ENDLESS_SPEECH), lambda job: job["progress"])
    assert {job["status"] for job in check("GET", "/v1/jobs")["data"]} >= {"running", "succeeded", "failed"}
    assert check("GET", "/v1/telemetry")["running"]
    assert check("GET", "/v1/runtime")["workers"]
    assert check("GET", "/v1/files")["data"]
    assert check("POST", "/v1/jobs/{id}/cancel", path_parameters={"id": running["id"]})["id"]
    assert check("DELETE", "/v1/jobs/{id}", path_parameters={"id": running["id"]})["deleted"]


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    """A server of its own, so that no other test waits for the jobs that this makes.

    It has no image model, since the Images API would answer only after making every picture at full size.
    """
    models = {name: path for name, path in SERVED.items() if name != "z"}
    with Server(tmp_path_factory.mktemp("fuzzed"), models) as server:
        server.cli.install_starter_voice()
        yield server, load(server.start())


@pytest.mark.parametrize(("method", "path"), operations())
def test_schemathesis_finds_no_server_error(fuzzed, method, path):
    server, schema = fuzzed
    cases = [schema[path][method].as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
    timeout = 10 if path == "/v1/events" else 120  # That stream never ends, so it is read for all of this time.

    @hypothesis.settings(
        max_examples=int(os.environ.get("KINEVOX_FUZZ_EXAMPLES", 60 if method == "POST" else 15)),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.one_of(cases))
    def run(case):
        case.call_and_validate(base_url=server.url, checks=CHECKS, timeout=timeout)
        shutil.rmtree(server.home / "secrets", ignore_errors=True)  # A key would turn every later case away.

    run()
