"""`kinevox video` on the tiny MLX repacks."""

import shutil

import pytest

from driver import MODELS
from test_video import SMALL, photo, video


def test_the_bf16_repack_makes_the_file_that_the_official_files_make(kinevox):
    options = ("a fox", *SMALL, "--image", photo(kinevox, "fox.png", "128x64"))
    reports = [video(kinevox, *options, model=MODELS / name) for name in ("ltx-2.3", "ltx-2.3-mlx")]
    official, repacked = ((kinevox.folder / report["output"]).read_bytes() for report in reports)
    assert reports[0]["output"] != reports[1]["output"] and official == repacked


@pytest.mark.parametrize("name", ["ltx-2.3-mlx-q8", "ltx-2.3-mlx-q4"])
def test_a_quantised_repack_makes_a_clip_with_sound(kinevox, name):
    report = video(kinevox, "a fox", *SMALL, model=MODELS / name)
    assert (report["frames"], report["sound"]) == (9, True)


def test_a_file_that_is_cut_short_is_named_before_any_work(kinevox):
    folder = shutil.copytree(MODELS / "ltx-2.3-mlx-q4", kinevox.root / "cut")
    with (folder / "transformer-distilled-1.1.safetensors").open("r+b") as file:
        file.truncate(1_000_000)
    error = video(kinevox, "a fox", *SMALL, "--dry-run", model=folder, status=1)["error"]
    assert "transformer-distilled-1.1.safetensors is cut short" in error["message"]
