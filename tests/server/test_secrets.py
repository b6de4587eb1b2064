"""The API key and the hub's token, as the studio's settings save them."""

import stat

import pytest

from .driver import SPEECH

UNSET = {"set": False, "editable": True, "source": None}
SAVED = {"set": True, "editable": True, "source": "saved"}
NONE = {"api_key": UNSET, "hub_token": UNSET, "ltx_key": UNSET}


def test_a_saved_key_holds_at_once_and_after_a_restart(own_server):
    server = own_server.start()
    assert server.get("/v1/settings") == NONE
    assert server.call("PATCH", "/v1/settings", json={"api_key": "s3cret"}) == NONE | {"api_key": SAVED}
    assert server.error("GET", "/v1/jobs", 401)["code"] == "invalid_api_key"
    assert server.http.get("/").status_code == 200
    assert stat.S_IMODE((server.home / "secrets/api_key").stat().st_mode) == 0o600
    server.cli.run("jobs")

    server.stop()
    server.start(key="s3cret")
    assert server.http.get("/v1/jobs", headers={"Authorization": "Bearer other"}).status_code == 401
    assert server.call("PATCH", "/v1/settings", json={"api_key": None})["api_key"] == UNSET
    assert server.http.get("/v1/jobs", headers={"Authorization": "Bearer other"}).status_code == 200
    assert "s3cret" not in server.log()


def test_what_the_server_was_started_with_is_not_changed(own_server):
    own_server.cli.environment["HF_TOKEN"] = "hf_given"
    server = own_server.start("--api-key", "given", key="given")
    for field in ("api_key", "hub_token"):
        assert server.get("/v1/settings")[field] == {"set": True, "editable": False, "source": "startup"}
        assert server.error("PATCH", "/v1/settings", 409, json={field: "other"})["param"] == field


def test_a_server_that_faces_the_network_is_never_without_a_key(own_server):
    own_server.start().call("PATCH", "/v1/settings", json={"api_key": "first"})
    own_server.stop()
    server = own_server.start("--host", "0.0.0.0", key="first")
    assert "needs a key" in server.error("PATCH", "/v1/settings", 409, json={"api_key": None})["message"]
    (server.home / "secrets/api_key").unlink()
    assert server.http.get("/v1/jobs", params={"api_key": ""}, headers={"Authorization": ""}).status_code == 401


@pytest.mark.parametrize("token", ["", "two words", "hf_\u00e9", "x" * 1025, 7])
def test_a_refused_change_changes_nothing(server, token):
    error = server.error("PATCH", "/v1/settings", 400, json={"api_key": "fine", "hub_token": token})
    assert error["param"] == "hub_token"
    assert server.get("/v1/settings") == NONE


def test_a_new_key_ends_the_streams_that_the_old_one_opened(own_server):
    server = own_server.start()
    with server.http.stream("GET", "/v1/events") as stream:
        lines = stream.iter_lines()
        assert "event: ready" in lines
        server.call("PATCH", "/v1/settings", json={"api_key": "new"})
        server.call("POST", "/v1/jobs", 202, json=SPEECH, headers={"Authorization": "Bearer new"})
        assert "event: job" not in lines
