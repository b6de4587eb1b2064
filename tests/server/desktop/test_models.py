"""The first run, and choosing, downloading and deleting models, against a mock hub."""

import shutil
import threading

import pytest

from tests.cli.driver import MODELS, wait_until
from tests.cli.mock_hub import MockHub, Reply

from . import contract
from .driver import CLIP, IMAGE, files_in

OLDER, NEWER = "ltx-2.3-22b-distilled-1.1", "ltx-2.5-22b-distilled"
UPSCALER, GEMMA = "ltx-2.3-spatial-upscaler-x2-1.1", "gemma-3-12b-it-qat-q4_0-unquantized"


def contents(folder, pattern="**/*"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


@pytest.fixture
def hub(fresh):
    with MockHub() as mock:
        mock.publish("Lightricks/LTX-2.3", contents(MODELS / "ltx-2.3", "*"))
        mock.publish(f"Lightricks/{GEMMA}", contents(MODELS / "ltx-2.3" / GEMMA))
        mock.publish("Lightricks/LTX-2.5", contents(MODELS / "ltx-2.5"))
        mock.publish("Tongyi-MAI/Z-Image-Turbo", contents(MODELS / "z-image-turbo"))
        fresh.cli.environment |= {"HF_ENDPOINT": mock.url, "HF_HUB_OFFLINE": "0", "no_proxy": "*"}
        yield mock


def follow(desktop, session, condition=lambda now: now["status"] != "downloading"):
    return wait_until(
        lambda: now if condition(now := desktop.get("/api/models/download/progress", sessionId=session)) else None
    )


def versions(desktop):
    listed = desktop.get("/api/models/ltx-versions")["versions"]
    return {each["label"]: (each["installed"], each["active"]) for each in listed}


def test_first_run(fresh, hub):
    before = files_in(fresh.data)
    fresh.start()
    assert fresh.post("/api/generate", CLIP, 409)["code"] == "NO_DOWNLOADED_LTX_MODEL"
    assert fresh.call("GET", "/api/models/text-encoder-recommendation", 409)["code"] == "NO_DOWNLOADED_LTX_MODEL"
    wanted = fresh.get("/api/models/ltx-recommendation")["cps_to_download"]
    wanted.append(fresh.get("/api/models/img-gen-recommendation")["cp_to_download"])
    assert wanted == [OLDER, UPSCALER, GEMMA, "z-image-turbo"]
    described = fresh.post("/api/models/describe", cp_ids=wanted)["checkpoints"]
    assert [each["role"] for each in described if not each["downloaded"]] == [
        "base",
        "upscaler",
        "text_encoder",
        "image",
    ]
    assert set(fresh.post("/api/models/check-access", cp_ids=wanted)["access"].values()) == {"authorized"}
    assert hub.requests == []

    resume = threading.Event()

    def hold_the_upscaler(request, reply):
        if request.server == "storage" and UPSCALER in request.file and not resume.is_set():
            reply.stop_after, reply.resume = 100, resume

    hub.tamper = hold_the_upscaler
    session = fresh.post("/api/models/download", type="download", cp_ids=wanted)["sessionId"]
    first_bytes = (MODELS / "ltx-2.3" / f"{OLDER}.safetensors").stat().st_size
    now = follow(fresh, session, lambda now: now["total_downloaded_bytes"] == first_bytes + 100)
    assert (now["completed_files"], now["current_downloading_file"], now["all_files"]) == ([OLDER], UPSCALER, wanted)
    assert now["total_progress"] == pytest.approx(100 * (first_bytes + 100) / now["expected_total_bytes"])
    assert fresh.post("/api/models/download", status=409, cp_ids=wanted)["code"] == "DOWNLOAD_ALREADY_RUNNING"

    fresh.stop()
    assert fresh.start().get("/api/models/download/active") == {"session_id": session, "cp_ids": wanted}
    resume.set()
    assert follow(fresh, session) == {"status": "complete"}
    assert len(hub.downloads(f"{OLDER}.safetensors")) == 1
    assert fresh.get("/api/models/download/active") == {"session_id": None, "cp_ids": []}
    assert fresh.get("/api/models/ltx-recommendation") == {"status": "ok"}
    assert fresh.get("/api/models/img-gen-recommendation") == {"cp_to_download": None}
    assert len(fresh.get("/api/models/ltx-ic-lora-recommendation")["cps_to_download"]) == 2
    fresh.post("/api/generate-image", IMAGE)
    assert files_in(fresh.data) == before


def test_a_gated_version_is_downloaded_chosen_and_deleted(fresh, hub):
    fresh.add_model("ltx-2.3").start()
    wanted = fresh.get("/api/models/ltx-versions")["versions"][0]["cps_to_download"]
    assert len(wanted) == 6
    assert fresh.post("/api/models/active-ltx-model", status=409, model_id=NEWER)["code"] == "LTX_MODEL_NOT_INSTALLED"
    assert fresh.post("/api/models/check-access", cp_ids=wanted)["access"] == {"Lightricks/LTX-2.5": "not_authorized"}
    assert "gated" in fresh.post("/api/models/download", status=403, cp_ids=wanted)["message"]

    (fresh.home / "secrets").mkdir(exist_ok=True)
    (fresh.home / "secrets" / "hub_token").write_text("hf_token")
    assert fresh.get("/api/auth/huggingface/status") == {"status": "authenticated"}
    assert "Kinevox's settings" in fresh.post("/api/auth/huggingface/logout", status=409)["message"]
    hub.tamper = lambda request, reply: Reply(403, {"X-Error-Code": "GatedRepo"})
    assert fresh.post("/api/models/check-access", cp_ids=wanted)["access"] == {"Lightricks/LTX-2.5": "not_authorized"}
    assert "Accept its terms" in follow(fresh, fresh.post("/api/models/download", cp_ids=wanted)["sessionId"])["error"]
    hub.tamper = lambda request, reply: None
    assert fresh.post("/api/models/check-access", cp_ids=wanted)["access"] == {"Lightricks/LTX-2.5": "authorized"}
    assert follow(fresh, fresh.post("/api/models/download", cp_ids=wanted)["sessionId"]) == {"status": "complete"}
    assert versions(fresh) == {"2.5": (True, True), "2.3": (True, False)}
    assert fresh.get("/api/generate/models-specs")["local_models"][0]["spec"]["capabilities"]["auto_duration"]

    def delete(checkpoint, status):
        return fresh.call("DELETE", "/api/models/delete", status, json={"cp_ids": [checkpoint]})

    assert delete(NEWER, 409)["code"] == "DELETE_PROTECTED_CHECKPOINT"
    assert str(fresh.models_folder) in delete(OLDER, 409)["message"]
    fresh.post("/api/models/active-ltx-model", model_id=OLDER)
    assert fresh.get("/api/settings")["activeLtxModelId"] == OLDER
    assert "only together" in delete("ltx-2.5-audio-vae", 409)["message"]
    delete(NEWER, 200)
    assert versions(fresh) == {"2.5": (False, False), "2.3": (True, True)}
    assert list(fresh.cli.cache.rglob("*.safetensors")) == []


def test_ltx_2_5_is_read_from_the_folder_in_which_the_application_keeps_it(fresh, source):
    (fresh.models_folder / "ltx-2.5").mkdir(parents=True)
    for file in (MODELS / "ltx-2.5").rglob("*.safetensors"):
        shutil.copy(file, fresh.models_folder / "ltx-2.5")
    assert versions(fresh.start()) == {"2.5": (True, True), "2.3": (False, False)}
    encoder = fresh.get("/api/models/text-encoder-recommendation")
    assert (encoder["local_enhancement_supported"], encoder["local_enhancer_cp"]) == (False, GEMMA)
    assert fresh.post("/api/enhance-prompt", status=409, prompt="a fox")["code"] == "LOCAL_TEXT_ENCODER_NOT_AVAILABLE"
    assert not fresh.get("/api/models/ltx-ic-lora-recommendation")["supported"]
    body = {"video_path": str(source), "conditioning_type": "canny", "prompt": "a fox", "duration": 2}
    assert fresh.post("/api/ic-lora/generate", body, 409)["code"] == "UNSUPPORTED_IC_LORA"
    fresh.post("/api/extend", body)
    assert fresh.last_job()["result"]["model"] == "Lightricks/LTX-2.5"


def test_a_served_model_stands_in_and_the_memory_plan_decides_what_is_offered(fresh):
    fresh.start("--model", f"mine={MODELS / 'hollow' / 'ltx-2.3'}")
    assert versions(fresh)["2.3"] == (True, True)
    table = fresh.get("/api/generate/models-specs")["local_models"][0]["spec"]["supported_resolutions_durations"]
    offered = 20 in table.get("1080p", {}).get("fps_to_durations", {}).get("25", [])
    with fresh.device_taken():
        posted = fresh.background.submit(
            fresh.http.post, "/api/generate", json=CLIP | {"resolution": "1080p", "fps": 25, "duration": 20}
        )
        fresh.progress(lambda now: now["id"] or posted.done())
        fresh.post("/api/generate/cancel")
        answer = contract.check("POST", posted.result())
    if "status" in answer:
        assert offered
    else:
        assert (answer["code"], "LTX API" in answer["message"]) == ("INVALID_VIDEO_GENERATION_SPEC", True)
        assert not offered or fresh.get("/api/runtime-policy")["execution_mode"] == "unsupported"


def test_every_checkpoint_is_described_and_only_those_of_use_are_downloaded(desktop):
    described = desktop.post("/api/models/describe", cp_ids=contract.CHECKPOINTS[::-1])["checkpoints"]
    assert [each["cp_id"] for each in described] == contract.CHECKPOINTS
    assert sum(each["downloaded"] for each in described) == 6
    desktop.post("/api/models/describe", status=422, cp_ids=["other"])
    assert desktop.post("/api/models/download", status=501, cp_ids=["yolox-l-torchscript"])["code"] == "NOT_OFFERED"
    upgrade = desktop.post("/api/models/download", status=409, type="upgrade", cp_ids=[NEWER])
    assert upgrade["code"] == "INVALID_UPGRADE_REQUEST"
    for session in ("0" * 32, "other"):
        answer = desktop.call("GET", f"/api/models/download/progress?sessionId={session}", 404)
        assert answer["code"] == "UNKNOWN_DOWNLOAD_SESSION"
