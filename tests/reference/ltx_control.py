"""Stores the control frames that LTX Desktop makes with OpenCV and with transformers' DPT-Hybrid, on the tiny model."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch
from ltx_sampling_common import save
from PIL import Image
from transformers import DPTConfig, DPTForDepthEstimation, DPTImageProcessor

from tools.dpt import checkpoint
from tools.dpt.layout import dpt_parameters
from tools.random_weights import noise


def scene(height, width):
    """Rings, bars and grain, so that edges run every way, and are strong, weak and tied."""
    y, x = np.mgrid[:height, :width]
    rings = np.sin(np.hypot(x - 30, y - 20) / 2.5) * (20 + x)
    bars = ((x + y) // 9 % 2) * (x > width / 2) * 60 + (y // 7 % 2) * (x < 12) * 90
    grain = noise("grain", (height, width, 3), 22) * (y > height / 2)[..., None]
    colours = np.stack([120 + rings, 80 + bars + rings / 3, 200 - 2 * y + bars], -1)
    return np.clip(colours + grain, 0, 255).astype(np.uint8)


def edges(rgb):
    height, width, _ = rgb.shape
    padded = np.pad(rgb, [(0, -height % 64), (0, -width % 64), (0, 0)], mode="edge")
    found = cv2.Canny(cv2.cvtColor(padded, cv2.COLOR_RGB2GRAY), 100, 200)[:height, :width]
    assert 0.1 < (found == 255).mean() < 0.5
    return found


def painted(depth):
    levels = np.clip((depth - depth.min()) / (depth.max() - depth.min()) * 255, 0, 255).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def depths(folder, rgb):
    """The frame is wider and lower than the network's square, so that it is both shrunk and stretched."""
    model, report = DPTForDepthEstimation.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values()), report
    processor = DPTImageProcessor.from_pretrained(folder)
    pixels = processor(images=Image.fromarray(rgb), return_tensors="pt").pixel_values
    bicubic = processor(images=Image.fromarray(rgb), resample=3, return_tensors="pt").pixel_values
    square = model.eval()(pixels).predicted_depth[:, None]
    assert 0.5 < (square > 0).float().mean() < 1, "the last ReLU should hide some of it, and not most"
    depth = torch.nn.functional.interpolate(square, size=rgb.shape[:2], mode="bilinear")[0, 0]
    return {
        "input": ((pixels.permute(0, 2, 3, 1) + 1) * 127.5).round().byte(),
        "bicubic_input": ((bicubic.permute(0, 2, 3, 1) + 1) * 127.5).round().byte(),
        "square": square.permute(0, 2, 3, 1),
        "depth": depth,
        "painted": painted(depth.numpy()),
    }


def check_real_layout():
    with torch.device("meta"):
        model = DPTForDepthEstimation(DPTConfig(**checkpoint.REAL_SIZE))
    theirs = {name: tuple(tensor.shape) for name, tensor in model.state_dict().items()}
    assert theirs == {p.name: p.shape for p in dpt_parameters(checkpoint.REAL_SIZE)}
    print(f"At full size: {len(theirs)} tensors, {model.num_parameters()} values")


if __name__ == "__main__":
    torch.set_num_threads(1)
    check_real_layout()
    frame, on_grid, ramp = scene(50, 101), scene(64, 64), np.arange(256, dtype=np.float32)[None]
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        checkpoint.write_model(checkpoint.TINY, Path(scratch))
        tensors = depths(scratch, frame)
    tensors |= {"frame": frame, "frame/edges": edges(frame), "on_grid": on_grid, "on_grid/edges": edges(on_grid)}
    tensors["ramp/painted"] = painted(ramp)
    save("control", {name: torch.as_tensor(values) for name, values in tensors.items()})
