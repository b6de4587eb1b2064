"""Each field works or is refused by name."""

import base64

import pytest

from tests.cli.driver import BASE, FRAME

from .listening import SPEECH, TEXT, post, refusal, say


def test_the_audio_is_the_commands_and_the_head_says_how_it_was_made(talker):
    options = {"language": "english", "top_k": 5, "top_p": 0.9, "repetition_penalty": 1.2}
    response = post(talker, model="base", temp=0.5, **options)
    flags = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", str(value))]
    assert response.content == talker.cli.samples(TEXT, "--model", BASE, "--temperature", "0.5", *flags)

    headers = post(talker, model="custom", voice={"id": "Ryan"}).headers
    told = [headers[f"x-kinevox-{name}"] for name in ("voice", "device", "sample-rate", "seed")]
    assert (headers["x-tts-model"], told) == ("custom", ["ryan", "cpu", "24000", "1"])
    assert "CPU" in headers["x-kinevox-reason"]


def test_blanks_and_the_default_names_count_as_absent(talker):
    usual = say(talker, model="base")
    blanks = dict.fromkeys(("voice", "language", "ref_audio", "ref_text", "instruct", "instructions"), " ")
    assert say(talker, model=" base ", speakers=None, stream=True, **blanks) == usual
    assert say(talker, model="base", voice="default") == say(talker, model="base", voice="Alloy") == usual
    assert post(talker, model="TTS-1-HD").headers["x-tts-model"] == "custom"


def test_a_cap_that_cuts_the_speech_is_told_where_it_can_be(talker):
    response = post(talker, model="base", max_tokens=4, stream=False)
    assert (len(response.content), response.headers["x-kinevox-truncated"]) == (2 * 3 * FRAME, "true")


def test_vibevoice_takes_its_presets_and_options_and_passes_over_temp(talker):
    usual = post(talker, model="tts-1", voice="en-Emma_woman")
    assert (usual.headers["x-tts-model"], usual.headers["x-kinevox-voice"]) == ("vibe", "en-Emma_woman")
    warmed = post(talker, voice="en-Emma_woman", temp=0.9)
    assert warmed.content == usual.content
    assert "'temp' had no effect" in warmed.headers["x-kinevox-warning"]
    assert say(talker, voice="en-Emma_woman", cfg=3) == say(talker, voice="en-Emma_woman", cfg_scale=3) != usual.content
    assert refusal(talker, model="vibe", temperature=0.9)["param"] == "temperature"


def test_instructions_reach_a_model_that_follows_them(talker):
    calm = say(talker, model="design", instructions="A calm voice.")
    assert calm == say(talker, model="design", instruct="A calm voice.")
    assert calm != say(talker, model="design", instructions="Shout it all.")
    assert post(talker, model="tts-1", instructions="A calm voice.").headers["x-tts-model"] == "custom"


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"input": " "}, "input"),
        ({"input": "..."}, "input"),
        ({"input": 5}, "input"),
        ({"text": "Hi."}, "text"),
        ({"response_format": "wma"}, "response_format"),
        ({"response_format": "opus", "sample_rate": 16000}, "sample_rate"),
        ({"stream_format": "json"}, "stream_format"),
        ({"stream_format": "sse", "stream": False}, "stream"),
        ({"stream_format": "sse", "model": "custom", "voice": "nobody"}, "voice"),
        ({"speed": 0.1}, "speed"),
        ({"temp": -1}, "temp"),
        ({"temp": 1, "temperature": 1}, "temp"),
        ({"cfg": 2}, "cfg"),
        ({"instructions": "Whisper."}, "instructions"),
        ({"top_k": 5}, "top_k"),
        ({"speakers": [{"speaker": "a", "text": "Hi."}]}, "speakers"),
        ({"volume": 2}, "volume"),
        ({"model": "tts-1", "voice": "nobody"}, "voice"),
        ({"model": "tts-1.5b"}, "model"),
        ({"model": "VibeVoice-7B"}, "model"),
        ({"model": "ltx"}, "model"),
        ({"model": "base", "ref_text": "No recording."}, "ref_text"),
    ],
)
def test_a_field_that_cannot_work_is_refused_by_name_before_any_audio(talker, fields, param):
    assert refusal(talker, **{"model": "piper"} | fields)["param"] == param


