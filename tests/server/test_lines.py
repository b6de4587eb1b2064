"""Jobs of speech that are made line by line: following them, their captions, and remaking a line."""

import json
import re

import pytest

from tests.cli.books import epub, sentences
from tests.cli.driver import MODELS, PIPER, wait_until

from .driver import SERVED, SPEECH, Server
from .test_openapi import CHECKS, load

BOOK = SPEECH | {"text": "# Dawn\n\nIt cost $5. So what?", "text_format": "markdown", "lines": True, "verify": False}
WHISPER = MODELS / "whisper"  # It hears nonsense, so every take fails.


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lines"), SERVED | {"ears": WHISPER}) as running:
        yield running.start()


def lines(server, job, **query):
    return server.get(f"/v1/jobs/{job['id']}/lines", **query)


def audio(server, job):
    return [server.http.get(line["audio"]).raise_for_status().content for line in lines(server, job)["data"]]


def remake(server, job, *edits):
    return server.finish(server.call("POST", f"/v1/jobs/{job['id']}/remake", 202, json={"lines": edits}))


def test_a_finished_job_has_lines_chapters_and_captions_until_it_is_deleted(server):
    job = server.run(BOOK)
    page = lines(server, job)
    assert [(line["text"], line["status"]) for line in page["data"]] == [
        ("Dawn", "made"),
        ("It cost $5.", "made"),
        ("So what?", "made"),
    ]
    assert page["data"][1]["spoken"] == "It cost five dollars."
    edges = [line[edge] for line in page["data"] for edge in ("start", "end")]
    assert [*edges, job["result"]["duration"] + 0.001] == sorted([*edges, job["result"]["duration"] + 0.001])
    assert page["chapters"] == [{"title": "Dawn", "first_line": 0, "start": edges[0]}]
    assert all(piece.startswith(b"fLaC") for piece in audio(server, job))
    middle = lines(server, job, offset=1, limit=1)
    assert (middle["data"], middle["total"], middle["has_more"]) == ([page["data"][1]], 3, True)

    route = f"/v1/jobs/{job['id']}"
    assert "\nIt cost $5.\n" in server.http.get(f"{route}/captions").text
    words = server.http.get(f"{route}/captions?format=srt&by=word").text
    assert re.findall(r",\d{3} -->.*\n(.*)", words) == ["Dawn", "It", "cost", "$5.", "So", "what?"]

    server.cli.run("pieces", "--clear")
    assert "left the store" in server.error("GET", f"{route}/lines/0/audio", 404)["message"]
    server.call("DELETE", route)
    assert list((server.home / "queue" / "results").glob(f"{job['id']}*")) == []


def test_remaking_makes_only_the_named_lines_and_edits_add_up(server):
    first = server.run(BOOK, seed=5)
    second = remake(server, first, {"index": 1, "text": "It cost $6. Or more."})
    assert [(line["text"], line["edited"], line["reused"]) for line in lines(server, second)["data"]] == [
        ("Dawn", False, True),
        ("It cost $6. Or more.", True, False),
        ("So what?", False, True),
    ]
    third = remake(server, second, {"index": 2})
    fourth = remake(server, third, {"index": 2, "text": "So what?"})
    takes = [audio(server, job) for job in (first, second, third, fourth)]
    assert [len(set(line)) for line in zip(*takes, strict=True)] == [1, 2, 3]
    assert [line["edited"] for line in lines(server, fourth)["data"]] == [False, True, False]
    assert server.content(server.run(fourth["request"])) == server.content(fourth) != server.content(third)


def test_flagged_lines_are_in_the_result_and_match_the_schemas(server):
    job = server.run(SPEECH, text="One line is enough.", verify=True, takes=2)
    (line,) = lines(server, job, status="flagged")["data"]
    assert (line["takes"], lines(server, job, status="passed")["total"]) == (2, 0)
    assert job["result"]["flagged"] == [
        {key: line[key] for key in ("index", "start", "end", "text", "heard", "problem")}
    ]
    schema = load(server)
    for path in ("/v1/jobs/{id}", "/v1/jobs/{id}/lines", "/v1/jobs/{id}/captions"):
        schema[path]["GET"].Case(path_parameters={"id": job["id"]}).call_and_validate(server.url, checks=CHECKS)
    assert "One line is enough." in server.cli.run("jobs", "fetch", job["id"], status=3).stderr


