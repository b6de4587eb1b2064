"""The LTX cloud, which is used only with a key and once it is chosen. A mock stands for it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli import mock_cloud
from tests.cli.driver import MODELS, wait_until
from tests.server.driver import Server

from .driver import CLIP

IN_CLOUD = CLIP | {"model": "pro", "resolution": "1080p", "duration": 6, "fps": 50, "cameraMotion": "dolly_in"}


@pytest.fixture
def cloud(fresh, source):
    with mock_cloud.MockCloud(source.read_bytes()) as mock:
        fresh.cli.environment |= {"KINEVOX_LTX_ENDPOINT": mock.url, "no_proxy": "*"}
        yield mock


def test_video_goes_there_only_with_a_key_and_the_choice(fresh, cloud, source):
    fresh.start().set(userPrefersLtxApiVideoGenerations=True)
    assert "give an LTX key" in fresh.post("/api/generate", IN_CLOUD, 422)["message"]
    assert fresh.get("/api/models/ltx-recommendation")["status"] == "download"
    fresh.set(userPrefersLtxApiVideoGenerations=False, ltxApiKey=mock_cloud.KEY)
    assert "choose the LTX API" in fresh.post("/api/generate", CLIP, 409)["message"]
    assert fresh.get("/api/models/ltx-recommendation") == {"status": "ok"}  # Or Settings could not be reached.
    assert cloud.requests == []

    fresh.set(userPrefersLtxApiVideoGenerations=True)
    assert fresh.get("/api/runtime-policy")["capability_engines"]["retake"] == "cloud"
    assert fresh.post("/api/generate", IN_CLOUD, 422, duration=20)["code"] == "INVALID_VIDEO_GENERATION_SPEC"
    cloud.tamper = lambda request: cloud.hold() and None
    posted = fresh.send("/api/generate", IN_CLOUD, aspectRatio="9:16", seed=3)
    waiting = fresh.progress(lambda now: now["phase"] == "waiting_for_cloud")
    assert (waiting["cancellable"], waiting["totalSteps"]) == (False, None)
    assert fresh.get("/api/runtime-telemetry")["active_engine"] == "cloud"
    cloud.released.set()
    answer = posted.result()
    assert Path(answer["video_path"]).read_bytes() == cloud.clip
    assert (answer["resolved_width"], answer["resolved_height"]) == (128, 64)  # The file's.

    fresh.post("/api/generate", IN_CLOUD, audioPath=str(source))
    edit = {"video_path": str(source), "start_time": 0, "duration": 2, "resolution": {"width": 64, "height": 32}}
    fresh.post("/api/retake", edit)
    fresh.post("/api/extend", edit)
    clip, _, retake, _ = cloud.paid()
    assert [each.path for each in cloud.paid()[1:]] == ["/v1/audio-to-video", "/v1/retake", "/v2/extend"]
    assert clip.json == {
        "prompt": "a fox",
        "model": "ltx-2-3-pro",
        "resolution": "1080x1920",
        "duration": 6,
        "fps": 50,
        "generate_audio": True,
        "camera_motion": "dolly_in",
    }
    assert "prompt" not in retake.json

    cloud.tamper = lambda request: mock_cloud.error(402, "insufficient_funds_error")
    assert fresh.post("/api/generate", IN_CLOUD, 402)["code"] == "LTX_INSUFFICIENT_FUNDS"
    cloud.tamper = lambda request: None
    fresh.set(ltxApiKey="wrong")
    assert "key" in fresh.post("/api/generate", IN_CLOUD, 401)["message"]
    assert mock_cloud.KEY not in fresh.log()


def test_a_restart_does_not_pay_again_even_after_an_ordinary_server_has_run(fresh, cloud):
    fresh.start().set(userPrefersLtxApiVideoGenerations=True, ltxApiKey=mock_cloud.KEY)
    cloud.tamper = lambda request: cloud.hold()
    fresh.send("/api/generate", IN_CLOUD)
    wait_until(cloud.paid)
    fresh.kill()
    Server.start(fresh).stop()  # Which tidies its own queue.
    fresh.start().progress(lambda now: now["status"] == "error")
    assert "may have been charged" in fresh.last_job()["error"]["message"]
    assert len(cloud.paid()) == 1


def test_a_prompt_goes_there_only_once_that_is_chosen(fresh, cloud, source):
    (fresh.models_folder / "ltx-2.5").mkdir(parents=True)
    for file in (MODELS / "ltx-2.5").rglob("ltx-*.safetensors"):
        shutil.copy(file, fresh.models_folder / "ltx-2.5")
    fresh.save_settings(ltx_api_key=mock_cloud.KEY, use_local_text_encoder=False)
    assert fresh.start().get("/api/models/ltx-recommendation") == {"status": "ok"}
    assert fresh.post("/api/generate", CLIP, 500)["message"].startswith("TEXT_ENCODING_NOT_CONFIGURED:")
    edit = {"video_path": str(source), "duration": 2, "prompt": "the fox runs on"}
    assert "choose the API" in fresh.post("/api/extend", edit, 400)["message"]
    assert cloud.requests == []

    fresh.set(useLocalTextEncoder=False)
    cloud.embeddings = mock_cloud.pickled_embeddings(np.random.default_rng(1).random((1, 1024, 32 + 16), np.float32))
    fresh.post("/api/extend", edit)
    assert [(each.path, each.json["prompt"]) for each in cloud.requests] == [("/v1/prompt-embedding", edit["prompt"])]
