"""Jobs for the LTX cloud, against a mock of it. Above all, none is paid for twice."""

import json

import pytest

from tests.cli.driver import wait_until
from tests.cli.mock_cloud import KEY, SIGNATURE, MockCloud, Reply

from .driver import VIDEO

CLOUD = {"kind": "video", "engine": "cloud", "prompt": "a fox"}


@pytest.fixture
def cloud(own_server, footage):
    with MockCloud(footage) as mock:
        own_server.cli.environment["KINEVOX_LTX_ENDPOINT"] = mock.url
        own_server.start("--device", "cpu").call("PATCH", "/v1/settings", json={"ltx_key": KEY})
        yield mock
    for file in [own_server.log_file, *own_server.home.rglob("*")]:
        if file.is_file() and file.name != "ltx_key":
            assert not [secret for secret in (KEY, SIGNATURE) if secret.encode() in file.read_bytes()], file


def is_tidy(server):
    return wait_until(lambda: not list((server.home / "queue/work").iterdir()))


def test_each_way_in_reaches_the_cloud(own_server, cloud, photo):
    server = own_server
    job = server.run(CLOUD, image=server.upload(photo), resolution="720p", seconds=6, sound=False)
    assert server.content(job) == cloud.clip
    assert (job["route"]["engine"], job["route"]["device"], job["result"]["seed"]) == ("cloud", "cloud", None)
    server.run(job["request"] | {"image": server.upload(photo)})
    video = server.call("POST", "/v1/videos", json={"prompt": "a fox", "engine": "cloud", "size": "1280x720"})
    server.finish(video)
    report = json.loads(server.cli.run("video", "a fox", "--engine", "cloud", "--server", server.url, "--json").stdout)
    assert (server.cli.folder / report["output"]).read_bytes() == cloud.clip
    assert [(r.json["resolution"], r.json["duration"], r.json["generate_audio"]) for r in cloud.paid()] == [
        ("1280x720", 6, False),
        ("1280x720", 6, False),
        ("1280x720", 4, True),
        ("1920x1080", 5, True),
    ]
    assert is_tidy(server)

    for field, value in {"seed": 1, "seconds": 7, "quantize": "8", "enhance": True}.items():
        assert server.error("POST", "/v1/jobs", 400, json=CLOUD | {field: value})["param"] == field
    assert "engine cloud" in server.error("POST", "/v1/jobs", 400, json=VIDEO | {"memory_limit": "1MiB"})["message"]
    assert server.call("PATCH", "/v1/settings", json={"ltx_key": None})["ltx_key"]["set"] is False
    assert server.error("POST", "/v1/jobs", 400, json=CLOUD)["param"] == "ltx_key"
    assert len(cloud.paid()) == 4


def test_a_clients_own_retry_orders_nothing_more(own_server, cloud):
    video, again = {"prompt": "a fox", "engine": "cloud"}, {"x-stainless-retry-count": "1"}
    assert "first try" in own_server.error("POST", "/v1/videos", 400, json=video, headers=again)["message"]
    first = own_server.call("POST", "/v1/videos", json=video, headers={"Idempotency-Key": "k"})
    second = own_server.call("POST", "/v1/videos", json=video, headers={"Idempotency-Key": "k"} | again)
    assert own_server.finish(second)["id"] == first["id"]
    assert len(cloud.paid()) == 1


def test_a_slow_answer_is_waited_for_or_cancelled(own_server, cloud):
    cloud.tamper = lambda request: cloud.hold()
    first, second = own_server.submit(CLOUD), own_server.submit(CLOUD)
    wait_until(cloud.paid)
    assert own_server.job(first)["progress"]["phase"] == "waiting_for_cloud"
    own_server.call("POST", f"/v1/jobs/{first['id']}/cancel")
    own_server.finish(first, "cancelled")
    wait_until(lambda: len(cloud.paid()) == 2)
    cloud.released.set()
    assert own_server.content(own_server.finish(second)) == cloud.clip
    assert is_tidy(own_server)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_restart_does_not_repeat_a_request_that_got_no_answer(own_server, cloud, ending):
    cloud.tamper = lambda request: cloud.hold()
    job = own_server.submit(CLOUD)
    wait_until(cloud.paid)
    getattr(own_server, ending)()
    assert "may have been charged" in own_server.start().finish(job, "failed")["error"]["message"]
    assert len(cloud.paid()) == 1
    assert is_tidy(own_server)


@pytest.mark.parametrize("host", ["api", "storage"])
def test_a_restart_goes_on_polling_or_downloading(own_server, cloud, footage, host):
    cloud.tamper = lambda request: cloud.hold() if (request.host, request.method) == (host, "GET") else None
    job = own_server.submit({"kind": "extend", "engine": "cloud", "clip": own_server.upload(footage)})
    wait_until(lambda: any((request.host, request.method) == (host, "GET") for request in cloud.requests))
    own_server.kill()
    outage = [Reply(522)]
    cloud.tamper = lambda request: outage.pop() if outage else None
    assert own_server.content(own_server.start().finish(job)) == cloud.clip
    assert [request.path for request in cloud.requests if request.method == "POST"] == ["/v1/upload", "/v2/extend"]
    assert is_tidy(own_server)


def test_a_job_shows_its_enhanced_prompt(server):
    job = server.run(VIDEO, enhance=True, seed=1)  # With some seeds the tiny Gemma says nothing.
    assert job["request"]["prompt"] == "a fox"
    assert job["result"]["enhanced_prompt"] not in ("", "a fox")
