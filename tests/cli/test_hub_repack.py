"""What `pull`, `list`, `rm` and `video` do with the MLX repacks of LTX-2.3, and with their text encoders."""

import pytest

from driver import MODELS
from hub_client import Client, files_in
from mock_hub import MockHub
from test_hub_video import GEMMA, LTX_2_3, NEEDED, cached, weights

BF16, Q8, Q4 = (f"dgrauet/ltx-2.3-mlx{suffix}" for suffix in ("", "-q8", "-q4"))
PACKED_GEMMA = "mlx-community/gemma-3-12b-it-4bit"
TRANSFORMER = "transformer-distilled-1.1.safetensors"
COMPONENTS = ("connector", "vae_decoder", "vae_encoder", "audio_vae", "vocoder", "spatial_upscaler_x2_v1_1")
SMALL = ("--size", "64x64", "--frames", "9", "--seed", "1")

REPACK = weights(TRANSFORMER, *(f"{name}.safetensors" for name in COMPONENTS)) | {"embedded_config.json": b"{}"}
FETCHED = NEEDED | {
    **dict.fromkeys((BF16, Q8, Q4), REPACK),
    PACKED_GEMMA: weights("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
    | {"config.json": b'{"model_type": "gemma3"}', "tokenizer.json": b"{}"},
}
DEV = weights("transformer-dev.safetensors", "ltx-2.3-22b-distilled-lora-384.safetensors") | {"config.json": b"{}"}
STALE_INDEX = {"model.safetensors.index.json": b'{"weight_map": {"a": "model-00001-of-00005.safetensors"}}'}


@pytest.fixture
def client(tmp_path):
    with MockHub() as hub:
        for repository in (LTX_2_3, GEMMA):
            hub.publish(repository, FETCHED[repository])
        for repository in (BF16, Q8, Q4):
            hub.publish(repository, REPACK | DEV | weights("transformer-distilled.safetensors"))
        hub.publish(PACKED_GEMMA, FETCHED[PACKED_GEMMA] | STALE_INDEX)
        yield Client(hub, tmp_path)


def size_of(*repositories):
    return sum(len(content) for repository in repositories for content in FETCHED[repository].values())


def on_disk(client):
    return {name: model["state"] for name, model in client.listed().items() if model["state"] != "absent"}


def tiny(name):
    return {path.name: path.read_bytes() for path in (MODELS / name).iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("name", "repositories", "gigabytes"),
    [
        ("ltx-2.3-mlx", [BF16, GEMMA], 72),
        ("ltx-2.3-mlx-q8", [Q8, PACKED_GEMMA], 38),
        ("ltx-2.3-mlx-q4", [Q4, PACKED_GEMMA], 29),
    ],
)
def test_a_repack_is_pulled_listed_and_removed(client, name, repositories, gigabytes):
    assert round(client.listed()[name]["download_bytes"] / 1e9) == gigabytes
    notices = client.run("pull", name).stderr
    assert "Community License" in notices and "Gemma Terms of Use" in notices
    for repository in repositories:
        assert cached(client, repository) == FETCHED[repository]
    assert on_disk(client) == {name: "ready"}
    listed = client.listed()[name]
    assert listed["path"].endswith(TRANSFORMER) and listed["disk_bytes"] == size_of(*repositories)

    client.hub.requests.clear()
    assert client.json("pull", repositories[0])["bytes"] == size_of(*repositories)
    assert client.hub.requests == []

    assert client.json("rm", name)["freed_bytes"] == size_of(*repositories)
    assert list(client.cache.glob("models--*")) == []


@pytest.mark.parametrize(
    ("first", "second", "gemma"), [(LTX_2_3, Q4, GEMMA), (Q8, Q4, PACKED_GEMMA), (Q4, BF16, PACKED_GEMMA)]
)
def test_a_text_encoder_on_disk_is_shared_and_goes_with_its_last_user(client, first, second, gemma):
    client.run("pull", first)
    assert client.json("pull", second)["downloaded_bytes"] == size_of(second)
    assert client.json("rm", first)["freed_bytes"] == size_of(first)
    assert list(on_disk(client).values()) == ["ready"]
    assert client.json("rm", second)["freed_bytes"] == size_of(second, gemma)


def test_what_the_repacks_own_runtime_fetched_is_used_and_its_other_files_are_kept(client):
    theirs = FETCHED[PACKED_GEMMA] | STALE_INDEX
    client.write_snapshot(PACKED_GEMMA, client.hub.main[PACKED_GEMMA], theirs)
    assert on_disk(client) == {}
    client.write_snapshot(BF16, client.hub.main[BF16], REPACK | DEV)
    assert "Using the 4-bit text encoder" in client.run("pull", "ltx-2.3-mlx").stderr
    assert client.hub.requests == []
    client.run("rm", "ltx-2.3-mlx")
    assert (cached(client, BF16), cached(client, PACKED_GEMMA)) == (DEV, theirs)


def test_only_what_is_missing_or_damaged_is_fetched(client):
    client.write_snapshot(Q8, client.hub.main[Q8], weights(TRANSFORMER))
    assert on_disk(client) == {"ltx-2.3-mlx-q8": "incomplete"}
    assert client.json("pull", "ltx-2.3-q8")["downloaded_bytes"] == size_of(Q8, PACKED_GEMMA) - len(REPACK[TRANSFORMER])
    (client.repository(Q8) / "snapshots" / client.hub.main[Q8] / "vocoder.safetensors").write_bytes(b"?")
    assert client.json("pull", "ltx-2.3-q8")["repaired"] == ["vocoder.safetensors"]
    assert cached(client, Q8) == REPACK


def test_video_runs_from_the_cache_and_the_default_spares_a_download_but_is_never_quantised(client):
    def publish(repository, name, gemma):
        client.hub.publish(repository, tiny(name))
        client.hub.publish(gemma, files_in(MODELS / name / gemma.partition("/")[2]))

    def model_of(*options):
        return client.json("video", "a fox", *SMALL, *options)["model"]

    publish(Q4, "ltx-2.3-mlx-q4", PACKED_GEMMA)
    assert model_of("--model", Q4) == Q4
    assert model_of("--dry-run") == LTX_2_3
    client.run("rm", Q4)

    publish(BF16, "ltx-2.3-mlx", GEMMA)
    client.run("pull", "ltx-2.3-mlx")
    client.hub.requests.clear()
    assert model_of() == BF16
    assert client.hub.requests == []
