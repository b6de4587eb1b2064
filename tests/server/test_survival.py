"""What becomes of jobs when workers and servers are killed, hang or wait."""

import contextlib
import fcntl
import json
import os
import random
import signal
import subprocess
import sys
import time

from tests.cli.driver import wait_until

from .driver import ENDLESS_SPEECH, SPEECH, VIDEO, is_alive

HOLDER = """
import fcntl, json, os, sys
with open(sys.argv[1], "a") as file:
    fcntl.flock(file, fcntl.LOCK_EX)
    file.truncate(0)
    json.dump({"schema": "ltx.local-metal-lock.v1", "product": "Other App", "pid": os.getpid()}, file)
    file.flush()
    print("held", flush=True)
    sys.stdin.read()
"""


def is_free(lock):
    with lock.open() as file, contextlib.suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def in_phase(phase, attempt=None):
    return lambda job: (job["progress"] or {}).get("phase") == phase and attempt in (None, job["attempts"])


def busy_worker(server, job, attempt=None):
    server.wait(job, in_phase("speaking", attempt))
    [worker] = server.workers("endless")
    return worker["pid"]


@contextlib.contextmanager
def held_by_another_program(lock):
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, lock], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        try:
            assert holder.stdout.readline() == b"held\n"
            yield holder
        finally:
            holder.kill()


def test_fifty_jobs_end_once_each_whatever_is_killed(own_server):
    chance = random.Random(5)
    server = own_server.start()
    requests = [(VIDEO if n % 20 == 3 else SPEECH | {"text": f"Job {n} speaks. " * 2}) | {"seed": n} for n in range(50)]
    jobs, ended = [], {}

    def post(n):
        return server.http.post("/v1/jobs", json=requests[n], headers={"Idempotency-Key": f"job-{n}"})

    def listed():
        """No job that has ended may ever change."""
        now = {job["id"]: job for job in server.get("/v1/jobs", limit=100)["data"]}
        assert {id_: now.get(id_) for id_ in ended} == ended
        ended.update({id_: job for id_, job in now.items() if job["finished_at"]})
        return now

    victims = chance.sample(["server"] * 6 + ["workers"] * 4, 10)
    for victim in victims:
        jobs += [post(len(jobs) + n).raise_for_status().json() for n in range(5)]
        time.sleep(chance.uniform(0, 0.5) ** 2)
        listed()
        workers = server.children()
        if victim == "server":
            server.kill()
            wait_until(lambda: not any(map(is_alive, workers)))  # noqa: B023
            server.start()
        else:
            for pid in workers:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        retry = post(len(jobs) - 1)
        assert (retry.status_code, retry.json()["id"]) == (200, jobs[-1]["id"])

    wait_until(lambda: listed() and len(ended) == 50)
    assert sorted(listed()) == sorted(job["id"] for job in jobs)
    assert any(job["attempts"] > 1 for job in ended.values())
    for n, job in enumerate(ended[job["id"]] for job in jobs):
        if job["status"] == "failed":  # On a slow machine, one job can be under three of the four blows.
            assert job["attempts"] >= 3
            assert "worker" in job["error"]["message"]
        else:
            assert job["result"]["seed"] == n
            assert len(server.content(job)) == job["content"]["bytes"] > 0
    succeeded = [job for job in ended.values() if job["status"] == "succeeded"]
    assert len(succeeded) >= 48
    retried = max(succeeded, key=lambda job: job["attempts"])
    assert server.content(retried) == server.content(server.run(server.job(retried)["request"]))


def test_a_stopped_server_runs_the_job_again_and_no_worker_outlives_one(own_server):
    server = own_server.start()
    running, queued = server.submit(ENDLESS_SPEECH), server.submit(SPEECH)
    pid = busy_worker(server, running)
    server.stop()
    assert not is_alive(pid)

    pid = busy_worker(server.start(), running, attempt=1)
    os.kill(pid, signal.SIGSTOP)
    server.kill()
    wait_until(lambda: not is_alive(pid))

    busy_worker(server.start(), running, attempt=2)
    server.call("POST", f"/v1/jobs/{running['id']}/cancel")
    server.finish(queued)


