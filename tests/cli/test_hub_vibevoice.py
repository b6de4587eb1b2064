"""VibeVoice's three sources: weights and tokenizer from the hub, and presets from GitHub."""

import json
import random
from pathlib import Path

import pytest

from hub_client import client_with_voices, files_in
from mock_hub import Reply

NAME = "realtime-0.5b"
MODEL, MODEL_COMMIT = "microsoft/VibeVoice-Realtime-0.5B", "6bce5f06044837fe6d2c5d7a71a84f0416bd57e4"
QWEN, QWEN_COMMIT = "Qwen/Qwen2.5-0.5B", "060db6499f32faf8b98477b0a26969ef7d8b9987"
SOURCE, SOURCE_COMMIT = "github.com/microsoft/VibeVoice", "e73d1e17c3754f046352014856a922f8208fb5d3"

PRESETS = (
    [f"en-{name}" for name in ("Carter_man", "Davis_man", "Emma_woman", "Frank_man", "Grace_woman", "Mike_man")]
    + ["in-Samuel_man"]
    + [f"{code}-{name}" for code in ("de", "fr", "jp", "nl", "pl") for name in ("Spk0_man", "Spk1_woman")]
    + [f"{code}-{name}" for code in ("it", "kr", "pt", "sp") for name in ("Spk0_woman", "Spk1_man")]
)
MODEL_FILES = {"config.json": b'{"model_type": "vibevoice_streaming"}', "model.safetensors": b"weights" * 1000}
TOKENIZER_FILES = {"vocab.json": b'{"a": 0}', "merges.txt": b"a b\n"}
QWEN_FILES = TOKENIZER_FILES | {"config.json": b'{"model_type": "qwen2"}', "model.safetensors": b"language model"}
PRESET_FILES = {f"demo/voices/streaming_model/{name}.pt": random.Random(name).randbytes(3000) for name in PRESETS}
EMMA = "demo/voices/streaming_model/en-Emma_woman.pt"


def size(*sources):
    return sum(len(content) for files in sources for content in files.values())


@pytest.fixture
def client(tmp_path):
    with client_with_voices(tmp_path) as client:
        client.hub.publish(MODEL, MODEL_FILES, MODEL_COMMIT)
        client.hub.publish(QWEN, QWEN_FILES, QWEN_COMMIT)
        client.hub.publish(SOURCE, PRESET_FILES, SOURCE_COMMIT)
        yield client


def snapshot(client, repository, commit):
    return client.repository(repository) / "snapshots" / commit


def test_pull_gathers_the_pinned_revisions_and_then_needs_no_network(client):
    for repository, files in ((MODEL, MODEL_FILES), (QWEN, QWEN_FILES), (SOURCE, PRESET_FILES)):
        client.hub.publish(repository, dict.fromkeys(files, b"newer"))
    assert client.listed()[NAME]["state"] == "absent"
    pulled = client.run("pull", NAME, "--json")
    result = json.loads(pulled.stdout)
    assert "research" in pulled.stderr
    assert result["bytes"] == result["downloaded_bytes"] == size(MODEL_FILES, TOKENIZER_FILES, PRESET_FILES)
    assert files_in(result["path"]) == MODEL_FILES
    assert files_in(snapshot(client, QWEN, QWEN_COMMIT)) == TOKENIZER_FILES
    assert files_in(snapshot(client, SOURCE, SOURCE_COMMIT)) == PRESET_FILES
    assert [request.server for request in client.hub.requests].count("github") == 1

    client.hub.requests.clear()
    for alias in (" VibeVoice-Realtime-0.5B ", MODEL.lower()):
        assert client.json("pull", alias)["path"] == result["path"]
    listed = client.listed()[NAME]
    assert (listed["state"], listed["kind"], listed["disk_bytes"]) == ("ready", "vibevoice", result["bytes"])
    assert client.hub.requests == []


def test_each_token_goes_only_to_its_own_host(client):
    client.run("pull", NAME, HF_TOKEN="of-the-hub", KINEVOX_GITHUB_TOKEN="of-github")
    sent = {(request.server, request.headers["Authorization"]) for request in client.hub.requests}
    assert sent == {("hub", "Bearer of-the-hub"), ("github", "Bearer of-github"), ("storage", None)}


def test_a_preset_with_the_wrong_blob_id_is_discarded(client):
    def corrupt(request, reply):
        if request.file == EMMA:
            reply.body = bytes(len(reply.body))

    client.hub.tamper = corrupt
    assert "en-Emma_woman.pt of github.com/microsoft/VibeVoice arrived damaged" in client.error("pull", NAME)
    assert EMMA not in files_in(snapshot(client, SOURCE, SOURCE_COMMIT))
    assert client.listed()[NAME]["state"] == "incomplete"


