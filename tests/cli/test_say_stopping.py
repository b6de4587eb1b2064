"""However a run is stopped, it leaves no output and no process."""

import json
import os
import signal
import socket
import subprocess

import psutil
import pytest

from driver import ENDLESS, ON_MAC, TIMEOUT, is_alive, wait_until

# Far more speech than a test waits for.
FOR_HOURS = ("say", "--model", ENDLESS, "--max-tokens", "30000", "Hi.")


def worker_of(process):
    return wait_until(psutil.Process(process.pid).children)[0].pid


def start_speaking(kinevox):
    (kinevox.folder / "out.wav").write_text("old")
    process = kinevox.start(*FOR_HOURS, "-o", "out.wav", "--json")
    while b"Speaking" not in process.stderr.readline():
        assert process.poll() is None
    return process, worker_of(process)


def assert_stopped(kinevox, process, status, code):
    stdout, _ = process.communicate(timeout=TIMEOUT)
    assert process.returncode == status
    assert json.loads(stdout)["error"]["code"] == code
    assert all(path.read_text() == "old" for path in kinevox.folder.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_speaking(kinevox, number):
    process, worker = start_speaking(kinevox)
    assert os.getpgid(worker) == worker
    os.kill(worker, signal.SIGSTOP)  # Stopping must not depend on the worker's good will.
    process.send_signal(number)
    assert_stopped(kinevox, process, 128 + number, "cancelled")
    assert not is_alive(worker)


def test_ctrl_c_while_the_worker_starts(kinevox):
    process = kinevox.start(*FOR_HOURS, "--json")
    worker = worker_of(process)
    process.send_signal(signal.SIGINT)
    assert_stopped(kinevox, process, 130, "cancelled")
    assert not is_alive(worker)


def test_ctrl_c_while_waiting_for_text(kinevox):
    process = kinevox.start("say", "--json", stdin=subprocess.PIPE)
    assert b"Waiting" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    process.wait(timeout=TIMEOUT)
    assert_stopped(kinevox, process, 130, "cancelled")


def test_ctrl_c_while_the_hub_is_silent(kinevox):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(TIMEOUT)
        kinevox.environment |= {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        process = kinevox.start("say", "Hi.", "--json")
        with hub.accept()[0]:
            worker = worker_of(process)
            process.send_signal(signal.SIGINT)
            assert_stopped(kinevox, process, 130, "cancelled")
    assert not is_alive(worker)


@pytest.mark.parametrize("state", [signal.SIGCONT, signal.SIGSTOP], ids=["running", "stopped"])
def test_the_worker_dies_with_a_command_that_is_killed(kinevox, state):
    process, worker = start_speaking(kinevox)
    os.kill(worker, state)
    process.kill()
    wait_until(lambda: not is_alive(worker))
    drafts = [name for name in kinevox.files() if name.endswith(".part") and ON_MAC]  # It has no unnamed files.
    assert kinevox.files() == [*drafts, "out.wav"]
    assert (kinevox.folder / "out.wav").read_text() == "old"


def test_the_command_outlives_a_worker_that_is_killed(kinevox):
    process, worker = start_speaking(kinevox)
    os.kill(worker, signal.SIGKILL)
    assert_stopped(kinevox, process, 1, "out_of_memory")


def test_a_stream_flows_as_it_is_made_and_ends_with_its_reader(kinevox):
    process = kinevox.start(*FOR_HOURS, "-o", "-")
    assert process.stdout.read(20_000).startswith(b"RIFF")
    worker = worker_of(process)
    process.stdout.close()
    assert process.wait(timeout=TIMEOUT) == 1
    assert b"closed" in process.stderr.read()
    assert not is_alive(worker)
