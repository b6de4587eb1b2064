"""`kinevox retake` on the tiny models, with clips that show their own timing and colour."""

import json
import subprocess

import numpy as np
import pytest

from driver import MODELS, ffmpeg
from editing import GUIDED, check_kept, check_made, check_sound_kept, level, make, refusal, sound_of, within
from footage import make_clip, read_clip

SPAN = ("--start", 1, "--end", 1.5)


def retake(kinevox, *arguments, model=MODELS / "ltx-2.3", **clip):
    source = make_clip(kinevox.root / "in.mp4", **({"flashes": (6, 30, 42)} | clip))
    report = make(kinevox, "retake", source, *arguments, model=model)
    return read_clip(source), read_clip(report["path"]), report


def test_a_rotated_clip_of_variable_rate_is_intact_outside_the_span(kinevox):
    clip = {"frames": 117, "fps": 30, "size": (72, 120), "rotation": 90, "variable": True, "flashes": (10, 100)}
    source, result, report = retake(kinevox, "--start", 2, "--end", 3, **clip)
    assert result.size == source.size == (report["width"], report["height"]) == (72, 120)
    assert len(result.frames) == report["frames"] == 117
    assert result.times == pytest.approx(source.times, abs=0.001)
    assert result.duration == pytest.approx(source.duration, abs=1 / 30)
    first, end = np.searchsorted(source.times, [2, 3])
    check_kept(result, 0, range(first - 1))
    check_made(result, first + 1, end - 1)
    check_kept(result, end + 1, range(end + 1, 117))
    for start, stop in ((0, 1.9), (3.1, 5)):
        (flash,) = within(result.flashes, start, stop)
        assert within(result.beeps, start, stop) == pytest.approx([flash], abs=0.002)
        check_sound_kept(result, start, source, start, stop - start)


@pytest.mark.parametrize("tracks", ["both", "picture", "sound"])
def test_only_the_span_of_the_chosen_tracks_changes(kinevox, tracks):
    source, result, report = retake(kinevox, *SPAN, "--tracks", tracks, model=MODELS / "ltx-2.5")
    assert (len(result.frames), report["span"]) == (48, {"first": 24, "end": 36})
    if tracks == "sound":
        check_kept(result, 0, range(48))
    else:
        check_kept(result, 0, range(24))
        check_made(result, 24, 36)
        check_kept(result, 36, range(36, 48))
    if tracks == "picture":
        check_sound_kept(result, 0, source, 0, 2)
    else:
        check_sound_kept(result, 0, source, 0, 0.95)
        assert level(sound_of(result, 1.05, 1.2)) > 0.01
        check_sound_kept(result, 1.55, source, 1.55, 0.45)


@pytest.mark.parametrize(
    "clip",
    [
        {"fps": "30000/1001", "matrix": "bt601", "full_range": True, "channels": 1, "sample_rate": 44100},
        {"fps": 120, "frames": 240, "flashes": (30,), "channels": 6},
    ],
)
def test_the_rate_and_the_channels_are_the_sources(kinevox, clip):
    source, result, report = retake(kinevox, *SPAN, **clip)
    assert result.times == pytest.approx(source.times, abs=0.001)
    assert report["frames"] == len(source.frames)
    assert [result.sound_stream[key] for key in ("channels", "sample_rate")] == [
        source.sound_stream[key] for key in ("channels", "sample_rate")
    ]
    first, end = report["span"]["first"], report["span"]["end"]
    check_kept(result, 0, range(first))
    check_made(result, first, end)
    check_kept(result, end, range(end, len(source.frames)))
    assert result.beeps[0] == pytest.approx(result.flashes[0], abs=0.002)


@pytest.mark.parametrize(("size", "frames"), [("17x9", 1), ("2x2", 3)])
def test_no_clip_is_too_small(kinevox, size, frames):
    source = kinevox.root / "tiny.mp4"
    sources = ("-f", "lavfi", "-i", f"testsrc=s={size}:r=60", "-f", "lavfi", "-i", f"sine=d={frames / 60}")
    ffmpeg(*sources, "-frames:v", frames, "-pix_fmt", "yuv444p", source)
    result = read_clip(make(kinevox, "retake", source, "--start", 0, "--end", 9)["path"])
    assert ("{}x{}".format(*result.size), len(result.frames)) == (size, frames)