def test_a_document_is_read_by_its_name_or_its_content(server):
    request = {"kind": "speech", "model": "piper", "verify": False}
    notes = server.upload("# Dawn\r\n\r\nIt is *late*.".encode("utf-16"), "notes.md")
    book = server.upload(epub("A Tale", {"Dawn": "It is late."}))
    for document in (notes, book):
        job = remake(server, server.run(request, document=document), {"index": 0})
        assert [line["text"] for line in lines(server, job)["data"]] == ["Dawn", "It is late."]
    broken = server.upload(b"no zip", "broken.epub")
    assert str(server.home) not in server.error("POST", "/v1/jobs", 400, json=request | {"document": broken})["message"]


def test_mistakes_are_refused(server):
    book, plain = (f"/v1/jobs/{server.run(request)['id']}" for request in (BOOK, SPEECH))
    for edits in ([], [{"index": 3}], [{"index": -1}], [{"index": 0}] * 2, [{"index": 0, "text": "..."}]):
        assert server.error("POST", f"{book}/remake", 400, json={"lines": edits})["param"] == "lines"
    for route, status in {"lines?limit=0": 400, "lines?status=x": 400, "captions?by=x": 400}.items():
        server.error("GET", f"{book}/{route}", status)
    server.error("GET", f"{book}/lines/3/audio", 404)
    server.error("GET", f"{plain}/lines", 409)
    script = SPEECH | {"text": "Anna: Hello.", "cast": [{"speaker": "Anna", "voice": str(PIPER)}]}
    assert "takes no path" in server.error("POST", "/v1/jobs", 400, json=script)["message"]


def test_the_command_gives_the_same_files_through_a_server(server):
    (server.cli.root / "tale.epub").write_bytes(epub("A Tale", {"Dawn": "Once more."}))
    say = ("--file", server.cli.root / "tale.epub", "--voice", PIPER, "--takes", "1", "--captions", "tale.srt")
    outcomes = []
    for venue in (("--local", "--verify-model", WHISPER), ()):
        server.cli.run("pieces", "--clear")
        result = server.cli.run("say", *say, *venue, "--json", "-o", "tale.wav", status=3)
        report = json.loads(result.stdout) | {"timings": None, "peak_memory_bytes": None}
        files = [(server.cli.folder / name).read_bytes() for name in ("tale.wav", "tale.srt")]
        outcomes.append((report.pop("verify_model"), report, files))
    assert outcomes[0][1:] == outcomes[1][1:]
    assert outcomes[1][0] == "ears"


def test_a_job_is_followed_line_by_line_and_resumes_after_the_server_is_killed(own_server):
    server = own_server.start()
    job = server.submit(SPEECH, text=" ".join(sentences(200)))
    page = wait_until(lambda: (now := lines(server, job))["counts"]["made"] >= 5 and now)
    server.kill()
    assert (page["total"], page["data"][-1]["status"], page["data"][-1]["audio"]) == (200, "waiting", None)

    done = server.start().finish(job)
    assert page["counts"]["made"] <= done["result"]["lines"]["reused"] < 200
    assert (done["request"]["lines"], done["request"]["seed"]) == (True, 0)
    assert "not checked" in done["warnings"][0]
    assert server.error("POST", "/v1/jobs", 404, json=SPEECH | {"verify": True})["param"] == "verify"

    cancelled = server.submit(SPEECH, text=done["request"]["text"], seed=1)
    wait_until(lambda: lines(server, cancelled)["counts"]["made"])
    server.call("POST", f"/v1/jobs/{cancelled['id']}/cancel")
    server.finish(cancelled, "cancelled")
    server.stop()
    server.start()
    counts = lines(server, cancelled)["counts"]
    assert (counts["making"], counts["made"] > 0, counts["waiting"] > 0) == (0, True, True)
    assert lines(server, done)["data"][-1]["end"] > 0
