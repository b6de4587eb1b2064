"""`./dev` on Macs, played by stand-ins for the system's commands."""

import shutil
import subprocess
from pathlib import Path

import pytest

from driver import TIMEOUT

ROOT = Path(__file__).parents[2]

# Each is a shell script, and may read the variables of Mac.facts.
STAND_INS = {
    "uname": 'if [ "$1" = -s ]; then echo Darwin; else echo "$MACHINE"; fi',
    "sysctl": 'if [ "$2" = hw.ncpu ]; then echo 10; elif [ "$TRANSLATED" ]; then echo "$TRANSLATED"; else exit 1; fi',
    "sw_vers": 'echo "$VERSION"',
    "xcode-select": '[ "$COMPILER" ]',
    "brew": """
        [ "$1" = --prefix ] && echo "$PREFIX" && exit
        shift
        for formula; do
          mkdir -p "$PREFIX/Cellar/$formula/1/bin" "$PREFIX/opt" && ln -s "../Cellar/$formula/1" "$PREFIX/opt/$formula"
          [ "$formula" != python@3.13 ] || cp "$PATH/python3.13" "$PREFIX/opt/$formula/bin"
        done""",
    "python3.13": """
        [ "$1" = -m ] || exit 0
        mkdir -p "$4/bin" "$4/lib/python3.13/site-packages/mlx/share/cmake/MLX" && cp "$PATH/pip" "$4/bin" """,
    "pip": "",
    "cmake": """
        mkdir -p "$2/build" && touch "$2/build/build.ninja"
        [ -e "$2/build/CMakeCache.txt" ] && echo "cmake kept its cache" >>"$LOG"
        printf '%s\\n' "$@" | sed -n 's/^-D//p' >"$2/build/CMakeCache.txt" """,
    "ninja": "",
}
REAL = "bash cat cksum cp cut dirname grep ln mkdir rm sed touch"  # And so no flock, nproc, dpkg or apt.


class Mac:
    def __init__(self, folder):
        self.clone, self.bin, self.prefix, self.log = (folder / name for name in ("a clone", "bin", "brew", "log"))
        shutil.copytree(ROOT / "requirements", self.clone / "requirements")
        shutil.copy(ROOT / "dev", self.clone)
        self.bin.mkdir()
        for name in REAL.split():
            (self.bin / name).symlink_to(shutil.which(name))
        for name, script in STAND_INS.items():
            (self.bin / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"$LOG"\n{script}\n')
            (self.bin / name).chmod(0o755)
        self.facts = {"MACHINE": "arm64", "TRANSLATED": "0", "VERSION": "26.1", "COMPILER": "yes"}
        self.facts |= {"PREFIX": self.prefix, "PATH": self.bin, "HOME": folder, "LOG": self.log}

    def dev(self, *arguments, status=0):
        """Gives what it said, and the calls that it made."""
        self.log.write_text("")
        command = [self.clone / "dev", *arguments]
        result = subprocess.run(command, env=self.facts, capture_output=True, text=True, timeout=TIMEOUT)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr, self.log.read_text()


@pytest.fixture
def mac(tmp_path):
    return Mac(tmp_path)


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"MACHINE": "x86_64", "TRANSLATED": "1"}, "arch -arm64"),
        ({"MACHINE": "x86_64", "TRANSLATED": ""}, "needs a Mac with Apple Silicon"),
        ({"VERSION": "14.7.1"}, "needs macOS 15.6 or later, and this is 14.7.1"),
        ({"COMPILER": ""}, "xcode-select --install"),
        ({"PREFIX": "/usr/local"}, "the one for Intel"),
    ],
)
def test_a_mac_that_cannot_build_is_told_why_before_anything_is_installed(mac, facts, words):
    mac.facts |= facts
    said, calls = mac.dev("run", "doctor", status=1)
    assert words in said
    assert "install" not in calls
    assert "./dev run" in mac.dev("help")[0]


def test_without_homebrew(mac):
    (mac.bin / "brew").unlink()
    assert "brew.sh" in mac.dev("test", status=1)[0]


@pytest.mark.parametrize("command", ["lint", "format", "test-arm"])
def test_what_runs_only_on_debian_says_so(mac, command):
    assert "only on Debian" in mac.dev(command, status=1)[0]


def test_it_sets_up_once_and_configures_anew_after_an_upgrade(mac):
    program = mac.clone / "build/bin/kinevox"
    program.parent.mkdir(parents=True)
    program.symlink_to(shutil.which("echo"))

    said, calls = mac.dev("run", "say", "Hello.")
    assert said.startswith("say Hello.\n")
    assert "brew install cmake ninja" in calls
    assert "engine.txt" in calls
    assert "mlx.txt" in calls
    assert "cuda" not in calls
    assert f"-DCMAKE_PREFIX_PATH:STRING={mac.prefix}/opt/icu4c;" in calls
    assert "site-packages/mlx/share/cmake/MLX" in calls
    assert "-j 10 kinevox" in calls

    _, calls = mac.dev("build")
    assert "install" not in calls
    assert "cmake" not in calls

    (mac.prefix / "Cellar/ffmpeg/1").rename(mac.prefix / "Cellar/ffmpeg/2")
    (mac.prefix / "opt/ffmpeg").unlink()
    (mac.prefix / "opt/ffmpeg").symlink_to("../Cellar/ffmpeg/2")
    _, calls = mac.dev("build")
    assert "Cellar/ffmpeg/2" in calls
    assert "kept its cache" not in calls
