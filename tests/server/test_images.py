"""Image jobs, and OpenAI's Images API through the real `openai` client."""

import base64
import contextlib
import http.client
import json
from urllib.parse import urlsplit

import openai
import pytest

from tests.cli.driver import wait_until

from .driver import IMAGE, SPEECH, VIDEO, probe

SMALL = {"prompt": "a fox", "size": "64x48", "extra_body": {"seed": 1, "steps": 2}}


def shape(content, tmp_path):
    (picture,) = probe(content, tmp_path)
    return picture["codec_name"], picture["width"], picture["height"]


@pytest.mark.parametrize(("name", "codec"), [("png", "png"), ("jpeg", "mjpeg"), ("webp", "webp")])
def test_an_image_job_makes_its_format_and_can_be_repeated(server, tmp_path, name, codec):
    plan = server.call("POST", "/v1/jobs", json=IMAGE | {"format": name, "dry_run": True})["plan"]
    assert (plan["width"], plan["height"], plan["steps"], plan["model"]) == (64, 48, 2, "z")
    job = server.run(IMAGE, format=name)
    response = server.http.get(job["content"]["url"])
    assert response.headers["content-type"] == f"image/{name}"
    assert shape(response.content, tmp_path) == (codec, 64, 48)
    assert server.content(server.run(job["request"])) == response.content


def test_an_image_starts_a_clip_by_its_jobs_id(server):
    image = server.run(IMAGE)
    by_upload = server.run(VIDEO, seed=1, metadata=False, image=server.upload(server.content(image)))
    by_job = server.run(VIDEO, seed=1, metadata=False, image=image["id"])
    assert server.content(by_job) == server.content(by_upload)


def test_each_image_is_the_job_of_the_next_seed(client, server):
    answer = client.images.generate(model="gpt-image-2", n=2, user="me", **SMALL)
    assert (answer.model, answer.size, answer.output_format, answer.safety_identifier) == ("z", "64x48", "png", "me")
    expected = [server.content(server.run(IMAGE, seed=seed)) for seed in (1, 2)]
    assert [base64.b64decode(image.b64_json) for image in answer.data] == expected
    assert expected[0] != expected[1]


def test_a_url_leads_to_the_image_in_its_true_size(client, server, tmp_path):
    answer = client.images.generate(
        prompt="a fox", size="70x30", quality="low", response_format="url", output_format="jpeg", output_compression=50
    )
    (image,) = answer.data
    assert (answer.size, answer.quality, image.b64_json) == ("64x32", "low", None)
    assert image.url.startswith(server.url)
    assert shape(server.http.get(image.url).content, tmp_path) == ("mjpeg", 64, 32)
    request = server.job({"id": image.id})["request"]
    assert (request["steps"], request["quality"]) == (4, 50)


def test_a_stream_has_an_event_for_each_image(client, photo, tmp_path):
    events = list(client.images.generate(n=2, stream=True, partial_images=1, **SMALL))
    events += client.images.edit(image=photo, stream=True, **SMALL)
    assert [event.type for event in events] == ["image_generation.completed"] * 2 + ["image_edit.completed"]
    assert {shape(base64.b64decode(event.b64_json), tmp_path) for event in events} == {("png", 64, 48)}


def test_an_edit_takes_its_image_however_it_is_sent(client, server, photo):
    options = {"prompt": "a fox", "extra_body": {"seed": 1, "steps": 2, "strength": 0.5}}
    upload = server.upload(photo)
    url = "data:image/png;base64," + base64.b64encode(photo).decode()
    job = server.run(IMAGE, size=None, seed=1, strength=0.5, image=upload)
    for source in (
        {"image": photo},
        {"image": [("photo.png", photo)]},
        {"images": [{"file_id": upload}]},
        {"images": [{"image_url": url}]},
    ):
        answer = client.images.edit(**options, **source)
        assert (answer.size, base64.b64decode(answer.data[0].b64_json)) == ("160x90", server.content(job))
    assert server.content(server.run(job["request"])) == server.content(job)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"prompt": " "}, "prompt"),
        ({"n": 11}, "n"),
        ({"size": "9000x64"}, "size"),
        ({"model": "ltx"}, "model"),
        ({"quality": "max"}, "quality"),
        ({"quality": "low"}, "steps"),
        ({"background": "transparent"}, "background"),
        ({"style": "vivid"}, "style"),
        ({"output_format": "gif"}, "output_format"),
        ({"output_compression": 80}, "output_compression"),
        ({"partial_images": 1}, "partial_images"),
        ({"stream": True, "response_format": "url"}, "response_format"),
        ({"extra_body": {"strength": 0.5}}, "strength"),
    ],
)
def test_a_bad_field_is_refused_by_name(client, changes, field):
    with pytest.raises(openai.BadRequestError) as refused:
        client.images.generate(**SMALL | changes)
    assert refused.value.param == field


def test_what_an_edit_cannot_honour_is_refused_by_name(client, server, photo):
    for changes, field in [
        ({"mask": photo}, "mask"),
        ({"input_fidelity": "high"}, "input_fidelity"),
        ({"image": [photo, photo]}, "image"),
        ({"image": b"no picture"}, "image"),
        ({"image": openai.omit}, "image"),
    ]:
        with pytest.raises(openai.BadRequestError) as refused:
            client.images.edit(**SMALL | {"image": photo} | changes)
        assert refused.value.param == field
        assert str(server.home) not in json.dumps(refused.value.body)


@contextlib.contextmanager
def waiting_client(server, **fields):
    """A connection whose request's two jobs wait behind a long clip, and those jobs."""
    ahead = server.submit(VIDEO, size="1024x1024", frames=1001)
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    try:
        connection.request("POST", "/v1/images/generations", json.dumps({"prompt": "a fox", "n": 2} | fields))
        wait_until(lambda: len(server.get("/v1/jobs", kind="image", status="queued")["data"]) == 2)
        yield connection, server.get("/v1/jobs", kind="image", status="queued", order="asc")["data"]
    finally:
        connection.close()
        server.call("DELETE", f"/v1/jobs/{ahead['id']}")


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_jobs(server, stream):
    with waiting_client(server, stream=stream) as (connection, jobs):
        connection.close()
        assert [server.finish(job, "cancelled")["attempts"] for job in jobs] == [0, 0]


def test_a_job_that_does_not_succeed_is_not_to_be_retried(server):
    with waiting_client(server) as (connection, jobs):
        server.call("POST", f"/v1/jobs/{jobs[0]['id']}/cancel")
        response = connection.getresponse()
        assert (response.status, response.headers["x-should-retry"]) == (409, "false")
        server.finish(jobs[1], "cancelled")


def test_the_list_is_filtered_by_kinds_states_and_words(server):
    jobs = [server.run(IMAGE, prompt="A Quokka, at dusk"), server.run(SPEECH, text="One quokka.")]

    def found(**query):
        return [job["id"] for job in server.get("/v1/jobs", order="asc", **query)["data"]]

    assert found(q="quokka", kind="speech,image", status="failed,succeeded") == [job["id"] for job in jobs]
    assert found(q="dusk quokka") == found(q="quokka", kind="video,image") == [jobs[0]["id"]]
    for name, value in (("kind", "image,film"), ("status", "queued,")):
        assert server.error("GET", "/v1/jobs", 400, params={name: value})["param"] == name
