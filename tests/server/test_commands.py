"""The command line as a client: the verbs that make things, through a server, and `jobs`, `ps` and `stop`."""

import fcntl
import json
import re
import shutil
import signal
import socket

import pytest

from tests.cli.driver import BASE, CUSTOM_VOICE, ENDLESS, MODELS, PIPER, TIMEOUT, ffmpeg, wait_until

from .driver import ENDLESS_SPEECH, SERVED, SPEECH, Server

LTX = MODELS / "ltx-2.3"
GUIDED, STILLS = MODELS / "ltx-2.3-dev", MODELS / "z-image-turbo"
CLIP = ("video", "a fox", "--model", LTX, "--size", "128x64", "--frames", "9")
ENDLESS_SAY = ("say", "Hi.", "--model", ENDLESS, "--max-tokens", "30000")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("commands"), SERVED | {"dev": GUIDED, "stills": STILLS}) as running:
        running.cli.install_starter_voice()
        yield running.start("--api-key", "secret", key="secret")


@pytest.fixture
def server(shared):
    """With no job, upload or output left by the test before."""
    environment = dict(shared.cli.environment)
    yield shared
    shared.cli.environment = environment
    for job in jobs_on(shared):
        shared.call("DELETE", f"/v1/jobs/{job['id']}")
    for file in shared.cli.folder.iterdir():
        file.unlink()


def jobs_on(server):
    return server.get("/v1/jobs", limit=100)["data"]


def is_empty(server):
    return not jobs_on(server) and not any((server.home / "queue" / "uploads").iterdir())


def runs(server):
    return sum(map(int, re.findall(r"^kinevox_runs_total\S* (\d+)$", server.http.get("/metrics").text, re.MULTILINE)))


def report(server, *arguments, **options):
    return json.loads(server.cli.run(*arguments, "--json", **options).stdout)


def outcome(server, *arguments):
    """All that a command gives, but for what it measures and its progress."""
    shutil.rmtree(server.home / "embeddings", ignore_errors=True)
    result = server.cli.run(*arguments, "--seed", "1", "--json")
    files = {file.name: file.read_bytes() for file in server.cli.folder.iterdir()}
    for name in files:
        (server.cli.folder / name).unlink()
    starts = ("Warning", "Using", "Made", "On cpu", "LoRA", "The ", "What")
    lines = [line for line in result.stderr.splitlines() if line.startswith(starts)]
    measured = r"(?<= in )[^(]+(?= \()|[\d.]+ GiB"
    found = json.loads(result.stdout)
    for part in (found, found.get("speech", {}), found.get("plan", {})):
        part.update({key: None for key in part if key.endswith("_bytes")})
        part.update({key: list(part[key]) for key in part if key == "timings"})
    return list(found.items()), files, [re.sub(measured, "", line) for line in lines]


def same_both_ways(server, *arguments):
    before = runs(server)
    alone = outcome(server, *arguments, "--local")
    assert runs(server) == before
    assert outcome(server, *arguments) == alone
    assert runs(server) == before + 1
    assert is_empty(server)
    return alone


def running_job(server):
    return server.wait(wait_until(lambda: jobs_on(server))[0], lambda job: job["progress"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Using the starter voice"),
        (("--voice", PIPER, "-o", "a.mp3", "--speed", "1.5"), str(PIPER)),
        (("--model", CUSTOM_VOICE, "--temperature", "0.5", "--max-tokens", "5"), "truncated"),
    ],
    ids=["default", "voice-file", "folder"],
)
def test_say_gives_what_it_gives_by_itself(server, arguments, words):
    _, files, lines = same_both_ways(server, "say", "Hello there.", *arguments)
    assert len(files) == 1
    assert words in " ".join(lines)


def test_a_recording_is_uploaded_and_no_proxy_is_used(server):
    server.cli.environment["http_proxy"] = "unknown-scheme://127.0.0.1"  # libcurl would refuse it.
    same_both_ways(server, "say", "Hello.", "--model", BASE, "--ref-audio", server.cli.record("me.m4a"))


def test_a_saved_voice_is_spoken_by_the_server(server):
    server.cli.run("voices", "add", "Anna", "--from", server.cli.record("anna.wav", seconds=4))
    same_both_ways(server, "say", "Hello.", "--model", BASE, "--voice", "Anna")


