"""Saved voices over HTTP, and between a command and a running server."""

import json
import shutil

import openai
import pytest

from tests.cli.driver import BASE, VOICE_DESIGN

from .driver import ENDLESS_SPEECH, SERVED, Server

VOICES = "/v1/audio/voices"
WORDS = "A tone, and nothing else."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, so that no other test's list has these voices."""
    with Server(tmp_path_factory.mktemp("voices"), SERVED | {"design": VOICE_DESIGN}) as own:
        yield own.start()


@pytest.fixture(scope="module")
def clip(server):
    return server.cli.record("clip.m4a", seconds=2).read_bytes()


def add(server, name, clip, status=200, **fields):
    return server.call("POST", VOICES, status, data={"name": name, **fields}, files={"audio_sample": ("me.m4a", clip)})


def job_samples(server, **fields):
    return server.content(server.run({"kind": "speech", "model": "base", "text": "Hello.", "seed": 1}, **fields))


def test_openais_shape_makes_a_voice_that_its_client_can_use(server, clip):
    voice = add(server, "Dr. Zoë?", clip, consent="cons_1", text=WORDS)
    assert (voice["object"], voice["id"], voice["name"]) == ("audio.voice", "Dr. Zoë?", "Dr. Zoë?")
    assert (voice["consent"], type(voice["created_at"])) == ("cons_1", int)
    path = f"{VOICES}/DR.%20ZO%C3%8B%3F"
    assert server.get(path) == voice
    assert server.http.get(f"{path}/recording").content == clip
    (listed,) = [entry for entry in server.get(VOICES)["voices"] if entry["category"] == "saved"]
    assert (listed["id"], listed["model"], listed["created"]) == (voice["id"], "base", voice["created_at"])
    assert voice["id"] in server.get("/config")["voices"]

    expected = job_samples(server, ref_audio=server.upload(clip), ref_text=WORDS, format="pcm")
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0)
    for given in (voice["id"], {"id": voice["id"]}):
        options = {"input": "Hello.", "response_format": "pcm", "extra_body": {"seed": 1}}
        answer = client.audio.speech.create(model="tts-1", voice=given, **options)
        assert answer.content == expected
    assert answer.response.headers["x-kinevox-voice"] == "Dr. Zo%C3%AB?"

    assert server.call("DELETE", path)["deleted"]
    assert server.error("GET", path, 404)["code"] == "not_found"
    assert voice["id"] not in server.get("/config")["voices"]


def test_a_warm_worker_needs_no_cache_and_never_mixes_voices(server, clip):
    other = server.cli.record("other.m4a", seconds=2, pitch=500).read_bytes()
    cases = [(clip, {"text": WORDS}), (other, {"text": WORDS}), (other, {"text": "Some other words."}), (other, {})]
    heard = set()
    for recording, fields in cases:
        add(server, "Changing", recording, replace="true", **fields)
        plain = {"ref_audio": server.upload(recording), "ref_text": fields.get("text")}
        for options in ({}, {"language": "german"}):
            samples = job_samples(server, voice="changing", **options)
            assert samples == job_samples(server, **plain, **options)
            heard.add(samples)
    assert len(heard) == 2 * len(cases)

    add(server, "Changing", clip, replace="true", text="New words again.")
    first = job_samples(server, voice="Changing", text="One text.")
    (cache,) = server.home.glob("voices/changing-*/conditioning")
    shutil.rmtree(cache)
    plain = {"ref_audio": server.upload(clip), "ref_text": "New words again."}
    assert first != job_samples(server, voice="Changing") == job_samples(server, **plain)
    assert not cache.exists()


def test_the_server_and_the_command_see_each_others_voices(server, clip):
    server.cli.run("voices", "add", "Anna", "--from", "-", stdin=clip)
    job = server.run({"kind": "speech", "text": "Hello.", "voice": "anna"})
    assert (job["request"]["voice"], job["result"]["voice"], job["result"]["model"]) == ("anna", "Anna", "base")
    assert "ref_audio" not in job["request"]
    assert str(server.home) not in json.dumps(job)
    assert server.cli.say("Hello.", "--voice", "anna", "--model", BASE)["voice"] == "Anna"

    exported = server.http.get(f"{VOICES}/Anna/export")
    assert "Anna.kvoice" in exported.headers["content-disposition"]
    assert exported.content == server.cli.run("voices", "export", "Anna", "-o", "-").stdout
    files = {"file": ("anna.kvoice", exported.content)}
    assert server.error("POST", f"{VOICES}/import", 409, files=files)["param"] == "name"
    server.call("POST", f"{VOICES}/import", files=files, data={"name": "import"})
    assert server.get(f"{VOICES}/import")["sha256"] == server.get(f"{VOICES}/Anna")["sha256"]
    assert "import " in server.cli.run("voices", "list").stdout.decode()


