"""groxaxo's /stream, and text that comes piece by piece."""

import datetime

import pytest

from tests.cli.driver import ffmpeg

from .listening import CONVERSATION, ENDLESS, TEXT, hear, receive, say, send, socket_to, wait_until_quiet

END = {"type": "end"}
INTERRUPT = {"type": "interrupt"}
ENDINGS = ("done", "error", "interrupted")


@pytest.mark.parametrize(("query", "rate"), [({}, 48000), ({"sample_rate": 16000}, 16000)])
def test_stream_announces_its_rate_and_sends_groxaxos_events(talker, query, rate):
    options = {"voice": "en-Emma_woman", "cfg": 1.5, "steps": 3, "seed": 1}
    with socket_to(talker, "/stream", text=TEXT, temp=0.9, model="", **options, **query) as socket:
        audio, logs = hear(socket)
    assert socket.close_code == 1000
    assert audio == say(talker, sample_rate=rate, **options)
    assert [(log["type"], log["event"]) for log in logs] == [
        ("log", f"backend_{event}") for event in ("request_received", "first_chunk_sent", "stream_complete")
    ]
    received = {"text_length": len(TEXT), "cfg_scale": 1.5, "inference_steps": 3, "sample_rate": rate, "model": "vibe"}
    assert received.items() <= logs[0]["data"].items()
    assert (logs[1]["data"]["voice"], logs[1]["data"]["device"]) == ("en-Emma_woman", "cpu")
    assert logs[2]["data"]["duration"] == pytest.approx(len(audio) / 2 / rate, abs=1e-3)
    time = datetime.datetime.strptime(logs[0]["timestamp"] + "+0800", "%Y-%m-%d %H:%M:%S.%f%z")
    assert abs(time - datetime.datetime.now(datetime.UTC)) < datetime.timedelta(minutes=30)


@pytest.mark.parametrize(
    ("path", "query", "param"),
    [
        ("/stream", {"text": TEXT, "model": "tts-1.5b"}, "model"),
        ("/stream", {"text": TEXT, "cfg": "much"}, "cfg"),
        ("/stream", {}, "text"),
        (CONVERSATION, {"voice": "nobody"}, "voice"),
        (CONVERSATION, {"model": "custom", "language": "klingon"}, "language"),
        (CONVERSATION, {"model": "base", "ref_audio": "data:audio/wav;base64,anVuaw=="}, "ref_audio"),
        (CONVERSATION, {"model": "piper", "speaker": 9}, "speaker"),
        (CONVERSATION, {"model": "base", "speed": 1.5}, "speed"),
        (CONVERSATION, {"model": "base", "sample_rate": 16000}, "sample_rate"),
        (CONVERSATION, {"text_timeout": 0}, "text_timeout"),
    ],
)
def test_a_bad_query_is_an_error_and_a_close(talker, path, query, param):
    with socket_to(talker, path, **query) as socket:
        audio, [message] = hear(socket)
    assert (audio, message["type"], message["error"]["param"], socket.close_code) == (b"", "error", param, 1008)


@pytest.mark.parametrize("voice", ["piper", "ryan", "en-Emma_woman"])
def test_speech_starts_before_the_text_ends_and_each_reply_has_the_same_voice(talker, voice):
    with socket_to(talker, CONVERSATION, voice=voice) as socket:
        ready = receive(socket)
        assert (ready["type"], ready["sample_rate"], ready["warnings"]) == ("ready", 24000, [])
        send(socket, "Hello the", "re. The mus")
        start = receive(socket)
        assert (start["type"], start["reply"], start["voice"], start["device"]) == ("start", 1, voice, "cpu")
        early = receive(socket)
        send(socket, "eum opens at nine.", END, *TEXT, END)
        first, [done] = hear(socket, ENDINGS)
        second, messages = hear(socket, ENDINGS)
    assert (done["type"], done["reply"]) == ("done", 1)
    assert done["duration"] == pytest.approx(len(second) / 48000, abs=1e-3)
    assert [(message["type"], message["reply"]) for message in messages] == [("start", 2), ("done", 2)]
    assert early + first == second
    if voice == "piper":  # Which says a sentence at a time however the text comes.
        assert second == say(talker, voice=voice, seed=ready["seed"])


