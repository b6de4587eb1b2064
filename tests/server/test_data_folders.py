"""A data folder of every format so far, as a killed server left it, opens with nothing lost."""

import json
import subprocess

import pytest

from .data_folder import FIXTURES, KEY, KEYED, answer, format_of, save_voice


def as_in(then, now):
    """`now`, without the fields that have been added since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_in(then[name], value) for name, value in now.items() if name in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_in, then, now))
    return now


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.tar.xz")), ids=lambda path: path.name)
def test_an_old_folder_opens_whole_and_its_unfinished_jobs_run(own_server, tmp_path, fixture):
    subprocess.run(["tar", "-xf", fixture, "-C", tmp_path, "--no-same-owner"], check=True)
    expected = json.loads((tmp_path / "expected.json").read_text())
    server = own_server.start(key=KEY)

    for path, then in expected["answers"].items():
        assert as_in(then, answer(server, path)) == then, path
    assert f"/v1/jobs/{server.call('POST', '/v1/jobs', **KEYED)['id']}" in expected["answers"]
    assert server.http.get("/v1/jobs", headers={"Authorization": ""}).status_code == 401
    assert server.get("/v1/runtime")["limits"]["max_queue"] == 77

    jobs = {job: server.finish({"id": job}) for job in expected["unfinished"]}
    first, second = (jobs[job] for job in expected["in_order"])
    assert first["finished_at"] <= second["started_at"]
    assert all(len(server.content(job)) == job["content"]["bytes"] > 0 for job in jobs.values())


def test_the_present_format_has_a_fixture(own_server):
    save_voice(own_server.start(), "New")
    own_server.stop()
    assert (FIXTURES / f"{format_of(own_server.home)}.tar.xz").exists(), "run `python -m tests.server.data_folder`"
