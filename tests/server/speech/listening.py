"""The ways to listen to a server."""

import contextlib
import json
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.cli.driver import TIMEOUT, wait_until

SPEECH = "/v1/audio/speech"
CONVERSATION = "/v1/audio/speech/stream"
STARTER = "en_US-ljspeech-medium"
TEXT = "Hello there. The museum opens at nine."
ENDLESS = {"model": "endless", "max_tokens": 30_000}


def post(server, **fields):
    """The response, which must be a success. It is PCM, and the same each time, unless the fields say otherwise."""
    response = server.http.post(SPEECH, json={"input": TEXT, "response_format": "pcm", "seed": 1} | fields)
    assert response.status_code == 200, response.text
    return response


def say(server, **fields):
    return post(server, **fields).content


def refusal(server, status=400, **fields):
    return server.error("POST", SPEECH, status, json={"input": TEXT} | fields)


@contextlib.contextmanager
def endless_stream(server, **fields):
    """The rest of a body that has begun. The client leaves at the end of the block."""
    with server.http.stream("POST", SPEECH, json={"input": "Hi.", "response_format": "pcm"} | ENDLESS | fields) as body:
        assert body.status_code == 200
        chunks = body.iter_bytes()
        assert next(chunks)
        yield chunks


def wait_until_quiet(server):
    wait_until(lambda: not server.get("/v1/telemetry")["running"])


def socket_to(server, path, **query):
    url = f"{server.url.replace('http', 'ws', 1)}{path}?{urlencode(query)}"
    return connect(url, proxy=None, open_timeout=TIMEOUT, max_queue=None)


def receive(socket):
    message = socket.recv(TIMEOUT)
    return message if isinstance(message, bytes) else json.loads(message)


def hear(socket, until=()):
    """The audio and the other messages, up to one of these types or else to the close."""
    audio, messages = b"", []
    with contextlib.suppress(ConnectionClosed):
        while not messages or messages[-1]["type"] not in until:
            if isinstance(message := receive(socket), bytes):
                assert len(message) % 2 == 0
                audio += message
            else:
                messages.append(message)
    return audio, messages


def send(socket, *messages):
    """A string is a piece of text."""
    for message in messages:
        socket.send(json.dumps({"type": "text", "text": message} if isinstance(message, str) else message))