def test_a_job_that_keeps_killing_its_worker_fails(server):
    job, behind = server.submit(ENDLESS_SPEECH), server.submit(SPEECH)
    for attempt in (1, 2, 3):
        os.kill(busy_worker(server, job, attempt), signal.SIGKILL)
    job = server.finish(job, "failed")
    assert job["attempts"] == 3
    assert "worker" in job["error"]["message"]
    server.finish(behind)


def test_a_worker_that_ignores_a_cancel_is_killed(server):
    job = server.submit(ENDLESS_SPEECH)
    pid = busy_worker(server, job)
    os.kill(pid, signal.SIGSTOP)
    server.call("POST", f"/v1/jobs/{job['id']}/cancel")
    server.finish(job, "cancelled")
    assert not is_alive(pid)


def test_a_hung_worker_is_replaced_and_an_idle_one_ended(own_server):
    server = own_server.start("--silence-seconds", 5, "--idle-seconds", 0.5)
    job = server.submit(ENDLESS_SPEECH)
    pid = busy_worker(server, job)
    os.kill(pid, signal.SIGSTOP)
    server.wait(job, lambda now: now["attempts"] > 1)
    assert not is_alive(pid)

    server.call("DELETE", f"/v1/jobs/{job['id']}")
    server.run(SPEECH)
    wait_until(lambda: not server.children())


def test_jobs_wait_for_another_programs_lease_in_a_bounded_queue(own_server, tmp_path):
    lock = tmp_path / "local-metal.lock"
    server = own_server.start("--lease-file", lock, "--max-queue", 3)
    with held_by_another_program(lock) as holder:
        first, cancelled, last = server.submit(SPEECH), server.submit(VIDEO), server.submit(SPEECH)
        for job in (first, cancelled):
            detail = server.wait(job, in_phase("waiting_for_lease"))["progress"]["detail"]
            assert "Other App" in detail
            assert str(holder.pid) in detail
        [lease] = server.get("/v1/runtime")["leases"]
        assert (lease["status"], lease["waiters"], lease["owner"]["pid"]) == ("waiting", 2, holder.pid)
        assert server.get("/health")["status"] == "ok"

        full = server.http.post("/v1/jobs", json=SPEECH)
        assert (full.status_code, full.json()["error"]["code"]) == (429, "busy")
        assert int(full.headers["retry-after"]) > 0
        server.call("POST", f"/v1/jobs/{cancelled['id']}/cancel")
        server.finish(cancelled, "cancelled")
        endless = server.submit(ENDLESS_SPEECH)
        assert in_phase("waiting_for_lease")(server.job(first))

    assert server.finish(first)["finished_at"] <= server.finish(last)["started_at"]
    busy_worker(server, endless)
    record = json.loads(lock.read_text())
    assert (record["pid"], record["job_id"]) == (server.process.pid, endless["id"])
    assert not is_free(lock)
    server.kill()
    wait_until(lambda: is_free(lock))


def test_a_full_queue_refuses_before_the_check_but_not_a_dry_run_or_a_retry(own_server):
    server = own_server.start("--max-queue", 1)
    first = {"json": ENDLESS_SPEECH, "headers": {"Idempotency-Key": "first"}}
    job = server.call("POST", "/v1/jobs", 202, **first)
    for request in (SPEECH, VIDEO):
        assert server.error("POST", "/v1/jobs", 429, json=request | {"model": "absent"})["code"] == "busy"
    assert server.call("POST", "/v1/jobs", json=SPEECH | {"dry_run": True})["object"] == "job.dry_run"
    assert server.call("POST", "/v1/jobs", json=SPEECH | {"preview": True})["preview"]
    assert server.call("POST", "/v1/jobs", **first)["id"] == job["id"]
