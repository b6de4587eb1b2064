"""A Hugging Face hub on loopback, with its storage and GitHub's API on other ports, that can be told to misbehave."""

import contextlib
import hashlib
import json
import os
import re
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

VOICES = "rhasspy/piper-voices"
VOICES_COMMIT = "787e2bde51f316fdd6727dbe37b765f37c766413"


def is_large(path):
    return path.endswith((".onnx", ".safetensors"))


def etag_of(path, content):
    if is_large(path):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def voice_path(name):
    locale, speaker, quality = name.split("-")
    return f"{locale.split('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"


@dataclass
class Request:
    server: str  # "hub", "storage" or "github".
    method: str
    repository: str
    revision: str
    file: str
    headers: Message


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes = b""
    stop_after: int | None = None  # Bytes of the body after which the connection closes...
    resume: threading.Event | None = None  # ...or, with this, waits for it.


class MockHub:
    """`tamper(request, reply)` may change each reply, or return another. `requests` lists what was asked."""

    def __init__(self, tls=None):
        self.commits = {}  # Repository, then commit, then path, to content.
        self.main = {}
        self.mirror = False  # Serve large files directly, and give no X-Error-* headers.
        self.requests = []
        self.tamper = lambda request, reply: None
        self._servers = []
        self.url = self._serve("hub", tls)
        self.storage_url = self._serve("storage", None)
        self.github_url = self._serve("github", None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def environment(self, home):
        """The variables for a client of this hub whose cache is `home`/hub."""
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING", "TRANSFORMERS_"))}
        kept.pop("KINEVOX_GITHUB_TOKEN", None)
        hosts = {"HF_ENDPOINT": self.url, "KINEVOX_GITHUB_ENDPOINT": self.github_url}
        return kept | hosts | {"HF_HOME": str(home), "no_proxy": "*"}

    def publish(self, repository, files, commit=None):
        """Adds a commit that holds `files`, and moves the main branch to it."""
        commit = commit or hashlib.sha1(repr((repository, files)).encode()).hexdigest()
        self.commits.setdefault(repository, {})[commit] = files
        self.main[repository] = commit
        return commit

    def publish_voices(self, voices, aliases=None, commit=VOICES_COMMIT):
        """`voices` maps a name to the bytes of its .onnx and its .onnx.json."""
        files, index = {}, {}
        for name, (onnx, config) in voices.items():
            own = {voice_path(name): onnx, voice_path(name) + ".json": config}
            files |= own
            index[name] = {
                "language": {"name_english": "English", "country_english": "Nowhere"},
                "files": {path: {"size_bytes": len(content)} for path, content in own.items()},
                "aliases": (aliases or {}).get(name, []),
            }
        return self.publish(VOICES, files | {"voices.json": json.dumps(index).encode()}, commit)

    def downloads(self, suffix=""):
        """The requests that were answered with a file's bytes."""
        return [
            request
            for request in self.requests
            if request.method == "GET"
            and request.server != "github"
            and request.file.endswith(suffix)
            and (request.server == "storage" or self.mirror or not is_large(request.file))
        ]

    def _list(self, request):
        """A folder of a repository that was published as github.com/OWNER/NAME. The storage serves its files."""
        files = self.commits.get(request.repository, {}).get(request.revision)
        if files is None:
            return Reply(404, {}, b'{"message": "Not Found"}')
        entries = [
            {
                "type": "file",
                "path": path,
                "sha": etag_of(path, content),
                "size": len(content),
                "download_url": f"{self.storage_url}/{request.repository}/resolve/{request.revision}/{quote(path)}",
            }
            for path, content in files.items()
            if path.startswith(f"{request.file}/")
        ]
        as_object = request.headers["Accept"] == "application/vnd.github.object+json"
        return Reply(200, {}, json.dumps({"type": "dir", "entries": entries} if as_object else entries).encode())

    def _reply(self, request):
        def missing(status, code):
            return Reply(status, {} if self.mirror else {"X-Error-Code": code})

        if request.repository not in self.commits:
            return Reply(403, {}, b"Not on this mirror's list.\n") if self.mirror else missing(401, "RepoNotFound")
        commit = self.main[request.repository] if request.revision == "main" else request.revision
        files = self.commits[request.repository].get(commit)
        if files is None or request.file not in files:
            return missing(404, "RevisionNotFound" if files is None else "EntryNotFound")

        content = files[request.file]
        etag = f'"{etag_of(request.file, content)}"'
        if request.server == "hub" and is_large(request.file) and not self.mirror:
            location = f"{self.storage_url}/{request.repository}/resolve/{commit}/{quote(request.file)}?sig=SIGNATURE"
            linked = {"X-Linked-Etag": etag, "X-Linked-Size": len(content)}
            return Reply(302, {"Location": location, "X-Repo-Commit": commit, "ETag": '"of-the-redirect"'} | linked)
        headers = {"X-Repo-Commit": commit, "ETag": etag} if request.server == "hub" else {}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "")):
            first, last = int(wanted[1]), min(int(wanted[2] or len(content)), len(content) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
            return Reply(206, headers, content[first : last + 1])
        return Reply(200, headers, content)

    def _answer(self, name, handler):
        url = urlsplit(handler.path)
        if parts := re.fullmatch(r"/repos/(.+?)/contents/(.+)", unquote(url.path)):
            wanted = (f"github.com/{parts[1]}", parse_qs(url.query)["ref"][0], parts[2])
        elif parts := re.fullmatch(r"/(.+?)/resolve/([^/]+)/(.+)", unquote(url.path)):
            wanted = (parts[1], parts[2], parts[3])
        else:
            wanted = ("", "", "")
        request = Request(name, handler.command, *wanted, handler.headers)
        self.requests.append(request)
        reply = self._list(request) if name == "github" else self._reply(request)
        reply = self.tamper(request, reply) or reply

        handler.send_response(reply.status)
        for header, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            handler.send_header(header, str(value))
        handler.end_headers()
        if request.method == "HEAD":
            return
        handler.wfile.write(reply.body[: reply.stop_after])
        if reply.resume is not None and reply.resume.wait(60):
            handler.wfile.write(reply.body[reply.stop_after :])
        elif reply.stop_after is not None:
            handler.close_connection = True

    def _serve(self, name, tls):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                with contextlib.suppress(OSError):  # Tests kill the client.
                    super().handle()

            def do_GET(self):
                answer(name, self)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self._servers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
