"""What `pull`, `list`, `rm` and `video` do with the video models, and with other programs' copies of their files."""

import json
import struct
from pathlib import Path

import pytest

from driver import MODELS
from hub_client import Client, files_in
from mock_hub import MockHub, Reply

LTX_2_3 = "Lightricks/LTX-2.3"
LTX_2_5 = "Lightricks/LTX-2.5"
GEMMA = "Lightricks/gemma-3-12b-it-qat-q4_0-unquantized"
CHECKPOINT = "ltx-2.3-22b-distilled-1.1.safetensors"
UPSCALER = "ltx-2.3-spatial-upscaler-x2-1.1.safetensors"


def weights(*names):
    def content(name):
        data = name.encode() * 100
        header = json.dumps({"w": {"dtype": "U8", "shape": [len(data)], "data_offsets": [0, len(data)]}}).encode()
        return struct.pack("<Q", len(header)) + header + data

    return {name: content(name) for name in names}


NEEDED = {
    LTX_2_3: weights(CHECKPOINT, UPSCALER),
    GEMMA: weights("a.safetensors", "b.safetensors")
    | {
        "config.json": b'{"model_type": "gemma3"}',
        "tokenizer.json": b"{}",
        "model.safetensors.index.json": b'{"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}}',
    },
    LTX_2_5: weights(
        "diffusion_models/ltx-2.5-22b-distilled-transformer-bf16.safetensors",
        "text_encoders/gemma4-12b-with-proj-ltx-2.5-bf16.safetensors",
        "vae/ltx-2.5-video-vae-conv-bf16.safetensors",
        "vae/ltx-2.5-audio-vae-bf16.safetensors",
        "latent_upscale_models/ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors",
        "model_patches/ltx-2.5-duration-head-bf16.safetensors",
    ),
}
GUIDED = {
    LTX_2_3: weights("ltx-2.3-22b-dev.safetensors", "ltx-2.3-22b-distilled-lora-384-1.1.safetensors"),
    LTX_2_5: weights(
        "diffusion_models/ltx-2.5-22b-dev-transformer-bf16.safetensors",
        "loras/ltx-2.5-22b-distilled-lora-450-bf16.safetensors",
    ),
}
UNUSED = weights("ltx-2.3-temporal-upscaler-x2-1.0.safetensors", "vae/ltx-2.5-video-vae-bf16.safetensors")


@pytest.fixture
def client(tmp_path):
    with MockHub() as hub:
        for repository, files in NEEDED.items():
            hub.publish(repository, files | GUIDED.get(repository, {}) | UNUSED)
        yield Client(hub, tmp_path)


def size_of(*repositories):
    return sum(len(content) for repository in repositories for content in NEEDED[repository].values())


def cached(client, repository):
    return files_in(client.repository(repository) / "snapshots" / client.hub.main[repository])


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.parametrize(("name", "repositories"), [("ltx-2.3", [LTX_2_3, GEMMA]), ("ltx-2.5", [LTX_2_5])])
def test_a_model_is_pulled_listed_and_removed(client, name, repositories):
    listed = client.listed()[name]
    assert (listed["kind"], listed["state"]) == ("video", "absent")
    assert 71e9 < listed["download_bytes"] < 72e9

    result = client.json("pull", name)
    size = size_of(*repositories)
    assert (result["model"], result["bytes"], result["downloaded_bytes"]) == (repositories[0], size, size)
    for repository in repositories:
        assert cached(client, repository) == NEEDED[repository]
    listed = client.listed()[name]
    assert (listed["state"], listed["path"], listed["disk_bytes"]) == ("ready", result["path"], size)

    client.hub.requests.clear()
    assert client.run("pull", repositories[0]).stderr == ""
    assert client.hub.requests == []

    assert client.json("rm", name)["freed_bytes"] == size
    assert list(client.cache.glob("models--*")) == []


@pytest.mark.parametrize(("name", "repository"), [("ltx-2.3", LTX_2_3), ("ltx-2.5", LTX_2_5)])
@pytest.mark.parametrize("last", ["", "-dev"])
def test_a_guided_model_shares_files_which_stay_while_either_needs_them(client, name, repository, last):
    guided = f"{name}-dev"
    client.run("pull", name)
    listed = client.listed()[guided]
    assert listed["state"] == "absent" and 50e9 < listed["download_bytes"] < 54e9
    result = client.json("pull", guided)
    assert (result["model"], result["downloaded_bytes"]) == (guided, sum(map(len, GUIDED[repository].values())))
    assert cached(client, repository) == NEEDED[repository] | GUIDED[repository]

    first = name if last else guided
    own = client.listed()[first]["disk_bytes"]
    assert client.json("rm", first)["freed_bytes"] == own
    assert [client.listed()[model]["state"] for model in (first, name + last)] == ["absent", "ready"]
    client.run("rm", name + last)
    assert list(client.cache.glob("models--*")) == []


