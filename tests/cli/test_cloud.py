"""`--engine cloud`, `--cloud-embeddings` and `keys`, against a mock of the service."""

import json
import resource
import shutil
import signal
import stat
import struct

import numpy as np
import pytest

from driver import MODELS, ffmpeg, wait_until
from mock_cloud import KEY, SIGNATURE, MockCloud, Reply, error, pickled_embeddings
from visual import make, photo, pixels, probe, refused

FOX = ("video", "a fox")
SMALL = ("--size", "64x64", "--frames", "9")


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    path = tmp_path_factory.mktemp("cloud") / "clip.mp4"
    sources = ["-f", "lavfi", "-i", "testsrc=s=96x54:r=25:d=3", "-f", "lavfi", "-i", "sine=d=3"]
    ffmpeg(*sources, "-pix_fmt", "yuv420p", path)
    return path


@pytest.fixture
def cloud(kinevox, footage):
    with MockCloud(footage.read_bytes()) as mock:
        kinevox.environment |= {"KINEVOX_LTX_ENDPOINT": mock.url, "KINEVOX_HOME": str(kinevox.root / "home")}
        kinevox.run("keys", "set", "ltx", stdin=KEY.encode())
        yield mock


def order(kinevox, *arguments, status=0):
    result = kinevox.run(*arguments, "--engine", "cloud", "--json", status=status)
    for secret in (KEY, SIGNATURE):
        assert secret not in result.stdout.decode() + result.stderr
    return json.loads(result.stdout) | {"stderr": result.stderr}


def receipts(kinevox):
    return list((kinevox.root / "home/cloud").glob("*"))


def test_a_key_is_saved_for_its_owner_alone_and_cleared(kinevox):
    kinevox.environment["KINEVOX_HOME"] = str(kinevox.root / "new/home")
    file = kinevox.root / "new/home/secrets/ltx_key"
    for encoding in ("utf-8-sig", "utf-16"):
        kinevox.run("keys", "set", "ltx", stdin=f"{KEY}\r\n".encode(encoding))
        assert file.read_text() == KEY + "\n"
    assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (0o600, 0o700)
    assert json.loads(kinevox.run("keys", "--json").stdout) == {"ltx": {"saved": True}, "hub": {"saved": False}}
    for arguments, text in [(["ltx", KEY], b""), ([KEY], b""), (["ltx"], b""), (["ltx"], b"two words")]:
        assert KEY not in kinevox.run("keys", "set", *arguments, stdin=text, status=2).stderr
    assert file.read_text() == KEY + "\n"
    kinevox.run("keys", "clear", "ltx")
    assert not file.exists()


def test_it_takes_both_a_key_and_the_choice(kinevox, cloud):
    local = (*FOX, "--model", MODELS / "ltx-2.3", *SMALL)
    assert make(kinevox, *local, "--dry-run")["engine"] == "torch"
    assert "engine cloud" in refused(kinevox, *local, "--memory-limit", "1MiB")["message"]
    assert "cloud" not in refused(kinevox, *local, "--fps", "0")["message"]
    assert refused(kinevox, *FOX, "--model", "ltx-2.3-pro")["field"] == "model"
    assert refused(kinevox, *local, "--camera-motion", "static")["field"] == "camera_motion"
    plan = order(kinevox, *FOX, "--dry-run")
    assert (plan["model"], plan["width"], plan["height"], plan["duration"]) == ("ltx-2.3-fast", 1920, 1080, 5)
    assert order(kinevox, *FOX, "--seed", "1", status=2)["error"]["field"] == "seed"
    assert order(kinevox, "image", "a fox", status=2)["error"]["field"] == "engine"
    kinevox.run("keys", "clear", "ltx")
    assert order(kinevox, *FOX, status=2)["error"]["field"] == "ltx_key"
    assert refused(kinevox, *local, "--cloud-embeddings")["field"] == "ltx_key"
    assert cloud.requests == []


