"""The real `openai` package, and the requests of other clients, against a server that has only the starter voice."""

import base64
import io
import json
import wave

import numpy as np
import openai
import pytest

from tests.cli.driver import ffmpeg
from tests.server.driver import probe

from .listening import SPEECH, STARTER, TEXT, say

ASKED = {"model": "tts-1", "voice": "alloy", "input": TEXT, "extra_body": {"seed": 1}}
FORMATS = {
    "mp3": ("audio/mpeg", "mp3"),
    "opus": ("audio/ogg", "opus"),
    "aac": ("audio/aac", "aac"),
    "flac": ("audio/flac", "flac"),
    "wav": ("audio/wav", "pcm_s16le"),
    "pcm": ("audio/pcm", None),
}


@pytest.fixture
def client(starter):
    http = openai.DefaultHttpxClient(trust_env=False, verify=False)
    with openai.OpenAI(base_url=f"{starter.url}/v1", api_key="unused", max_retries=0, http_client=http) as client:
        yield client


def decode(content, tmp_path):
    """As 24 kHz PCM."""
    (tmp_path / "heard").write_bytes(content)
    return ffmpeg("-i", tmp_path / "heard", "-ar", 24000, "-f", "s16le", "-")


def likeness(sound, original):
    """The best correlation over the delays that an encoder may add."""
    a, b = (np.frombuffer(pcm, "<i2").astype(float) for pcm in (sound, original))
    size = len(a) + len(b)
    products = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())
    return products[:4000].max() / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("name", FORMATS)
def test_openai_gets_every_format_streamed_and_not(starter, client, name, tmp_path):
    media_type, codec = FORMATS[name]
    whole = client.audio.speech.create(**ASKED, response_format=name)
    with client.audio.speech.with_streaming_response.create(**ASKED, response_format=name) as response:
        assert b"".join(response.iter_bytes()) == whole.content
        assert (response.headers["content-type"], response.headers["transfer-encoding"]) == (media_type, "chunked")
        assert response.headers["x-tts-model"] == STARTER
    file = client.audio.speech.create(**ASKED | {"extra_body": {"seed": 1, "stream": False}}, response_format=name)
    assert int(file.response.headers["content-length"]) == len(file.content)

    original, unrelated = say(starter), say(starter, seed=2)
    for content in (whole.content, file.content):
        assert codec is None or [stream["codec_name"] for stream in probe(content, tmp_path)] == [codec]
        sound = decode(content, tmp_path) if codec else content
        assert -8 <= len(sound) - len(original) < 2 * 4000
        # A random voice is mostly noise, some of which AAC replaces with its own.
        assert likeness(sound, original) > (0.7 if name == "aac" else 0.8)
        assert likeness(sound, unrelated) < 0.6


def test_wave_reads_a_stream_and_the_length_of_a_whole_file(starter):
    with wave.open(io.BytesIO(say(starter, response_format="wav"))) as stream:
        assert (stream.getnchannels(), stream.getsampwidth()) == (1, 2)
        rate, samples = stream.getframerate(), stream.readframes(stream.getnframes())
    assert samples == say(starter, sample_rate=rate)
    with wave.open(io.BytesIO(say(starter, response_format="wav", stream=False))) as file:
        assert 2 * file.getnframes() == len(samples)
    assert rate != 24000
    assert len(say(starter)) / 24000 == pytest.approx(len(samples) / rate, abs=1e-3)


def test_events_carry_the_same_audio_and_end_with_the_usage(starter, client):
    create = client.audio.speech.with_streaming_response.create
    with create(**ASKED, response_format="pcm", stream_format="sse") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        *deltas, done = (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"}
    audio = b"".join(base64.b64decode(delta["audio"], validate=True) for delta in deltas)
    assert audio == say(starter)
    frames = round(len(audio) / 2 / 1920)
    assert done["type"] == "speech.audio.done"
    assert done["usage"] == {"input_tokens": len(TEXT), "output_tokens": frames, "total_tokens": len(TEXT) + frames}
    assert done["result"]["model"] == STARTER


def test_openai_raises_its_own_errors(client):
    with pytest.raises(openai.BadRequestError) as refused:
        client.audio.speech.create(**ASKED, speed=5)
    assert refused.value.param == "speed"
    with pytest.raises(openai.NotFoundError) as absent:
        client.audio.speech.create(**ASKED | {"model": "realtime-0.5b"})
    assert "kinevox pull realtime-0.5b" in absent.value.message


def test_open_webui(starter, tmp_path):
    models = [model["id"] for model in starter.get("/v1/audio/models")["models"]]
    voices = {voice["id"]: voice["name"] for voice in starter.get("/v1/audio/voices")["voices"]}
    assert (models[:2], list(voices)[:2]) == (["tts-1", STARTER], ["default", STARTER])
    for model, voice in (("tts-1", "alloy"), ("tts-1", "default"), ("tts-1", STARTER), (STARTER, STARTER), ("", "")):
        body = {"input": "**Sure!** It costs $5 🙂", "voice": voice, "model": model}
        response = starter.http.post(SPEECH, json=body, headers={"Authorization": "Bearer not-needed"})
        assert probe(response.raise_for_status().content, tmp_path)[0]["codec_name"] == "mp3"


def test_sillytavern(starter, tmp_path):
    def seconds(voice, speed):
        body = {"input": TEXT * 3, "response_format": "mp3", "voice": voice, "speed": speed, "model": "tts-1"}
        response = starter.http.post(SPEECH, json=body | {"seed": 1}, headers={"Authorization": "Bearer"})
        return len(decode(response.raise_for_status().content, tmp_path)) / 48000

    usual = seconds("alloy", 1)
    assert [seconds(voice, 1) for voice in ("echo", "fable", "onyx", "nova", "shimmer")] == [usual] * 5
    assert seconds("nova", 0.5) == pytest.approx(2 * usual, rel=0.1)


def test_home_assistants_openai_tts(starter, tmp_path):
    body = {"model": "gpt-4o-mini-tts", "input": TEXT, "voice": "shimmer", "response_format": "mp3", "speed": 1.0}
    for extra in ({}, {"instructions": "Speak like a butler."}):
        response = starter.http.post(SPEECH, json=body | extra, headers={"User-Agent": "HomeAssistant-OpenAI-TTS"})
        assert probe(response.raise_for_status().content, tmp_path)[0]["codec_name"] == "mp3"
        assert ("'instructions' had no effect" in response.headers.get("x-kinevox-warning", "")) == bool(extra)


def test_home_assistants_wyoming_openai(starter, client):
    # It looks for other servers first, and would take their routes.
    assert starter.http.get("/v1/test").status_code == starter.http.get("/v1/readyz").status_code == 404
    assert starter.http.get("/health").text != "OK"
    create = client.audio.speech.with_streaming_response.create
    with create(**ASKED, response_format="wav", speed=1.0, instructions="Be brief.") as response:
        first, *rest = response.iter_bytes(chunk_size=2048)
    with wave.open(header := io.BytesIO(first)) as sound:
        assert (sound.getnchannels(), sound.getsampwidth()) == (1, 2)
        assert first[header.tell() :] + b"".join(rest) == say(starter, sample_rate=sound.getframerate())
