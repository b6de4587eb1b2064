import shutil

import pytest

from tests.cli.driver import BUILD
from tests.server.driver import Server

from .rig import Cluster


@pytest.fixture(scope="session")
def hollow_program(tmp_path_factory):
    """A `kinevox` whose worker computes nothing, and has the GPUs whose sizes are in $GPUS."""
    folder = tmp_path_factory.mktemp("hollow")
    worker = folder / "kinevox-worker-torch"
    worker.write_text(f"#!/bin/sh\nexec '{BUILD}/tests/metal-stand-in' \"$1\" torch 2.11.0 $GPUS\n")
    worker.chmod(0o700)
    return shutil.copy(Server(folder).cli.program, folder)


@pytest.fixture
def hollow(tmp_path, hollow_program):
    """A cluster of those, for the test to start."""
    with Cluster(tmp_path, hollow_program) as cluster:
        yield cluster