def test_a_recording_comes_in_five_ways(talker):
    recording = talker.cli.record("references/me.wav")
    expected = talker.cli.samples(TEXT, "--model", BASE, "--ref-audio", recording)
    data_url = "data:audio/wav;base64," + base64.b64encode(recording.read_bytes()).decode()
    for source in (data_url, talker.upload(recording), "me.wav", str(recording)):
        assert say(talker, ref_audio=source, voice="reference_audio") == expected
    assert say(talker, model="base", voice=str(recording)) == expected
    form = {"input": TEXT, "response_format": "pcm", "seed": "1", "ref_text": ""}
    assert talker.http.post(SPEECH, data=form, files={"ref_audio": recording.read_bytes()}).content == expected


def test_no_path_leads_out_of_the_reference_folder(talker, starter):
    outside = talker.cli.record("outside.wav")
    folder = talker.cli.root / "references"
    (folder / "link.wav").symlink_to(outside)
    (folder / "up").symlink_to(talker.cli.root)
    talker.cli.record("references-too.wav")
    names = [
        outside,
        "../outside.wav",
        folder / ".." / "outside.wav",
        "link.wav",
        "up/outside.wav",
        f"{folder}-too.wav",
    ]
    for name in [*names, "absent.wav", "."]:
        error = refusal(talker, model="base", ref_audio=str(name))
        assert (error["param"], "has no file" in error["message"]) == ("ref_audio", True), name
    assert refusal(talker, model="base", voice=str(outside))["param"] == "voice"
    assert "--reference-folder" in refusal(starter, ref_audio=str(outside))["message"]


@pytest.mark.parametrize(
    "source", ["data:audio/wav;base64,***", "data:audio/wav,RIFF", "data:;base64,SGVsbG8=", "data:;base64,", "x://y/z"]
)
def test_a_bad_recording_is_refused_with_no_path_of_the_servers(talker, source):
    error = refusal(talker, model="base", ref_audio=source)
    assert error["param"] == "ref_audio"
    assert "/proc" not in error["message"]


def test_the_preview_is_what_is_said(talker):
    written = "**Pay** $5. Now."
    preview = talker.call("POST", f"{SPEECH}/preview", json={"model": "piper", "input": written})
    assert (preview["model"], preview["text"]) == ("piper", "Pay five dollars. Now.")
    assert preview["pieces"] == ["Pay five dollars.", "Now."]
    assert say(talker, model="piper", input=written) == say(talker, model="piper", input=preview["text"])
    assert talker.call("POST", f"{SPEECH}/preview", json={"input": written, "normalize": False})["text"] == written


def test_the_lists_have_the_keys_of_both_of_groxaxos_applications(talker):
    listed, config = talker.get("/v1/audio/voices"), talker.get("/config")
    assert (listed["object"], listed["model"], listed["data"]) == ("list", "custom", listed["voices"])
    voices = {voice["id"]: (voice["category"], voice["model"]) for voice in listed["voices"]}
    assert voices["piper"] == ("piper", "piper")
    assert voices["ryan"] == ("qwen3_tts", "custom")
    assert voices["en-Emma_woman"] == ("vibe_voice", "vibe")
    assert config["voices"] == list(voices)
    assert config["default_model"] == config["active_model"] == config["aliases"]["tts-1"] == "custom"
    assert [model["model"] for model in config["models"]] == config["available_models"]
    assert config["active_capabilities"]["supports_voice_list"]
    assert {"base", "vibe"} <= set(config["available_models"])
    assert not {"ltx", "qwen3-tts"} & set(config["available_models"])