def test_a_blank_field_in_a_form_is_absent(server, clip):
    voice = add(server, "Blank", clip, text="", consent=" ", describe="", replace="")
    assert (voice["transcript"], voice["consent"]) == (None, None)


def test_the_command_designs_with_a_model_by_the_servers_name(server):
    server.cli.run("voices", "add", "Elder", "--describe", "Old and slow.", "--model", "design", "--seed", "1")
    assert server.get(f"{VOICES}/Elder")["description"] == "Old and slow."


def test_a_voice_is_designed_or_made_from_an_upload(server, clip):
    designed = server.call("POST", VOICES, json={"name": "Narrator", "describe": "Old and slow.", "seed": 1})
    recording = server.upload(server.http.get(f"{VOICES}/Narrator/recording").content)
    assert job_samples(server, voice="Narrator") == job_samples(
        server, ref_audio=recording, ref_text=designed["transcript"]
    )
    assert (
        server.call("POST", VOICES, json={"name": "Again", "audio_sample": recording})["sha256"] == designed["sha256"]
    )


def test_a_refusal_names_its_field_and_no_path(server, clip):
    silence = server.cli.record("silence.wav", "-af", "volume=0", seconds=2).read_bytes()
    add(server, "Taken", clip)
    job = {"kind": "speech", "text": "Hi.", "voice": "Taken"}
    speech = {"input": "Hi.", "voice": "Taken"}
    errors = [
        ("audio_sample", "me.m4a is silent", add(server, "New", silence, 400)),
        ("audio_sample", "not a recording", add(server, "New", b"words", 400)),
        ("text", "too long", add(server, "New", clip, 400, text=WORDS * 9)),
        ("name", "already", add(server, "taken", clip, 409)),
        ("name", "OpenAI", add(server, "Nova", clip, 400)),
        ("name", "Piper voice on this server", add(server, "piper", clip, 400)),
        ("name", "slash", add(server, "../up", clip, 400)),
        ("seed", "describe", add(server, "New", clip, 400, seed="1")),
        ("audio_sample", "either", add(server, "New", clip, 400, describe="Old.")),
        ("pitch", "pitch", add(server, "New", clip, 400, pitch="2")),
        ("file", "not an exported voice", server.call("POST", f"{VOICES}/import", 400, files={"file": ("a", clip)})),
        ("name", "no saved voice", server.call("DELETE", f"{VOICES}/..%2Fqueue", 404)),
        ("voice", "custom cannot clone", server.call("POST", "/v1/jobs", 400, json=job | {"model": "custom"})),
        ("ref_audio", "saved", server.call("POST", "/v1/jobs", 400, json=job | {"ref_audio": server.upload(clip)})),
        ("instructions", "saved", server.call("POST", "/v1/audio/speech", 400, json=speech | {"instructions": "Sad."})),
    ]
    for field, words, body in errors:
        assert body["error"]["param"] == field, body
        assert words in body["error"]["message"]
        assert "/proc/" not in body["error"]["message"]
        assert str(server.home) not in body["error"]["message"]
    assert server.error("POST", VOICES, 400, json={"name": "New", "audio_sample": __file__})["param"] == "audio_sample"
    server.error("GET", f"{VOICES}/New", 404)


def test_removing_a_voice_lets_its_speech_go_on(server, clip):
    add(server, "Leaving", clip, text=WORDS)
    endless = server.submit(ENDLESS_SPEECH, voice="Leaving")

    def seconds(job):
        return float(job["progress"]["detail"].split()[0]) if (job["progress"] or {}).get("phase") == "speaking" else 0

    server.wait(endless, seconds)
    server.call("DELETE", f"{VOICES}/Leaving")
    so_far = seconds(server.job(endless))
    server.wait(endless, lambda job: seconds(job) > so_far)
    server.call("POST", f"/v1/jobs/{endless['id']}/cancel")
    assert not list(server.home.glob("voices/leaving-*"))
