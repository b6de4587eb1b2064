"""Which node gets a job, and what becomes of it when a machine stops, with workers that compute nothing."""

import shutil

from tests.cli.driver import PIPER, wait_until
from tests.server.driver import SERVED, SPEECH, VIDEO

from .rig import events, holding, phase, roster, wait_for_nodes

GIB = 1 << 30


def held_on(node):
    return lambda job: phase(job) == "waiting_for_lease" and job["route"]["node"] == node.name


def test_a_clip_waits_for_the_node_with_the_memory_and_takes_that_nodes_gpus(hollow):
    joining = ("--cluster", hollow.broker().address)
    small, large = hollow.node("small", ltx=SERVED["ltx"]), hollow.node("large", ltx=SERVED["ltx"])
    small.cli.environment["GPUS"], large.cli.environment["GPUS"] = f"{2 * GIB} " * 2, f"{80 * GIB} " * 3
    server = hollow.server().start(*joining)
    clip = VIDEO | {"size": None, "frames": None}

    wait_for_nodes(server, small.start(*joining))
    assert "memory" in server.error("POST", "/v1/jobs", 400, json=clip)["message"]
    wait_for_nodes(server, large.start(*joining, "--lease-file", hollow.root / "lease"))
    with holding(hollow.root / "lease"):
        first = server.wait(server.submit(clip), held_on(large))
        second = server.submit(clip)
        server.wait(second, lambda now: (now["progress"] or {}).get("detail", "").startswith("small cannot take it"))
    assert [server.finish(job)["route"]["node"] for job in (first, second)] == ["large", "large"]
    assert events(small, "run_started") == []

    large.stop()
    large.start(*joining)
    wait_until(lambda: roster(server).get("large", {}).get("devices") == 3)


def test_a_device_that_the_server_prefers_does_not_bind_a_node(hollow):
    joining = ("--cluster", hollow.broker().address)
    lease = hollow.root / "lease"
    server = hollow.server(ltx=SERVED["ltx"]).start(*joining, "--device=cpu", "--lease-file", lease)
    node = hollow.node("gpu", ltx=SERVED["ltx"])
    node.cli.environment["GPUS"] = f"{80 * GIB} " * 2
    with holding(lease):
        own = server.wait(server.submit(VIDEO), lambda now: phase(now) == "waiting_for_lease")
        assert own["route"]["device"] == "cpu"
        node.start(*joining)
        route = server.run(VIDEO)["route"]
        assert (route["node"], route["device"]) == ("gpu", "cuda:0")
    server.finish(own)


def test_a_node_works_on_while_its_server_restarts_and_hands_over_when_it_stops(hollow):
    broker = hollow.broker()
    joining = ("--cluster", broker.address)
    patient = (*joining, "--node-seconds=3600")
    lease = hollow.root / "lease"
    server = hollow.server().start(*patient)
    first = hollow.node("first", piper=PIPER).start(*joining, "--lease-file", lease)
    wait_for_nodes(server, first)

    with holding(lease):
        job = server.wait(server.submit(SPEECH), held_on(first))
        server.kill()
    wait_until(lambda: events(first, "job_deleted"))
    server.start(*patient).finish(job)
    assert [run["job"] for run in events(first, "run_started")] == [job["id"]]

    with holding(lease):
        job = server.wait(server.submit(SPEECH), held_on(first))
        first.stop()
    hollow.node("second", piper=PIPER).start(*joining)
    job = server.finish(job)
    assert (job["route"]["node"], job["notes"]) == ("second", ["The node second took the job over."])
    wait_until(broker.is_empty)


def test_a_broker_that_comes_back_empty_loses_no_job(hollow):
    broker = hollow.broker()
    joining = ("--cluster", broker.address)
    server = hollow.server().start(*joining)
    node = hollow.node("only", piper=PIPER).start(*joining, "--lease-file", hollow.root / "lease")
    wait_for_nodes(server, node)
    with holding(hollow.root / "lease"):
        jobs = [server.submit(SPEECH) for _ in range(3)]
        server.wait(jobs[0], held_on(node))
        broker.kill()
        shutil.rmtree(broker.store)
        wait_until(lambda: events(server, "broker_lost"))
        assert "broker does not answer" in server.error("POST", "/v1/jobs", 503, json=SPEECH)["message"]
        broker.start()
    for job in jobs:
        server.finish(job)
    wait_until(broker.is_empty)
