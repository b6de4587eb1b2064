"""`kinevox qualify` on the tiny models: it passes, and fails for each thing that is broken around it."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from driver import BUILD, MODELS, TIMEOUT, wait_until

MODEL = ("--model", MODELS / "ltx-2.3")
SMALL = (*MODEL, "--size", "128x64x9")
CHECKS = ["job", "worker_gone", "lease_free", "figures", "clip", "size", "frames"]
FORMAT = r"\[128,64,9,"  # In the worker's messages.


def processes_of(kinevox):
    """The living ones that have this test's environment."""
    everyone = psutil.process_iter(["environ"])
    return [one.pid for one in everyone if (one.info["environ"] or {}).get("HOME") == str(kinevox.root)]


@pytest.fixture(autouse=True)
def temporary(kinevox):
    """However it ends, it leaves no process and no temporary file."""
    folder = kinevox.root / "tmp"
    folder.mkdir()
    kinevox.environment["TMPDIR"] = str(folder)
    yield folder
    kinevox.stop_all()
    wait_until(lambda: not processes_of(kinevox))
    assert list(folder.iterdir()) == []


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def wrap_worker(kinevox, engine="torch", **settings):
    """Puts worker_proxy.py, round the real torch worker, in the place of that engine's."""
    folder = kinevox.root / "bin"
    proxy = [sys.executable, Path(__file__).with_name("worker_proxy.py"), BUILD / "bin" / "kinevox-worker-torch"]
    command = shlex.join([*map(str, proxy), json.dumps(settings)])
    write_script(folder / f"kinevox-worker-{engine}", f'exec {command} "$@"')
    kinevox.program = shutil.copy(BUILD / "bin" / "kinevox", folder)


def wrap_ffprobe(kinevox, script):
    """The script has the real one as $real, and only sees the call that probes a clip."""
    start = f'real={shutil.which("ffprobe")}\ncase "$*" in *_version*) exec $real "$@";; esac'
    write_script(kinevox.root / "path" / "ffprobe", f"{start}\n{script}")
    kinevox.environment["PATH"] = f"{kinevox.root / 'path'}:{kinevox.environment['PATH']}"


def start_held(kinevox, *arguments):
    """The command, and the pid of a worker that has yet to get the job, until release()."""
    wrap_worker(kinevox, hold=str(kinevox.root))
    process = kinevox.start("qualify", *SMALL, *arguments)
    wait_until(lambda: (kinevox.root / "held").exists() or process.poll() is not None)
    return process, int((kinevox.root / "held").read_text())


def release(kinevox):
    (kinevox.root / "go").touch()


def own_server(temporary):
    (file,) = temporary.glob("*/server.json")
    return json.loads(file.read_text())


def read_runs(kinevox):
    return json.loads((kinevox.folder / "qualify.json").read_text())["runs"]


def failures(kinevox, process):
    """The details of the last run's failed checks, by name."""
    stdout, stderr = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 1, stderr
    report = json.loads((kinevox.folder / "qualify.json").read_text())
    run = report["runs"][-1]
    assert not report["passed"] and not run["passed"] and b"FAILED" in stdout
    failed = {check["name"]: check["detail"] for check in run["checks"] if not check["passed"]}
    for name, detail in failed.items():
        assert f"{run['size']} failed the check {name}. {detail}" in stderr.decode()
    return failed


@contextlib.contextmanager
def member_of(group):
    """A process in a worker's group. It stays one, even when it has been killed, until this ends."""
    with subprocess.Popen(["sleep", str(TIMEOUT)], process_group=group) as process:
        yield process
        process.kill()