def test_video_gives_what_it_gives_by_itself(server):
    photo = server.cli.root / "my fox.png"
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=160x90", "-frames:v", "1", photo)
    _, files, _ = same_both_ways(server, *CLIP, "--image", f"{photo}@last:0.8", "--save-embeddings", "fox.safetensors")
    assert set(files) == {"video.mp4", "fox.safetensors"}
    assert b"my fox.png" in files["video.mp4"]
    assert report(server, "video", "a fox", "--model", "ltx", "--dry-run")["model"] == "ltx"
    assert is_empty(server)


@pytest.fixture(scope="module")
def inputs(shared):
    """A folder with a clip, a photo and a recording."""
    root = shared.cli.root
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64:r=24:d=1", "-f", "lavfi", "-i", "sine=d=1", root / "in.mp4")
    ffmpeg("-i", root / "in.mp4", "-frames:v", "1", root / "me.png")
    shared.cli.record("said.wav")
    return root


FOOTAGE = ("--prompt", "a fox", "--model", LTX)
TALK = ("talk", "--image", "../me.png", "--size", "64x64", "--model", LTX)


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    "arguments",
    [
        (*CLIP, "--audio", "../said.wav", "--lora", f"{MODELS}/loras/style.safetensors:0.5"),
        ("video", *FOOTAGE, "--size", "128x128", "--frames", "9", "--control", "../in.mp4", "--control-type", "canny"),
        ("video", "a fox", "--model", GUIDED, "--size", "64x64", "--frames", "9", "--steps", "2", "--cfg-scale", "2"),
        ("retake", "../in.mp4", "--start", "0.25", "--end", "0.5", "--tracks", "picture", *FOOTAGE),
        ("extend", "../in.mp4", "--seconds", "0.3", "--at", "start", *FOOTAGE),
        ("bridge", "../in.mp4", "../in.mp4", "--seconds", "0.3", *FOOTAGE),
        (*TALK, "--text", "Hello.", "--voice", PIPER),
        (*TALK, "--audio", "../said.wav"),
        ("image", "a fox", "--model", STILLS, "--image", "../me.png", "-o", "a.webp"),
    ],
    ids=["lora", "control", "guided", "retake", "extend", "bridge", "talk", "talk-audio", "image"],
)
def test_every_kind_gives_what_it_gives_by_itself(server, arguments):
    _, files, _ = same_both_ways(server, *arguments)
    assert len(files) == 1


@pytest.mark.usefixtures("inputs")
def test_a_talk_may_name_both_models_as_the_server_does(server):
    named = ("talk", "--image", "../me.png", "--size", "64x64", "--model", "ltx", "--speech-model", "custom")
    for where, models in (((), ["ltx", "custom"]), (("--lease-file", "../own.lock"), [str(LTX), str(CUSTOM_VOICE)])):
        plan = report(server, *named, "--text", "Hello.", "--dry-run", *where)
        assert [plan["model"], plan["speech_model"]] == models


def test_a_stream_is_the_same_too(server):
    before = runs(server)
    command = ("say", "Hello there.", "--model", CUSTOM_VOICE, "--seed", "1", "-o", "-", "--max-tokens", "9", "--json")
    served, alone = server.cli.run(*command), server.cli.run(*command, "--local")
    assert runs(server) == before + 1
    assert served.stdout == alone.stdout
    assert "Warning: The speech is truncated" in served.stderr
    assert json.loads(served.stderr.splitlines()[-1])["model"] == str(CUSTOM_VOICE)


def test_a_stream_flows_as_it_is_made_and_ends_with_its_reader(server):
    process = server.cli.start(*ENDLESS_SAY, "-o", "-")
    assert process.stdout.read(1 << 16).startswith(b"RIFF")
    assert server.workers("endless")[0]["requests"] == 1
    process.stdout.close()
    assert process.wait(TIMEOUT) == 1
    wait_until(lambda: not server.get("/v1/telemetry")["running"])


