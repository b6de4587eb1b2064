"""Runs faults.py in a network of its own, which needs no privilege and cannot touch the machine's."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.driver import ON_MAC, TIMEOUT

from .rig import ENVIRONMENT

UNSHARE = ["unshare", "--user", "--map-root-user", "--net"]


def test_three_nodes_in_network_namespaces(tmp_path):
    if ON_MAC:
        pytest.skip("macOS has no network namespaces")
    wiring = "ip link add hub type bridge && ip link add type veth"
    trial = subprocess.run([*UNSHARE, "sh", "-c", wiring], env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert trial.returncode != 127, trial.stderr
    if trial.returncode != 0:
        pytest.skip(f"this system does not let a user make a network: {trial.stderr.strip()}")

    command = [*UNSHARE, sys.executable, "-m", "pytest", "-x", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/in"]
    with subprocess.Popen([*command, Path(__file__).with_name("faults.py")], env=ENVIRONMENT, process_group=0) as inner:
        try:
            assert inner.wait(4 * TIMEOUT) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(inner.pid, signal.SIGKILL)
