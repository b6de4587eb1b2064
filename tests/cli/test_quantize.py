"""`--quantize` and Lightricks' fp8 files, on the tiny models."""

import json

import numpy as np
import pytest

from driver import MODELS
from test_video import SMALL, pixels, probe, refusal, video

FP8_FOLDER = MODELS / "ltx-2.3-fp8"


def distance(kinevox, one, other):
    a, b = (np.frombuffer(pixels(kinevox, report), np.uint8).astype(float) for report in (one, other))
    return np.abs(a - b).mean()


def test_each_form_is_named_and_makes_nearly_the_plain_clip(kinevox):
    plain = video(kinevox, "a fox", *SMALL)
    assert plain["quantize"] == "none"
    assert "quality_warning" not in plain
    unrelated = distance(
        kinevox,
        plain,
        json.loads(
            kinevox.run("video", "a fox", *SMALL, "--json", "--seed", "2", "--model", MODELS / "ltx-2.3").stdout
        ),
    )
    for form in ("fp8", "8", "4"):
        report = video(kinevox, "a fox", *SMALL, "--quantize", form)
        assert report["quantize"] == form
        assert f"rounded to {form}" in report["quality_warning"]
        assert json.loads(probe(kinevox.folder / report["output"])["format"]["tags"]["comment"])["quantize"] == form
        assert 0 < distance(kinevox, plain, report) < unrelated / 2


def test_an_fp8_file_is_used_as_it_is_stored(kinevox):
    stored = video(kinevox, "a fox", *SMALL, model=FP8_FOLDER)
    assert stored["quantize"] == "fp8"
    assert "fp8" in stored["quality_warning"]
    assert distance(kinevox, stored, video(kinevox, "a fox", *SMALL, "--quantize", "fp8", model=FP8_FOLDER)) == 0


@pytest.mark.parametrize(("model", "form"), [("ltx-2.3-fp8", "4"), ("ltx-2.3-fp8", "none"), ("ltx-2.3-mlx-q8", "fp8")])
def test_a_quantised_file_takes_no_other_form(kinevox, model, form):
    assert "are stored with the quantisation" in refusal(
        kinevox, "a fox", *SMALL, "--quantize", form, model=MODELS / model
    )


def test_an_unknown_form_is_refused(kinevox):
    assert "Use fp8, 8, 4 or none" in refusal(kinevox, "a fox", *SMALL, "--quantize", "2")


@pytest.mark.parametrize("model", [None, MODELS / "hollow" / "ltx-2.3"])
def test_the_plan_keeps_more_of_smaller_blocks(kinevox, model):
    options = ("a fox", "--dry-run", "--device", "cpu", "--memory-limit", "8GiB", "--size", "256x256", "--frames", "9")
    plans = {form: video(kinevox, *options, "--quantize", form, model=model)["plan"] for form in ("none", "8", "4")}
    assert plans["none"]["resident_blocks"] < plans["8"]["resident_blocks"] < plans["4"]["resident_blocks"]
