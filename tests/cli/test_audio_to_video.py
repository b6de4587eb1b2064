"""`kinevox video --audio` on the tiny models."""

import numpy as np
import pytest

from driver import ffmpeg
from editing import GUIDED, level, make, refusal
from footage import make_clip, read_clip

SMALL = ("--size", "64x64")


def recording(kinevox, seconds, wave="0.4*sin(2*PI*(200+20*t)*t)", rate=24000):
    """A file and its mono samples. The pitch rises, so that they match at no shift but the right one."""
    path = kinevox.root / "sound.flac"
    ffmpeg("-y", "-f", "lavfi", "-i", f"aevalsrc='{wave}':s={rate}:d={seconds}", path)
    return path, np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), np.float32)


def check_heard(result, samples):
    heard = result.sound[: len(samples), 0]
    assert len(heard) == len(samples)
    for piece in np.array_split(heard - samples, 20):
        assert level(piece) < 0.02


def test_the_length_follows_the_sound_and_all_of_it_is_kept(kinevox):
    path, samples = recording(kinevox, 1.1, rate=44100)
    report = make(kinevox, "video", "--audio", path, *SMALL)
    result = read_clip(report["path"])
    assert (len(result.frames), report["frames"], report["window"]["frames"], report["parts"]) == (27, 27, 33, 1)
    assert (result.sound_stream["channels"], result.sound_stream["sample_rate"]) == (1, "44100")
    check_heard(result, samples)


def test_the_picture_follows_the_sound_and_the_image(kinevox):
    def frames(wave, *arguments):
        path, _ = recording(kinevox, 0.3, wave)
        return read_clip(make(kinevox, "video", "--audio", path, *SMALL, *arguments)["path"]).frames.tobytes()

    photo = kinevox.root / "photo.png"
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64", "-frames:v", 1, photo)
    tone = "0.4*sin(3000*t)"
    assert frames(tone) == frames(tone)
    assert (
        len({frames(tone), frames("0"), frames(tone, "--image", photo), frames(tone, "--image", f"{photo}@last")}) == 4
    )


def test_a_given_length_cuts_the_sound_with_a_warning_or_outlasts_it(kinevox):
    path, samples = recording(kinevox, 1)
    report = make(kinevox, "video", "--audio", path, *SMALL, "--seconds", 0.5)
    assert (report["frames"], "is cut" in report["stderr"]) == (12, True)
    check_heard(read_clip(report["path"]), samples[:11000])
    report = make(kinevox, "video", "--audio", path, *SMALL, "--seconds", 1.5, "--steps", 2, model=GUIDED)
    assert (report["frames"], "is cut" in report["stderr"]) == (36, False)
    check_heard(read_clip(report["path"]), np.pad(samples, (0, 12000)))


def test_a_long_sound_is_chained_at_its_pauses_with_every_sample(kinevox):
    path, samples = recording(kinevox, 22.3, "0.4*sin(2*PI*(200+20*t)*t)*lt(mod(t,7.5),7)")
    report = make(kinevox, "video", "--audio", path, *SMALL, "--fps", 8)
    result = read_clip(report["path"])
    assert (report["parts"], report["window"]["frames"]) == (3, 65)
    assert result.times == pytest.approx([frame / 8 for frame in range(179)], abs=0.001)
    check_heard(result, samples)

    path, _ = recording(kinevox, 300, "0", rate=8000)
    plan = make(kinevox, "video", "--audio", path, *SMALL, "--dry-run")
    assert (plan["frames"], plan["parts"], plan["window"]["frames"]) == (7200, 30, 241)


def test_what_has_no_sound_is_refused(kinevox):
    silent = kinevox.root / "silent.mp4"
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:d=1", silent)
    assert "silent.mp4" in refusal(kinevox, "video", "--audio", silent, *SMALL)
    path, _ = recording(kinevox, 1)
    assert "none to guide" in refusal(kinevox, "video", "--audio", path, "--audio-cfg-scale", 2, model=GUIDED)


def test_a_clips_sound_keeps_its_late_start(kinevox):
    source = make_clip(kinevox.root / "late.mkv", frames=24, flashes=(18,), sound_delay=0.5)
    result = read_clip(make(kinevox, "video", "--audio", source, "--frames", 24, *SMALL)["path"])
    assert len(result.frames) == 24
    assert result.beeps == pytest.approx([18 / 24], abs=1 / 48)