# MLX is slow on a CPU.
@pytest.mark.parametrize(("engine", "sizes"), [("torch", ["128x64x9", "64x128x17"]), ("mlx", ["64x64x9"])])
def test_it_passes_and_reports_each_size(kinevox, engine, sizes):
    arguments = (*MODEL, "--engine", engine, "--seed", "7", "--keep", "kept", "-o", "r.json")
    printed = json.loads(kinevox.run("qualify", "--json", *arguments, *(f"--size={size}" for size in sizes)).stdout)
    report = json.loads((kinevox.folder / "r.json").read_text())
    assert printed == report | {"output": "r.json"}
    assert (report["passed"], report["seed"], report["machine"]["architecture"]) == (True, 7, os.uname().machine)
    assert report["ffprobe"] in subprocess.run(["ffprobe", "-version"], capture_output=True, text=True).stdout
    assert [run["size"] for run in report["runs"]] == sizes

    for number, run in enumerate(report["runs"], 1):
        assert [(check["name"], check["passed"]) for check in run["checks"]] == [(name, True) for name in CHECKS]
        assert run["sizes"] == dict.fromkeys(["request", "api", "worker", "ffprobe"], run["size"])
        assert (run["identity"]["engine"], run["identity"]["device"], run["known"]) == (engine, "cpu", None)
        assert re.match(r"\d+\.\d+", run["identity"]["engine_version"])
        assert run["wall_seconds"] > 0

        kept = kinevox.folder / "kept" / f"{number}-{run['size']}"
        clip = kept.with_suffix(".mp4").read_bytes()
        assert run["clip"] == {"bytes": len(clip), "sha256": hashlib.sha256(clip).hexdigest()}
        assert b'"seed":7' in clip
        profile = [json.loads(line) for line in kept.with_suffix(".jsonl").read_text().splitlines()]
        assert "encoding_prompt" in [record["phase"] for record in profile]  # No run finds its prompt cached.
        for key in ("engine_peak_bytes", "process_tree_peak_bytes"):
            assert run["memory"][key] == profile[-1][key] > 0
        assert '"/v1/models/unload"' in kept.with_suffix(".log").read_text()


def test_it_leaves_the_users_server_alone_and_waits_for_its_lease(kinevox):
    home, lease = kinevox.root / "home", kinevox.root / "shared.lock"
    kinevox.environment |= {"KINEVOX_HOME": str(home), "KINEVOX_API_KEY": "mine", "KINEVOX_ONLY": "qwen3-tts"}
    server = kinevox.start("serve", "--port", "0", "--lease-file", lease)
    url = server.stdout.readline().decode().strip()
    kinevox.environment |= {"KINEVOX_SERVER": url, "KINEVOX_PORT": url.rpartition(":")[2], "KINEVOX_DEVICE": "cuda"}
    before = sorted(home.rglob("*"))

    with lease.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = kinevox.start("qualify", *SMALL)
        while not re.match(rb"Waiting \d+ s for the accelerator", line := process.stderr.readline()):
            assert line
    stdout, stderr = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 0, stderr

    (run,) = read_runs(kinevox)
    assert {"name": "lease_free", "passed": True, "detail": f"{lease} is free."} in run["checks"]
    mebibytes = [round(run["memory"][key] / 2**20) for key in ("engine_peak_bytes", "process_tree_peak_bytes")]
    assert [re.split(" {2,}", line) for line in stdout.decode().splitlines()] == [
        ["CLIP", "ENGINE", "DEVICE", "WALL TIME", "ENGINE PEAK", "TREE RSS", "SHA-256", "RESULT"],
        ["128x64x9", "torch", "cpu", f"{run['wall_seconds']:.1f} s"]
        + [f"{figure:,} MiB" for figure in mebibytes]
        + [run["clip"]["sha256"][:12], "passed"],
        [""],
        ["The report is qualify.json"],
    ]
    assert sorted(home.rglob("*")) == before
    assert json.loads(kinevox.run("jobs", "--json").stdout)["jobs"] == []


@pytest.mark.parametrize(
    ("script", "check", "words"),
    [
        ('$real "$@" | sed s/128/192/', "size", "request 128x64, api 128x64, worker 128x64, ffprobe 192x64"),
        ('$real "$@" | sed s/9/8/', "frames", "request 9, api 9, worker 9, ffprobe 8"),
        ("echo 'moov atom not found' >&2; exit 1", "clip", "moov atom not found"),
        ("echo '{\"streams\": []}'", "clip", "no picture"),
    ],
)
def test_it_fails_if_ffprobe_sees_something_else(kinevox, script, check, words):
    wrap_ffprobe(kinevox, script)
    failed = failures(kinevox, kinevox.start("qualify", *SMALL))
    assert list(failed) == [check] and words in failed[check]


