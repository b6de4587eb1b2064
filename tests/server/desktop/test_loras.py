"""The library, which lists what is on disk, and enhancing a prompt for what is in it."""

import json
import shutil

import pytest

from tests.cli.driver import MODELS, wait_until

from . import contract
from .driver import Desktop


def described(name, **more):
    variants = [{"id": word, "label": word.title(), "filename": f"{word}.safetensors"} for word in ("weak", "strong")]
    return {"id": name, "name": name.title(), "download": {"repo_id": f"someone/{name}", "variants": variants}} | more


CATALOG = {
    "loras": [
        described("ink", trigger="INKED", trigger_placement="first_token", media={"demo_video": "ink.mp4"}),
        described("fog", trigger="thick fog", trigger_placement="anywhere", input={"kind": "image"}),
        described("never-downloaded"),
    ],
    "ic_loras": [
        described("tint", prompt_template={"template": "TINT"}, default_settings={"skip_stage_2": True}),
        described("widen", preprocessing=[{"utility": "outpaint_canvas"}], controls=[{"id": "pads", "label": "Pads"}]),
    ],
}
FILES = [
    "ic-loras/tint/strong",
    "ic-loras/tint/weak",
    "ic-loras/widen/weak",
    "loras/.tmp/unfinished",
    "loras/fog/weak",
    "loras/ink/strong",
    "my_LoRA",
]


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("stocked")) as desktop:
        for name in FILES:
            file = desktop.models_folder / f"{name}.safetensors"
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(MODELS / "loras" / "style.safetensors", file)
        (desktop.cli.folder / "runtime_config").mkdir()
        (desktop.cli.folder / "runtime_config" / "lora_catalog.json").write_text(json.dumps(CATALOG))
        yield desktop.add_model("ltx-2.3").start()


def test_the_folder_is_listed_by_type(stocked):
    def listed(**query):
        paths = [model["path"] for model in stocked.get("/api/models", **query)["models"]]
        return [path.removeprefix(f"{stocked.models_folder}/").removesuffix(".safetensors") for path in paths]

    assert listed(type="lora") == FILES[4:]
    assert listed(type="ic-lora") == [*FILES[:3], "ltx-2.3-22b-ic-lora-union-control-ref0.5"]
    assert "ltx-2.3-22b-distilled-1.1" in listed()
    stocked.call("GET", "/api/models?type=other", 400)


def test_the_library_has_what_is_on_disk_as_the_application_describes_it(stocked):
    loras = stocked.get("/api/loras")["loras"]
    assert [(item["lora"]["name"], item["downloaded_variant_ids"]) for item in loras] == [
        ("Fog", ["weak"]),
        ("Ink", ["strong"]),
        ("my_LoRA", ["my_LoRA.safetensors"]),
    ]
    assert loras[0]["lora"]["input"] == {"kind": "image", "optional": False}
    tint, widen = stocked.get("/api/ic-loras")["ic_loras"]
    assert widen["ic_lora"]["controls"] == [{"id": "pads", "label": "Pads", "kind": "int"}]
    assert (tint["ic_lora"]["download"]["repo_id"], len(tint["downloaded_variant_ids"])) == ("someone/tint", 2)


def test_an_ic_lora_of_the_library_runs_with_its_own_settings(stocked, source):
    body = {"video_path": "", "conditioning_type": "custom", "prompt": "TINT", "input_path": str(source)}
    stocked.post("/api/ic-lora/generate", body, ic_lora_id="tint", variant_id="weak", resolution_factor=0)
    job = stocked.last_job()
    assert (job["request"]["control_one_stage"], job["request"]["size"]) == (True, "128x64")
    assert job["result"]["loras"][0]["name"] == "weak.safetensors"
    absent = stocked.post("/api/ic-lora/generate", body, 404, ic_lora_id="widen", variant_id="strong")
    assert absent["code"] == "UNKNOWN_DOWNLOAD_VARIANT"
    assert stocked.post("/api/ic-lora/generate", body, 501, ic_lora_id="widen")["code"] == "NOT_OFFERED"


def test_an_enhanced_prompt_has_its_triggers_and_can_be_found_again(stocked):
    body = {"prompt": "a fox", "provider": "local", "mediaType": "video", "loraCatalogIds": ["fog", "ink"]}

    def answer():
        """The route takes no seed, and with some the tiny Gemma says nothing."""
        response = stocked.http.post("/api/enhance-prompt", json=body)
        return "answered with no words" not in response.text and contract.check("POST", response)

    text = wait_until(answer)["enhancedPrompt"]
    assert (text.startswith("INKED "), text.endswith(" thick fog"), text != "INKED a fox thick fog") == (True,) * 3
    assert stocked.progress()["result"] == text


@pytest.mark.parametrize(
    ("changes", "status", "code"),
    [
        ({"provider": "api"}, 501, "NOT_OFFERED"),
        ({"icLoraId": "tint"}, 501, "NOT_OFFERED"),
        ({"loraCatalogIds": ["never-downloaded"]}, 404, "LORA_CATALOG_ID_NOT_FOUND"),
        ({"loraCatalogIds": ["ink"], "conditioningType": "canny"}, 422, "HTTP_422"),
        ({"imagePath": "/no/such/photo.png"}, 400, "HTTP_400"),
    ],
)
def test_refusals_to_enhance(stocked, changes, status, code):
    assert stocked.post("/api/enhance-prompt", changes, status, prompt="a fox")["code"] == code
