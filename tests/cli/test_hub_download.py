"""Downloads: the cache's layout, the token, resuming, and servers that misbehave."""

import contextlib
import fcntl
import json
import os
import pty
import signal
import socket
import ssl
import subprocess
import threading
from pathlib import Path

import pytest

from hub_client import ONNX, VOICE, VOICE_CONFIG, client_with_voices, files_in, wait_until
from mock_hub import VOICES_COMMIT, Reply, voice_path

PART = 200_000


@pytest.fixture
def client(tmp_path):
    with client_with_voices(tmp_path) as client:
        yield client


def is_weights(request):
    return request.server == "storage" and request.file.endswith(".onnx")


def range_starts(client):
    return [int(request.headers["Range"][6:].split("-")[0]) for request in client.hub.downloads(".onnx")]


def assert_pulls(client, **variables):
    result = client.json("pull", VOICE, **variables)
    assert Path(result["path"]).read_bytes() == ONNX
    assert not client.partials()
    return result


@contextlib.contextmanager
def stalled_pull(client):
    """A running pull that has PART bytes of the weights, and the event that lets it have the rest."""
    resume = threading.Event()

    def stall(request, reply):
        if is_weights(request):
            reply.stop_after, reply.resume = PART, resume

    client.hub.tamper = stall
    with client.start("pull", VOICE) as process:
        try:
            blob = client.voice_blob()
            wait_until(lambda: [path.stat().st_size for path in blob.parent.glob(f"{blob.name}.*")] == [PART])
            client.hub.tamper = lambda request, reply: None
            yield process, resume
        finally:
            process.kill()
            resume.set()


@pytest.mark.parametrize("mirror", [False, True])
def test_writes_the_shared_cache_layout(client, mirror):
    client.hub.mirror = mirror
    result = assert_pulls(client)
    snapshot = client.repository() / "snapshots" / VOICES_COMMIT
    assert result["path"] == str(snapshot / voice_path(VOICE))
    assert result["bytes"] == result["downloaded_bytes"] == len(ONNX) + len(VOICE_CONFIG)
    assert files_in(snapshot) == {voice_path(VOICE): ONNX, voice_path(VOICE) + ".json": VOICE_CONFIG}
    assert Path(result["path"]).readlink() == Path("../" * 6) / "blobs" / client.voice_blob().name
    assert (client.repository() / "refs" / "main").read_text() == VOICES_COMMIT
    assert (client.cache / "CACHEDIR.TAG").read_text().startswith("Signature: 8a477f597d28d172789f06886806bc55")


def test_without_symlinks_the_snapshot_holds_the_only_copy_and_can_be_repaired(client):
    path = Path(assert_pulls(client, HF_HUB_DISABLE_SYMLINKS="1")["path"])
    assert not path.is_symlink()
    assert not client.voice_blob().exists()
    assert assert_pulls(client, HF_HUB_DISABLE_SYMLINKS="1")["downloaded_bytes"] == 0
    path.write_bytes(ONNX[::-1])
    assert assert_pulls(client, HF_HUB_DISABLE_SYMLINKS="1")["repaired"] == [voice_path(VOICE)]


def test_a_whole_model_takes_no_request(client):
    assert_pulls(client)
    client.hub.requests.clear()
    assert assert_pulls(client)["downloaded_bytes"] == 0
    assert client.listed()[VOICE]["state"] == "ready"
    assert client.hub.requests == []


@pytest.mark.parametrize("damaged", [b"", ONNX[:1000], ONNX[:-1] + b"?"], ids=["empty", "cut", "changed"])
def test_pull_repairs_a_damaged_blob(client, damaged):
    assert_pulls(client)
    client.voice_blob().write_bytes(damaged)
    assert "is damaged" in client.error("pull", VOICE, HF_HUB_OFFLINE="1")
    result = assert_pulls(client)
    assert result["repaired"] == [voice_path(VOICE)]
    assert result["downloaded_bytes"] == len(ONNX)


def test_pull_replaces_a_deleted_blob(client):
    assert_pulls(client)
    client.voice_blob().unlink()
    assert client.listed()[VOICE]["state"] == "incomplete"
    assert assert_pulls(client)["downloaded_bytes"] == len(ONNX)


def test_the_token_goes_to_the_hub_and_not_to_its_storage(client):
    result = client.run("pull", VOICE, HF_TOKEN="hf_secret")
    sent = {(request.server, request.headers["Authorization"]) for request in client.hub.requests}
    assert sent == {("hub", "Bearer hf_secret"), ("storage", None)}
    assert "hf_secret" not in result.stdout + result.stderr