def test_the_size_and_the_terms_come_before_any_weights(client):
    client.hub.tamper = lambda request, reply: Reply(403, {}) if request.server == "storage" else None
    lines = client.run("pull", "ltx-2.3", status=1, HF_HUB_DISABLE_PROGRESS_BARS="1").stderr.splitlines()
    assert f"needs a download of {size_of(LTX_2_3, GEMMA) / 1000:.1f} kB" in lines[0]
    assert "Community License" in lines[1] and lines[1].endswith(f"https://huggingface.co/{LTX_2_3}")
    assert "Gemma Terms of Use" in lines[2]
    assert client.listed()["ltx-2.3"]["state"] == "incomplete"
    client.run("rm", "ltx-2.3")
    assert client.partials() == []
    assert client.listed()["ltx-2.3"]["state"] == "absent"


def test_the_gated_model_needs_a_token(client):
    def gate(request, reply):
        if request.server == "hub" and request.headers.get("Authorization") != "Bearer granted":
            return Reply(401, {"X-Error-Code": "GatedRepo"})
        return reply

    client.hub.tamper = gate
    assert f"{LTX_2_5} is gated" in client.error("pull", "ltx-2.5")
    assert not client.cache.exists()
    client.run("pull", "ltx-2.5", HF_TOKEN="granted")


def test_a_damaged_file_is_fetched_again(client):
    path = Path(client.json("pull", "ltx-2.3")["path"])
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    result = client.json("pull", "ltx-2.3")
    assert (result["repaired"], result["downloaded_bytes"]) == ([CHECKPOINT], len(NEEDED[LTX_2_3][CHECKPOINT]))
    assert cached(client, LTX_2_3) == NEEDED[LTX_2_3]


def test_only_what_other_programs_lack_is_fetched_and_theirs_is_left_alone(client):
    comfy = client.folder / "ComfyUI" / "models"
    theirs = {
        f"checkpoints/{CHECKPOINT}": NEEDED[LTX_2_3][CHECKPOINT],
        f"latent_upscale_models/{UPSCALER}": NEEDED[LTX_2_3][UPSCALER][:-1],
    }
    write(comfy, theirs)
    checkpoint = str(comfy / "checkpoints" / CHECKPOINT)
    listed = client.listed()["ltx-2.3"]
    assert (listed["state"], listed["in_place"]) == ("absent", [checkpoint])
    assert 25e9 < listed["download_bytes"] < 26e9

    result = client.json("pull", "ltx-2.3")
    assert (result["path"], result["in_place"]) == (checkpoint, [checkpoint])
    assert list(cached(client, LTX_2_3)) == [UPSCALER]
    assert f"uses {checkpoint}" in client.run("list").stdout

    client.run("rm", "ltx-2.3")
    assert "only another program's files" in client.error("rm", "ltx-2.3", status=2)
    assert files_in(comfy) == theirs


def test_a_model_that_is_whole_elsewhere_takes_no_request(client):
    write(client.folder / "elsewhere", NEEDED[LTX_2_5])
    assert "is ready" in client.run("pull", "ltx-2.5", KINEVOX_MODEL_PATH="elsewhere").stdout
    assert client.hub.requests == []
    assert not client.cache.exists()


def test_a_clone_of_the_repository_gets_only_gemma(client):
    write(client.folder / "clone", NEEDED[LTX_2_3])
    notices = client.run("pull", "clone").stderr
    assert "Gemma Terms of Use" in notices and "Community License" not in notices
    assert {request.repository for request in client.hub.requests} == {GEMMA}
    assert "a path of your own" in client.error("rm", "clone", status=2)


def test_rm_keeps_the_files_that_another_client_put_in_the_repository(client):
    client.write_snapshot(LTX_2_3, client.hub.main[LTX_2_3], UNUSED)
    assert client.listed()["ltx-2.3"]["state"] == "absent"
    client.run("pull", "ltx-2.3")
    client.run("rm", LTX_2_3)
    assert cached(client, LTX_2_3) == UNUSED


def test_video_fetches_what_it_needs_and_gemma_only_for_a_prompt(client):
    tiny = MODELS / "ltx-2.3"
    client.hub.publish(LTX_2_3, {name: (tiny / name).read_bytes() for name in NEEDED[LTX_2_3]})
    client.hub.publish(GEMMA, files_in(tiny / Path(GEMMA).name))
    small = ("--size", "64x64", "--frames", "9", "--seed", "1")
    client.run("video", "a fox", *small, "--model", tiny, "--save-embeddings", "fox.safetensors", "-o", "a.mp4")
    client.run("video", "a fox", *small, "--dry-run")
    assert client.hub.requests == []

    notices = client.run("video", *small, "--embeddings", "fox.safetensors", "-o", "b.mp4").stderr
    assert "needs a download of" in notices and "Community License" in notices and "Gemma" not in notices
    assert {request.repository for request in client.hub.requests} == {LTX_2_3}

    client.hub.requests.clear()
    assert "Gemma Terms of Use" in client.run("video", "a fox", *small, "-o", "c.mp4").stderr
    assert {request.repository for request in client.hub.requests} == {GEMMA}


def test_say_refuses_a_video_model_before_any_request(client):
    message = client.error("say", "Hello.", "--model", "ltx-2.3", "-o", "out.wav")
    assert "is a video model" in message
    assert client.hub.requests == []
