"""Random LoRAs for the transformer, in the key style of Lightricks' trainer."""

import math
import re
from pathlib import Path

from tools.ltx.checkpoint import TINY, File, write_file
from tools.ltx.transformer_layout import transformer_parameters
from tools.parameters import Json, Parameter

EVERY_LAYER = ".*"
VIDEO_BLOCKS = r"transformer_blocks\.\d+\.(attn[12]\.to_([qkv]|out\.0)|ff\..*)"


def lora_file(transformer: Json, seed: str, layers: str, rank: int, metadata: Json) -> File:
    """For the linear layers whose names match `layers`. Each changes by about a quarter of its weight's size."""
    parameters = []
    for weight in transformer_parameters(transformer):
        layer = weight.name.removesuffix(".weight")
        if weight.is_linear and re.fullmatch(layers, layer):
            outputs, inputs = weight.shape
            r = min(rank, outputs, inputs)
            parameters += [
                Parameter(f"diffusion_model.{layer}.lora_A.weight", (r, inputs), 1 / math.sqrt(inputs), seed=seed),
                Parameter(f"diffusion_model.{layer}.lora_B.weight", (outputs, r), 0.25 / math.sqrt(r), seed=seed),
            ]
    return File(parameters, metadata)


def distilled_lora(transformer: Json, rank: int) -> File:
    return lora_file(transformer, "distilled", EVERY_LAYER, rank, {"lora_rank": rank, "lora_alpha": rank})


def control_lora(transformer: Json, rank: int) -> File:
    return lora_file(transformer, "control", VIDEO_BLOCKS, rank, {"reference_downscale_factor": 2})


def write_lora(path: Path, layers: str = VIDEO_BLOCKS, rank: int = 4, metadata: Json | None = None) -> None:
    """One that fits every tiny model. Its values follow from the file's name."""
    write_file(path, lora_file(TINY["ltx-2.3"].transformer, path.stem, layers, rank, metadata or {}), hollow=False)


def write_examples(folder: Path) -> None:
    write_lora(folder / "style.safetensors")
    write_lora(folder / "motion.safetensors", EVERY_LAYER, rank=3)
