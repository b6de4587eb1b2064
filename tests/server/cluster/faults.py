"""Three nodes with real workers, each in a network namespace, on a bridge with their broker and their server. Each
fault comes while every node is in the middle of a job. Only test_faults.py runs this."""

import contextlib
import json
import subprocess

import pytest

from tests.cli.driver import PIPER, TIMEOUT, wait_until
from tests.server.driver import SPEECH

from .rig import Cluster, events, holding, phase, roster, wait_for_nodes

HUB = "10.0.0.254"
JOBS = 6


def ip(command, within=()):
    return subprocess.run([*within, "ip", *command.split()], stdout=subprocess.PIPE, check=True, timeout=TIMEOUT).stdout


class Site:
    def __init__(self, cluster):
        assert not any(link["addr_info"] for link in json.loads(ip("-json address"))), "this network is in use"
        for command in ("link set lo up", "link add hub up type bridge", f"address add {HUB}/24 dev hub"):
            ip(command)
        self.broker = cluster.broker(host=HUB)
        self.server = cluster.server().start("--cluster", self.broker.address, "--node-seconds=4")
        self.nodes = [cluster.node(f"node{number}", piper=PIPER) for number in (1, 2, 3)]
        self.entries = {node: self.plug_in(cluster, number) for number, node in enumerate(self.nodes, 1)}
        for node in self.nodes:
            self.start(node)
        self.expected = [self.server.content(self.server.run(SPEECH, seed=seed)) for seed in range(JOBS)]
        assert len(set(self.expected)) == JOBS

    @staticmethod
    def plug_in(cluster, number):
        """The command that runs another in a new namespace, whose link to the hub is named after its node."""
        command = ["unshare", "--net", "sh", "-c", "echo && read -r _"]
        keeper = cluster.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        cluster.callback(keeper.kill)
        keeper.stdout.readline()
        within = ["nsenter", f"--net=/proc/{keeper.pid}/ns/net"]
        ip(f"link add node{number} type veth peer name eth0 netns {keeper.pid}")
        ip(f"link set node{number} master hub up")
        ip(f"address add 10.0.0.{number}/24 dev eth0", within)
        ip("link set eth0 up", within)
        return within

    def start(self, node):
        node.start("--cluster", self.broker.address, "--lease-file", node.cli.root / "lease", within=self.entries[node])
        wait_for_nodes(self.server, node)

    @contextlib.contextmanager
    def mid_job(self):
        """Submits the jobs, and gives the one that each node has."""

        def taken():
            jobs = map(self.server.job, self.jobs)
            by_node = {job["route"]["node"]: job for job in jobs if phase(job) == "waiting_for_lease"}
            return len(by_node) == len(self.nodes) and by_node

        with contextlib.ExitStack() as leases:
            for node in self.nodes:
                leases.enter_context(holding(node.cli.root / "lease"))
            self.jobs = [self.server.submit(SPEECH, seed=seed) for seed in range(JOBS)]
            yield wait_until(taken)

    def check(self):
        """Once nothing is left anywhere that could still be recorded."""
        ended = [self.server.finish(job) for job in self.jobs]
        wait_for_nodes(self.server, *self.nodes)
        wait_until(lambda: all(len(events(one, "job_deleted")) == len(events(one, "job_queued")) for one in self.nodes))
        wait_until(self.broker.is_empty)
        assert [self.server.job(job) for job in ended] == ended
        assert [self.server.content(job) for job in ended] == self.expected
        recorded = [event["job"] for event in events(self.server, "job_ended")]
        assert [recorded.count(job["id"]) for job in ended] == [1] * JOBS
        assert len(list((self.server.home / "queue" / "results").iterdir())) == len(recorded)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("site")) as cluster:
        yield Site(cluster)


def runs_of(node, job):
    return [run["status"] for run in events(node, "run_ended") if run["job"] == job["id"]]


def test_a_node_is_killed(site):
    victim = site.nodes[0]
    with site.mid_job() as taken:
        victim.kill()
    job = site.server.finish(taken[victim.name])
    assert job["route"]["node"] != victim.name
    assert f"The node {job['route']['node']} took the job over." in job["notes"]
    wait_until(lambda: victim.name not in roster(site.server))
    victim.log_file.write_text("")
    site.start(victim)
    site.check()


def test_a_link_is_cut_and_two_nodes_finish_the_same_job(site):
    victim = site.nodes[1]
    with site.mid_job() as taken:
        ip(f"link set {victim.name} nomaster")  # Packets vanish, and neither end is told.
    job = site.server.finish(taken[victim.name])
    assert job["route"]["node"] != victim.name
    wait_until(lambda: runs_of(victim, job) == ["succeeded"] and victim.name not in roster(site.server))
    ip(f"link set {victim.name} master hub")
    site.check()
    assert site.server.job(job) == job


def test_the_broker_is_killed_and_started_again(site):
    with site.mid_job() as taken:
        site.broker.kill()
    wait_until(lambda: all(runs_of(node, taken[node.name]) for node in site.nodes))
    assert all(site.server.job(job)["status"] in ("queued", "running") for job in site.jobs)
    site.broker.start()
    site.check()
