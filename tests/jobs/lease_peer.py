#!/usr/bin/env python3
"""Another program that follows the protocol of local-metal.lock: lease_peer.py SOCKET FILE.

It says its pid, "waiting" if it must, and "held". It then holds the lock until it is sent a byte.
"""

import fcntl
import json
import os
import sys
import time


def main() -> None:
    socket = int(sys.argv[1])
    os.write(socket, b"%d\n" % os.getpid())
    lock = os.open(sys.argv[2], os.O_RDWR | os.O_CREAT, 0o600)
    has_waited = False
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if not has_waited:
                os.write(socket, b"waiting\n")
            has_waited = True
            time.sleep(0.25)
    record = {"schema": "ltx.local-metal-lock.v1", "product": "Other App", "pid": os.getpid(), "workload": "retake"}
    os.ftruncate(lock, 0)
    os.write(lock, json.dumps(record).encode())
    os.write(socket, b"held\n")
    os.read(socket, 1)


if __name__ == "__main__":
    main()
