"""Several devices in one machine, with the parts of a divided CPU."""

import psutil

from .driver import ENDLESS_SPEECH, IMAGE, SPEECH, VIDEO


def speaking(job):
    return (job["progress"] or {}).get("phase") == "speaking"


def test_each_device_runs_a_job_with_its_own_worker_and_lease(own_server):
    del own_server.cli.environment["OMP_NUM_THREADS"]
    server = own_server.start("--cpu-devices", 2)
    first, second, third = (server.submit(ENDLESS_SPEECH) for _ in range(3))
    devices = [server.wait(job, speaking)["route"]["device"] for job in (first, second)]
    assert sorted(devices) == ["cpu:1", "cpu:2"]
    assert (server.job(third)["status"], server.job(third)["position"]) == ("queued", 2)

    workers = server.workers("endless")
    assert sorted(worker["device"] for worker in workers) == ["cpu:1", "cpu:2"]
    for worker in workers:
        assert 1 <= int(psutil.Process(worker["pid"]).environ()["OMP_NUM_THREADS"]) <= max(1, psutil.cpu_count() // 2)
    leases = {lease["file"].rpartition("/")[2]: lease["owner"] for lease in server.get("/v1/telemetry")["leases"]}
    assert [leases[f"{device.replace(':', '-')}.lock"]["job_id"] for device in devices] == [first["id"], second["id"]]

    server.call("POST", f"/v1/jobs/{second['id']}/cancel")
    assert server.wait(third, speaking)["route"]["device"] == devices[1]
    assert server.job(first)["status"] == "running"


def test_a_job_goes_where_its_model_is_warm_and_makes_what_one_device_would(own_server, server):
    divided = own_server.start("--cpu-devices", 2)
    clip, image = VIDEO | {"seed": 1}, IMAGE | {"seed": 1}
    assert [divided.run(request)["route"]["device"] for request in (clip, image)] == ["cpu:1", "cpu:2"]
    pids = {worker["pid"] for worker in divided.workers("ltx") + divided.workers("z")}

    for request, device in ((image, "cpu:2"), (clip, "cpu:1")):
        job = divided.run(request)
        assert job["route"]["device"] == device
        assert "has the model loaded" in job["route"]["reason"]
    assert {worker["pid"] for worker in divided.workers("ltx") + divided.workers("z")} == pids
    assert divided.content(divided.run(SPEECH, seed=1)) == server.content(server.run(SPEECH, seed=1))


def test_one_lease_file_cannot_serve_several_devices(own_server):
    refused = own_server.cli.run("serve", "--cpu-devices", "2", "--lease-file", "one.lock", status=2)
    assert "Each CPU device has its own lease" in refused.stderr
