"""Z-Image and the parts for a control video, against the mock hub."""

import pytest

from driver import MODELS
from hub_client import Client, files_in
from mock_hub import MockHub
from visual import clip

UNION = "Lightricks/LTX-2.3-22b-IC-LoRA-Union-Control"
DPT = "Intel/dpt-hybrid-midas"
Z_IMAGE = "Tongyi-MAI/Z-Image-Turbo"
UNION_FILE = "ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors"
SMALL = ("--size", "128x128", "--seed", "1")


@pytest.fixture
def client(tmp_path):
    unused = {"README.md": b"Read me.", "assets/gallery.png": b"a picture"}
    with MockHub() as hub:
        hub.publish(UNION, {UNION_FILE: (MODELS / "ltx-2.3" / UNION_FILE).read_bytes()} | unused)
        hub.publish(DPT, files_in(MODELS / "dpt") | unused)
        hub.publish(Z_IMAGE, files_in(MODELS / "z-image-turbo") | unused)
        hub.publish("openai/whisper-base", files_in(MODELS / "whisper") | unused)
        yield Client(hub, tmp_path)


def asked(client):
    repositories = {request.repository for request in client.hub.requests}
    client.hub.requests.clear()
    return repositories


@pytest.mark.parametrize(
    ("name", "kind", "licence"),
    [
        ("ltx-2.3-union-control", "control", "LTX-2 Community License"),
        ("dpt-hybrid-midas", "control", "Apache-2.0"),
        ("z-image-turbo", "image", "Apache-2.0"),
        ("whisper-base", "whisper", "Apache-2.0"),
    ],
)
def test_each_is_pulled_with_its_terms_listed_and_removed(client, name, kind, licence):
    listed = client.listed()[name]
    assert (listed["kind"], listed["state"], listed["license"]["name"]) == (kind, "absent", licence)
    size, terms = client.run("pull", name, HF_HUB_DISABLE_PROGRESS_BARS="1").stderr.splitlines()[:2]
    assert "needs a download of" in size
    assert licence in terms and terms.endswith(listed["license"]["url"])
    assert not [*client.cache.rglob("README.md"), *client.cache.rglob("gallery.png")]

    listed = client.listed()[name]
    assert listed["state"] == "ready"
    assert client.json("rm", name)["freed_bytes"] == listed["disk_bytes"] > 0
    assert list(client.cache.glob("models--*")) == []


def test_a_part_for_control_is_fetched_only_when_a_request_needs_it(client):
    (client.folder / "bare").mkdir()
    for part in (MODELS / "ltx-2.3").iterdir():
        if part.name not in (UNION_FILE, "dpt-hybrid-midas"):
            (client.folder / "bare" / part.name).symlink_to(part)
    video = ("video", "a fox", "--model", "bare", *SMALL, "--frames", "9", "--control", clip(client.folder / "in.mp4"))
    client.run(*video, "--control-lora", MODELS / "ltx-2.3" / UNION_FILE)
    assert not client.json(*video, "--dry-run")["on_disk"]
    assert asked(client) == set()
    client.run(*video, "--control-type", "canny")
    assert asked(client) == {UNION}
    client.run(*video, "--control-type", "depth")
    assert asked(client) == {DPT}


def test_image_fetches_its_model_unless_ltx_desktop_has_it(client):
    desktop = client.folder / ".local/share/LTXDesktop/models/Z-Image-Turbo"
    desktop.parent.mkdir(parents=True)
    desktop.symlink_to(MODELS / "z-image-turbo")
    client.run("image", "a fox", *SMALL, "--steps", "1", "-o", "a.png")
    assert asked(client) == set()
    desktop.unlink()
    client.run("image", "a fox", *SMALL, "--steps", "1", "-o", "b.png")
    assert asked(client) == {Z_IMAGE}
    assert (client.folder / "a.png").read_bytes() == (client.folder / "b.png").read_bytes()