@pytest.mark.parametrize(
    "arguments",
    [
        ("say", "Hi.", "--model", CUSTOM_VOICE, "--voice", "nobody"),
        ("say", "Hi.", "--model", BASE, "--ref-audio", __file__),
        ("say", "Hi.", "--model", "qwen3-tts"),
        (*CLIP, "--image", __file__),
    ],
    ids=["voice", "recording", "absent-model", "photo"],
)
def test_errors_are_those_that_it_gives_by_itself(server, arguments):
    served, alone = (server.cli.start(*arguments, "--json", *more) for more in ((), ("--local",)))
    (out, err), (own_out, own_err) = (process.communicate(timeout=TIMEOUT) for process in (served, alone))
    assert (out, err.splitlines()[-1]) == (own_out, own_err.splitlines()[-1])  # A slow run shows its progress first.
    assert served.returncode == alone.returncode != 0
    assert is_empty(server)
    assert server.cli.files() == []


def test_what_the_server_would_ignore_is_done_without_it(server, tmp_path):
    before = runs(server)
    assert report(server, "say", "Hi.", "--model", "piper", "--lease-file", tmp_path / "mine.lock")["duration"] > 0
    server.cli.environment["OMP_NUM_THREADS"] = "2"
    assert report(server, "say", "Hi.", "--model", "piper")["duration"] > 0
    assert runs(server) == before


def test_a_server_that_is_named_does_the_job_or_fails_it(server, tmp_path):
    server.cli.environment |= {"KINEVOX_HOME": str(tmp_path), "KINEVOX_SERVER": f"{server.url}/v1/"}
    assert "KINEVOX_API_KEY" in report(server, "jobs", status=1)["error"]["message"]
    server.cli.environment["KINEVOX_API_KEY"] = "secret"
    assert report(server, "say", "Hi.", "--model", "piper")["model"] == "piper"
    assert report(server, "say", "Hi.", "--model", BASE, status=2)["error"]["code"] == "model_not_found"
    assert "--local" in server.cli.run("say", "Hi.", "--server", server.url, "--local", status=2).stderr
    assert __file__ in server.cli.run("say", "Hi.", "--model", "base", "--ref-audio", __file__, status=2).stderr
    assert is_empty(server)


def test_a_named_server_that_is_not_there_is_not_waited_for(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = server.cli.run("say", "Hi.", "--server", "{}:{}".format(*closed.getsockname()), status=1)
    assert "does not answer" in result.stderr
    assert "Waiting" not in result.stderr


def test_ctrl_c_cancels_the_job(server):
    process = server.cli.start(*ENDLESS_SAY, "--json")
    running_job(server)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate(timeout=TIMEOUT)[0])["error"]["code"] == "cancelled"
    assert process.returncode == 130
    assert is_empty(server)
    assert server.cli.files() == []


def test_a_result_that_cannot_be_written_stays_on_the_server(server):
    (server.cli.root / "doomed").mkdir()
    blocker = server.submit(ENDLESS_SPEECH)
    process = server.cli.start("say", "Hi.", "--model", "piper", "-o", "../doomed/a.wav")
    assert b"Waiting in the server's queue, with 1 ahead" in process.stderr.readline()
    shutil.rmtree(server.cli.root / "doomed")
    server.call("DELETE", f"/v1/jobs/{blocker['id']}")
    assert process.wait(TIMEOUT) == 1
    (job,) = jobs_on(server)
    assert f"kinevox jobs fetch {job['id']}" in process.stderr.read().decode()
    assert (server.cli.folder / report(server, "jobs", "fetch", job["id"])["output"]).read_bytes() == server.content(
        job
    )