def test_a_silent_clip_gets_sound_only_if_that_is_asked_for(kinevox):
    _, result, report = retake(kinevox, *SPAN, channels=0)
    assert (result.sound_stream, report["sound"]) == (None, False)
    assert "has no sound" in report["stderr"]
    _, result, report = retake(kinevox, *SPAN, "--tracks", "sound", channels=0)
    assert level(sound_of(result, 0, 0.95)) + level(sound_of(result, 1.55, 2)) < 0.001
    assert level(sound_of(result, 1.05, 1.45)) > 0.01


def test_the_window_does_not_grow_with_the_source(kinevox):
    plans = []
    for seconds in (10, 600):
        source = kinevox.root / f"{seconds}.mp4"
        ffmpeg("-f", "lavfi", "-i", f"color=s=32x32:r=8:d={seconds}", "-preset", "ultrafast", source)
        plans.append(make(kinevox, "retake", source, "--start", seconds / 2, "--end", seconds / 2 + 1, "--dry-run"))
    assert [plan["frames"] for plan in plans] == [80, 4800]
    assert plans[0]["window"] == plans[1]["window"] == {"width": 32, "height": 32, "frames": 41}
    assert plans[0]["plan"]["peak_bytes"] == plans[1]["plan"]["peak_bytes"]


def test_the_model_works_at_the_resolution_that_fits(kinevox):
    source = kinevox.root / "4k.mp4"
    ffmpeg("-f", "lavfi", "-i", "color=s=3840x2160", "-frames:v", 2, "-preset", "ultrafast", source)

    def window(*arguments):
        plan = make(kinevox, "retake", source, "--start", 0, "--end", 1, "--dry-run", *arguments)
        assert (plan["width"], plan["height"]) == (3840, 2160)
        return plan["window"]["width"], plan["window"]["height"], plan["plan"]["peak_bytes"]

    full = window()
    assert full[:2] == (1920, 1088)
    assert window("--resolution", "540p")[:2] == (960, 544)
    assert window("--memory-limit", f"{full[2] * 0.9 / 2**20:.0f}MiB")[0] < 1920


def test_a_smaller_window_is_scaled_back(kinevox):
    clip = {"size": (1280, 720), "frames": 4, "flashes": ()}
    _, result, report = retake(kinevox, "--start", 1 / 24, "--end", 2 / 24, "--resolution", "540p", **clip)
    assert (result.size, report["window"]["width"]) == ((1280, 720), 960)
    check_made(result, 1, 2)
    check_kept(result, 2, [2, 3])


def test_the_guided_model_retakes_and_the_recipe_says_how(kinevox):
    _, result, report = retake(kinevox, *SPAN, "--steps", 2, model=GUIDED)
    check_kept(result, 0, range(24))
    check_made(result, 24, 36)
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_format", report["path"]]
    recipe = json.loads(json.loads(subprocess.check_output(command))["format"]["tags"]["comment"])
    wanted = {"kind": "retake", "model": "ltx-2.3-dev", "start": 1, "end": 1.5, "steps": 2}
    assert recipe | wanted == recipe


def test_what_cannot_be_done_is_refused_and_the_input_is_never_overwritten(kinevox):
    source = make_clip(kinevox.folder / "in.mp4")
    content = source.read_bytes()
    (kinevox.folder / "link.mp4").symlink_to(source)
    for output in ("in.mp4", "link.mp4"):
        assert "would be lost" in refusal(kinevox, "retake", source, *SPAN, output=output)
    assert source.read_bytes() == content
    assert "the clip lasts 2.000" in refusal(kinevox, "retake", source, "--start", 2, "--end", 3)
    assert "ltx-2.3-dev" in refusal(kinevox, "retake", source, *SPAN, "--steps", 8)
    (kinevox.root / "words.mp4").write_text("not a clip")
    assert "words.mp4" in refusal(kinevox, "retake", kinevox.root / "words.mp4", *SPAN)


# The model works at the mean rate, at which frames 10 and 11 fall on one frame of its own, and frame 12 has one alone.
@pytest.mark.parametrize(("long_frame", "first"), [(12, 12), (11, 10)])
def test_a_span_within_one_frame_of_a_variable_rate_replaces_that_frame(kinevox, long_frame, first):
    source = kinevox.root / "uneven.mp4"
    times = f"setpts='N+5*gt(N,{long_frame})'"  # It is shown for 0.2 seconds, from 0.4 or 0.37.
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64:r=30:d=1", "-vf", times, "-fps_mode", "passthrough", source)
    report = make(kinevox, "retake", source, "--start", 0.45, "--end", 0.5, "--tracks", "picture")
    assert (report["frames"], report["span"]) == (30, {"first": first, "end": long_frame + 1})