def test_a_prompt_becomes_the_clip_that_the_service_sends(kinevox, cloud):
    options = ("--model", "ltx-2.3-pro", "--resolution", "2160p", "--fps", "50", "--seconds", "8", "--no-sound")
    report = order(kinevox, "video", 'un "renard" rusé', *options, "--camera-motion", "jib_up")
    assert [request.json for request in cloud.requests] == [
        {"prompt": 'un "renard" rusé', "model": "ltx-2-3-pro", "resolution": "3840x2160", "duration": 8, "fps": 50}
        | {"generate_audio": False, "camera_motion": "jib_up"}
    ]
    assert (kinevox.folder / report["output"]).read_bytes() == cloud.clip
    assert [report[name] for name in ("width", "height", "frames", "fps")] == [96, 54, 75, 25]
    assert (report["engine"], report["device"], report["seed"]) == ("cloud", "cloud", None)
    assert receipts(kinevox) == []


def test_files_are_uploaded_and_a_link_is_followed(kinevox, cloud):
    cloud.by_url = True
    upright = photo(kinevox, "upright.tiff", "60x100")
    report = order(kinevox, *FOX, "--image", upright, "--model", "ltx-2.5", "--seconds", "auto")
    assert (kinevox.folder / report["output"]).read_bytes() == cloud.clip
    asked = cloud.paid()[0].json
    assert (asked["model"], asked["resolution"], asked["duration"]) == ("ltx-2-5-fast", "1080x1920", None)
    sent = cloud.stored[asked["image_uri"]]
    (kinevox.root / "sent").write_bytes(sent.body)
    (stream,) = probe(kinevox.root / "sent")["streams"]
    assert (sent.headers["content-type"], stream["codec_name"], stream["height"]) == ("image/jpeg", "mjpeg", 100)

    sound = kinevox.record("sound.wav")
    order(kinevox, *FOX, "--audio", sound)
    sent = cloud.stored[cloud.paid()[1].json["audio_uri"]]
    assert (sent.headers["content-type"], sent.body) == ("audio/wav", sound.read_bytes())


def test_footage_is_retaken_and_extended(kinevox, cloud, footage):
    order(kinevox, "retake", footage, "--start", "0.3", "--end", "2.3", "--tracks", "sound", "--prompt", "rain")
    cloud.statuses = ["queued"]
    report = order(kinevox, "extend", footage, "--at", "start", "--seconds", "2.5", "--prompt", "dawn")
    assert (kinevox.folder / report["output"]).read_bytes() == cloud.clip
    retake, extend = (request.json for request in cloud.paid())
    assert (retake["start_time"], retake["duration"], retake["mode"]) == (0.3, 2, "replace_audio")
    assert (extend["model"], extend["duration"], extend["mode"]) == ("ltx-2-3-pro", 2.5, "start")
    assert cloud.stored[extend["video_uri"]].body == footage.read_bytes()


def test_what_would_be_paid_for_in_vain_is_refused_first(kinevox, cloud, footage):
    span = ("--start", "2", "--end", "9", "--prompt", "rain")
    assert order(kinevox, "retake", footage, *span, status=2)["error"]["field"] == "end"
    assert order(kinevox, *FOX, "--image", footage, status=2)["error"]["field"] == "image"
    assert order(kinevox, *FOX, "-o", "absent/fox.mp4", status=2)["error"]["field"] == "output"
    assert cloud.requests == []


