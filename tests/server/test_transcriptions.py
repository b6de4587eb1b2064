"""/v1/audio/transcriptions through the real `openai` client, and the command through a server."""

import json
import zlib
from pathlib import Path

import httpx2
import openai
import pytest

from tests.cli.driver import PIPER, WHISPER
from tools.whisper.sound import write_warble

from .driver import SPEECH, Server

SHORT, _, WINDOW, *_ = json.loads((Path(__file__).parents[1] / "fixtures/whisper/transcripts.json").read_text())
ROUTE = "/v1/audio/transcriptions"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("listening"), {"ear": WHISPER, "piper": PIPER}) as listening:
        yield listening.start()


@pytest.fixture
def create(server):
    def with_sound(case, **fields):
        file = write_warble(server.cli.root / "warble.wav", case["seconds"])
        return client.audio.transcriptions.create(file=file, **{"model": "whisper-1"} | fields)

    http = httpx2.Client(trust_env=False)
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0, http_client=http) as client:
        yield with_sound


def test_each_format_is_as_the_client_expects(create):
    plain = create(SHORT, temperature=0)
    assert (plain.text, plain.usage.seconds) == (SHORT["text"], SHORT["seconds"])
    assert create(SHORT, response_format="text") == SHORT["text"] + "\n"
    delta, done = create(SHORT, stream=True)
    assert delta.delta == done.text == SHORT["text"]

    verbose = create(WINDOW, response_format="verbose_json", timestamp_granularities=["segment", "word"])
    assert (verbose.text, verbose.duration, verbose.language_code) == (WINDOW["text"], 30, WINDOW["detected"])
    assert [segment.tokens for segment in verbose.segments] == [segment["tokens"] for segment in WINDOW["segments"]]
    assert [word.word for word in verbose.words] == " ".join(segment.text for segment in verbose.segments).split()
    for segment in verbose.segments:
        type(segment).model_validate(segment.to_dict())
        text = segment.text.encode()
        assert segment.compression_ratio == pytest.approx(len(text) / len(zlib.compress(text)))
    assert create(WINDOW, response_format="srt").startswith("1\n00:00:")
    assert create(WINDOW, response_format="vtt").startswith("WEBVTT")


@pytest.mark.parametrize(
    "fields",
    [
        {"temperature": 0.5},
        {"language": "xx"},
        {"response_format": "diarized_json"},
        {"timestamp_granularities": ["word"]},
        {"include": ["logprobs"]},
        {"model": "piper"},
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(create, fields):
    with pytest.raises(openai.BadRequestError) as refusal:
        create(SHORT, **fields)
    assert [refusal.value.param] == list(fields)


def test_a_file_with_no_sound_and_a_model_that_is_not_there(server):
    error = server.error("POST", ROUTE, 400, files={"file": ("a.wav", b"no sound")})
    assert error["param"] == "file" and str(server.home) not in error["message"]
    error = server.error("POST", ROUTE, 404, files={"file": ("a.wav", b"no sound")}, data={"model": "whisper-small"})
    assert "kinevox pull whisper-small" in error["message"]
    assert server.error("POST", ROUTE, 400, json={})["param"] == "file"


def test_it_is_among_the_capabilities_and_the_metrics(server, create):
    (found,) = [each for each in server.get("/v1/runtime")["capabilities"] if each["capability"] == "transcription"]
    assert (found["model"], found["on_disk"], found["route"]["device"]) == ("ear", True, "cpu")
    create(SHORT)
    error = server.error("POST", ROUTE, 400, files={"file": ("a.wav", b"no sound")})
    metrics = server.http.get("/metrics").text
    for outcome in ("succeeded", error["code"]):
        assert f'kinevox_runs_total{{kind="transcription",outcome="{outcome}"}}' in metrics


def test_it_stays_warm_beside_speech_and_serves_the_command_and_new_voices(server, create):
    create(SHORT)
    (worker,) = server.workers("ear")
    server.run(SPEECH)
    file = server.cli.root / "warble.wav"
    result = server.cli.run("transcribe", file, "--server", server.url)
    assert result.stdout.decode().strip() == SHORT["text"] and "ear on cpu" in result.stderr
    assert "ear on cpu" in server.cli.run("transcribe", file, "--model", WHISPER).stderr

    def voice(**fields):
        form = {"name": "Anna", "replace": "true"} | fields
        return server.call("POST", "/v1/audio/voices", data=form, files={"audio_sample": file.read_bytes()})

    assert voice()["transcript"] == SHORT["text"]
    assert voice(transcribe="false")["transcript"] is None
    assert [(w["pid"], w["state"]) for w in server.workers("ear")] == [(worker["pid"], "warm")]
    assert server.workers("piper")
    listed = server.get("/v1/models/ear")
    assert (listed["kind"], listed["family"], listed["runnable"]) == ("transcription", "whisper", True)
