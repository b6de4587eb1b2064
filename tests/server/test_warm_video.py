"""What a video model's worker keeps from one job to the next, and what it tells of each."""

from tests.cli.driver import MODELS, ffmpeg

from .driver import VIDEO


def watch(server, request):
    """The finished job, and each progress that it showed."""
    job = server.submit(request)
    seen = [data["progress"] for _, _, data in server.events(job) if data.get("progress")]
    return server.finish(job), seen


def test_loras_come_and_go_without_a_reload_or_a_trace(server):
    request = VIDEO | {"seed": 1}
    plain = server.content(server.run(request))
    styled, seen = watch(server, request | {"lora": server.upload(MODELS / "loras" / "motion.safetensors")})
    again, seen_again = watch(server, request)
    assert server.content(styled) != plain == server.content(again)
    phases = {progress["phase"] for progress in seen + seen_again}
    assert "first_stage" in phases
    assert not phases & {"loading", "warming"}


def test_a_chain_shows_its_parts_a_preview_and_a_fraction_that_never_falls(server):
    sound = server.upload(ffmpeg("-f", "lavfi", "-i", "sine=d=14", "-f", "wav", "-"))
    _, seen = watch(server, VIDEO | {"audio": sound, "frames": None, "fps": 4})
    fractions = [progress["fraction"] or 0 for progress in seen]
    assert fractions == sorted(fractions)
    second = [progress for progress in seen if (progress["part"], progress["parts"]) == (1, 2)]
    assert 0.5 < second[0]["fraction"] < second[-1]["fraction"]
    assert second[0]["preview"]


def test_a_job_names_its_quantisation_and_can_be_repeated(server):
    plain, rounded = server.run(VIDEO), server.run(VIDEO, quantize=8)
    assert (plain["result"]["quantize"], rounded["result"]["quantize"]) == ("none", "8")
    assert server.content(server.run(rounded["request"])) == server.content(rounded)
    assert server.error("POST", "/v1/jobs", 400, json=VIDEO | {"quantize": "int2"})["param"] == "quantize"
