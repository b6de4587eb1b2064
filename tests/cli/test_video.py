"""`kinevox video` on the tiny models, checked with ffprobe."""

import json
import os
import shutil
import signal
from fractions import Fraction

import numpy as np
import pytest

from driver import MODELS, TIMEOUT, ffmpeg
from visual import photo, pixels, probe

LTX_2_3, LTX_2_5 = MODELS / "ltx-2.3", MODELS / "ltx-2.5"
SMALL = ("--size", "128x64", "--frames", "9")


def video(kinevox, *arguments, model=LTX_2_3, status=0):
    options = ("--model", model) if model else ()
    return json.loads(kinevox.run("video", "--json", "--seed", "1", *options, *arguments, status=status).stdout)


def refusal(kinevox, *arguments, **options):
    before = kinevox.files()
    error = video(kinevox, *arguments, status=2, **options)["error"]
    assert kinevox.files() == before
    return error["message"]


@pytest.mark.parametrize(("model", "fps"), [(LTX_2_3, "24"), (LTX_2_5, "30000/1001")])
def test_the_report_is_what_the_file_holds(kinevox, model, fps):
    prompt = 'a fox; "on ice" = 氷'
    report = video(kinevox, prompt, "--size", "192x128", "--frames", "17", "--fps", fps, "-o", "fox.mp4", model=model)
    found = probe(kinevox.folder / "fox.mp4")
    picture, sound = found["streams"]
    assert (picture["codec_name"], picture["pix_fmt"], sound["codec_name"], sound["channels"]) == (
        "h264",
        "yuv420p",
        "aac",
        2,
    )
    assert (picture["width"], picture["height"], int(picture["nb_read_frames"])) == (192, 128, 17)
    assert (report["width"], report["height"], report["frames"], report["seed"], report["engine"]) == (
        192,
        128,
        17,
        1,
        "torch",
    )
    assert Fraction(picture["avg_frame_rate"]) == Fraction(report["fps_fraction"]) == Fraction(fps)
    assert report["fps"] == pytest.approx(float(Fraction(fps)))
    assert {picture[key] for key in ("color_space", "color_primaries", "color_transfer")} == {"bt709"}
    for stream in (picture, sound):
        assert float(stream["start_time"]) == 0
        assert float(stream["duration"]) == pytest.approx(report["duration"], abs=0.002)
    content = (kinevox.folder / "fox.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    assert json.loads(found["format"]["tags"]["comment"])["prompt"] == prompt
    assert np.frombuffer(ffmpeg("-i", kinevox.folder / "fox.mp4", "-vn", "-f", "f32le", "-"), np.float32).std() > 0.01


def test_a_prompt_is_encoded_once_and_a_seed_repeats(kinevox):
    first = video(kinevox, "a fox", *SMALL)
    again = video(kinevox, "a fox", *SMALL, "--no-metadata")
    other = video(kinevox, "a hen", *SMALL)
    assert [report["prompt_encoded"] for report in (first, again, other)] == [True, False, True]
    assert kinevox.files() == ["video-2.mp4", "video-3.mp4", "video.mp4"]
    assert pixels(kinevox, first) == pixels(kinevox, again) != pixels(kinevox, other)
    assert b"a fox" not in (kinevox.folder / again["output"]).read_bytes()


def test_saved_embeddings_need_no_text_encoder(kinevox):
    first = video(kinevox, "a fox", *SMALL, "--save-embeddings", "fox.safetensors", model=LTX_2_5)
    bare = shutil.copytree(LTX_2_5, kinevox.root / "bare", ignore=shutil.ignore_patterns("text_encoders"))
    supplied = ("--embeddings", "fox.safetensors", *SMALL)
    assert pixels(kinevox, video(kinevox, *supplied, model=bare)) == pixels(kinevox, first)
    assert "LTX-2.3" in refusal(kinevox, *supplied)
    assert "another prompt" in refusal(kinevox, "a hen", *supplied, model=LTX_2_5)
    assert "damaged" in refusal(kinevox, "--embeddings", first["output"], *SMALL)


def test_each_image_and_its_strength_change_the_clip(kinevox):
    one, two = photo(kinevox, "one@2x.png", "301x201"), photo(kinevox, "two.bmp", "64x200", "smptebars")
    images = [(), ("--image", one), ("--image", f"{one}@0:0.5"), ("--image", one, "--image", f"{two}@last")]
    assert len({pixels(kinevox, video(kinevox, *flags, "a fox", *SMALL)) for flags in images}) == len(images)


def test_a_dry_run_needs_no_weights_and_follows_the_photo(kinevox):
    tall = photo(kinevox, "tall.jpg", "360x640")
    report = video(
        kinevox, "a fox", "--dry-run", "--image", tall, "--seconds", "1", "--memory-limit", "6GiB", model=None
    )
    assert (report["width"], report["height"], report["frames"], report["fps"]) == (512, 896, 25, 24)
    assert not report["on_disk"]
    assert report["plan"]["streamed_blocks"] > 40
    assert report["plan"]["peak_bytes"] <= 6 << 30
    assert kinevox.files() == []


def test_what_cannot_fit_is_refused_before_any_download(kinevox):
    too_large = ("--resolution", "1080p", "--seconds", "20", "--memory-limit", "6GiB")
    assert "frames would fit" in refusal(kinevox, "a fox", *too_large, model=None)


def test_only_ltx_2_5_chooses_a_length(kinevox):
    chosen = ("a fox", "--size", "64x64", "--seconds", "auto", "--fps", "2")
    report = video(kinevox, *chosen, model=LTX_2_5)
    assert int(probe(kinevox.folder / report["output"])["streams"][0]["nb_read_frames"]) == report["frames"]
    assert "LTX-2.5" in refusal(kinevox, *chosen)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("a fox", "--size", "960x540"), "960x512 or 960x576"),
        (("a fox", "--image", "absent.png"), "absent.png"),
        (("a fox", "--image", __file__), "not a picture"),
        (("a fox", "-o", "fox.gif"), ".mp4"),
        (("a fox", "--dry-run", "--save-embeddings", "x"), "dry run"),
        (("a fox", *SMALL, "--save-embeddings", "absent/x"), "absent/x"),
        (("a fox", "--dry-run", "-o", "absent/x.mp4"), "absent/x.mp4"),
        (("qz " * 2000, "--dry-run"), "the text encoder takes 1024"),
        (SMALL, "no prompt"),
        (("qz " * 2000, *SMALL), "the text encoder takes 1024"),
    ],
)
def test_a_bad_request_is_refused(kinevox, arguments, words):
    assert words in refusal(kinevox, *arguments)


