"""What the verbs for clips and images share: their arguments, their outputs' names, and care for their inputs."""

import os
import shutil

import pytest

from driver import MODELS, PIPER
from visual import clip, contents, make, photo, refused

LTX = ("--model", MODELS / "ltx-2.3")
PROMPT = ("--prompt", "a fox", *LTX)
RETAKE = ("retake", "in.mp4", "--start", "0.25", "--end", "0.5", *PROMPT)


@pytest.fixture(autouse=True)
def source(kinevox):
    return clip(kinevox.folder / "in.mp4")


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        (("retake", "--start", "0", "--end", "1", *PROMPT), "clip"),
        (("retake", "absent.mp4", "--start", "0", "--end", "1", *PROMPT), "clip"),
        (("retake", "in.mp4", "--end", "1", *PROMPT), "start"),
        (("retake", "in.mp4", "--start", "0", *PROMPT), "end"),
        (("retake", "in.mp4", "--start", "0:61", "--end", "1", *PROMPT), "start"),
        (("retake", "in.mp4", "--start", "0.5", "--end", "0.25", *PROMPT), "end"),
        ((*RETAKE, "--tracks", "subtitles"), "tracks"),
        ((*RETAKE, "-o", "out.mov"), "output"),
        ((*RETAKE, "--size", "64x64"), None),
        (("extend", "in.mp4", *LTX), "prompt"),
        (("extend", "in.mp4", "--at", "middle", *PROMPT), "at"),
        (("extend", "in.mp4", "--seconds", "auto", *PROMPT), "seconds"),
        (("bridge", "in.mp4", *PROMPT), "next_clip"),
        (("bridge", "in.mp4", "absent.mp4", *PROMPT), "next_clip"),
        (("video", "a hen", *PROMPT), "prompt"),
        (("video", *PROMPT, "--audio", "absent.wav"), "audio"),
        (("video", *PROMPT, "--control-type", "canny"), "control_type"),
        (("video", *PROMPT, "--control-lora", "in.mp4"), "control_lora"),
        (("video", *PROMPT, "--control", "in.mp4", "--control-type", "pose"), "control_type"),
        (("video", *PROMPT, "--control", "in.mp4", "--control-strength", "2"), "control_strength"),
    ],
)
def test_a_mistake_is_refused_by_its_field(kinevox, arguments, field):
    assert refused(kinevox, *arguments)["field"] == field


@pytest.mark.parametrize(
    "arguments",
    [
        RETAKE,
        ("extend", "in.mp4", *PROMPT),
        ("bridge", "other.mp4", "in.mp4", *PROMPT),
        ("video", *PROMPT, "--audio", "in.mp4"),
        ("video", *PROMPT, "--control", "in.mp4"),
        ("video", *PROMPT, "--lora", "in.mp4:0.5"),
        ("talk", "--image", "other.mp4", "--audio", "in.mp4", *LTX),
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_input_is_never_the_output_by_any_name(kinevox, source, arguments):
    os.link(source, kinevox.folder / "hard.mp4")
    (kinevox.folder / "soft.mp4").symlink_to("in.mp4")
    for output in ("in.mp4", "../work/in.mp4", "hard.mp4", "soft.mp4"):
        assert refused(kinevox, *arguments, "-o", output)["field"] == "output"


def test_stray_words_are_sent_to_their_option(kinevox):
    assert "after --prompt" in refused(kinevox, "extend", "in.mp4", "a fox")["message"]
    assert "after --text" in refused(kinevox, "talk", "--image", "me.jpg", "Hello.")["message"]


def test_a_script_or_a_picture_is_never_the_output(kinevox):
    picture = shutil.copy(photo(kinevox, "me.png", "64x64"), kinevox.folder)
    (kinevox.folder / "script.txt").write_text("Hello.")
    (kinevox.folder / "link.mp4").symlink_to("script.txt")
    talk = ("talk", "--image", picture, "--file", "script.txt", "--voice", PIPER, *LTX)
    assert refused(kinevox, *talk, "-o", "link.mp4")["field"] == "output"
    assert refused(kinevox, "image", "a fox", "--image", picture, "-o", "me.png")["field"] == "output"


def test_a_default_name_follows_the_clip_and_replaces_nothing(kinevox, source):
    shutil.copy(source, kinevox.folder / "bridge.mp4")
    (kinevox.folder / "in-retake.mp4").symlink_to("in.mp4")
    before = contents(kinevox)
    short = ("--seconds", "0.3", *PROMPT)
    commands = [RETAKE, ("extend", "in.mp4", *short), ("bridge", "bridge.mp4", "in.mp4", *short)]
    outputs = [make(kinevox, *command)["output"] for command in commands]
    assert outputs == ["in-retake-2.mp4", "in-extended.mp4", "bridge-2.mp4"]
    assert contents(kinevox).items() >= before.items()


def test_a_dry_run_and_the_result_tell_the_window_and_the_span(kinevox):
    timed = ("retake", "in.mp4", "--start", "0:00.25", "--end", "0.5s", *PROMPT)
    plan = make(kinevox, *timed, "--dry-run")
    assert kinevox.files() == ["in.mp4"]
    assert b"64x64, 24 frames at 24 fps (1.0 s)" in kinevox.run(*timed, "--dry-run").stdout
    report = make(kinevox, *timed)
    for key in ("width", "height", "frames", "fps", "window", "parts"):
        assert report[key] == plan[key]
    assert report["span"] == {"first": 6, "end": 12}
    assert "in frames 6 to 11" in report["stderr"]