def test_frames_count_only_if_they_decode(kinevox):
    # The file's index still has all nine when the pictures behind it are cut short.
    cut = 'for clip; do :; done; head -c $(($(wc -c <"$clip") * 6 / 10)) "$clip" >"$clip.cut"; mv "$clip.cut" "$clip"'
    wrap_ffprobe(kinevox, f'{cut}\nexec $real "$@"')
    assert re.search(r"worker 9, ffprobe [1-8]\.", failures(kinevox, kinevox.start("qualify", *SMALL))["frames"])


@pytest.mark.parametrize(
    ("settings", "check", "words"),
    [
        ({"clip_replies": [[FORMAT, "[128,128,9,"]]}, "size", "api 128x64, worker 128x128, ffprobe 128x64"),
        ({"clip_replies": [[FORMAT, "[128,64,17,"]]}, "frames", "api 9, worker 17, ffprobe 9"),
        # The API answers with a plan that is not the clip.
        (
            {"replies": [[FORMAT, "[192,64,9,"]], "clip_order": [[r"\[192,64\]", "[128,64]"]]}
            | {"clip_replies": [[r"\[192,64,9,", "[128,64,9,"]]},
            "size",
            "api 192x64, worker 128x64, ffprobe 128x64",
        ),
        ({"replies": [[r"\[(\d+)(,\d+){6}\]", r"[\1,0,0,0,0,0,0]"]]}, "figures", "peaks of memory"),
        ({"clip_order": [["^", "garbled"]]}, "job", "do not understand each other"),
    ],
)
def test_it_fails_if_the_worker_or_the_api_misreports(kinevox, settings, check, words):
    wrap_worker(kinevox, **settings)
    failed = failures(kinevox, kinevox.start("qualify", *SMALL))
    assert list(failed) == [check] and words in failed[check]


def test_it_fails_if_any_of_the_workers_group_lingers(kinevox):
    process, worker = start_held(kinevox)
    with member_of(worker) as killed:
        release(kinevox)
        os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)
        with member_of(worker) as lingering:
            killed.wait()
            failed = failures(kinevox, process)
            assert lingering.poll() is None
    assert list(failed) == ["worker_gone"] and f"group {worker} is still there" in failed["worker_gone"]


@pytest.mark.parametrize(
    ("record", "words"), [({"product": "ltx-desktop", "pid": 4242}, "ltx-desktop (pid 4242)"), (None, "no record")]
)
def test_it_fails_if_another_program_holds_the_lease(kinevox, record, words):
    lease = kinevox.root / "shared.lock"
    process, worker = start_held(kinevox, "--lease-file", lease)
    with lease.open("r+") as lock:
        with pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with member_of(worker):  # It waits for this one's exit before it looks at the lease.
            release(kinevox)
            fcntl.flock(lock, fcntl.LOCK_EX)
            if record:
                lease.write_text(json.dumps(record))
        failed = failures(kinevox, process)
    assert list(failed) == ["lease_free"] and words in failed["lease_free"]


def test_it_fails_if_a_worker_crashes_even_though_the_job_is_retried(kinevox):
    process, worker = start_held(kinevox)
    os.kill(worker, signal.SIGKILL)
    release(kinevox)
    assert failures(kinevox, process) == {"job": "It lost a worker, and succeeded only at attempt 2."}


def test_it_fails_if_the_server_crashes(kinevox, temporary):
    process, _ = start_held(kinevox)
    os.kill(own_server(temporary)["pid"], signal.SIGKILL)
    assert "The server has crashed" in failures(kinevox, process)["job"]


