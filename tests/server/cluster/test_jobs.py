"""Jobs with real workers, from a server that has no model but the starter voice, to nodes that have."""

import json

import pytest

from tests.cli.driver import CUSTOM_VOICE, ENDLESS, PIPER, ffmpeg, wait_until
from tests.server.driver import ENDLESS_SPEECH, IMAGE, SERVED, SPEECH, VIDEO

from .rig import Cluster, events, phase, roster, wait_for_nodes


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        broker = cluster.broker("max_payload: 64KB")  # So that small files take several messages.
        joining = ("--cluster", f"nats://{broker.address}")
        speaker = cluster.node("speaker", custom=CUSTOM_VOICE, endless=ENDLESS).start(*joining)
        painter = cluster.node("painter", ltx=SERVED["ltx"], z=SERVED["z"], piper=PIPER).start(*joining)
        front = cluster.server()
        front.cli.install_starter_voice()
        wait_for_nodes(front.start(*joining, "--node-name", "front"), speaker, painter)
        yield broker, front, speaker


@pytest.fixture
def front(machines):
    broker, front, _ = machines
    yield front
    wait_until(broker.is_empty)


@pytest.mark.parametrize(
    ("asked", "node"),
    [(SPEECH | {"model": "custom"}, "speaker"), (VIDEO, "painter"), (IMAGE | {"model": "z"}, "painter")],
    ids=["speech", "video", "image"],
)
def test_a_job_goes_to_the_node_with_its_model_and_makes_what_one_machine_would(front, server, asked, node):
    job, alone = front.run(asked, seed=1), server.run(asked, seed=1)
    assert job["route"]["node"] == node
    assert job["request"] == alone["request"]
    assert job["result"].keys() == alone["result"].keys()
    assert front.content(job) == server.content(alone)


def test_uploads_results_and_embeddings_travel_both_ways(front):
    noise = "nullsrc=s=512x512,geq=random(1)*255:128:128"
    photo = ffmpeg("-f", "lavfi", "-i", noise, "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-")
    assert len(photo) > 4 * 65536
    clip = VIDEO | {"image": front.upload(photo), "seed": 1, "metadata": False}
    first = front.run(clip, save_embeddings=True)
    again = front.run(clip, prompt=None, embeddings=first["result"]["embeddings"])
    assert front.content(again) == front.content(first)
    assert front.content(front.run(clip, image=None)) != front.content(first)

    speech = front.run(SPEECH)
    talk = front.run({"kind": "talk", "model": "ltx", "image": clip["image"], "audio": speech["id"], "size": "128x64"})
    assert talk["request"]["audio"] == speech["id"]


def test_a_request_is_checked_by_a_node_before_it_is_accepted(front, server):
    assert front.error("POST", "/v1/jobs", 404, json=SPEECH | {"model": "absent"})["code"] == "model_not_found"
    wrong = SPEECH | {"model": "custom", "voice": "nobody"}
    assert front.error("POST", "/v1/jobs", 400, json=wrong) == server.error("POST", "/v1/jobs", 400, json=wrong)
    planned = front.call("POST", "/v1/jobs", json=VIDEO | {"dry_run": True})
    assert planned["plan"]["frames"] == 9


def test_progress_telemetry_and_a_cancel_cross_machines(front, machines):
    job = front.wait(front.submit(ENDLESS_SPEECH), lambda now: phase(now) == "speaking")
    front.wait(job, lambda now: now["progress"]["detail"] != job["progress"]["detail"])
    [run] = wait_until(lambda: roster(front)["speaker"]["telemetry"]["running"])
    assert (run["id"], run["identity"]["model"]) == (job["id"], "endless")
    assert [node["name"] for node in json.loads(front.cli.run("ps", "--json").stdout)["nodes"]] == [
        "front",
        "painter",
        "speaker",
    ]
    wait_until(lambda: b"endless" in front.cli.run("ps").stdout.partition(b"NODE")[2])

    front.call("POST", f"/v1/jobs/{job['id']}/cancel")
    front.finish(job, "cancelled")
    wait_until(lambda: roster(front)["speaker"]["jobs"] == 0)
    assert events(machines[2], "run_ended")[-1].items() >= {"job": job["id"], "status": "cancelled"}.items()


def test_the_server_works_too_and_keeps_what_needs_its_own_files(front):
    starter = SPEECH | {"model": None}
    assert front.run(starter)["route"]["node"] == "front"
    book = front.run(starter, lines=True)
    assert "node" not in book["route"]
    assert len(front.get(f"/v1/jobs/{book['id']}/lines")["data"]) == 1


def test_a_result_that_the_broker_has_no_room_for_fails_its_job_and_no_other(tmp_path):
    with Cluster(tmp_path) as cluster:
        broker = cluster.broker("max_payload: 16KB, jetstream { max_file_store: 200KB }")
        front = cluster.server(piper=PIPER).start("--cluster", broker.address)
        failed = front.finish(front.submit(SPEECH, text="Hello there. " * 30, lines=False), "failed")
        assert "max_file_store" in failed["error"]["message"]
        front.run(SPEECH)


def test_one_machine_has_no_nodes(server):
    assert roster(server) == {}
