"""Listing, pulling and unloading models, and what the server says of itself."""

import json
import re
import shutil
import threading

import openai
import pytest

from tests.cli.driver import PIPER, wait_until
from tests.cli.mock_hub import MockHub

from .driver import SERVED, SPEECH, VIDEO, is_alive

VOICE = "en_US-john-medium"


def test_openais_client_lists_the_models(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as client:
        models = {model.id: model.to_dict() for model in client.models.list()}
        by_hub_id = client.models.retrieve("Qwen/Qwen3-TTS-12Hz-0.6B-CustomVoice").to_dict()
        with pytest.raises(openai.NotFoundError, match="Did you mean piper"):
            client.models.retrieve("pipr")
    assert all(models[name]["on_disk"] for name in SERVED)
    assert [models["piper"][key] for key in ("kind", "family", "runnable", "device")] == [
        "speech",
        "piper",
        True,
        "cpu",
    ]
    assert models["ltx"]["kind"] == "video"
    assert (by_hub_id["id"], by_hub_id["on_disk"], by_hub_id["state"]) == ("qwen3-tts", False, "cold")
    assert "qwen3-tts-0.6b-customvoice" in by_hub_id["aliases"]
    assert "qwen3-tts-codec" not in models


def test_a_model_stays_warm_until_it_is_unloaded(server):
    server.call("POST", "/v1/models/unload")
    assert server.get("/v1/models/piper")["state"] == "cold"
    server.run(SPEECH)
    [worker] = server.workers("piper")
    server.run(SPEECH)
    assert [other["pid"] for other in server.workers("piper")] == [worker["pid"]]
    assert server.get("/v1/models/piper")["state"] == "warm"

    assert server.call("POST", "/v1/models/unload", json={"model": "base"}) == {"unloaded": []}
    assert server.call("POST", "/v1/models/unload", json={"model": "piper"}) == {"unloaded": ["piper"]}
    assert not is_alive(worker["pid"])
    assert server.get("/v1/models/piper")["state"] == "cold"
    assert server.error("POST", "/v1/models/unload", 404, json={"model": "pipr"})["param"] == "model"


def test_with_no_worker_every_model_has_the_reason(own_server, tmp_path):
    own_server.cli.program = shutil.copy(own_server.cli.program, tmp_path)
    own_server.start()
    for model in own_server.get("/v1/models")["data"]:
        assert (model["runnable"], model["reason"]) == (False, "the worker does not start")
    capabilities = own_server.get("/v1/runtime")["capabilities"]
    assert all(capability["route"] is None for capability in capabilities)
    assert "kinevox-worker-torch" in capabilities[0]["reason"]
    assert own_server.get("/health")["status"] == "ok"


def test_a_pull_shows_progress_and_can_be_cancelled_and_resumed(own_server):
    weights = PIPER.read_bytes()
    resume = threading.Event()

    def stall(request, reply):
        if request.server == "storage" and not resume.is_set():
            reply.stop_after, reply.resume = len(weights) // 2, resume

    with MockHub() as hub:
        hub.publish_voices({VOICE: (weights, PIPER.with_suffix(".onnx.json").read_bytes())})
        hub.tamper = stall
        del own_server.cli.environment["HF_HUB_OFFLINE"]
        own_server.cli.environment["HF_ENDPOINT"] = hub.url
        server = own_server.start()
        assert not server.get(f"/v1/models/{VOICE}")["on_disk"]
        assert hub.requests == []

        job = server.call("POST", "/v1/models/pull", 202, json={"model": VOICE})
        progress = server.wait(job, lambda now: (now["progress"] or {}).get("step", 0) > len(weights) // 4)["progress"]
        assert progress["phase"] == "downloading"
        assert 0 < progress["fraction"] < 1
        server.call("POST", f"/v1/jobs/{job['id']}/cancel")
        server.finish(job, "cancelled")

        resume.set()
        job = server.finish(server.call("POST", "/v1/models/pull", 202, json={"model": VOICE}))
        assert 0 < job["result"]["downloaded_bytes"] < job["result"]["bytes"]
        assert server.error("GET", f"/v1/jobs/{job['id']}/content", 404)
        assert server.get(f"/v1/models/{VOICE}")["on_disk"]

        job = server.call("POST", "/v1/models/pull", 202, json={"model": "nobody/nothing"})
        assert "nobody/nothing" in server.finish(job, "failed")["error"]["message"]


def test_a_pull_takes_only_a_published_name(server):
    for body, status in (({}, 400), ({"model": "piper"}, 400), ({"model": str(PIPER)}, 404), ({"model": "qwen"}, 404)):
        assert server.error("POST", "/v1/models/pull", status, json=body)["param"] == "model"


def test_the_runtime_explains_each_choice(server):
    runtime = server.get("/v1/runtime")
    doctor = json.loads(server.cli.run("doctor", "--json").stdout)
    versions = {part["component"]: part["version"] for part in runtime["provenance"]}
    assert versions == {"kinevox": doctor["version"], **{each["name"]: each["version"] for each in doctor["engines"]}}
    capabilities = {entry["capability"]: entry for entry in runtime["capabilities"]}
    assert {"speech", "voice_cloning", "text_to_video"} <= set(capabilities)
    assert all(entry["reason"] for entry in capabilities.values())
    assert capabilities["speech"]["route"]["version"] == versions["torch"]
    assert (runtime["limits"]["max_queue"], runtime["limits"]["retention_days"]) == (1000, None)


def test_telemetry_keeps_the_last_job(server):
    job = server.run(VIDEO)
    telemetry = server.get("/v1/telemetry")
    last = telemetry["last"]
    assert (last["id"], last["status"], last["identity"]["model"]) == (job["id"], "succeeded", "ltx")
    assert last["identity"]["engine_version"] == job["route"]["version"]
    assert 0 < telemetry["memory"]["process_tree_bytes"] < telemetry["memory"]["system_total_bytes"]


def test_metrics_count_requests_and_jobs(server):
    def samples():
        lines = server.http.get("/metrics").text.splitlines()
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}

    counted = [
        'kinevox_http_requests_total{method="POST",route="/v1/jobs",status="202"}',
        'kinevox_runs_total{kind="speech",outcome="succeeded"}',
        'kinevox_jobs{status="succeeded"}',
    ]
    server.run(SPEECH)
    before = samples()
    job = server.run(SPEECH)
    wait_until(lambda: all(samples()[name] == before[name] + 1 for name in counted))
    assert samples()['kinevox_workers{state="warm"}'] >= 1
    assert not any(re.search(job["id"], name) for name in samples())


def test_nothing_is_runnable_on_an_absent_gpu(own_server):
    model = own_server.start("--device", "cuda").get("/v1/models/custom")
    assert (model["runnable"], model["device"]) == (False, None)
    assert "cuda:0" in model["reason"]


def test_the_path_of_the_cache_reaches_no_client(server):
    errors = [
        server.error("POST", "/v1/jobs", 422, json={"kind": "speech", "text": "Hi.", "voice": "en_GB-alan-low"}),
        server.error("POST", "/v1/audio/speech", 422, json={"input": "Hi.", "voice": "en_GB-alan-low"}),
        server.finish(server.call("POST", "/v1/models/pull", 202, json={"model": "ltx-2.3"}), "failed")["error"],
    ]
    for error in errors:
        assert "$HF_HUB_CACHE" in error["message"]
        assert str(server.cli.root) not in error["message"]
