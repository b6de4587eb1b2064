"""The LTX cloud's API on this machine, as LTX Desktop's client uses it, with its storage on another port."""

import io
import json
import pickle
import struct
import sys
import threading
import types
from collections import OrderedDict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

KEY = "ltxv_mock-Secret-0123456789"
SIGNATURE = "Signed9876543210"

MODELS = {"ltx-2-3-fast", "ltx-2-3-pro", "ltx-2-5-fast", "ltx-2-5-pro"}
NEW_CLIP = {"prompt", "model", "resolution", "duration", "fps", "generate_audio"}
PAID = {  # The fields that each needs, and those that it may have.
    "/v1/text-to-video": (NEW_CLIP, {"camera_motion"}),
    "/v1/image-to-video": (NEW_CLIP | {"image_uri"}, {"camera_motion"}),
    "/v1/audio-to-video": ({"prompt", "audio_uri", "model", "resolution"}, {"image_uri"}),
    "/v1/retake": ({"video_uri", "start_time", "duration", "mode", "model"}, {"prompt"}),
    "/v2/extend": ({"video_uri", "duration", "mode", "model"}, {"prompt"}),
}


@dataclass
class Request:
    host: str  # "api" or "storage".
    method: str
    path: str
    headers: dict  # By names in lower case.
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200  # With 0, the connection is closed unanswered.
    body: bytes | dict = b""
    headers: dict = field(default_factory=dict)
    cut: int | None = None  # Only so much of the body is sent.


def error(status, kind, message="It went wrong.", **headers):
    return Reply(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)


def pickled_embeddings(values, protocol=4):
    """A float32 array [1, tokens, width] as Python pickles a CUDA tensor of it, first in nested lists."""
    modules = {name: types.ModuleType(name) for name in ("torch", "torch._utils", "torch.storage")}

    def named(module, name):
        setattr(modules[module], name, type(name, (), {"__module__": module}))
        return getattr(modules[module], name)

    class Call:
        def __init__(self, *reduced):
            self.reduced = reduced

        def __reduce__(self):
            return self.reduced

    kind, storage, file = named("torch", "FloatStorage"), object(), io.BytesIO()

    class Saver(pickle.Pickler):
        def persistent_id(self, value):
            return ("storage", kind, "1", "cuda:0", values.size, None) if value is storage else None

    with mock.patch.dict(sys.modules, modules):
        for part in (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}, storage, ["1"]):
            Saver(file, 2).dump(part)
        file.write(struct.pack("<q", values.size) + values.tobytes())
        loaded = Call(named("torch.storage", "_load_from_bytes"), (file.getvalue(),))
        strides = tuple(stride // 4 for stride in values.strides)
        arguments = (loaded, 0, values.shape, strides, False, OrderedDict())
        return pickle.dumps([[Call(named("torch._utils", "_rebuild_tensor_v2"), arguments), {}]], protocol)


class MockCloud:
    """`tamper(request)` may give a Reply in the place of the usual one, or call hold() to be slow."""

    def __init__(self, clip):
        self.clip = clip
        self.embeddings = b""
        self.by_url = False  # Answer with a link to the clip.
        self.statuses = []  # That an extension goes through before it is completed.
        self.tamper = lambda request: None
        self.requests = []
        self.stored = {}  # By URI.
        self.released = threading.Event()
        self._servers = []
        self.url = self._serve("api")
        self.storage_url = self._serve("storage")
        self.clip_url = f"{self.storage_url}/clip.mp4?signature={SIGNATURE}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.released.set()
        for server in self._servers:
            server.shutdown()
            server.server_close()
        assert not [r for r in self.requests if r.host == "storage" and KEY in repr(r)], "the key went to another host"

    def hold(self):
        self.released.wait(300)

    def paid(self):
        return [request for request in self.requests if request.method == "POST" and request.path in PAID]

    def _answer_storage(self, request):
        name, _, query = request.path.partition("?")
        if query != f"signature={SIGNATURE}" or "authorization" in request.headers:
            return Reply(403)
        if request.method == "GET":
            return Reply(200, self.clip, {"Content-Type": "video/mp4"})
        if request.headers.get("x-length-range") != "0,1000000":
            return Reply(400)
        self.stored[f"ltx:/{name}"] = request
        return Reply(201)

    def _answer_order(self, request):
        body, (needed, optional) = request.json, PAID[request.path]
        uploaded = all(value in self.stored for name, value in body.items() if name.endswith("_uri"))
        if not (needed <= body.keys() <= needed | optional and body["model"] in MODELS and uploaded):
            return error(400, "invalid_request_error")
        if request.path == "/v2/extend":
            return Reply(202, {"id": "job-1"})
        if self.by_url:
            return Reply(200, {"result": {"video_url": self.clip_url}})
        return Reply(200, self.clip, {"Content-Type": "video/mp4"})

    def _answer_api(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return error(401, "authentication_error", f"{request.headers.get('authorization')} is no key.")
        call = request.method, request.path
        if call == ("POST", "/v1/upload"):
            name = f"/files/{len(self.requests)}"
            place = {"upload_url": f"{self.storage_url}{name}?signature={SIGNATURE}", "storage_uri": f"ltx:/{name}"}
            return Reply(200, place | {"required_headers": {"x-length-range": "0,1000000"}})
        if call == ("GET", "/v2/extend/job-1"):
            if self.statuses:
                return Reply(200, {"status": self.statuses.pop(0)})
            return Reply(200, {"status": "completed", "result": {"video_url": self.clip_url}})
        if request.method != "POST" or request.headers.get("content-type") != "application/json":
            return error(404, "not_found_error")
        if request.path == "/v1/prompt-embedding" and ("model" in request.json) != ("model_id" in request.json):
            return Reply(200, self.embeddings, {"Content-Type": "application/octet-stream"})
        return self._answer_order(request) if request.path in PAID else error(404, "not_found_error")

    def _serve(self, host):
        cloud = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(host, self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                cloud.requests.append(request)
                reply = cloud.tamper(request) or getattr(cloud, f"_answer_{host}")(request)
                self.close_connection = reply.status == 0 or reply.cut is not None
                if reply.status == 0:
                    return
                content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                usual = {"Content-Type": "application/json", "Content-Length": len(content), "x-request-id": "req-7"}
                self.send_response(reply.status)
                for name, value in (usual | reply.headers).items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(content[: reply.cut])

            do_GET = do_POST = do_PUT = answer

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *_: None  # A client that was killed.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self._servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"
