"""Which files `pull` takes for a name, what `list` shows and what `rm` removes."""

import json
from pathlib import Path

import pytest

from hub_client import (
    CODEC,
    CODEC_FILES,
    MAIN_MODEL,
    ONNX,
    SIBLING,
    SIBLING_ONNX,
    VOICE,
    VOICE_CONFIG,
    client_with_voices,
    files_in,
    qwen_files,
)
from mock_hub import VOICES, VOICES_COMMIT, Reply, voice_path

EIGHT_BIT = "aufklarer/Qwen3-TTS-12Hz-1.7B-Base-MLX-8bit"
EIGHT_BIT_COMMIT = "87d008f1e1a20d265bee01c7ccb0a78f5b8d1132"


@pytest.fixture
def client(tmp_path):
    with client_with_voices(tmp_path) as client:
        client.hub.publish(CODEC, CODEC_FILES)
        yield client


def sharded(shards):
    files = qwen_files()
    del files["model.safetensors"]
    index = {"weight_map": {f"tensor.{i}": shard for i, shard in enumerate(shards)}}
    return files | {"model.safetensors.index.json": json.dumps(index).encode()}


def test_an_alias_takes_only_the_files_that_are_needed(client):
    files = qwen_files("custom_voice")
    client.hub.publish(MAIN_MODEL, files | {"README.md": b"Read me", "other.safetensors": b"other"})
    result = client.json("pull", "qwen3-tts")
    assert result["model"] == MAIN_MODEL
    assert files_in(result["path"]) == files
    assert not client.repository(CODEC).exists()
    listed = client.listed()["qwen3-tts"]
    assert (listed["state"], listed["kind"], listed["path"]) == ("ready", "custom_voice", result["path"])


def test_shards_are_fetched_once_each(client):
    files = sharded(["a.safetensors", "b.safetensors", "a.safetensors"]) | {
        "a.safetensors": b"a",
        "b.safetensors": b"b",
    }
    client.hub.publish("some/model", files)
    assert files_in(client.json("pull", "some/model")["path"]) == files
    assert len(client.hub.downloads("a.safetensors")) == 1


@pytest.mark.parametrize("name", ["../../../../x.safetensors", "{folder}/x.safetensors", "..\\x.safetensors", ""])
def test_a_shard_outside_the_repository_is_refused(client, name):
    name = name.format(folder=client.folder)
    client.hub.publish("some/model", sharded([name]) | {name: b"x"})
    assert "not a file of the model" in client.error("pull", "some/model")
    assert list(client.folder.iterdir()) == []


def test_a_repository_without_a_codec_gets_the_shared_one(client):
    client.hub.publish(EIGHT_BIT, qwen_files(codec=False), EIGHT_BIT_COMMIT)
    client.run("pull", "qwen3-tts-mlx-8bit")
    assert files_in(client.listed()["qwen3-tts-codec"]["path"]) == CODEC_FILES
    client.run("pull", EIGHT_BIT, HF_HUB_OFFLINE="1")
    client.run("rm", "qwen3-tts-codec")
    assert client.listed()["qwen3-tts-mlx-8bit"]["state"] == "incomplete"
    assert client.json("pull", EIGHT_BIT)["downloaded_bytes"] == sum(map(len, CODEC_FILES.values()))


def test_a_folder_without_a_codec_gets_the_shared_one(client):
    (client.folder / "mine").mkdir()
    (client.folder / "mine" / "config.json").write_bytes(qwen_files()["config.json"])
    client.run("pull", "mine")
    assert {request.repository for request in client.hub.requests} == {CODEC}
    assert client.listed()["qwen3-tts-codec"]["state"] == "ready"


def test_the_pinned_revision_wins_over_a_newer_one(client):
    client.hub.publish_voices({VOICE: (b"newer", VOICE_CONFIG)}, commit="1" * 40)
    assert Path(client.json("pull", VOICE)["path"]).read_bytes() == ONNX
    assert not (client.repository() / "refs" / "main").exists()


def test_what_the_pinned_revision_lacks_comes_from_the_newest(client):
    client.hub.publish_voices({"fr_FR-new-low": (b"new", VOICE_CONFIG)}, commit="1" * 40)
    assert "taking the newest" in client.run("pull", "fr_FR-new-low").stderr
    assert Path(client.listed()["fr_FR-new-low"]["path"]).read_bytes() == b"new"


def test_another_clients_snapshot_is_used_at_any_revision(client):
    client.write_snapshot(VOICES, "2" * 40, {voice_path(VOICE): b"older", voice_path(VOICE) + ".json": VOICE_CONFIG})
    client.write_snapshot(VOICES, VOICES_COMMIT, {voice_path(VOICE) + ".json": VOICE_CONFIG})
    assert Path(client.json("pull", VOICE)["path"]).read_bytes() == b"older"
    assert client.hub.requests == []


def test_a_blob_from_another_revision_is_not_fetched_again(client):
    client.write_snapshot(VOICES, "2" * 40, {voice_path(VOICE): ONNX})
    assert client.json("pull", VOICE)["downloaded_bytes"] == len(VOICE_CONFIG)


@pytest.mark.parametrize("name", ["de-thorsten-low", "de_de-Thorsten-low"])
def test_a_voice_by_alias_or_in_another_case_is_then_known_offline(client, name):
    assert client.json("pull", name)["model"] == SIBLING
    assert Path(client.json("pull", name, HF_HUB_OFFLINE="1")["path"]).read_bytes() == SIBLING_ONNX
    assert client.json("rm", name)["model"] == SIBLING