def test_a_broken_pull_resumes_and_a_damaged_preset_is_repaired(client):
    def fail_after_a_part(request, reply):
        if request.file != EMMA:
            return None
        first = request.headers["Range"].startswith("bytes=0-")
        return Reply(206, reply.headers, reply.body[:1000]) if first else Reply(410, {})

    client.hub.tamper = fail_after_a_part
    assert "HTTP 410" in client.error("pull", NAME)
    assert "lacks the presets of VibeVoice" in client.error("pull", NAME, HF_HUB_OFFLINE="1")
    client.hub.tamper = lambda request, reply: None
    assert client.json("pull", NAME)["downloaded_bytes"] == 23 * 3000 - 1000

    (snapshot(client, SOURCE, SOURCE_COMMIT) / EMMA).write_bytes(b"damaged")
    result = client.json("pull", NAME)
    assert (result["repaired"], result["downloaded_bytes"]) == ([EMMA], 3000)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda body: Reply(403, {"X-RateLimit-Remaining": 0}), "set KINEVOX_GITHUB_TOKEN"),
        (lambda body: Reply(404, {}), "answered HTTP 404"),
        (lambda body: Reply(200, {}, b"<html>Sign in</html>"), "did not give a valid listing"),
        (lambda body: Reply(200, {}, body.replace(b'"sha": "', b'"sha": "../')), "did not give a valid listing"),
        (lambda body: Reply(200, {}, body.replace(b"http://", b"unknown://")), "did not give a valid listing"),
        (lambda body: Reply(200, {}, body.replace(b"Emma", b"Anna")), "lacks " + EMMA),
        (lambda body: Reply(200, {}, bytes(5 << 20)), "other bytes than were asked for"),
    ],
)
def test_trouble_with_github_is_told_before_the_weights_are_fetched(client, answer, message):
    client.hub.tamper = lambda request, reply: answer(reply.body) if request.server == "github" else None
    assert message in client.error("pull", NAME)
    assert not client.cache.exists()


def test_rm_takes_all_three_parts(client):
    pulled = client.json("pull", NAME)
    assert client.json("rm", NAME)["freed_bytes"] >= pulled["bytes"]
    assert list(client.cache.glob("models--*")) == []


def test_another_programs_qwen_is_used_and_left_whole(client):
    client.write_snapshot(QWEN, "1" * 40, QWEN_FILES)
    assert client.listed()[NAME]["state"] == "absent"
    assert client.json("pull", NAME)["downloaded_bytes"] == size(MODEL_FILES, PRESET_FILES)
    client.run("rm", NAME)
    assert files_in(snapshot(client, QWEN, "1" * 40)) == QWEN_FILES


def test_a_plain_copy_of_the_repository_is_completed_by_pull_alone(client):
    (client.folder / "mine").mkdir()
    for name, content in MODEL_FILES.items():
        (client.folder / "mine" / name).write_bytes(content)
    assert "Run `kinevox pull mine`" in client.error("say", "Hello.", "--model", "mine")
    assert client.hub.requests == []
    assert client.json("pull", "mine")["downloaded_bytes"] == size(TOKENIZER_FILES, PRESET_FILES)
    assert files_in(client.folder / "mine") == MODEL_FILES


def test_another_repository_of_the_same_kind_shares_the_rest(client):
    client.hub.publish("some/tuned", MODEL_FILES)
    assert files_in(Path(client.json("pull", "some/tuned")["path"])) == MODEL_FILES
    listed = client.listed()["some/tuned"]
    assert (listed["state"], listed["kind"]) == ("ready", "vibevoice")
    client.run("rm", "some/tuned")
    assert client.json("pull", NAME)["downloaded_bytes"] == size(MODEL_FILES)


def test_list_voices_shows_the_presets(client):
    assert sorted(client.json("list", "--voices")["presets"][NAME]) == sorted(PRESETS)
    assert set(PRESETS) | {"ryan"} <= set(client.run("list", "--voices").stdout.split())


@pytest.mark.parametrize(
    ("options", "field"),
    [
        (["--model", "tts-1.5b"], "model"),
        (["--model", NAME, "--voice", "en-Emma"], "voice"),
        (["--voice", "en-Emma_woman", "--instruct", "Slowly."], "instruct"),
    ],
)
def test_say_refuses_what_it_can_before_any_download(client, options, field):
    assert client.json("say", "Hello.", *options, status=2)["error"]["field"] == field
    assert client.hub.requests == []
