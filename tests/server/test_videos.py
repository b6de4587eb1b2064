"""OpenAI's Videos API, through the real `openai` client."""

import base64
import json
import uuid

import openai
import pytest

from tests.cli.driver import ffmpeg

from .driver import SPEECH, VIDEO, probe

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # The package's word on OpenAI's own service.

SMALL = {"prompt": "a fox", "size": "128x64", "extra_body": {"num_frames": 9, "seed": 1}}


def finish(client, video):
    assert client.videos.poll(video.id, poll_interval_ms=20).status == "completed"
    return client.videos.download_content(video.id).content


def test_create_and_poll_download_and_delete(client, tmp_path):
    video = client.videos.create_and_poll(
        model="sora-2", prompt="un renard, 狐", size="120x72", seconds="1", poll_interval_ms=20
    )
    assert (video.object, video.status, video.progress, video.error) == ("video", "completed", 100, None)
    assert (video.model, video.prompt, video.size, video.seconds) == ("ltx", "un renard, 狐", "128x64", "1")
    assert video.created_at <= video.completed_at

    picture, sound = probe(client.videos.download_content(video.id, variant="video").content, tmp_path)
    assert (picture["width"], picture["height"], picture["nb_frames"], sound["codec_name"]) == (128, 64, "25", "aac")

    deleted = client.videos.delete(video.id)
    assert (deleted.id, deleted.object, deleted.deleted) == (video.id, "video.deleted", True)
    with pytest.raises(openai.NotFoundError):
        client.videos.retrieve(video.id)


def test_a_video_is_the_job_that_the_native_route_would_make(client, server):
    video = client.videos.create(**SMALL)
    assert video.status in ("queued", "in_progress")
    job = server.run(VIDEO, seed=1)
    assert finish(client, video) == server.content(job)
    assert client.videos.retrieve(job["id"]).seconds == "0.333"


@pytest.mark.parametrize(
    ("given", "size", "seconds"),
    [
        ({}, "704x1280", "4"),
        ({"size": "1280x720", "model": "sora-2-pro"}, "1280x704", "4"),
        ({"size": "1024x1792", "seconds": "0.1"}, "1024x1792", "0.333"),
        ({"size": "1x1", "seconds": "12"}, "64x64", "12"),
        ({"extra_body": {"width": 200, "height": 100, "fps": 25}}, "192x128", "4.16"),
    ],
)
def test_the_answer_gives_the_true_size_and_length(client, server, given, size, seconds):
    video = client.videos.create(prompt="a fox", **given)
    assert (video.size, video.seconds) == (size, seconds)

    server.call("POST", f"/v1/jobs/{video.id}/cancel")
    video = client.videos.poll(video.id, poll_interval_ms=20)
    assert (video.status, video.error.code) == ("failed", "cancelled")
    with pytest.raises(openai.ConflictError):
        client.videos.download_content(video.id)


def test_a_reference_is_the_first_frame_however_it_is_sent(client, server, photo):
    def pixels(video):
        return ffmpeg("-i", "-", "-f", "rawvideo", "-", stdin=finish(client, video))

    url = "data:image/png;base64," + base64.b64encode(photo).decode()
    upload = client.files.create(file=("photo.png", photo), purpose="vision").id
    files = server.get("/v1/files")["data"]
    videos = [client.videos.create(input_reference=("photo.png", photo), **SMALL)]
    for reference in ({"image_url": url}, {"file_id": upload}):  # The client's own argument takes only a file.
        videos.append(
            client.videos.create(**SMALL | {"extra_body": SMALL["extra_body"] | {"input_reference": reference}})
        )
    body = {"prompt": "a fox", "size": "128x64", "num_frames": 9, "seed": 1, "input_reference": {"image_url": url}}
    videos.append(client.post("/videos", body=body, cast_to=openai.types.Video))

    expected = pixels(client.videos.retrieve(server.submit(VIDEO, seed=1, image=upload)["id"]))
    assert all(pixels(video) == expected for video in videos)
    assert pixels(client.videos.create(**SMALL)) != expected
    assert server.get("/v1/files")["data"] == files


def test_the_list_pages_through_videos_alone(client, server):
    ids = [client.videos.create(**SMALL).id for _ in range(2)]
    speech = server.submit(SPEECH)
    ids.append(client.videos.create(**SMALL).id)
    newest_first = [video.id for video in client.videos.list(limit=2)]
    assert newest_first[:3] == ids[::-1]
    assert [video.id for video in client.videos.list(order="asc", after=ids[0], limit=1)] == ids[1:]
    for call in (client.videos.retrieve, client.videos.delete, client.videos.download_content):
        with pytest.raises(openai.NotFoundError):
            call(speech["id"])
    server.finish(speech)
    for video in ids:
        client.videos.delete(video)