@pytest.mark.parametrize(
    ("reply", "status", "field", "words"),
    [
        (error(400, "invalid_request_error", "No such size."), 2, None, "(HTTP 400, request req-7): No such size."),
        (error(401, "authentication_error", f"{KEY} has expired."), 1, "ltx_key", "[key] has expired"),
        (error(402, "insufficient_funds_error"), 1, "ltx_credit", "Add credit"),
        (error(422, "content_filtered_error", f"See http://a/b?s={SIGNATURE}"), 2, "prompt", "rejected the content"),
        (error(429, "rate_limit_error", Retry_After=9), 1, None, "Try again in 10 s"),
        (Reply(504, b"<html>"), 1, None, "may have been charged"),
        (Reply(0), 1, None, "may have been charged"),
        (Reply(200, b"x" * 99, {"Content-Type": "video/mp4"}, cut=9), 1, None, "may have been charged"),
        (Reply(200, b"", {"Content-Type": "video/mp4"}), 1, None, "not what its API promises"),
        (Reply(200, b"words", {"Content-Type": "video/mp4"}), 1, None, "not a clip"),
        (Reply(200, {"video_url": "clip.mp4"}), 1, None, "not secure"),
        (Reply(307, headers={"Location": "/v1/image-to-video"}), 1, None, "HTTP 307"),
    ],
)
def test_a_failure_is_told_and_the_request_is_not_repeated(kinevox, cloud, reply, status, field, words):
    cloud.tamper = lambda request: reply if request.path == "/v1/image-to-video" else None
    # With a photo, there is an earlier connection that the request could be sent on.
    failure = order(kinevox, *FOX, "--image", photo(kinevox, "a.png", "16x16"), status=status)["error"]
    assert failure["field"] == field
    assert words in failure["message"]
    assert len(cloud.paid()) == 1
    assert kinevox.files() == receipts(kinevox) == []


def test_nothing_is_ordered_after_a_failed_upload(kinevox, cloud):
    cloud.tamper = lambda request: Reply(403, SIGNATURE.encode()) if request.method == "PUT" else None
    failure = order(kinevox, *FOX, "--audio", kinevox.record("a.wav"), status=1)["error"]
    assert "No clip was ordered" in failure["message"]
    assert cloud.paid() == []


def test_a_download_is_tried_again_and_its_redirect_gets_no_key(kinevox, cloud):
    breaks = [Reply(200, cloud.clip, cut=100)]

    def tamper(request):
        if request.host == "storage":
            return breaks.pop() if breaks else None
        if request.path == "/clip":
            return Reply(302, headers={"Location": cloud.clip_url})
        return Reply(200, {"url": f"{cloud.url}/clip"})

    cloud.tamper = tamper
    assert (kinevox.folder / order(kinevox, *FOX)["output"]).read_bytes() == cloud.clip
    assert (len(cloud.paid()), breaks) == (1, [])


def test_a_proxy_does_not_see_the_key(kinevox, cloud):
    kinevox.environment["http_proxy"] = cloud.storage_url
    order(kinevox, *FOX)
    assert [request.host for request in cloud.requests] == ["api"]


def test_a_clip_that_cannot_be_saved_is_not_paid_for_again(kinevox, cloud):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    cloud.by_url = True
    assert "The same command" in kinevox.run(*FOX, "--engine", "cloud", status=1, preexec_fn=limit).stderr
    assert (kinevox.folder / order(kinevox, *FOX)["output"]).read_bytes() == cloud.clip
    assert (len(cloud.paid()), receipts(kinevox)) == (1, [])


def test_a_job_that_fails_in_the_cloud_says_why(kinevox, cloud, footage):
    failed = Reply(200, {"status": "failed", "error": {"message": "Out of GPUs"}})
    cloud.tamper = lambda request: failed if request.method == "GET" else None
    assert "Out of GPUs" in order(kinevox, "extend", footage, "--prompt", "dawn", status=1)["error"]["message"]
    assert receipts(kinevox) == []


def stop_while_held(kinevox, cloud, command, method, how):
    cloud.tamper = lambda request: cloud.hold() if (request.host, request.method) == ("api", method) else None
    process = kinevox.start(*command, "--engine", "cloud")
    wait_until(lambda: any((r.host, r.method) == ("api", method) for r in cloud.requests))
    process.send_signal(how)
    process.wait()
    cloud.tamper = lambda request: None


