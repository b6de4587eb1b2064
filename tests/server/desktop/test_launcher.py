"""The launcher, with a stand-in for the application that starts its Python as the real one does."""

import subprocess
import sys

import psutil
import pytest

from tests.cli.driver import ON_MAC, TIMEOUT, is_alive, wait_until

from .driver import files_in

SHELL = """#!/bin/sh
cd "$(dirname "$0")"
"$PYTHON" -c 'print("a thumbnail")'
PYTHONNOUSERSITE=1 PYTHONUNBUFFERED=1 "$PYTHON" -u "$PWD/ltx2_server.py" "$@"
exit $?
"""


@pytest.fixture
def application(fresh):
    folder = fresh.cli.root / "LTX Desktop's $place"
    folder.mkdir()
    (folder / "ltx2_server.py").write_text("print('its own backend')\n")
    program = folder / "ltx-desktop"
    program.write_text(SHELL)
    program.chmod(0o755)
    fresh.cli.environment["PYTHON"] = sys.executable
    return program


def menu(fresh):
    return list((fresh.cli.root / ("Applications" if ON_MAC else ".local/share/applications")).iterdir())


def test_the_launcher_starts_kinevox_and_can_be_taken_back(fresh, application):
    before = files_in(application.parent), files_in(fresh.data)
    launcher = fresh.cli.run("ltx-desktop", "install", application).stdout.decode().strip()
    [entry] = menu(fresh)
    assert ON_MAC or f'\nExec="{launcher}"\n' in entry.read_text()

    as_from_a_menu = {name: value for name, value in fresh.cli.environment.items() if name != "KINEVOX_HOME"}
    shell = subprocess.Popen([launcher], env=as_from_a_menu, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    fresh.cli.processes.append(shell)
    assert shell.stdout.readline() == b"a thumbnail\n"
    fresh.connect(shell.stdout).get("/health")
    [backend] = psutil.Process(shell.pid).children()
    assert backend.name() == "kinevox"
    assert str(backend.pid) in fresh.cli.run("ps").stdout.decode()

    shell.kill()  # As in a crash. A backend that stayed would hold the port against the next start.
    wait_until(lambda: not is_alive(backend.pid))
    fresh.http.close()

    usual = subprocess.run([application], env=as_from_a_menu, capture_output=True, timeout=TIMEOUT)
    assert usual.stdout == b"a thumbnail\nits own backend\n"
    assert b"Removed" in fresh.cli.run("ltx-desktop", "uninstall").stdout
    assert menu(fresh) == []
    assert not (fresh.home / "ltx-desktop" / "launcher").exists()
    assert (files_in(application.parent), files_in(fresh.data)) == before
    assert b"no launcher" in fresh.cli.run("ltx-desktop", "uninstall").stdout


def test_a_kinevox_that_has_gone_is_told_and_not_passed_over(fresh, application, tmp_path):
    fresh.cli.run("ltx-desktop", "install", application)
    moved = {"PYTHONPATH": str(fresh.home / "ltx-desktop" / "launcher"), "KINEVOX_PROGRAM": str(tmp_path / "gone")}
    result = subprocess.run([application], env=fresh.cli.environment | moved, capture_output=True, timeout=TIMEOUT)
    assert (result.returncode, result.stdout) == (1, b"a thumbnail\n")
    assert b"`kinevox ltx-desktop install` again" in result.stderr


def test_there_must_be_an_application(fresh, tmp_path):
    assert "no program at" in fresh.cli.run("ltx-desktop", "install", tmp_path / "absent", status=2).stderr
    assert not fresh.home.exists()
