"""Callers beside each other and beside jobs, callers that leave or lag, and workers that die."""

import concurrent.futures
import fcntl
import json
import os
import signal

import httpx2
import pytest

from tests.cli.driver import wait_until
from tests.server.driver import VIDEO

from .listening import (
    CONVERSATION,
    ENDLESS,
    SPEECH,
    TEXT,
    endless_stream,
    hear,
    post,
    receive,
    say,
    send,
    socket_to,
    wait_until_quiet,
)


def kill_worker(server, model):
    [worker] = server.workers(model)
    assert worker["pid"] in server.children()
    os.kill(worker["pid"], signal.SIGKILL)


def test_concurrent_callers_get_what_they_get_alone(talker):
    requests = [
        {"model": model, "seed": seed, "input": f"Caller {seed} speaks.\n\nBye.", "response_format": name}
        for model, callers in (("piper", 6), ("custom", 3), ("vibe", 2))
        for seed, name in enumerate(("pcm", "mp3", "flac", "pcm", "opus", "wav")[:callers])
    ]
    alone = [say(talker, **request) for request in requests]
    assert len(set(alone)) == len(requests)
    with concurrent.futures.ThreadPoolExecutor(len(requests)) as pool:
        assert list(pool.map(lambda request: say(talker, **request), requests)) == alone


def test_a_short_text_is_said_in_the_middle_of_a_long_one(talker):
    alone = say(talker, model="piper")
    with endless_stream(talker, model="piper", max_tokens=None, input=f"{TEXT} " * 20_000):
        assert say(talker, model="piper") == alone
        assert talker.get("/v1/telemetry")["running"]
    wait_until_quiet(talker)


def test_more_callers_than_the_batch_holds_are_served_beside_a_stream_that_never_ends(talker):
    requests = [{"model": "endless", "seed": seed % 3, "max_tokens": 4} for seed in range(24)]
    alone = [say(talker, **request) for request in requests[:3]]
    with endless_stream(talker), concurrent.futures.ThreadPoolExecutor(len(requests)) as pool:
        assert list(pool.map(lambda request: say(talker, **request), requests)) == alone * 8
    wait_until_quiet(talker)


def test_one_slot_is_waited_for_and_is_freed_by_leaving(own_server):
    server = own_server.start("--max-concurrent-requests", 1)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        with endless_stream(server):
            [worker] = server.workers("endless")
            waiting = pool.submit(say, server, model="endless", max_tokens=3)
            with socket_to(server, "/stream", text=TEXT) as socket:
                audio, messages = hear(socket)
            assert (audio, messages[1]["event"], socket.close_code) == (b"", "backend_busy", 1013)
            assert not waiting.done()
        assert waiting.result()
    assert [now["pid"] for now in server.workers("endless")] == [worker["pid"]]
    metrics = server.http.get("/metrics").text
    assert 'kinevox_runs_total{kind="stream",outcome="cancelled"} 1' in metrics
    assert 'kinevox_runs_total{kind="stream",outcome="succeeded"} 1' in metrics


def test_a_client_that_does_not_read_holds_neither_its_slot_nor_the_lease(own_server, tmp_path):
    server = own_server.start("--max-concurrent-requests", 1, "--lease-file", tmp_path / "lock")
    long = {"model": "piper", "input": f"{TEXT} " * 60, "speed": 0.25, "sample_rate": 48000, "seed": 1}
    with server.http.stream("POST", SPEECH, json=long | {"response_format": "pcm"}) as unread:
        expected = say(server, **long)
        assert len(expected) > 16 << 20  # Well past what the sockets and the spool's memory hold.
        wait_until_quiet(server)
        with (tmp_path / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert unread.read() == expected


def test_speech_joins_the_lease_of_a_video_job(own_server, tmp_path):
    server = own_server.start("--lease-file", tmp_path / "lock")
    alone = say(server, voice="ryan")
    job = server.submit(VIDEO, size="512x512", frames=241)
    server.wait(job, lambda now: (now["progress"] or {}).get("phase") == "first_stage")
    [worker] = server.workers("ltx")
    assert worker["pid"] in server.children()
    os.kill(worker["pid"], signal.SIGSTOP)  # So that the job outlasts the speech on any machine.
    response = post(server, voice="ryan")
    assert (response.content, response.headers["x-kinevox-device"]) == (alone, "cpu")
    assert server.job(job)["status"] == "running"
    server.call("POST", f"/v1/jobs/{job['id']}/cancel")


def test_a_client_that_leaves_while_it_waits_for_the_lease_stops_waiting(own_server, tmp_path):
    with (tmp_path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        server = own_server.start("--lease-file", lock.name)
        with socket_to(server, "/stream", text=TEXT, model="piper"):
            wait_until(lambda: server.get("/v1/runtime")["leases"][0]["waiters"] == 1)
        wait_until_quiet(server)
    assert say(server, model="piper")


def test_a_worker_that_dies_in_mid_stream_is_no_clean_end_on_any_route(talker):
    with endless_stream(talker) as chunks:
        kill_worker(talker, "endless")
        with pytest.raises(httpx2.RemoteProtocolError):
            list(chunks)

    with endless_stream(talker, stream_format="sse") as chunks:
        kill_worker(talker, "endless")
        events = bytearray()
        with pytest.raises(httpx2.RemoteProtocolError):
            list(map(events.extend, chunks))
    last = json.loads(events.rpartition(b"data: ")[2])
    assert (last["type"], last["error"]["type"]) == ("error", "server_error")

    with socket_to(talker, "/stream", text="Hi.", **ENDLESS) as socket:
        while not isinstance(receive(socket), bytes):
            pass
        kill_worker(talker, "endless")
        *_, log, error = hear(socket)[1]
    assert (log["event"], error["type"], socket.close_code) == ("generation_error", "error", 1011)

    with socket_to(talker, CONVERSATION, model="piper") as socket:
        send(socket, "Hello there. And")
        hear(socket, ["start"])
        kill_worker(talker, "piper")
        assert hear(socket, ["done", "error"])[1][-1]["error"]["type"] == "server_error"
        send(socket, " so on.", {"type": "end"}, "Again.", {"type": "end"})
        assert [(m["type"], m["reply"]) for m in hear(socket, ["done", "error"])[1]] == [("start", 2), ("done", 2)]


def test_a_server_that_stops_breaks_its_streams_off(own_server):
    server = own_server.start()
    with endless_stream(server) as chunks, socket_to(server, CONVERSATION, model="piper") as socket:
        send(socket, "Hello there. And")
        hear(socket, ["start"])
        server.process.terminate()
        with pytest.raises(httpx2.RemoteProtocolError):
            list(chunks)
        assert "done" not in [message["type"] for message in hear(socket)[1]]
    assert socket.close_code == 1001
    assert server.process.wait() == 0
    assert TEXT not in server.log()