def test_a_renamed_repository_is_followed_with_the_token(client):
    client.hub.publish("new/name", client.hub.commits["rhasspy/piper-voices"][VOICES_COMMIT], VOICES_COMMIT)

    def moved(request, reply):
        if request.repository != "new/name":
            location = f"/new/name/resolve/{request.revision}/{request.file}"
            return Reply(307, {"Location": location, "X-Repo-Commit": VOICES_COMMIT})
        return None

    client.hub.tamper = moved
    assert_pulls(client, HF_TOKEN="hf_secret")
    assert {r.headers["Authorization"] for r in client.hub.requests if r.server == "hub"} == {"Bearer hf_secret"}


def test_redirects_in_a_circle_end(client):
    client.hub.tamper = lambda request, reply: Reply(302, {"Location": "/a/b/resolve/main/c"})
    assert "in a circle" in client.error("pull", VOICE)


def test_a_redirect_to_a_local_file_is_refused(client):
    (client.folder / "mine").write_bytes(ONNX)
    redirect = Reply(302, {"Location": (client.folder / "mine").as_uri()})
    client.hub.tamper = lambda request, reply: redirect if is_weights(request) else None
    assert "not secure" in client.error("pull", VOICE)


def test_https_takes_the_certificate_variables_and_never_falls_back_to_http(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock -addext"
    command = [*request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with client_with_voices(tmp_path, tls) as client:
        assert "SSL_CERT_FILE" in client.error("pull", VOICE)
        assert "not secure" in client.error("pull", VOICE, SSL_CERT_FILE=str(certificate))
        assert not any(request.server == "storage" for request in client.hub.requests)
        client.hub.mirror = True
        assert_pulls(client, SSL_CERT_FILE="", CURL_CA_BUNDLE=str(certificate))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_resumes_after_a_kill(client, stop):
    with stalled_pull(client) as (process, _):
        process.send_signal(stop)
        process.wait()
    assert not client.voice_blob().exists()
    assert client.listed()[VOICE]["state"] == "incomplete"
    assert assert_pulls(client)["downloaded_bytes"] == len(ONNX) - PART
    assert range_starts(client) == [0, PART]


def test_a_server_that_ignores_the_range_starts_the_file_again(client):
    with stalled_pull(client):
        pass
    client.hub.tamper = lambda request, reply: Reply(200, {}, ONNX) if is_weights(request) else None
    assert_pulls(client)
    assert range_starts(client) == [0, PART]


def test_a_server_that_sends_another_range_is_refused_and_nothing_is_lost(client):
    with stalled_pull(client):
        pass
    wrong = Reply(206, {"Content-Range": f"bytes 5-{len(ONNX) - 1}/{len(ONNX)}"}, ONNX[5:])
    client.hub.tamper = lambda request, reply: wrong if is_weights(request) else None
    assert "other bytes" in client.error("pull", VOICE)
    assert [path.read_bytes() for path in client.partials()] == [ONNX[:PART]]


@pytest.mark.parametrize("left", [bytes(PART), ONNX + b"more"], ids=["zeros", "too long"])
def test_a_damaged_partial_download_is_started_again(client, left):
    with stalled_pull(client):
        pass
    client.partials()[0].write_bytes(left)
    assert_pulls(client)


def test_a_broken_connection_goes_on_where_it_broke(client):
    def cut(request, reply):
        if is_weights(request) and len(client.hub.downloads(".onnx")) == 1:
            reply.stop_after = PART

    client.hub.tamper = cut
    assert assert_pulls(client)["downloaded_bytes"] == len(ONNX) + len(VOICE_CONFIG)
    assert range_starts(client) == [0, PART]


def test_a_wrong_hash_never_takes_the_name(client):
    def flip(request, reply):
        if is_weights(request):
            reply.body = reply.body[::-1]

    client.hub.tamper = flip
    assert "arrived damaged" in client.error("pull", VOICE)
    assert not client.voice_blob().exists()
    assert not client.partials()
    assert not (client.repository() / "refs").exists()


def test_free_space_is_checked_before_anything_is_written(client):
    def enlarge(request, reply):
        if "X-Linked-Size" in reply.headers:
            reply.headers["X-Linked-Size"] = 10**15

    client.hub.tamper = enlarge
    assert "needs 1.00 PB more of disk space" in client.error("pull", VOICE)
    assert not client.hub.downloads(".onnx")
    assert not client.cache.exists()


def test_two_pulls_at_once_download_once(client):
    with stalled_pull(client) as (first, resume), client.start("pull", VOICE, "--json") as second:
        assert any("Waiting for another process" in line for line in second.stderr)
        assert "Another process is downloading" in client.error("rm", VOICE)
        resume.set()
        assert first.wait() == 0
        assert Path(json.loads(second.communicate()[0])["path"]).read_bytes() == ONNX
    assert range_starts(client) == [0]


def test_waits_for_the_lock_that_python_takes(client):
    lock = client.cache / ".locks" / client.repository().name / f"{client.voice_blob().name}.lock"
    lock.parent.mkdir(parents=True)
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        process = client.start("pull", VOICE)
        assert any("Waiting for another process" in line for line in process.stderr)
        client.voice_blob().write_bytes(ONNX)
        lock.unlink()
    process.communicate()
    assert process.returncode == 0
    assert_pulls(client)
    assert not client.hub.downloads(".onnx")


@pytest.mark.parametrize(
    "busy",
    [Reply(429, {"RateLimit": '"api";r=0;t=0'}), Reply(429, {"Retry-After": 0}), Reply(503, {})],
    ids=["RateLimit", "Retry-After", "503"],
)
def test_a_busy_hub_is_tried_again(client, busy):
    client.hub.tamper = lambda request, reply: busy if len(client.hub.requests) == 1 else None
    assert f"is busy (HTTP {busy.status}); trying again in 1 s" in client.run("pull", VOICE).stderr


@pytest.mark.parametrize(
    ("reply", "token", "status", "expected"),
    [
        (Reply(401, {"X-Error-Code": "GatedRepo"}), "", 1, "is gated. Accept its terms at http"),
        (Reply(403, {"X-Error-Code": "GatedRepo"}), "hf_x", 1, "token in HF_TOKEN has not been given access"),
        (Reply(401, {"X-Error-Code": "RepoNotFound"}), "", 2, "no such repository, or it is private"),
        (Reply(401, {"X-Error-Message": "Invalid credentials in Authorization header"}), "hf_x", 1, "does not accept"),
        (Reply(403, {"X-Error-Message": "Access to this resource is disabled."}), "", 1, "has been disabled"),
        (Reply(403, {"X-Error-Message": "No read scope", "X-Request-Id": "r1"}), "hf_x", 1, 'scope" (request r1)'),
        (Reply(403, {}, b"Not \x1b[31mlisted.\n"), "", 1, 'does not serve some/model: "Not [31mlisted."'),
        (Reply(404, {"X-Error-Code": "EntryNotFound"}), "", 2, "has no config.json in some/model"),
        (Reply(429, {"Retry-After": 3600}), "", 1, "Try again in 3601 s"),
        (Reply(200, {}, b"<html>Sign in to the Wi-Fi</html>"), "", 1, "sign-in page"),
    ],
)
def test_refusals_are_explained(client, reply, token, status, expected):
    client.hub.tamper = lambda request, _: reply
    assert expected in client.error("pull", "some/model", status=status, HF_TOKEN=token)
    assert not client.cache.exists()


def test_a_refusal_by_the_storage_does_not_show_the_signed_address(client):
    client.hub.tamper = lambda request, reply: Reply(410, {}) if is_weights(request) else None
    message = client.error("pull", VOICE)
    assert "HTTP 410" in message
    assert "SIGNATURE" not in message


@pytest.mark.parametrize("header", ["ETag", "X-Repo-Commit"])
def test_a_hash_or_commit_that_is_a_path_is_refused(client, header):
    client.hub.tamper = lambda request, reply: reply.headers.update({header: "../" * 4 + "x" * 28})
    assert "valid commit, hash and size" in client.error("pull", VOICE)
    assert list(client.folder.iterdir()) == []


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_offline_makes_no_request(client, variable):
    assert f"{variable} forbids" in client.error("pull", VOICE, **{variable: "yes"})
    assert client.hub.requests == []
    assert_pulls(client)
    assert_pulls(client, **{variable: "yes"})


def test_no_network_is_said_at_once(client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = client.run("pull", VOICE, status=1, HF_ENDPOINT=f"http://user:password@{address}")
    assert result.stderr.startswith(f"kinevox: Cannot reach http://{address} (")
    assert "password" not in result.stderr


def test_a_cache_that_cannot_be_made_names_the_variable(client):
    (client.folder / "file").touch()
    assert "HF_HUB_CACHE" in client.error("pull", VOICE, HF_HUB_CACHE=str(client.folder / "file" / "cache"))


def test_progress_is_plain_lines_in_a_pipe_and_can_be_turned_off(client):
    lines = client.run("pull", VOICE).stderr
    assert lines.startswith(f"Downloading {VOICE} (600 kB).\n")
    assert "Downloaded 600 kB in " in lines
    assert "\x1b" not in lines
    client.run("rm", VOICE)
    assert client.run("pull", VOICE, HF_HUB_DISABLE_PROGRESS_BARS="1").stderr == ""


def test_progress_is_a_bar_on_a_terminal(client):
    ours, theirs = pty.openpty()
    shown = b""
    with client.start("pull", VOICE, stderr=theirs, TERM="xterm") as process, contextlib.suppress(OSError):
        os.close(theirs)
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert process.returncode == 0
    assert b"=] 100%  600 kB of 600 kB" in shown
