"""GGUF files in a ComfyUI models folder, and `--quantize-text`, on the tiny models."""

import json
import shutil

import pytest

from driver import MODELS
from test_quantize import distance
from test_video import SMALL, probe, refusal, video

COMFY = MODELS / "ltx-2.3-gguf"
TRANSFORMER = "unet/ltx-2.3-22b-distilled-1.1-Q8_0.gguf"
GEMMA = "text_encoders/gemma-3-12b-it-Q8_0.gguf"
WIDENED = MODELS / "ltx-2.3-gguf-widened"  # The same values in Lightricks' layout.


def plan(kinevox, model, *options):
    return video(kinevox, "a fox", *SMALL, "--dry-run", *options, model=model)


@pytest.fixture
def comfy(kinevox):
    return shutil.copytree(COMFY, kinevox.root / "ComfyUI" / "models")


@pytest.mark.parametrize("engine", ["torch", "mlx"])
def test_gguf_files_make_the_clip_that_their_values_do(kinevox, engine):
    options = ("a fox in the  snow", *SMALL, "--engine", engine, "--device", "cpu")
    report = video(kinevox, *options, model=COMFY / TRANSFORMER)
    assert (report["quantize"], report["quantize_text"], report["encoder"]) == ("Q8_0", "Q8_0", "libx264")
    assert "GGUF's Q8_0" in report["quality_warning"]
    recipe = json.loads(probe(kinevox.folder / report["output"])["format"]["tags"]["comment"])
    assert (recipe["quantize"], recipe["quantize_text"]) == ("Q8_0", "Q8_0")
    assert distance(kinevox, report, video(kinevox, *options, model=WIDENED)) == 0


def test_a_lora_and_a_named_text_encoder_have_their_effect(kinevox):
    options = ("a fox", *SMALL, "--device", "cpu")
    lora = ("--lora", MODELS / "loras" / "motion.safetensors")
    adapted = video(kinevox, *options, *lora, model=COMFY / TRANSFORMER)
    expected = video(kinevox, *options, *lora, "--text-encoder", COMFY / GEMMA, model=WIDENED)
    assert adapted["loras"][0]["matched"] == adapted["loras"][0]["tensors"]
    assert (expected["quantize"], expected["quantize_text"]) == ("none", "Q8_0")
    assert distance(kinevox, adapted, expected) == 0
    assert distance(kinevox, adapted, video(kinevox, *options, model=COMFY / TRANSFORMER)) > 0


def test_the_plan_counts_the_bytes_that_are_stored(kinevox):
    options = ("--device", "cpu", "--memory-limit", "8GiB")
    mixed = plan(kinevox, MODELS / "hollow/ltx-2.3-gguf/unet/ltx-2.3-22b-distilled-1.1-Q4_K.gguf", *options)
    assert (mixed["quantize"], mixed["quantize_text"]) == ("Q4_K", "Q4_K")
    eight, four = (plan(kinevox, MODELS / "hollow/ltx-2.3", *options, "--quantize", bits) for bits in ("8", "4"))
    assert eight["plan"]["resident_blocks"] < mixed["plan"]["resident_blocks"] < four["plan"]["resident_blocks"]


def test_a_missing_part_is_named_or_taken_from_the_whole_checkpoint(kinevox, comfy):
    (comfy / "vae/LTX23_audio_vae_bf16.safetensors").unlink()
    error = json.loads(kinevox.run("video", "a fox", "--json", "--model", comfy / TRANSFORMER, status=1).stdout)
    assert "audio_vae.safetensors is near it" in error["error"]["message"]
    shutil.copytree(WIDENED, comfy / "checkpoints")
    report = video(kinevox, "a fox", *SMALL, model=comfy / TRANSFORMER)
    assert (report["sound"], report["quantize"], report["quantize_text"]) == (True, "Q8_0", "none")


def test_parts_are_found_from_a_subfolder_and_the_name_tells_a_guided_model(kinevox, comfy):
    (comfy / "unet/ltx/new").mkdir(parents=True)
    moved = (comfy / TRANSFORMER).rename(comfy / "unet/ltx/new/My Film.GGUF")
    assert plan(kinevox, moved)["on_disk"]
    assert "distilled model" in refusal(kinevox, "a fox", "--steps", "4", model=moved)
    guided = moved.rename(moved.with_name("ltx-2.3-22b-dev-Q8_0.gguf"))
    assert not plan(kinevox, guided, "--steps", "4")["on_disk"]  # Its second stage's LoRA would be fetched.


@pytest.mark.parametrize(
    ("model", "options", "status", "words"),
    [
        (COMFY / GEMMA, (), 1, "a text encoder, which --text-encoder takes"),
        (COMFY / TRANSFORMER, ("--text-encoder", COMFY / TRANSFORMER), 1, "its architecture is ltxv"),
        (COMFY / TRANSFORMER, ("--text-encoder", "absent.gguf"), 2, "no file or folder called absent.gguf"),
        (MODELS / "ltx-2.5", ("--text-encoder", COMFY / GEMMA), 2, "reads for LTX-2.5"),
        (COMFY / TRANSFORMER, ("--quantize", "4"), 2, "stored with the quantisation Q8_0"),
        (COMFY / TRANSFORMER, ("--quantize-text", "4"), 2, "stored with the quantisation Q8_0"),
        (WIDENED, ("--quantize", "Q8_0"), 2, "Use fp8, 8, 4 or none"),
        (WIDENED, ("--quantize-text", "fp8"), 2, "Use 8, 4 or none"),
        (WIDENED, ("--quantize-text", "8", "--embeddings", COMFY / GEMMA), 2, "No text encoder runs"),
    ],
)
def test_what_cannot_work_is_refused(kinevox, model, options, status, words):
    result = kinevox.run("video", "a fox", *SMALL, "--model", model, *options, status=status)
    assert words in result.stderr
    assert not [*kinevox.folder.glob("*.mp4")]


def test_a_rounded_text_encoder_is_named_and_has_embeddings_of_its_own(kinevox):
    plain, eight, four = (
        video(kinevox, "a fox", *SMALL, "--quantize-text", bits, model=WIDENED) for bits in ("none", "8", "4")
    )
    assert [report["quantize_text"] for report in (plain, eight, four)] == ["none", "8", "4"]
    assert all(report["prompt_encoded"] for report in (plain, eight, four))
    assert "quality_warning" not in plain
    assert "The text encoder's weights are rounded to 4 bits" in four["quality_warning"]
    assert 0 < distance(kinevox, plain, eight) < distance(kinevox, plain, four)
