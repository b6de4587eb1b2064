"""`kinevox image` on the tiny model."""

import pytest

from driver import MODELS
from visual import make, photo, pixels, probe, refused

FOX = ("image", "a fox", "--model", MODELS / "z-image-turbo")
SMALL = (*FOX, "--size", "64x48", "--steps", "2")


@pytest.mark.parametrize(
    ("options", "output", "kind", "codec"),
    [
        ((), "image.png", "png", "png"),
        (("-o", "a.JPG", "--quality", "80"), "a.JPG", "jpeg", "mjpeg"),
        (("--format", "webp"), "image.webp", "webp", "webp"),
    ],
)
def test_the_name_and_the_format_agree(kinevox, options, output, kind, codec):
    report = make(kinevox, *SMALL, *options)
    assert [report[key] for key in ("output", "format", "width", "height", "steps")] == [output, kind, 64, 48, 2]
    (stream,) = probe(kinevox.folder / output)["streams"]
    assert (stream["codec_name"], stream["width"], stream["height"]) == (codec, 64, 48)
    assert "Denoising: step 1 of 2" in report["stderr"]
    assert f"Made 64x48 {kind} (2 steps)" in report["stderr"]


def test_a_seed_repeats_and_the_recipe_can_be_left_out(kinevox):
    first, again = make(kinevox, *SMALL), make(kinevox, *SMALL, "--no-metadata")
    assert kinevox.files() == ["image-2.png", "image.png"]
    assert pixels(kinevox, first) == pixels(kinevox, again)
    assert [b"a fox" in (kinevox.folder / report["output"]).read_bytes() for report in (first, again)] == [True, False]


def test_a_picture_to_start_from_gives_the_size_and_its_strength_matters(kinevox):
    start = ("--image", photo(kinevox, "start.png", "75x50"))
    weak, strong = (make(kinevox, *FOX, *start, "--strength", strength) for strength in ("0.3", "0.9"))
    assert (weak["width"], weak["height"]) == (75, 50)
    assert pixels(kinevox, weak) != pixels(kinevox, strong)


def test_a_dry_run_needs_no_weights(kinevox):
    report = make(kinevox, "image", "--prompt", "a fox", "--dry-run", "--size", "512x512", "--memory-limit", "6GiB")
    assert (report["model"], report["on_disk"], report["steps"]) == ("Tongyi-MAI/Z-Image-Turbo", False, 8)
    assert 0 < report["plan"]["peak_bytes"] <= 6 << 30
    assert kinevox.files() == []


@pytest.mark.parametrize(
    ("options", "field"),
    [
        (("-o", "a.gif"), "output"),
        (("-o", "a"), "output"),
        (("-o", "a.png", "--format", "jpeg"), "format"),
        (("--quality", "80"), "quality"),
        (("--strength", "0.5"), "strength"),
        (("--image", "absent.png"), "image"),
        (("--image", __file__), "image"),
        (("--size", "100x100"), "size"),
        (("--steps", "0"), "steps"),
    ],
)
def test_a_bad_request_is_refused(kinevox, options, field):
    assert refused(kinevox, *FOX, *options)["field"] == field