def test_a_voice_whose_name_is_not_ascii(client):
    client.hub.publish_voices({"pt_PT-tugão-medium": (b"voz", VOICE_CONFIG)})
    assert Path(client.json("pull", "pt_PT-tugão-medium")["path"]).read_bytes() == b"voz"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("de_DE-torsten-low", SIBLING), ("de_DE-thorsten", SIBLING), ("qwen-tts", "qwen3-tts"), ("ljspeech", VOICE)],
)
def test_a_mistyped_name_gets_a_suggestion(client, typed, meant):
    assert f"Did you mean {meant}" in client.error("pull", typed, status=2)


@pytest.mark.parametrize("config", [b'{"phoneme_type": "pinyin"}', b'{"espeak": {"voice": "ar"}}'])
def test_a_voice_that_needs_more_than_espeak_is_refused_before_its_weights(client, config):
    client.hub.publish_voices({"zh_CN-some-low": (b"weights", config)})
    assert "which Kinevox does not have" in client.error("pull", "zh_CN-some-low")
    assert not client.cache.exists()


def test_another_kind_of_model_is_refused_before_its_weights(client):
    client.hub.publish("some/model", qwen_files() | {"config.json": b'{"model_type": "whisper"}'})
    assert "is a 'whisper' model" in client.error("pull", "some/model")
    assert not client.cache.exists()


def test_a_repository_that_lacks_a_file_is_refused_before_its_weights(client):
    files = qwen_files()
    del files["merges.txt"]
    client.hub.publish("some/model", files)
    assert "some/model lacks merges.txt" in client.error("pull", "some/model")
    assert not client.cache.exists()


def test_list_shows_what_is_here_and_what_can_be_pulled_without_the_network(client):
    client.write_snapshot("some/tuned", "3" * 40, qwen_files("voice_design"))
    client.write_snapshot("other/whisper", "4" * 40, {"config.json": b'{"model_type": "whisper"}'})
    client.write_snapshot("other/damaged", "4" * 40, {"config.json": b"{"})
    listed = client.listed()
    assert (listed["some/tuned"]["state"], listed["some/tuned"]["kind"]) == ("ready", "voice_design")
    assert listed["some/tuned"]["disk_bytes"] == sum(map(len, qwen_files("voice_design").values()))
    assert not [name for name in listed if name.startswith("other/")]
    ready, absent = client.run("list").stdout.split("To download")
    assert "some/tuned" in ready
    assert ["qwen3-tts", "2.50", "GB"] in [line.split()[:3] for line in absent.splitlines()]
    assert client.hub.requests == []


def test_list_voices_reads_the_index_and_mends_it(client):
    client.run("pull", VOICE)
    expected = {VOICE: ("ready", len(ONNX + VOICE_CONFIG)), SIBLING: ("absent", len(SIBLING_ONNX + VOICE_CONFIG))}
    for _ in range(2):
        assert {name: (v["state"], v["download_bytes"]) for name, v in client.listed("--voices").items()} == expected
        (client.repository() / "snapshots" / VOICES_COMMIT / "voices.json").write_text("{")


def test_rm_of_a_voice_spares_its_sibling_and_the_blob_they_share(client):
    client.run("pull", VOICE)
    client.run("pull", SIBLING)
    assert client.json("rm", VOICE) == {"model": VOICE, "freed_bytes": len(ONNX)}
    assert client.listed()[VOICE]["state"] == "absent"
    assert not client.voice_blob().exists()
    client.run("pull", SIBLING, HF_HUB_OFFLINE="1")
    assert client.run("rm", SIBLING).stdout == f"Removed {SIBLING} and freed 50.0 kB.\n"
    assert not client.repository().exists()
    assert "holds nothing of" in client.error("rm", SIBLING, status=2)


def test_rm_clears_only_its_own_unfinished_download(client):
    def fail_after_a_part(request, reply):
        if request.server == "storage":
            if reply.headers["Content-Range"].startswith("bytes 0-"):
                return Reply(206, reply.headers, reply.body[:1000])
            return Reply(410, {})
        return None

    client.hub.tamper = fail_after_a_part
    client.hub.publish("some/model", qwen_files())
    for name in (VOICE, SIBLING, "some/model"):
        client.error("pull", name)
        assert client.listed()[name]["state"] == "incomplete"
    assert client.json("rm", VOICE)["freed_bytes"] == 1000
    assert len(client.partials()) == 2
    client.run("rm", "some/model")
    assert not client.repository("some/model").exists()
    assert len(client.partials()) == 1


def test_rm_leaves_other_programs_models_and_the_users_folders(client):
    client.write_snapshot("other/whisper", "4" * 40, {"config.json": b'{"model_type": "whisper"}'})
    (client.folder / "models" / "mine").mkdir(parents=True)
    (client.folder / "models" / "mine" / "config.json").write_bytes(qwen_files()["config.json"])
    (client.folder / "mine.onnx").write_bytes(b"mine")
    client.run("pull", VOICE)
    before = files_in(client.folder)
    assert "another program's" in client.error("rm", "other/whisper", status=2)
    assert "holds many voices" in client.error("rm", VOICES, status=2)
    for path in ("models/mine", "mine.onnx", "..", str(client.cache)):
        assert "a path of your own" in client.error("rm", path, status=2)
    assert files_in(client.folder) == before