def test_an_interruption_ends_every_reply_so_far_and_the_next_is_clean(talker):
    with socket_to(talker, CONVERSATION, model="piper", seed=1) as socket:
        send(socket, TEXT * 20_000, END, "This one waits.", END, "This one is open")
        hear(socket, ["start"])
        send(socket, INTERRUPT, TEXT, END)
        assert hear(socket, ENDINGS)[1] == [{"type": "interrupted"}]
        audio, messages = hear(socket, ENDINGS)
        assert [(message["type"], message["reply"]) for message in messages] == [("start", 4), ("done", 4)]
        assert audio == say(talker, model="piper")
        send(socket, INTERRUPT)
        assert receive(socket) == {"type": "interrupted"}
        wait_until_quiet(talker)


def test_a_reply_with_nothing_to_say_leaves_the_conversation_open(talker):
    with socket_to(talker, CONVERSATION, model="piper") as socket:
        send(socket, " ", END, "...", END, "Hi.", END)
        empty, wordless, spoken = (hear(socket, ENDINGS)[1][-1] for _ in range(3))
    assert (empty["type"], empty["duration"]) == ("done", 0)
    assert (wordless["type"], wordless["reply"], wordless["error"]["param"]) == ("error", 2, "text")
    assert (spoken["type"], spoken["reply"]) == ("done", 3)


def test_a_client_that_goes_quiet_has_its_reply_ended(talker):
    with socket_to(talker, CONVERSATION, model="piper", seed=1, text_timeout=0.1) as socket:
        send(socket, "Hello there")
        audio, messages = hear(socket, ENDINGS)
        wait_until_quiet(talker)
    assert audio == say(talker, model="piper", input="Hello there")
    assert "no text" in messages[-1]["warnings"][0]


def test_a_voice_that_a_base_model_made_up_is_cloned_for_the_later_replies(talker, tmp_path):
    def converse(replies, **query):
        with socket_to(talker, CONVERSATION, model="base", seed=1, **query) as socket:
            send(socket, *["Hello there.", END] * replies)
            return [hear(socket, ENDINGS)[0] for _ in range(replies)]

    first, second, third = converse(3)
    ffmpeg("-f", "s16le", "-ar", 24000, "-i", "-", tmp_path / "first.wav", stdin=first)
    assert [second] == [third] == converse(1, ref_audio=talker.upload(tmp_path / "first.wav")) != [first]


def test_a_model_that_cannot_hold_its_voice_is_warned_of(talker):
    with socket_to(talker, CONVERSATION, model="design", instruct="Calm.") as socket:
        assert "a voice for each reply" in receive(socket)["warnings"][0]


@pytest.mark.parametrize(
    "message",
    ["Hello.", b"{}", '{"type": "say"}', '{"type": "text"}', '{"type": "end", "text": "Hi."}', "[" * 100_000],
    ids=range(6),
)
def test_a_message_of_another_form_closes_the_conversation_and_ends_its_speech(talker, message):
    with socket_to(talker, CONVERSATION, model="piper") as socket:
        send(socket, "Hello")
        socket.send(message)
        assert hear(socket)[1][-1]["type"] == "error"
    assert socket.close_code == 1008
    wait_until_quiet(talker)


def test_closing_either_socket_ends_its_speech(talker):
    with socket_to(talker, "/stream", text="Hi.", **ENDLESS) as one, socket_to(talker, CONVERSATION) as other:
        send(other, "Hello there. And")
        hear(other, ["start"])
        while not isinstance(receive(one), bytes):
            pass
        assert len(talker.get("/v1/telemetry")["running"]) == 2
    wait_until_quiet(talker)
