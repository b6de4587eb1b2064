"""Writes a folder like Intel/dpt-hybrid-midas."""

import json
import pickle
from pathlib import Path

import numpy as np

from tools.dpt.layout import dpt_parameters
from tools.parameters import Json, value_blocks
from tools.safetensors_file import Entry, write_safetensors
from tools.torch_file import tensor, with_items, write_torch_file


def config(tiny: bool) -> Json:
    side = 64 if tiny else 384
    stages = [32, 64, 96, 128] if tiny else [256, 512, 1024, 2048]
    return {
        "architectures": ["DPTForDepthEstimation"],
        "model_type": "dpt",
        "is_hybrid": True,
        "image_size": side,
        "patch_size": 16,
        "hidden_size": 32 if tiny else 768,
        "intermediate_size": 48 if tiny else 3072,
        "num_hidden_layers": 5 if tiny else 12,
        "num_attention_heads": 2 if tiny else 12,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "qkv_bias": True,
        "backbone_out_indices": [0, 1, 2, 4] if tiny else [2, 5, 8, 11],
        "backbone_featmap_shape": [1, stages[2], side // 16, side // 16],
        "readout_type": "project",
        "reassemble_factors": [1, 1, 1, 0.5],
        "neck_ignore_stages": [0, 1],
        "neck_hidden_sizes": [*stages[:2], *([24, 40] if tiny else [768, 768])],
        "fusion_hidden_size": 16 if tiny else 256,
        "use_batch_norm_in_fusion_residual": False,
        "head_in_index": -1,
        "backbone_config": {
            "model_type": "bit",
            "layer_type": "bottleneck",
            "embedding_size": 8 if tiny else 64,
            "hidden_sizes": stages,
            "depths": [1, 2, 2] if tiny else [3, 4, 9],
            "num_groups": 4 if tiny else 32,
            "hidden_act": "relu",
            "global_padding": "SAME",
            "embedding_dynamic_padding": True,
            "output_stride": 32,
            "out_features": ["stage1", "stage2", "stage3"],
        },
    }


TINY = config(tiny=True)
REAL_SIZE = config(tiny=False)


def preprocessor(c: Json) -> Json:
    return {
        "image_processor_type": "DPTImageProcessor",
        "do_resize": True,
        "size": {"height": c["image_size"], "width": c["image_size"]},
        "resample": 2,
        "keep_aspect_ratio": False,
        "ensure_multiple_of": 1,
        "do_rescale": True,
        "rescale_factor": 1 / 255,
        "do_normalize": True,
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
    }


def write_model(c: Json, folder: Path, hollow: bool = False) -> None:
    """A hollow one has the header of a model.safetensors in the place of pytorch_model.bin."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(c, indent=2))
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor(c), indent=2))
    parameters = [*dpt_parameters(c)]
    if hollow:
        write_safetensors(folder / "model.safetensors", [Entry(p.name, "F32", p.shape) for p in parameters], None)
        return
    storages: list[bytes] = []
    tensors = {p.name: tensor(np.concatenate([*value_blocks(p)]), storages, bf16=False) for p in parameters}
    write_torch_file(folder / "pytorch_model.bin", "archive", with_items(pickle.EMPTY_DICT, **tensors), storages)
