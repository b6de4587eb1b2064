"""The flags of `serve` for speech, and groxaxo's names for them."""

import json

import pytest

from tests.cli.driver import MODELS, wait_until
from tests.server.driver import SPEECH, VIDEO

from .listening import STARTER, post, refusal, say


def warm_up(server):
    def logged():
        return [event for line in server.log().splitlines() if (event := json.loads(line))["event"] == "warm_up"]

    return wait_until(logged)[0]


def test_only_pins_a_model_for_streams_and_jobs_and_warms_it_up(own_server):
    server = own_server.start("--only", "base")
    assert warm_up(server)["outcome"] == "succeeded"
    [worker] = server.workers("base")
    health = server.get("/health")
    assert {"active_model": "base", "family": "qwen3_tts", "model_loaded": True}.items() <= health.items()
    assert post(server, model="tts-1", voice="alloy").headers["x-tts-model"] == "base"
    assert [now["pid"] for now in server.workers("base")] == [worker["pid"]]
    assert server.run(SPEECH, model=None)["request"]["model"] == "base"

    for fields in ({"model": "custom"}, {"model": "realtime-0.5b"}, {"voice": STARTER}):
        assert "base" in refusal(server, 409, **fields)["message"]
    assert refusal(server, 404, model="nothing")["code"] == "model_not_found"
    for job in (SPEECH, VIDEO, VIDEO | {"model": None}):
        assert server.error("POST", "/v1/jobs", 409, json=job)["code"] == "conflict"
    assert [model["id"] for model in server.get("/v1/models")["data"]] == ["base"]
    assert server.get("/config")["available_models"] == ["base"]
    assert server.get("/v1/runtime")["capabilities"][0]["model"] == "base"


def test_groxaxos_variables_choose_the_model_voice_and_steps(own_server):
    own_server.models = own_server.models | {"vibe": MODELS / "vibevoice"}
    own_server.cli.environment |= {
        "TTS_MODEL": "vibe",
        "VOICE_PRESET": "de-Spk0_man",
        "INFERENCE_STEPS": "2",
        "ENABLE_LAZY_LOAD": "1",
        "MAX_CONCURRENT_REQUESTS": "2",
        "KINEVOX_MAX_CONCURRENT_REQUESTS": "3",
    }
    server = own_server.start()
    health = server.get("/health")
    assert (health["lazy_load"], health["model_loaded"], health["default_voice"]) == (True, False, "de-Spk0_man")
    assert server.get("/config")["max_concurrent_requests"] == 3
    assert not server.children()
    expected = say(server, model="vibe", voice="de-Spk0_man", steps=2)
    assert say(server, model="tts-1", voice="alloy") == say(server, model="vibe") == expected != say(server, steps=3)
    assert post(server, model="piper").headers["x-kinevox-voice"] == "piper"
    assert server.get("/health")["model_loaded"]


def test_the_default_voice_gives_way_to_an_option_that_it_lacks(own_server):
    own_server.models = own_server.models | {"vibe": MODELS / "vibevoice", "design": MODELS / "qwen3-tts-voicedesign"}
    server = own_server.start("--speech-voice", "en-Emma_woman", "--lazy-load")
    assert post(server).headers["x-kinevox-voice"] == "en-Emma_woman"
    for fields in ({"instruct": "Calm."}, {"top_k": 5}):
        assert post(server, max_tokens=5, **fields).headers["x-tts-model"] != "vibe"


def test_a_piped_say_takes_none_of_the_routes_defaults(own_server):
    own_server.models = own_server.models | {"vibe": MODELS / "vibevoice"}
    server = own_server.start("--speech-voice", "de-Spk0_man", "--inference-steps", "2", "--lazy-load")
    command = ("say", "Hello.", "--seed", "1", "--format", "pcm", "-o")
    for model in ("vibe", "piper"):
        piped = server.cli.run(*command, "-", "--model", model).stdout
        assert server.workers(model)
        server.cli.run(*command, "job.pcm", "--model", model)
        assert piped == (server.cli.folder / "job.pcm").read_bytes()
    assert "alloy" in server.cli.run(*command, "-", "--model", "custom", "--voice", "alloy", status=2).stderr


def test_the_default_model_follows_instructions_if_it_can(own_server):
    own_server.models = {"design": MODELS / "qwen3-tts-voicedesign"}
    server = own_server.start("--speech-model", "design", "--no-startup-warmup")
    assert server.get("/health")["lazy_load"]
    assert say(server, model="tts-1", instructions="Calm.") == say(server, model="design", instruct="Calm.")


@pytest.mark.parametrize("arguments", [["--startup-warmup"], ["--model", "vibevoice-realtime-0.5b"]])
def test_a_warm_up_downloads_nothing(own_server, arguments):
    own_server.models = {}
    server = own_server.start(*arguments)
    assert warm_up(server)["outcome"] == "model_not_found"
    assert server.get("/health")["active_model"] == ("realtime-0.5b" if "--model" in arguments else "tts-1")
    assert not server.cli.cache.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only", "nothing"], "no model called 'nothing'"),
        (["--speech-model", "tts-7b"], "long-form"),
        (["--speech-model", "ltx-2.3"], "not a speech model"),
        (["--speech-voice", "rayn"], "ryan"),
        (["--reference-folder", "absent"], "not a folder"),
        (["--max-concurrent-requests", "0"], "out of range"),
    ],
)
def test_a_bad_setting_stops_the_start(own_server, arguments, words):
    assert words in own_server.cli.run("serve", "--port", "0", *arguments, status=2).stderr
