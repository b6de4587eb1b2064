"""The same command gives the same output on both engines."""

import json

import numpy as np
import pytest

from driver import CUSTOM_VOICE, MODELS, PIPER, ffmpeg


@pytest.mark.parametrize("model", [PIPER, CUSTOM_VOICE, MODELS / "vibevoice"], ids=lambda path: path.name)
def test_say(kinevox, model):
    def say(engine):
        options = ("--model", model, "--engine", engine, "--device", "cpu", "--quantize", "none", "--seed", "1")
        report = kinevox.say("Hello there.", *options)
        assert report["engine"] == engine
        return np.frombuffer(report["samples"], np.int16).astype(float)

    torch = say("torch")
    # The pipelines' parity tolerance, and one step of rounding to 16 bits.
    np.testing.assert_allclose(say("mlx"), torch, rtol=0, atol=1e-4 * np.abs(torch).max() + 1)


def test_video(kinevox):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x64", "-frames:v", "1", kinevox.folder / "photo.png")
    clip = ("a fox", "--model", MODELS / "ltx-2.3", "--image", "photo.png", "--frames", "9", "--fps", "60")

    def make(engine, seed):
        kinevox.environment["KINEVOX_HOME"] = str(kinevox.root / engine)  # So that each encodes the prompt itself.
        options = ("--size", "64x64", "--engine", engine, "--device", "cpu", "--seed", seed, "--json")
        report = json.loads(kinevox.run("video", *clip, *options).stdout)
        assert report["engine"] == engine
        assert "as asked" in report["route_reason"]
        file = kinevox.folder / report["output"]
        picture = np.frombuffer(ffmpeg("-i", file, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"), np.uint8)
        return picture.astype(float), np.frombuffer(ffmpeg("-i", file, "-vn", "-f", "f32le", "-"), np.float32)

    # H.264 and AAC spread a difference in the last bit over a block, so the measure here is another seed's difference.
    # tests/models holds each engine's frames and samples to the reference before they are encoded.
    for torch, mlx, other_seed in zip(make("torch", "1"), make("mlx", "1"), make("torch", "2"), strict=True):
        assert np.abs(mlx - torch).mean() < np.abs(other_seed - torch).mean() / 10