def test_jobs_lists_shows_fetches_cancels_and_deletes(server):
    endless = server.wait(server.submit(ENDLESS_SPEECH), lambda job: job["progress"])
    queued = server.submit(SPEECH, text="Two\nlines, \x1b[2Jand é" + "é" * 40, format="mp3")
    header, first, second = server.cli.run("jobs").stdout.decode().splitlines()
    assert header.split() == ["ID", "KIND", "STATUS", "MODEL", "AGE", "TEXT"]
    assert re.fullmatch(rf"{queued['id']} +speech +queued \(1 ahead\) +piper .* Two lines, \[2Jand é+\.\.\.", first)
    assert second.startswith(endless["id"])
    assert [job["id"] for job in report(server, "jobs", "--status", "running")["jobs"]] == [endless["id"]]
    assert report(server, "jobs", "list", "--limit", "1")["has_more"]
    assert report(server, "jobs", "show", queued["id"]) == server.job(queued)
    assert re.search(r"^format +mp3$", server.cli.run("jobs", "show", queued["id"]).stdout.decode(), re.MULTILINE)

    fetching = server.cli.start("jobs", "fetch", queued["id"])
    assert report(server, "jobs", "cancel", endless["id"])["status"] in ("cancelled", "running")
    assert fetching.communicate(timeout=TIMEOUT)[0].decode() == f"{queued['id']}.mp3\n"
    assert (server.cli.folder / f"{queued['id']}.mp3").read_bytes() == server.content(queued)
    assert server.cli.run("jobs", "fetch", queued["id"], "-o", "-").stdout == server.content(queued)
    assert report(server, "jobs", "fetch", endless["id"], status=1)["error"]["code"] == "cancelled"
    assert b"had already succeeded" in server.cli.run("jobs", "cancel", queued["id"]).stdout

    assert report(server, "jobs", "rm", queued["id"])["deleted"]
    assert report(server, "jobs", "show", queued["id"], status=1)["error"]["code"] == "not_found"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("jobs", "kill", "x"), "'kill' is not something to do"),
        (("jobs", "cancel"), "takes a job's id"),
        (("jobs", "show", "x", "--limit", "5"), "--limit: This option is for `kinevox jobs list`"),
        (("jobs", "--status", "a&b"), "--status: There is no status called 'a&b'"),
        (("ps", "--server", "gopher://"), "--server: That is not the address"),
        (("stop", "job_" + "0" * 22), "kinevox jobs cancel"),
        (("stop", "nothing"), "no model called 'nothing'"),
    ],
)
def test_a_mistake_is_exit_2(server, arguments, words):
    assert words in server.cli.run(*arguments, status=2).stderr


def test_ps_shows_and_stop_unloads(server):
    server.run(SPEECH)
    job = server.wait(server.submit(ENDLESS_SPEECH), lambda now: (now["progress"] or {}).get("phase") == "speaking")
    found = report(server, "ps")
    assert (found["url"], found["pid"]) == (server.url, server.process.pid)
    assert [running["id"] for running in found["jobs"]] == [job["id"]]
    assert re.search(
        rf"^endless +warm +torch +cpu +1 .*^{job['id']}", server.cli.run("ps").stdout.decode(), re.S | re.M
    )

    assert report(server, "stop", PIPER) == {"unloaded": ["piper"]}
    wait_until(lambda: not server.workers("piper"))
    assert server.cli.run("stop", "piper").stdout == b"piper is not loaded.\n"
    assert "endless" in report(server, "stop")["unloaded"]
    assert server.job(job)["status"] == "running"
    server.call("POST", f"/v1/jobs/{job['id']}/cancel")
    wait_until(lambda: b"No model is loaded." in server.cli.run("ps").stdout)


def test_the_lease_is_shared_and_a_restart_loses_nothing(own_server, tmp_path):
    server, lease = own_server, tmp_path / "gpu.lock"
    server.start("--lease-file", lease)
    for suffix in (".onnx", ".onnx.json"):
        shutil.copy(PIPER.with_suffix(suffix), tmp_path / f"unserved{suffix}")
    say = ("say", "Hello there.", "--seed", "1", "--voice")

    with lease.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        alone = server.cli.start(*say, tmp_path / "unserved.onnx", "-o", "alone.wav")
        served = server.cli.start(*say, PIPER, "-o", "served.wav")
        for process in (alone, served):
            assert b"for the accelerator" in process.stderr.readline()
        assert len(jobs_on(server)) == 1
        assert re.search(rf"{lease} +waiting +1", server.cli.run("ps").stdout.decode())

        server.kill()
        for verb in ("jobs", "ps", "stop"):
            assert "No server is running" in report(server, verb, status=1)["error"]["message"]
        server.start("--lease-file", lease)
        running_job(server)
        server.stop()
        server.start("--lease-file", lease, "--api-key", "new", key="new")

    assert (alone.wait(TIMEOUT), served.wait(TIMEOUT)) == (0, 0)
    assert (server.cli.folder / "served.wav").read_bytes() == (server.cli.folder / "alone.wav").read_bytes()
    assert is_empty(server)
