"""An installation and the packages, used with no checkout and no Python."""

import json
import plistlib
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import psutil
import pytest

from driver import BUILD, MODELS, ON_MAC, PIPER, TIMEOUT, ffmpeg

ROOT = Path(__file__).parents[2]
linux_only = pytest.mark.skipif(ON_MAC, reason="a Linux package")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=5 * TIMEOUT, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix, 100%"
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def unpacked(tmp_path):
    folder = tmp_path / "package"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


def works_alone(kinevox, prefix):
    """Speaks on each engine and makes a clip. Gives the files that the server and its workers had mapped."""
    expected = kinevox.samples("Hello there.", "--model", PIPER)
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64", "-frames:v", "1", "-cpu-used", "8", kinevox.folder / "photo.avif")
    kinevox.program = prefix / "bin" / "kinevox"
    kinevox.environment["PATH"] = str(prefix / "bin")
    assert kinevox.samples("Hello there.", "--model", PIPER) == expected
    clip = ["a fox", "--model", MODELS / "ltx-2.3", "--image", "photo.avif", "--size", "128x64", "--frames", "9"]
    kinevox.run("video", *clip, "-o", "fox.mp4")
    ffmpeg("-i", kinevox.folder / "fox.mp4", "-f", "null", "-")

    server = kinevox.start("serve", "--port=0", f"--model=tiny={PIPER}", stderr=subprocess.DEVNULL)
    url = server.stdout.readline().decode().strip()
    assert b"<title>Kinevox" in urllib.request.urlopen(url, timeout=TIMEOUT).read()
    for engine in ("torch", "mlx"):
        request = json.dumps({"model": "tiny", "input": "Hello.", "engine": engine, "response_format": "wav"})
        assert urllib.request.urlopen(f"{url}/v1/audio/speech", request.encode(), TIMEOUT).read().startswith(b"RIFF")
    processes = [psutil.Process(server.pid), *psutil.Process(server.pid).children()]
    assert {Path(process.exe()).parent for process in processes} == {prefix / "lib/kinevox/bin"}
    if ON_MAC:
        return set()
    libraries = {Path(area.path) for process in processes for area in process.memory_maps() if ".so" in area.path}
    own = {library.name for library in libraries if library.is_relative_to(prefix)}
    assert {"libtorch_cpu.so", "libmlx.so"} <= own
    others = {library for library in libraries if not library.is_relative_to(prefix)}
    assert all(library.is_relative_to("/usr/lib") for library in others), others
    assert not any("python" in library.name for library in libraries)
    return others


def test_an_installation_needs_nothing_of_the_checkout(kinevox, prefix):
    works_alone(kinevox, prefix)
    licenses = {path.name.split("-")[0] for path in (prefix / "share/doc/kinevox/licenses").iterdir()}
    assert {"torch", "mlx_metal" if ON_MAC else "mlx_cpu"} <= licenses


@linux_only
def test_the_tarball_brings_its_libraries(kinevox, unpacked):
    file = output_of(ROOT / "packaging/tarball.sh", BUILD, unpacked).strip()
    output_of("tar", "-I", "pigz", "-xf", file, "--strip-components=1", "-C", unpacked)
    from_the_system = {library.name.split(".so")[0] for library in works_alone(kinevox, unpacked)}
    runtimes = r"ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc\+\+)|[A-Z].*"  # The last are iconv's.
    assert [name for name in from_the_system if not re.fullmatch(runtimes, name)] == []
    assert "\nespeak-ng=" in (unpacked / "share/doc/kinevox/licenses/debian/SOURCES").read_text()


@linux_only
def test_the_deb_leaves_its_libraries_to_apt(kinevox, unpacked):
    file = output_of(ROOT / "packaging/deb.sh", BUILD, unpacked).strip()
    depends = output_of("dpkg-deb", "--field", file, "Depends")
    assert all(name in depends for name in ("libavcodec", "libavfilter", "libvips", "libespeak-ng", "libcurl"))
    assert "python" not in depends
    output_of("dpkg-deb", "--extract", file, unpacked)
    works_alone(kinevox, unpacked / "usr")
    assert 'ExecStart="/usr/bin/kinevox" serve' in (unpacked / "usr/share/systemd/user/kinevox.service").read_text()


def test_the_service_runs_the_installed_program(prefix):
    program = f"{prefix}/bin/kinevox"
    if ON_MAC:
        assert plistlib.loads((prefix / "share/kinevox/kinevox.plist").read_bytes())["ProgramArguments"][-1] == program
    else:
        unit = (prefix / "share/systemd/user/kinevox.service").read_text()
        assert f'ExecStart="{program.replace("%", "%%")}" serve\n' in unit


def test_the_manual_page_has_every_verb_and_flag(kinevox, prefix):
    page = (prefix / "share/man/man1/kinevox.1").read_text().replace("\\-", "-").replace("\\&", "")
    for verb in re.findall(r"^  (\w[\w-]*) {2,}", kinevox.run("--help").stdout.decode(), re.MULTILINE):
        section = page.split(f".SS\nkinevox {verb}\n")[1].split(".SS\n")[0]
        flags = set(re.findall(r"--[a-z-]+", kinevox.run(verb, "--help").stdout.decode())) - {"--help"}
        assert flags <= set(re.findall(r"--[a-z-]+", section))


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("vi", ["video"]),
        ("voices a", ["add"]),
        ("say Hello --voi", ["--voice"]),
        ("say --voice --", []),
        ("say -- --voi", []),
        ("say ''", []),
    ],
)
def test_bash_completes_verbs_and_flags_and_leaves_values_to_files(prefix, line, offered):
    script = f"""source "$1"; COMP_WORDS=(kinevox {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _kinevox; echo "${{COMPREPLY[@]}}" """
    completion = prefix / "share/bash-completion/completions/kinevox"
    said = output_of(shutil.which("bash"), "-c", script, "bash", completion, env={"PATH": str(prefix / "bin")})
    assert said.split() == offered


def test_the_version_names_the_commit_and_each_engine(kinevox):
    lines = kinevox.run("--version").stdout.decode().splitlines()
    commit = re.fullmatch(r"kinevox \d+\.\d+\.\d+ \(commit (\w+)\)", lines[0])[1]
    if (ROOT / ".git").exists():
        assert output_of("git", "-C", ROOT, "cat-file", "-t", commit) == "commit\n"
    running = json.loads(kinevox.run("doctor", "--json").stdout)["engines"]
    assert [line.split()[:2] for line in lines[1:]] == [[engine["name"], engine["version"]] for engine in running]