def test_the_same_command_takes_up_an_extension_after_a_crash(kinevox, cloud, footage):
    command = ("extend", footage, "--prompt", "dawn")
    stop_while_held(kinevox, cloud, command, "GET", signal.SIGKILL)
    report = order(kinevox, *command)
    assert "not ordered again" in report["stderr"]
    assert (kinevox.folder / report["output"]).read_bytes() == cloud.clip
    assert len(cloud.paid()) == 1


def test_the_same_command_first_tells_of_a_request_that_got_no_answer(kinevox, cloud):
    stop_while_held(kinevox, cloud, FOX, "POST", signal.SIGINT)
    assert "may have been charged" in order(kinevox, *FOX, status=1)["error"]["message"]
    assert len(cloud.paid()) == 1
    order(kinevox, *FOX)
    assert len(cloud.paid()) == 2


def test_equal_commands_at_once_are_orders_of_their_own(kinevox, cloud):
    cloud.tamper = lambda request: cloud.hold()
    processes = [kinevox.start(*FOX, "--engine", "cloud") for _ in range(2)]
    wait_until(lambda: len(cloud.paid()) == 2)
    cloud.released.set()
    assert [process.wait() for process in processes] == [0, 0]
    assert kinevox.files() == ["video-2.mp4", "video.mp4"]


def read_safetensors(path):
    content = path.read_bytes()
    end = 8 + struct.unpack_from("<Q", content)[0]
    return json.loads(content[8:end]), content[end:]


def test_embeddings_from_the_cloud_stand_in_for_the_text_encoder(kinevox, cloud):
    here = make(kinevox, *FOX, "--model", MODELS / "ltx-2.5", *SMALL, "--save-embeddings", "here.safetensors")
    header, data = read_safetensors(kinevox.folder / "here.safetensors")
    parts = [np.frombuffer(data[slice(*header[name]["data_offsets"])], np.float32) for name in ("video", "audio")]
    cloud.embeddings = pickled_embeddings(np.concatenate([part.reshape(1, 1024, -1) for part in parts], axis=-1))

    bare = shutil.copytree(MODELS / "ltx-2.5", kinevox.root / "bare", ignore=shutil.ignore_patterns("text_encoders"))
    command = (*FOX, "--model", bare, *SMALL, "--cloud-embeddings", "--enhance")
    there = make(kinevox, *command)
    assert pixels(kinevox, there) == pixels(kinevox, here)
    assert (there["prompt_encoded"], "enhanced_prompt" in there) == (False, False)
    selector = {"ltx_version": "2.5.0", "gemma_version": "gemma4-12b-ltx-v1"}
    assert [r.json for r in cloud.requests] == [{"prompt": "a fox", "enhance_prompt": True, "model": selector}]

    cloud.embeddings = pickled_embeddings(np.zeros((1, 1024, 3), np.float32), protocol=2)
    assert "their shape is [1, 1024, 3]" in make(kinevox, *command, status=1)["error"]["message"]


def test_ltx_2_3_is_known_to_the_cloud_by_a_mark_in_its_checkpoint(kinevox, cloud):
    command = (*FOX, *SMALL, "--cloud-embeddings", "--model")
    assert refused(kinevox, *command, MODELS / "ltx-2.3", "--dry-run")["field"] == "cloud_embeddings"
    assert cloud.requests == []

    (checkpoint,) = shutil.copytree(MODELS / "ltx-2.3", kinevox.root / "marked").glob("*-22b-distilled-*")
    header, data = read_safetensors(checkpoint)
    header["__metadata__"]["encrypted_wandb_properties"] = "the mark"
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    checkpoint.write_bytes(struct.pack("<Q", len(text)) + text + data)
    cloud.embeddings = b"\x80\x02cbuiltins\nprint\n)R."
    failure = make(kinevox, *command, checkpoint.parent, status=1)["error"]
    assert "names builtins.print, which is Python code" in failure["message"]
    assert cloud.requests[0].json == {"prompt": "a fox", "enhance_prompt": False, "model_id": "the mark"}
