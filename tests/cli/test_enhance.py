"""`video --enhance`. The tiny Gemma writes nonsense; tests/pipelines holds that against the reference's."""

import json

from driver import MODELS
from visual import make, photo, pixels, probe, refused

SMALL = ("--size", "64x64", "--frames", "9")
LTX = ("--model", MODELS / "ltx-2.3", *SMALL)


def test_the_clip_is_made_from_the_prompt_that_is_shown(kinevox):
    report = make(kinevox, "video", "a fox", *LTX, "--enhance")
    enhanced = report["enhanced_prompt"]
    assert enhanced[0].isalpha()
    assert f"The enhanced prompt: {enhanced}" in report["stderr"]
    assert json.loads(probe(kinevox.folder / report["output"])["format"]["tags"]["comment"])["prompt"] == enhanced
    again = make(kinevox, "video", enhanced, *LTX)
    assert "enhanced_prompt" not in again
    assert pixels(kinevox, again) == pixels(kinevox, report)


def test_engines_and_file_formats_agree(kinevox):
    def enhanced(model, *options):
        return make(kinevox, "video", "a fox", "--model", MODELS / model, *SMALL, "--enhance", *options)

    photo_given = ("--image", photo(kinevox, "a.png", "80x60"))
    widened = enhanced("ltx-2.3-gguf-widened")["enhanced_prompt"]
    assert enhanced("ltx-2.3-gguf-widened", "--engine", "mlx", "--device", "cpu")["enhanced_prompt"] == widened
    gguf = "ltx-2.3-gguf/unet/ltx-2.3-22b-distilled-1.1-Q8_0.gguf"
    assert enhanced(gguf)["enhanced_prompt"] == widened
    assert "does not see the photo" in enhanced(gguf, *photo_given)["stderr"]


def test_gemma_sees_the_first_frame(kinevox):
    def enhanced(source):
        image = photo(kinevox, f"{source}.png", "80x60", source)
        return make(kinevox, "video", "a fox", *LTX, "--enhance", "--image", image)["enhanced_prompt"]

    assert enhanced("testsrc") != enhanced("smptebars")


def test_ltx_2_5_needs_the_gemma_of_ltx_2_3(kinevox):
    command = ("video", "a fox", "--model", MODELS / "ltx-2.5", *SMALL, "--enhance")
    assert "kinevox pull ltx-2.3" in refused(kinevox, *command)["message"]
    kinevox.environment["KINEVOX_MODEL_PATH"] = str(MODELS / "ltx-2.3")
    assert make(kinevox, *command)["enhanced_prompt"]
