"""`kinevox bridge` on the tiny models, with clips that show their own timing and colour."""

import numpy as np
import pytest

from editing import GUIDED, check_kept, check_made, check_sound_kept, level, make, sound_of, within
from footage import make_clip, read_clip


def test_both_clips_are_whole_at_the_first_ones_size_and_rate(kinevox):
    first = make_clip(kinevox.root / "a.mp4", frames=24, size=(180, 120), flashes=(12,))
    second = make_clip(kinevox.root / "b.mp4", frames=12, fps=12, size=(360, 240), flashes=(6,), sample_rate=44100)
    report = make(kinevox, "bridge", first, second, "--seconds", 0.5)
    result = read_clip(report["path"])
    assert (result.size, report["frames"], report["span"]) == ((180, 120), 60, {"first": 24, "end": 36})
    assert report["window"] == {"width": 192, "height": 128, "frames": 17}
    assert result.duration == pytest.approx(2.5, abs=0.01)
    check_kept(result, 0, range(24))
    check_made(result, 24, 36)
    check_kept(result, 36, [frame // 2 for frame in range(24)])
    for times in (result.flashes, result.beeps):
        assert within(times, 0, 0.95) + within(times, 1.55, 3) == pytest.approx([0.5, 2], abs=0.002)
    check_sound_kept(result, 0, read_clip(first), 0, 0.95)
    assert level(sound_of(result, 1.05, 1.45)) > 0.01


def test_the_gap_depends_on_the_frames_on_either_side_and_on_no_others(kinevox):
    def gap(first_flashes, second_flashes):
        clip = {
            "frames": 4,
            "size": (64, 64),
            "channels": 0,
            "codec": ("-c:v", "libx264", "-qp", "0", "-pix_fmt", "yuv420p"),
        }
        first = make_clip(kinevox.root / "a.mp4", flashes=first_flashes, **clip)
        second = make_clip(kinevox.root / "b.mp4", flashes=second_flashes, **clip)
        return read_clip(make(kinevox, "bridge", first, second, "--seconds", 0.25)["path"]).frames[4:10].astype(int)

    plain = gap((), ())
    unrelated, last, first = (np.abs(gap(*lit) - plain).mean() for lit in (((2,), (1,)), ((3,), ()), ((), (0,))))
    assert min(last, first) > 2 * unrelated


def test_the_guided_model_bridges_from_a_silent_clip(kinevox):
    first = make_clip(kinevox.root / "a.mp4", frames=6, channels=0)
    second = make_clip(kinevox.root / "b.mp4", frames=12, flashes=(6,))
    result = read_clip(make(kinevox, "bridge", first, second, "--seconds", 0.25, "--steps", 2, model=GUIDED)["path"])
    check_kept(result, 12, range(12))
    assert level(sound_of(result, 0, 0.2)) < 0.001
    assert within(result.beeps, 0.55, 1) == pytest.approx([0.75], abs=0.002)
