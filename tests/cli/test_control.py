"""LoRAs, control videos and the guided model, on the tiny models."""

import pytest

from driver import MODELS, ffmpeg
from editing import GUIDED, make, refusal
from footage import make_clip, read_clip

SMALL = ("--size", "64x64", "--frames", 9)
STYLE, MOTION = MODELS / "loras" / "style.safetensors", MODELS / "loras" / "motion.safetensors"


def pixels(kinevox, *arguments, **options):
    return read_clip(make(kinevox, "video", *arguments, **options)["path"]).frames.tobytes()


def test_loras_stack_and_one_of_no_strength_changes_nothing(kinevox):
    report = make(kinevox, "video", *SMALL, "--lora", f"{STYLE}:0.5", "--lora", MOTION)
    assert [(lora["name"], lora["strength"]) for lora in report["loras"]] == [(STYLE.name, 0.5), (MOTION.name, 1)]
    assert all(lora["matched"] == lora["tensors"] > 0 for lora in report["loras"])
    both, plain = read_clip(report["path"]).frames.tobytes(), pixels(kinevox, *SMALL)
    assert len({both, plain, pixels(kinevox, *SMALL, "--lora", f"{STYLE}:0.5")}) == 3
    assert pixels(kinevox, *SMALL, "--lora", f"{STYLE}:0") == plain


def test_a_file_that_matches_nothing_is_refused_by_a_dry_run(kinevox):
    other = next((MODELS / "ltx-2.3").glob("*upscaler*"))
    assert other.name in refusal(kinevox, "video", *SMALL, "--lora", other, "--dry-run")


def test_the_clip_has_the_size_length_and_rate_of_its_control_video(kinevox):
    control = make_clip(kinevox.root / "in.mp4", frames=11, fps=25, size=(100, 140), rotation=90)
    report = make(kinevox, "video", "--control", control)
    result = read_clip(report["path"])
    assert (result.size, report["window"]) == ((100, 140), {"width": 128, "height": 256, "frames": 17})
    assert result.times == pytest.approx([frame / 25 for frame in range(11)], abs=0.001)
    assert [lora["matched"] > 0 for lora in report["loras"]] == [True]

    report = make(kinevox, "video", "--control", control, "--size", "192x64", "--fps", 10, "--seconds", 1.2)
    result = read_clip(report["path"])
    assert (result.size, len(result.frames)) == ((192, 64), 12)
    assert "guides only the first" in report["stderr"]


def test_every_control_option_has_an_effect(kinevox):
    control = make_clip(kinevox.root / "a.mp4", frames=9, size=(120, 100))
    other = make_clip(kinevox.root / "b.mp4", frames=9, size=(120, 100), flashes=(8,))
    photo = kinevox.root / "photo.png"
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64", "-frames:v", 1, photo)
    options = [
        (),
        ("--control-type", "canny"),
        ("--control-type", "depth"),
        ("--control-strength", 0.5),
        ("--control-lora", STYLE),
        ("--control-one-stage",),
        ("--image", photo),
        ("--audio", other),
    ]
    results = {pixels(kinevox, "--control", control, *each) for each in options} | {pixels(kinevox, "--control", other)}
    assert len(results) == len(options) + 1


def test_every_guidance_option_has_an_effect(kinevox):
    def clip(*arguments):
        report = make(kinevox, "video", *SMALL, *arguments, model=GUIDED)
        result = read_clip(report["path"])
        return result.frames.tobytes() + result.sound.tobytes(), report["prompt_encoded"]

    options = [("--negative-prompt", "snow"), ("--negative-prompt", ""), ("--cfg-scale", 1), ("--audio-cfg-scale", 1)]
    results = [clip("--steps", 2), clip("--steps", 3)]
    results += [clip("--steps", 2, *each) for each in [*options, ("--stg-scale", 0)]]
    assert len({content for content, _ in results}) == len(results)
    assert [encoded for _, encoded in results] == [True, False, True, True, False, False, False]


@pytest.mark.parametrize("option", ["--steps", "--negative-prompt", "--cfg-scale", "--audio-cfg-scale", "--stg-scale"])
def test_a_distilled_model_refuses_guidance(kinevox, option):
    assert "ltx-2.3-dev" in refusal(kinevox, "video", *SMALL, option, 2)