def test_an_idempotency_key_covers_the_file(client, photo):
    options = SMALL | {"extra_headers": {"Idempotency-Key": str(uuid.uuid4())}}
    first, second = (client.videos.create(input_reference=photo, **options) for _ in range(2))
    assert first.id == second.id
    with pytest.raises(openai.ConflictError):
        client.videos.create(input_reference=photo + b"\0", **options)
    client.videos.delete(first.id)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"prompt": " "}, "prompt"),
        ({"size": "large"}, "size"),
        ({"size": "8192x64"}, "size"),
        ({"seconds": "four"}, "seconds"),
        ({"model": "piper"}, "model"),
        ({"input_reference": b"no picture"}, "input_reference"),
        ({"extra_body": {"input_reference": {"image_url": "file:photo.png"}}}, "input_reference"),
        ({"extra_body": {"input_reference": {"image_url": "data:image/png;base64,%%"}}}, "input_reference"),
        ({"extra_body": {"num_frames": 10}}, "num_frames"),
        ({"extra_body": {"width": 64}}, "width"),
        ({"extra_body": {"negative_prompt": "blur"}}, "negative_prompt"),
        ({"extra_body": {"guidance_scale": 3}}, "guidance_scale"),
        ({"extra_body": {"num_inference_steps": 30}}, "num_inference_steps"),
        ({"extra_body": {"style": "noir"}}, "style"),
    ],
)
def test_a_bad_field_is_refused_by_name(client, server, changes, field):
    with pytest.raises(openai.BadRequestError) as refused:
        client.videos.create(**SMALL | changes)
    assert refused.value.param == field
    assert str(server.home) not in json.dumps(refused.value.body)


def test_what_kinevox_lacks_is_refused_by_name(client):
    clip = ("clip.mp4", bytes(4 << 20))
    for feature, call in [
        ("characters", lambda: client.videos.create_character(name="fox", video=clip)),
        ("characters", lambda: client.videos.get_character("any")),
        ("spritesheet", lambda: client.videos.download_content("any", variant="spritesheet")),
    ]:
        with pytest.raises(openai.BadRequestError, match=feature):
            call()


def test_a_guided_model_takes_the_names_that_other_servers_use(client, server):
    guidance = {"negative_prompt": "blur", "guidance_scale": 2.5, "num_inference_steps": 2}
    video = client.videos.create(**SMALL | {"model": "pro", "extra_body": SMALL["extra_body"] | guidance})
    job = server.run(VIDEO, model="pro", seed=1, negative_prompt="blur", cfg_scale=2.5, steps=2)
    assert finish(client, video) == server.content(job)


def test_an_edit_is_a_retake_of_all_but_the_first_frame(client, server, footage, tmp_path):
    video = client.videos.edit(prompt="at night", video=("clip.mp4", footage))
    assert (video.size, video.seconds, video.remixed_from_video_id) == ("100x60", "1", None)
    assert probe(finish(client, video), tmp_path)[0]["nb_frames"] == "20"
    job = server.job({"id": video.id})
    assert (job["kind"], job["result"]["span"]) == ("retake", {"first": 1, "end": 20})


def test_a_video_is_remixed_and_extended_by_its_id(client, server, tmp_path):
    source = client.videos.create(**SMALL)
    finish(client, source)
    remix = client.videos.remix(source.id, prompt="at night", extra_body={"start": 0.2})
    # The client's own argument takes only a file.
    longer = client.videos.extend(prompt="on", seconds="1", video=openai.omit, extra_body={"video": {"id": source.id}})
    client.videos.delete(source.id)

    assert (remix.remixed_from_video_id, remix.size, remix.seconds) == (source.id, "128x64", "0.375")
    assert server.job({"id": remix.id})["request"]["start"] == 0.2
    assert longer.seconds == "1.375"
    assert [probe(finish(client, video), tmp_path)[0]["nb_frames"] for video in (remix, longer)] == ["9", "33"]
    assert [video.id for video in client.videos.list(limit=2).data] == [longer.id, remix.id]
    with pytest.raises(openai.NotFoundError):
        client.videos.remix(source.id, prompt="again")


def test_a_bad_source_is_refused_as_the_video(client, server, photo):
    for source in (b"no clip", photo, openai.omit):
        for call, more in ((client.videos.edit, {}), (client.videos.extend, {"seconds": "4"})):
            with pytest.raises(openai.BadRequestError) as refused:
                call(prompt="at night", video=source, **more)
            assert refused.value.param == "video"
            assert str(server.home) not in json.dumps(refused.value.body)


def test_a_thumbnail_is_a_jpeg_in_the_clips_shape(client, tmp_path):
    video = client.videos.create(**SMALL)
    finish(client, video)
    (picture,) = probe(client.videos.download_content(video.id, variant="thumbnail").content, tmp_path)
    assert (picture["codec_name"], picture["width"], picture["height"]) == ("mjpeg", 128, 64)