def test_it_fails_if_the_server_does_not_start(kinevox):
    kinevox.environment["KINEVOX_MAX_QUEUE"] = "many"
    assert "KINEVOX_MAX_QUEUE" in failures(kinevox, kinevox.start("qualify", *SMALL))["job"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_server_and_no_worker(kinevox, temporary, number):
    process, worker = start_held(kinevox)
    server = own_server(temporary)
    assert server["url"].startswith("http://127.0.0.1:") and len(server["api_key"]) == 32
    os.kill(worker, signal.SIGSTOP)  # Stopping must not depend on the worker's good will.
    process.send_signal(number)
    _, stderr = process.communicate(timeout=TIMEOUT)
    assert kinevox.files() == []
    if number == signal.SIGINT:
        assert (process.returncode, stderr.decode().splitlines()[-1]) == (130, "kinevox: Stopped.")
        assert not psutil.pid_exists(worker) and not psutil.pid_exists(server["pid"])
    else:
        wait_until(lambda: not processes_of(kinevox))
        shutil.rmtree(next(temporary.iterdir()))


# The default sizes would take minutes, so the worker makes smaller clips, for which each run fails.
SHRINK = [[r"\[\d+,\d+\],null,false,121,", "[128,64],null,false,9,"]]
KNOWN_MLX = ["", "M5 Max, known", "66.6 s", "38,585 MiB"]
KNOWN_MPS = ["", "M5 Max, known", "209.5 s", "41,714 MiB"]


def table_of_defaults(kinevox, *arguments):
    """Of a run's line only the clip, the engine and the device."""
    lines = kinevox.run("qualify", *MODEL, *arguments, status=1).stdout.decode().splitlines()[1:-2]
    for run in read_runs(kinevox):
        assert list(run["sizes"].values()) == [run["size"], run["size"], "128x64x9", "128x64x9"]
    return [cells if cells[0] == "" else cells[:3] for cells in (re.split(" {2,}", line) for line in lines)]


def test_the_default_sizes(kinevox):
    wrap_worker(kinevox, clip_order=SHRINK)
    assert table_of_defaults(kinevox) == [["896x512x121", "torch", "cpu"], ["1280x704x121", "torch", "cpu"]]


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        ((), [["896x512x121", "mlx", "metal"], KNOWN_MLX, ["1280x704x121", "torch", "metal"], KNOWN_MPS]),
        (("--engine", "torch"), [["896x512x121", "torch", "metal"], ["1280x704x121", "torch", "metal"], KNOWN_MPS]),
    ],
    ids=["mlx_and_torch", "torch"],
)
def test_on_apples_gpu_the_known_figures_stand_beside_runs_like_them(kinevox, arguments, table):
    gpu = json.dumps([[[2, 0], "Apple M5 Max", 128 << 30, ""]])
    survey = r'("body":\[)("torch","[^"]+")(,"[^"]*",\d+,)\[\]'
    for engine, name in (("torch", r"\2"), ("mlx", '"mlx","0.32.5"')):
        replies = [[survey, rf"\1{name}\3{gpu}"]]
        wrap_worker(kinevox, engine, orders=[[r"\[2,0\]", "[0,0]"]], replies=replies, clip_order=SHRINK)
    assert table_of_defaults(kinevox, *arguments) == table
    assert json.loads((kinevox.folder / "qualify.json").read_text())["machine"]["gpus"][0]["name"] == "Apple M5 Max"


def test_without_ffprobe_it_does_nothing(kinevox):
    kinevox.environment["PATH"] = str(kinevox.folder)
    result = kinevox.run("qualify", "--json", status=1)  # It would otherwise go on to fetch the default model.
    error = json.loads(result.stdout)["error"]
    assert error["code"] == "unavailable" and "ffprobe" in error["message"] and "install ffmpeg" in error["message"]
    assert kinevox.files() == []


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--size", "896x512", "896x512x121"),
        ("--size", "900x512x121", "Use 896x512 or 960x512"),
        ("--size", "896x512x120", "Use 113 or 121"),
        ("--engine", "jax", "jax"),
        ("--memory-limit", "1MiB", "memory"),
        ("--output", "missing/report.json", "missing/report.json"),
        ("--keep", "/dev/null/clips", "/dev/null/clips"),
    ],
)
def test_a_mistake_is_refused_before_any_run(kinevox, flag, value, words):
    result = kinevox.run("qualify", *SMALL, flag, value, status=2)
    assert words in result.stderr and "Run 1" not in result.stderr
    assert kinevox.files() == []


def test_the_manual_has_every_flag_and_check(kinevox):
    manual = (Path(__file__).parents[2] / "docs" / "qualify.md").read_text()
    flags = set(re.findall(r"--[a-z-]+", kinevox.run("qualify", "--help").stdout.decode())) - {"--help"}
    assert "--size" in flags and flags <= set(re.findall(r"--[a-z-]+", manual))
    assert all(f"| `{name}` |" in manual for name in CHECKS)
