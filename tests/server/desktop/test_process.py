"""How the backend starts, whom it answers, and what it says of itself."""

import base64
import json
import re
import socket
from pathlib import Path

import httpx2
import pytest

from tests.cli.driver import TIMEOUT

from . import contract
from .driver import TOKEN


def test_start_up(desktop):
    """The shell's probe, and then what the client asks before it shows the editor."""
    assert desktop.get("/health")["models_status"][0]["downloaded"]
    policy = desktop.get("/api/runtime-policy")
    assert (policy["auto_fast_video_engine"], policy["execution_mode"]) == ("torch", "eager")
    assert len(policy["capability_engines"]) == 7
    assert [each["component"] for each in policy["provenance"]] == ["kinevox", "torch"]
    assert desktop.get("/api/gpu-info")["gpu_available"] == desktop.get("/api/gpu-info/mps")["available"]
    settings = desktop.get("/api/settings")
    assert settings["modelsDir"] == str(desktop.models_folder)
    desktop.set(**{name: value for name, value in settings.items() if not name.startswith(("has", "modelsDir"))})
    assert desktop.get("/api/settings") == settings
    assert desktop.get("/api/models/ltx-recommendation") == {"status": "ok"}
    assert desktop.get("/api/models/img-gen-recommendation") == {"cp_to_download": None}
    assert desktop.get("/api/models/text-encoder-recommendation")["local_enhancement_supported"]
    assert desktop.get("/api/models/ltx-ic-lora-recommendation") == {"cps_to_download": [], "supported": True}
    offers = desktop.get("/api/generate/models-specs")
    assert offers["local_models"][0]["spec"]["display_name"] == "LTX 2.3 Fast"
    assert [offer["pipeline"] for offer in offers["api_models"]] == ["fast", "pro", "fast-2.5", "pro-2.5"]


def test_every_operation_but_the_sign_in_page_needs_the_token(desktop):
    for operation in contract.OPERATIONS | contract.EXTENSION:
        method, path = operation.split()
        if not path.endswith("/callback"):
            answer = desktop.call(method, path, 401, headers={"Authorization": "Bearer wrong"})
            assert answer == {"code": "HTTP_401", "message": "Unauthorized"}
    assert desktop.error("GET", "/v1/jobs", 401, headers={"Authorization": ""})["code"] == "invalid_api_key"


@pytest.mark.parametrize(("credentials", "status"), [(f"anyone:{TOKEN}", 200), (f"{TOKEN}:", 401), (TOKEN, 401)])
def test_the_token_may_be_a_password(desktop, credentials, status):
    basic = "Basic " + base64.b64encode(credentials.encode()).decode()
    desktop.call("GET", "/health", status, headers={"Authorization": basic})


@pytest.mark.parametrize("origin", ["file://", "null", "http://localhost:5173", "http://127.0.0.1:5173"])
def test_the_applications_page_may_call_it(desktop, origin):
    asking = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    answer = desktop.http.options("/api/generate", headers=asking | {"Authorization": ""})
    assert answer.is_success
    assert answer.headers["access-control-allow-origin"] == origin
    assert answer.headers["access-control-allow-headers"] == "authorization"


def test_other_pages_paths_and_methods_get_its_error_body(desktop):
    assert desktop.call("GET", "/health", 403, headers={"Origin": "https://example.com"})["code"] == "HTTP_403"
    assert desktop.call("GET", "/api/nothing", 404)["code"] == "HTTP_404"
    assert desktop.call("GET", "/api/generate", 405)["code"] == "HTTP_405"
    assert desktop.call("POST", "/api/generate", 422, content=b"{")["code"] == "HTTP_422"


def test_other_services_are_refused_in_words_that_the_client_can_show(desktop):
    for operation in [name for name, schema in contract.OPERATIONS.items() if schema is contract.REFUSED]:
        method, path = operation.split()
        polled = path.endswith("/progress")
        answer = desktop.call(method, path, 404 if polled else 501, params={"sessionId": "0"} if polled else {})
        assert answer["code"] == ("UNKNOWN_DOWNLOAD_SESSION" if polled else "NOT_OFFERED")
        assert "Kinevox does not" in answer["message"]
    page = desktop.call("GET", "/api/auth/huggingface/callback?error=<script>", headers={"Authorization": ""})
    assert "does not sign in" in page
    assert "<script>" not in page
    assert desktop.get("/api/auth/huggingface/status") == {"status": "not_authenticated"}
    desktop.post("/api/auth/huggingface/logout")


def test_an_ordinary_server_has_none_of_it(server):
    assert server.error("GET", "/api/settings", 404)["code"] == "unknown_url"


@pytest.mark.parametrize(
    ("variables", "arguments", "named"),
    [
        ({"LTX_AUTH_TOKEN": ""}, (), "LTX_AUTH_TOKEN"),
        ({"LTX_APP_DATA_DIR": ""}, (), "LTX_APP_DATA_DIR"),
        ({"LTX_PORT": "high"}, (), "LTX_PORT"),
        ({}, ("--host", "0.0.0.0"), "--host"),
        ({}, ("--api-key", "other"), "--api-key"),
    ],
)
def test_it_starts_only_on_loopback_and_with_its_token(fresh, variables, arguments, named):
    fresh.cli.environment |= variables
    assert named in fresh.cli.run("serve", "--ltx-desktop", *arguments, status=2).stderr


def test_a_port_in_use_is_told_as_the_shell_expects(fresh):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        fresh.cli.environment["LTX_PORT"] = str(taken.getsockname()[1])
        assert "address already in use" in fresh.cli.run("serve", "--ltx-desktop", status=1).stderr.lower()


def test_it_runs_beside_an_ordinary_server_whose_settings_do_not_move_it(fresh):
    fresh.home.mkdir()
    (fresh.home / "config.toml").write_text('host = "0.0.0.0"\napi_key = "ours"\n')
    fresh.cli.environment["KINEVOX_NODE_NAME"] = "of-a-cluster"  # By itself, an ordinary server refuses this.
    fresh.start()
    del fresh.cli.environment["KINEVOX_NODE_NAME"]
    assert str(fresh.process.pid) in fresh.cli.run("ps").stdout.decode()
    ordinary = fresh.cli.start("serve", "--host", "127.0.0.1", "--port", "0")
    url = ordinary.stdout.readline().decode().strip()
    assert httpx2.get(f"{url}/health", trust_env=False).is_success
    assert fresh.progress()["status"] == "idle"

    fresh.post("/api/system/shutdown")
    assert fresh.process.wait(TIMEOUT) == 0
    fresh.background.shutdown()
    assert json.loads(fresh.log().splitlines()[-1])["event"] == "server_stopping"
    assert TOKEN not in fresh.log()


def test_the_docs_list_each_operation_as_served_or_refused():
    page = (Path(__file__).parents[3] / "docs" / "ltx-desktop-api.md").read_text()
    listed = dict(re.findall(r"^\| `([A-Z]+ /\S+)` \| (Served|Refused) \|", page, re.MULTILINE))
    refused = {name for name, schema in contract.OPERATIONS.items() if schema is contract.REFUSED}
    refused.add("GET /api/auth/huggingface/callback")
    assert len(contract.OPERATIONS) == 42
    assert listed == {
        name: "Refused" if name in refused else "Served" for name in contract.OPERATIONS | contract.EXTENSION
    }
