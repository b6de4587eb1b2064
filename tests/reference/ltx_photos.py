"""How LTX-2 prepares a photo. It needs `ltx_pipelines` on the path, as the other LTX scripts do."""

from pathlib import Path

import numpy as np
import torch
from ltx_pipelines.utils.media_io.decode import preprocess
from ltx_pipelines.utils.media_io.resize import resize_and_center_crop
from safetensors.numpy import save_file

y, x = np.mgrid[:45, :71]
photo = np.stack([127 + 120 * np.sin(x / 5), 255 * y / 45, 127 + 120 * np.cos((x + y) / 9)], -1).astype(np.uint8)
tensors = {"photo": photo, **{f"crf{crf}": preprocess(photo, crf) for crf in (18, 33)}}
for height, width in ((16, 16), (12, 40), (64, 64)):
    resized = resize_and_center_crop(torch.tensor(photo, dtype=torch.float32), height, width)
    tensors[f"{width}x{height}"] = (resized[0, :, 0].permute(1, 2, 0) / 127.5 - 1).numpy()
target = Path(__file__).parents[1] / "fixtures/ltx/photos.safetensors"
save_file({name: np.ascontiguousarray(values) for name, values in tensors.items()}, target)