def test_a_dry_run_names_what_a_folder_lacks(kinevox):
    model = shutil.copytree(LTX_2_3, kinevox.root / "model", ignore=shutil.ignore_patterns("*upscaler*"))
    assert "upscaler" in video(kinevox, "a fox", "--dry-run", model=model, status=1)["error"]["message"]


def test_a_clip_with_no_sound_has_the_same_picture(kinevox):
    silent = video(kinevox, "a fox", *SMALL, "--no-sound")
    streams = probe(kinevox.folder / silent["output"])["streams"]
    assert (silent["sound"], [stream["codec_type"] for stream in streams]) == (False, ["video"])
    assert pixels(kinevox, silent) == pixels(kinevox, video(kinevox, "a fox", *SMALL))
    assert "keeps its sound" in refusal(kinevox, "a fox", "--no-sound", "--audio", kinevox.record("a.wav"))


def test_a_bad_soundtrack_does_not_cost_the_picture(kinevox):
    model = shutil.copytree(LTX_2_5, kinevox.root / "model")
    (file,) = model.glob("vae/*audio*")
    content = file.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    file.write_bytes(content[:start].ljust(len(content), b"\xff"))  # Every weight is NaN.
    result = kinevox.run("video", "a fox", *SMALL, "--model", model, "--json")
    assert not json.loads(result.stdout)["sound"]
    assert "silent" in result.stderr
    assert "audio decoder" in result.stderr
    assert len(pixels(kinevox, json.loads(result.stdout))) == 128 * 64 * 9 * 3


def test_ctrl_c_leaves_nothing(kinevox):
    process = kinevox.start("video", "a fox", "--model", LTX_2_3, "--resolution", "1080p")
    while b"Stage 1: step 1 of 8" not in process.stderr.readline():
        assert process.poll() is None
    os.kill(process.pid, signal.SIGINT)
    assert process.wait(TIMEOUT) == 130
    assert kinevox.files() == []
