"""Starting and stopping: flags, variables, the config file, and who may connect."""

import fcntl
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.cli.driver import PIPER, TIMEOUT, wait_until

from .driver import ENDLESS_SPEECH, SPEECH

KEY = "s3cret#key"


def refusal(server, *arguments, status=2):
    result = server.cli.run("serve", *map(str, arguments), status=status)
    assert result.stdout == b""
    return result.stderr


def write_config(server, text, encoding="utf-8"):
    server.home.mkdir(exist_ok=True)
    (server.home / "config.toml").write_bytes(text.encode(encoding))


def test_the_manual_has_every_flag(own_server):
    flags = set(re.findall(r"--[a-z-]+", own_server.cli.run("serve", "--help").stdout.decode())) - {"--help"}
    assert "--lease-file" in flags
    pages = ("server.md", "speech-api.md", "cluster.md")
    manual = "".join((Path(__file__).parents[2] / "docs" / page).read_text() for page in pages)
    assert flags <= set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_flags_override_variables_and_those_the_file(own_server, encoding):
    lines = [
        "# Saved on Windows.",
        f'api_key = "{KEY}"  # with a comment',
        "max_queue = 7",
        "idle_seconds = 7",
        "retention_days = 7",
        "stall_seconds = 7.5",
        "[models]",
        'tiny-1.0 = "voices/en_US-tiny-medium.onnx"',
    ]
    write_config(own_server, "\r\n".join(lines), encoding)
    (own_server.home / "voices").symlink_to(PIPER.parent)
    own_server.cli.environment |= {"KINEVOX_IDLE_SECONDS": "8", "KINEVOX_MAX_QUEUE": "8", "KINEVOX_PORT": "unread"}
    server = own_server.start("--max-queue", 9, "--retention-days", "never", key=KEY)
    limits = server.get("/v1/runtime")["limits"]
    assert [limits[key] for key in ("stall_seconds", "idle_seconds", "max_queue", "retention_days")] == [
        7.5,
        8,
        9,
        None,
    ]
    assert server.get("/v1/models/tiny-1.0")["on_disk"]
    assert server.get("/v1/models/piper")["on_disk"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("prot = 1", "Did you mean port?"),
        ("[server]\nport = 1", "'server'"),
        ('port = "80"', "port"),
        ("idle_seconds = nan", "idle_seconds"),
        ("port = 1\nhost = localhost", "line 2"),
        ("port = 1\nport = 2", "line 2"),
        ('models = ["a"]', "[models]"),
        ("[models]\na = 1", "not a name and a folder"),
    ],
)
def test_a_bad_file_is_refused(own_server, config, words):
    write_config(own_server, config)
    message = refusal(own_server)
    assert "config.toml" in message
    assert words in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--port", "65536"], "--port: 65536 is out of range"),
        (["--port", "1", "--port", "2"], "twice"),
        (["--max-queue", "0"], "--max-queue"),
        (["--api-key", ""], "--api-key"),
        (["--device", "tpu"], "--device"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--model", PIPER], "NAME=FOLDER"),
        (["--model", "m=absent/folder/here"], "absent/folder/here"),
        (["--model", f"m={PIPER}", "--model", f"m={PIPER}"], "Two models"),
        (["--host", "0.0.0.0", "--port", "0"], "key"),
    ],
)
def test_a_bad_flag_is_refused(own_server, arguments, words):
    assert words in refusal(own_server, *arguments)


def test_a_bad_variable_is_named(own_server):
    own_server.cli.environment["KINEVOX_PORT"] = "eighty"
    assert "KINEVOX_PORT" in refusal(own_server)


def test_an_empty_key_is_refused(own_server):
    own_server.cli.environment["KINEVOX_API_KEY"] = ""
    assert "KINEVOX_API_KEY: The value is empty" in refusal(own_server, "--port", 0)


def test_a_key_that_no_header_can_carry_is_blamed_on_its_file(own_server):
    write_config(own_server, 'api_key = "two words"')
    assert "config.toml, api_key: The key has a character" in refusal(own_server, "--port", 0)


def test_a_key_below_the_models_is_refused_and_not_shown(own_server):
    write_config(own_server, f'[models]\napi_key = "{KEY}"')
    message = refusal(own_server, "--port", 0)
    assert "api_key among its models" in message
    assert KEY not in message


def test_a_refused_start_runs_and_deletes_nothing(server, own_server):
    own_server.start().run(SPEECH)
    own_server.wait(own_server.submit(ENDLESS_SPEECH), lambda job: job["status"] == "running")
    own_server.kill()
    (own_server.home / "queue/spool/left").touch()

    def files():
        return sorted(own_server.home.glob("queue/*/*"))

    before = files()
    for arguments, status in (
        (["--port", 0, "--host", "0.0.0.0"], 2),
        (["--port", 0, "--allowed-origins", "nonsense"], 2),
        (["--port", server.http.base_url.port], 1),
    ):
        assert "job_" not in refusal(own_server, "--retention-days", 0.00001, *arguments, status=status)
        assert files() == before


