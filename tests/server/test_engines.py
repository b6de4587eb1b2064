"""The two engines behind one server."""

import json
import os

from tests.cli.driver import MODELS, wait_until

from .driver import SPEECH, VIDEO, is_alive


def test_each_mlx_clip_gets_a_fresh_process_group(own_server):
    server = own_server.start()
    pids = []
    for _ in range(2):
        job = server.submit(VIDEO, engine="mlx", size="64x64", frames=1)
        [worker] = wait_until(lambda: server.workers("ltx"))
        assert (worker["engine"], os.getpgid(worker["pid"])) == ("mlx", worker["pid"])
        done = server.finish(job)
        assert done["route"]["engine"] == done["result"]["engine"] == "mlx"
        assert not is_alive(worker["pid"])
        pids.append(worker["pid"])
    assert pids[0] != pids[1]
    last = server.get("/v1/telemetry")["last"]
    assert last["identity"]["engine"] == "mlx"
    assert last["memory"]["engine_peak_bytes"] > 0


def test_a_servers_engine_is_for_requests_that_name_none(own_server):
    server = own_server.start("--engine", "mlx")
    assert server.run(SPEECH)["result"]["engine"] == "mlx"
    server.http.post("/v1/audio/speech", json={"model": "piper", "input": "Hi."}).raise_for_status()
    assert [worker["engine"] for worker in server.workers("piper")] == ["mlx"]
    assert server.run(SPEECH, engine="torch")["result"]["engine"] == "torch"
    assert sorted(worker["engine"] for worker in server.workers("piper")) == ["mlx", "torch"]

    assert server.get("/v1/models/piper")["backend"] == "mlx"
    routes = [capability["route"] for capability in server.get("/v1/runtime")["capabilities"]]
    assert {route["engine"] for route in routes if route} == {"mlx"}
    assert server.call("POST", "/v1/models/unload") == {"unloaded": ["piper"]}
    assert not server.workers("piper")


def test_a_server_refuses_an_engine_that_there_is_not(own_server):
    assert "no engine called 'jax'" in own_server.cli.run("serve", "--port", "0", "--engine", "jax", status=2).stderr


def test_fp8_and_gguf_files_are_listed_with_a_warning_and_served(own_server):
    gguf = MODELS / "ltx-2.3-gguf/unet/ltx-2.3-22b-distilled-1.1-Q8_0.gguf"
    server = own_server.start("--model", f"fp8={MODELS / 'ltx-2.3-fp8'}", "--model", f"gguf={gguf}")
    warnings = {model["id"]: model["quality_warning"] for model in server.get("/v1/models")["data"]}
    assert "rounded to fp8" in warnings["fp8"]
    assert "rounded to GGUF's Q8_0" in warnings["gguf"]
    result = server.run(VIDEO, model="gguf", size="64x64", frames=1)["result"]
    assert (result["model"], result["quantize"], result["quantize_text"]) == ("gguf", "Q8_0", "Q8_0")


def test_quantised_video_is_warned_of_wherever_it_shows(own_server):
    q8 = MODELS / "ltx-2.3-mlx-q8"
    clip = ("video", "a fox", "--model", q8, "--size", "64x64", "--frames", "1", "--json")
    for options in ((), ("--dry-run",)):
        result = own_server.cli.run(*clip, *options)
        warning = json.loads(result.stdout)["quality_warning"]
        assert "8 bits" in warning
        assert warning in result.stderr

    server = own_server.start("--model", f"q8={q8}")
    job = server.submit(VIDEO, model="q8", size="64x64", frames=1)
    assert job["route"]["quality_warning"] == warning
    job = server.finish(job)
    assert job["warnings"] == [job["result"]["quality_warning"]] == [warning]
    assert server.get("/v1/telemetry")["last"]["identity"]["quantization"] == "8"
