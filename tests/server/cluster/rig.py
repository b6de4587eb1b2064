"""Runs nats-server, and the servers and nodes that meet through it."""

import contextlib
import fcntl
import json
import os
import subprocess

import httpx2

from tests.cli.driver import TIMEOUT, wait_until
from tests.server.driver import Server

ENVIRONMENT = os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin"}  # Where Debian puts nats-server.


class Broker:
    def __init__(self, root, config="", host="127.0.0.1"):
        self.root = root
        self.store = root / "store"
        self.host = host
        self.port = -1  # Any at first, and the same after that.
        root.mkdir()
        (root / "nats.conf").write_text(config)

    def start(self, jetstream=True):
        command = ["nats-server", "-c", "nats.conf", "-l", "nats.log", "--ports_file_dir", "."]
        command += ["-a", self.host, "-p", str(self.port), "-m", "-1"]
        command += ["-js", "-sd", self.store] if jetstream else []
        self.process = subprocess.Popen(command, cwd=self.root, env=ENVIRONMENT)
        ports_file = self.root / f"nats-server_{self.process.pid}.ports"

        def read_ports():
            assert self.process.poll() is None
            with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
                return json.loads(ports_file.read_text())

        ports = wait_until(read_ports)
        self.port = int(ports["nats"][0].rpartition(":")[2])
        self.address = f"{self.host}:{self.port}"
        self.monitor = ports["monitoring"][0]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def is_empty(self):
        """It stores nothing, and counts nothing against its limits."""
        state = httpx2.get(f"{self.monitor}/jsz", timeout=TIMEOUT, trust_env=False, verify=False).json()
        return state["messages"] == state["storage"] == 0


class Node(Server):
    """It logs and ends as a server does, and has no HTTP."""

    def start(self, *arguments, within=()):
        """`within` is a command that runs another."""
        self.name = self.cli.root.name
        served = [f"--model={name}={path}" for name, path in self.models.items()]
        command = [*within, self.cli.program, "node", "--node-name", self.name, *served, *arguments]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.cli.environment, stdout=subprocess.PIPE, stderr=log)
        self.cli.processes.append(self.process)
        assert self.process.stdout.readline().decode().strip() == self.name, self.log()
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(TIMEOUT) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster(contextlib.ExitStack):
    """Gives each machine a folder, and stops them all before their broker."""

    def __init__(self, root, program=None):
        super().__init__()
        self.root = root
        self.program = program

    def broker(self, config="", host="127.0.0.1", jetstream=True):
        broker = Broker(self.root / "broker", config, host).start(jetstream)
        self.callback(broker.kill)
        return broker

    def server(self, **models):
        return self._machine(Server, "server", models)

    def node(self, name, **models):
        return self._machine(Node, name, models)

    def _machine(self, kind, name, models):
        (self.root / name).mkdir()
        machine = self.enter_context(kind(self.root / name, models))
        machine.cli.program = self.program or machine.cli.program
        return machine


def roster(server):
    return {node["name"]: node for node in server.get("/v1/nodes")["data"]}


def wait_for_nodes(server, *nodes):
    wait_until(lambda: roster(server).keys() >= {node.name for node in nodes})


def events(machine, name):
    """Those in its log, whose last line may be half written."""
    return [json.loads(line) for line in machine.log().split("\n")[:-1] if f'"{name}"' in line]


def phase(job):
    return (job["progress"] or {}).get("phase")


@contextlib.contextmanager
def holding(lease_file):
    """A node with this --lease-file takes a job, and gets no further with it."""
    with lease_file.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