def test_it_outlives_its_terminal(own_server):
    terminal, line = os.openpty()
    command = [own_server.cli.program, "serve", "--port", "0", "--model", f"piper={PIPER}"]
    process = subprocess.Popen(command, env=own_server.cli.environment, preexec_fn=lambda: os.login_tty(line))
    own_server.cli.processes.append(process)
    os.close(line)
    with os.fdopen(terminal) as screen:
        url = next(text.strip() for text in screen if text.startswith("http://"))
    process.send_signal(signal.SIGHUP)  # The shell's, after the kernel's.
    own_server.process, own_server.http = process, httpx2.Client(base_url=url, timeout=TIMEOUT, trust_env=False)
    assert own_server.content(own_server.run(SPEECH)).startswith(b"RIFF")
    own_server.stop()


def test_a_second_server_leaves_the_first_alone(server, own_server):
    assert "in use" in refusal(own_server, "--port", server.http.base_url.port, status=1)
    assert "server" in refusal(server, "--port", 0, status=1)
    assert json.loads((server.home / "server.json").read_text())["url"] == server.url


@pytest.mark.parametrize("signal_", [signal.SIGINT, signal.SIGTERM])
def test_it_starts_no_worker_and_says_where_it_is_while_it_runs(own_server, signal_):
    record = own_server.home / "server.json"

    def is_claimed():
        with record.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    own_server.start().kill()
    assert not is_claimed()
    server = own_server.start("--api-key", KEY)
    assert is_claimed()
    assert record.stat().st_mode & 0o777 == 0o600
    found = json.loads(record.read_text())
    assert (found["url"], found["pid"], found["api_key"]) == (server.url, server.process.pid, KEY)
    assert found["models"]["piper"] == str(PIPER.resolve())
    assert server.get("/health", t=1)["status"] == "ok"
    assert server.children() == []

    server.process.send_signal(signal_)
    assert server.process.wait(TIMEOUT) == 0
    assert not record.exists()


def test_hosts_and_origins_are_checked(own_server):
    page = "http://localhost:5173"
    server = own_server.start(
        "--allowed-hosts", "box.test,other.test", "--allowed-origins", f"{page},https://a.test:443"
    )

    def answer(**headers):
        return server.http.get("/v1/jobs", headers=headers)

    assert [answer(Host=host).is_success for host in ("box.test", "other.test", "evil.test")] == [True, True, False]
    assert answer(Origin=page).headers["access-control-allow-origin"] == page
    assert answer(Origin="https://a.test").is_success
    assert answer(Origin="http://evil.test").status_code == 403
    assert "access-control-allow-origin" not in answer().headers


def test_a_key_is_needed_and_neither_it_nor_a_prompt_is_recorded(own_server):
    secret = "xylophone"
    server = own_server.start("--api-key", KEY, key=KEY)
    for path in ("/v1/jobs", "/v1/files", "/v1/models", "/v1/runtime", "/v1/telemetry", "/metrics"):
        assert server.error("GET", path, 401, headers={"Authorization": f"Bearer {KEY}{secret}"})
    assert server.call("GET", "/health", headers={"Authorization": ""})

    job = server.run(SPEECH, text=f"A {secret} plays.")
    server.run({"kind": "video", "model": "ltx", "size": "64x64", "frames": 1}, prompt=secret)
    assert secret in server.error("POST", "/v1/jobs", 400, json=SPEECH | {"language": secret})["message"]
    server.error("GET", f"/v1/jobs/{secret}", 404, params={"api_key": KEY})
    public = "".join(server.http.get(path).text for path in ("/metrics", "/v1/telemetry", "/v1/runtime"))
    server.stop()

    [cached] = (server.home / "embeddings").iterdir()
    assert [path.stat().st_mode & 0o777 for path in (cached.parent, cached)] == [0o700, 0o600]
    profiles = [path.read_text() for path in (server.home / "profiles").rglob("*.jsonl")]
    assert len(profiles) == 2
    assert job["id"] in server.log()
    assert all(json.loads(line)["event"] for line in server.log().splitlines())
    for text in (server.log(), public, *profiles):
        assert secret not in text
        assert "s3cret" not in text


def test_results_and_uploads_go_after_their_retention(own_server):
    server = own_server.start()
    job, upload = server.run(SPEECH), server.upload(b"x")
    server.stop()
    server.start("--retention-days", 0.00001)
    wait_until(lambda: server.http.get(f"/v1/jobs/{job['id']}").status_code == 404)
    wait_until(lambda: server.http.get(f"/v1/files/{upload}").status_code == 404)
