"""Starts a real worker, and stands between it and its parent to change or hold back what they say.

Usage: worker_proxy.py WORKER SETTINGS DESCRIPTOR. SETTINGS is JSON:

    orders, replies            [pattern, replacement] pairs, for every message
    clip_order, clip_replies   the same, only for the order that makes a clip
    hold                       a folder. That order puts the worker's pid in `held` there, and waits for a file `go`
"""

import contextlib
import json
import os
import re
import socket
import struct
import sys
import threading
import time
from pathlib import Path

SIZE = struct.Struct("Q")


def messages(source):
    """Each is its text and the files that came with it."""
    with contextlib.suppress(ConnectionError):
        while (head := socket.recv_fds(source, SIZE.size, 1))[0]:
            (size,) = SIZE.unpack(head[0])
            yield source.recv(size, socket.MSG_WAITALL).decode() if size else "", head[1]


def send(sink, text, files=(), edits=()):
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    with contextlib.suppress(ConnectionError):
        socket.send_fds(sink, [SIZE.pack(len(text.encode()))], files)
        sink.sendall(text.encode())
    for file in files:
        os.close(file)


def pass_order(parent, worker, settings, pid):
    text, output = next(messages(parent))
    edits, answer_edits = settings.get("orders", []), settings.get("replies", [])
    if output:
        edits, answer_edits = edits + settings.get("clip_order", []), answer_edits + settings.get("clip_replies", [])
    if output and (folder := settings.get("hold")):
        Path(folder, "holding").write_text(str(pid))
        Path(folder, "holding").rename(Path(folder, "held"))
        while not Path(folder, "go").exists():
            time.sleep(0.01)
    with parent, worker:
        send(worker, text, output, edits)
        for reply, _ in messages(worker):
            send(parent, reply, edits=answer_edits)


def pass_pulses(worker, parent, settings):
    for pulse, _ in messages(worker):
        send(parent, pulse, edits=settings.get("replies", []))
    os._exit(0)


def main(program, settings_text, descriptor):
    settings = json.loads(settings_text)
    near, far = socket.socketpair()
    parent = socket.socket(fileno=int(descriptor))
    pid = os.getpid()
    if os.fork() != 0:  # The worker keeps this process, so it is the one that its parent watches and kills.
        parent.close()
        far.set_inheritable(True)
        os.execv(program, [program, str(far.fileno())])
    os.setpgid(0, 0)
    far.close()
    threading.Thread(target=pass_pulses, args=(near, parent, settings)).start()
    for _, (line,) in messages(parent):
        ours, its = socket.socketpair()
        send(near, "", [its.detach()])
        threading.Thread(target=pass_order, args=(socket.socket(fileno=line), ours, settings, pid)).start()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
