"""`--lora`, and the options of a guided model."""

import shutil

import pytest

from driver import MODELS
from visual import make, pixels, refused

STYLE, MOTION = (MODELS / "loras" / f"{name}.safetensors" for name in ("style", "motion"))
FOX = ("video", "a fox", "--size", "64x64", "--frames", "9")
DISTILLED = (*FOX, "--model", MODELS / "ltx-2.3")
GUIDED = (*FOX, "--model", MODELS / "ltx-2.3-dev")


def test_loras_stack_at_their_strengths(kinevox):
    def with_loras(*loras):
        return pixels(kinevox, make(kinevox, *DISTILLED, *(word for lora in loras for word in ("--lora", lora))))

    plain, styled = with_loras(), with_loras(STYLE)
    assert len({plain, styled, with_loras(f"{STYLE}:0.5"), with_loras(STYLE, MOTION)}) == 4
    assert with_loras(f"{STYLE}:0") == plain


def test_each_lora_is_reported_and_a_colon_may_be_the_files_own(kinevox):
    odd = shutil.copy(MOTION, kinevox.root / "take:2")
    report = make(kinevox, *DISTILLED, "--lora", f"{STYLE}:0.8", "--lora", odd)
    assert [(lora["name"], lora["strength"]) for lora in report["loras"]] == [(STYLE.name, 0.8), ("take:2", 1)]
    for lora in report["loras"]:
        assert lora["matched"] == lora["tensors"] > 0
        assert (
            "LoRA {name} at strength {strength:g}: {matched} of {tensors} tensors matched".format(**lora)
            in report["stderr"]
        )


@pytest.mark.parametrize(
    "lora",
    [
        "absent.safetensors",
        ":0.5",
        f"{STYLE}:99",
        f"{STYLE}:nan",
        __file__,
        MODELS / "ltx-2.3" / "ltx-2.3-spatial-upscaler-x2-1.1.safetensors",
    ],
    ids=["absent", "nameless", "too-strong", "nan", "not-safetensors", "no-match"],
)
def test_what_is_no_usable_lora_is_refused(kinevox, lora):
    assert refused(kinevox, *DISTILLED, "--lora", lora)["field"] == "lora"


OPTIONS = {
    "--steps": "3",
    "--negative-prompt": "rain",
    "--cfg-scale": "5",
    "--audio-cfg-scale": "2",
    "--stg-scale": "0",
}


@pytest.mark.parametrize("flag", OPTIONS)
def test_a_distilled_model_refuses_guidance_before_any_download(kinevox, flag):
    error = refused(kinevox, *FOX, flag, OPTIONS[flag])
    assert error["field"] == flag[2:].replace("-", "_")
    assert "ltx-2.3-dev" in error["message"]


def test_each_option_changes_a_guided_clip(kinevox):
    def made(options):
        report = make(kinevox, *GUIDED, "--no-metadata", *(word for pair in options.items() for word in pair))
        return (kinevox.folder / report["output"]).read_bytes()

    few = {"--steps": "2"}
    assert len({made(few), *(made(few | {flag: value}) for flag, value in OPTIONS.items())}) == len(OPTIONS) + 1


def test_a_folder_with_both_models_is_guided_when_guidance_is_given(kinevox):
    both = shutil.copytree(MODELS / "ltx-2.3", kinevox.root / "both")
    shutil.copytree(MODELS / "ltx-2.3-dev", both, dirs_exist_ok=True)
    for alone, options in ((DISTILLED, ()), (GUIDED, ("--steps", "2"))):
        expected = pixels(kinevox, make(kinevox, *alone, *options))
        assert pixels(kinevox, make(kinevox, *FOX, "--model", both, *options)) == expected
