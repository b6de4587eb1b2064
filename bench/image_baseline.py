"""Diffusers' Z-Image pipelines, from a prompt's embeddings, with random weights that are already on the device."""

import math
import statistics
import time
from typing import Any

import torch
from diffusers import (
    AutoencoderKL,
    FlowMatchEulerDiscreteScheduler,
    ZImageImg2ImgPipeline,
    ZImagePipeline,
    ZImageTransformer2DModel,
)

from tools.parameters import Json
from tools.z_image.configs import SCHEDULER, Model

PROMPT_TOKENS = 128
RUNS = 3


def build(network: Any, config: Json, device: str) -> Any:
    """With values spread like those of random_weights.cpp: zeros would run faster."""
    with torch.device("meta"):
        model = network.from_config(config)
    model = model.bfloat16().to_empty(device=device).eval().requires_grad_(False)
    for name, tensor in model.named_parameters():
        is_gain = tensor.dim() == 1 and name.endswith("weight")
        tensor.normal_(float(is_gain), 1 / math.sqrt(tensor[0].numel() if tensor.dim() > 1 else 100))
    return model


def measure(model: Model, side: int, device: str) -> dict[str, float]:
    """The median seconds of an image from text and from an image, after one to warm up."""
    parts = {
        "scheduler": FlowMatchEulerDiscreteScheduler.from_config(SCHEDULER),
        "transformer": build(ZImageTransformer2DModel, model.transformer, device),
        "vae": build(AutoencoderKL, model.vae, device),
        "text_encoder": None,
        "tokenizer": None,
    }
    text = torch.randn(PROMPT_TOKENS, model.transformer["cap_feat_dim"], device=device, dtype=torch.bfloat16)

    def median_seconds(pipeline: Any, **more: Any) -> float:
        pipeline.set_progress_bar_config(disable=True)
        times = []
        for _ in range(1 + RUNS):
            start = time.perf_counter()
            options = {"height": side, "width": side, "num_inference_steps": 8, "guidance_scale": 0}
            pipeline(prompt_embeds=[text], output_type="pt", **options, **more).images.cpu()
            times.append(time.perf_counter() - start)
        return statistics.median(times[1:])

    return {
        "from_text": median_seconds(ZImagePipeline(**parts)),
        "from_image": median_seconds(ZImageImg2ImgPipeline(**parts), image=torch.rand(1, 3, side, side), strength=0.6),
    }
