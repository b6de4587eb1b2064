"""`kinevox extend` on the tiny models, with clips that show their own timing and colour."""

import pytest

from driver import ffmpeg
from editing import check_kept, check_made, check_sound_kept, level, make, sound_of, within
from footage import make_clip, read_clip


@pytest.mark.parametrize("at", ["end", "start"])
def test_the_source_is_whole_and_in_sync_beside_the_new_frames(kinevox, at):
    source = make_clip(kinevox.root / "in.mp4", frames=30, fps=25, size=(90, 50), flashes=(5, 20))
    report = make(kinevox, "extend", source, "--seconds", 0.8, "--at", at)
    result = read_clip(report["path"])
    kept, made = (0, 30) if at == "end" else (20, 0)
    assert (result.size, report["frames"], report["span"]) == ((90, 50), 50, {"first": made, "end": made + 20})
    assert result.times == pytest.approx([frame / 25 for frame in range(50)], abs=0.001)
    assert result.duration == pytest.approx(2, abs=0.01)
    check_kept(result, kept, range(30))
    check_made(result, made, made + 20)
    start = kept / 25 + 0.05
    for times in (result.flashes, result.beeps):
        assert within(times, start, start + 1.1) == pytest.approx([(kept + 5) / 25, (kept + 20) / 25], abs=0.002)
    check_sound_kept(result, start, read_clip(source), 0.05, 1.1)
    assert level(sound_of(result, made / 25 + 0.74, made / 25 + 0.78)) > 0.01


def test_repeated_extension_does_not_drift_the_source(kinevox):
    clip = make_clip(kinevox.root / "in.mp4", frames=12, flashes=(6,), matrix="bt601", variable=True)
    for turn, at in enumerate(["end", "start", "end", "start"]):
        clip = make(kinevox, "extend", clip, "--seconds", 0.2, "--at", at, output=f"{turn}.mp4")["path"]
    result = read_clip(clip)
    assert len(result.frames) == 12 + 4 * 4
    check_kept(result, 8, range(12))
    flash = result.times[8 + 6]
    assert within(result.beeps, flash - 0.2, flash + 0.2) == pytest.approx([flash], abs=0.003)


@pytest.mark.parametrize("at", ["end", "start"])
def test_one_silent_frame_is_enough(kinevox, at):
    source = make_clip(kinevox.root / "in.mp4", frames=1, size=(96, 64), channels=0)
    result = read_clip(make(kinevox, "extend", source, "--seconds", 0.125, "--at", at)["path"])
    assert (len(result.frames), result.sound_stream) == (4, None)
    check_kept(result, 0 if at == "end" else 3, [0])


def test_the_window_does_not_grow_with_the_source(kinevox):
    reports = []
    for seconds in (10, 600):
        source = kinevox.root / f"{seconds}.mp4"
        sources = ("-f", "lavfi", "-i", f"color=s=32x32:r=8:d={seconds}")
        ffmpeg(*sources, "-preset", "ultrafast", source)
        reports.append(make(kinevox, "extend", source, "--seconds", 1))
    assert [report["frames"] for report in reports] == [88, 4808]
    assert reports[0]["window"] == reports[1]["window"] == {"width": 32, "height": 32, "frames": 33}
    assert reports[1]["peak_memory_bytes"] < 1.1 * reports[0]["peak_memory_bytes"]
