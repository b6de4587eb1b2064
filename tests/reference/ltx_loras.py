"""Stores what LoRAs do to the tiny transformer's linear layers, by `ltx_core` and by PEFT, and diffusers' names."""

import json
import tempfile
from pathlib import Path

import torch
from diffusers.loaders.lora_conversion_utils import _convert_non_diffusers_ltx2_lora_to_diffusers
from ltx_core.loader import LTXV_LORA_COMFY_RENAMING_MAP, SingleGPUModelBuilder
from ltx_core.loader.fuse_loras import FuseRule
from ltx_core.model.transformer import LTXV_MODEL_COMFY_RENAMING_MAP, LTXModelConfigurator
from ltx_sampling_common import random, save, transformer_file
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file

from tools.ltx.lora import write_examples

FOLDER = Path(__file__).parents[1] / "fixtures" / "ltx"
STRENGTHS = {"style": 0.8, "motion": -0.5}
INPUT = random("lora input", 1, 256)


def build(*loras):
    """Fuses in float32, where upstream would round to bfloat16."""
    builder = SingleGPUModelBuilder(
        model_path=transformer_file("2.3"),
        model_class_configurator=LTXModelConfigurator,
        model_sd_ops=LTXV_MODEL_COMFY_RENAMING_MAP,
        fuse_rule=FuseRule(torch.float32, lambda key, weight, delta, _: {key: weight + delta}),
    )
    for path, strength in loras:
        builder = builder.lora(str(path), strength, LTXV_LORA_COMFY_RENAMING_MAP)
    return builder.build(device=torch.device("cpu"), dtype=torch.float32).eval()


def outputs(model, prefix):
    """Of every linear layer outside the blocks and in the first, given the start of INPUT."""
    return {
        f"{prefix}/{name}": layer(INPUT[:, : layer.in_features].float())
        for name, layer in model.named_modules()
        if isinstance(layer, torch.nn.Linear) and (name.startswith("transformer_blocks.0.") or "blocks" not in name)
    }


def by_peft(scratch):
    """Its own files go in the fixtures, so that their names and settings are truly PEFT's."""
    config = LoraConfig(
        r=4,
        lora_alpha=6,
        use_rslora=True,
        target_modules=r"proj_out|transformer_blocks\.0\.attn1\.to_(q|out\.0)",
        rank_pattern={"to_q": 2},
        alpha_pattern={"attn1.to_out.0": 1},
        init_lora_weights=False,
    )
    model = get_peft_model(build(), config)
    model.save_pretrained(scratch)
    (FOLDER / "peft").mkdir(exist_ok=True)
    for name in ("adapter_model.safetensors", "adapter_config.json"):
        (FOLDER / "peft" / name).write_bytes((scratch / name).read_bytes())
    return outputs(model.merge_and_unload(), "peft")


def diffusers_names(lora):
    """Of what lies outside the blocks, and of one layer inside."""
    names = [name for name in load_file(lora) if "lora_A" in name and ("blocks" not in name or ".0.ff.net.2" in name)]
    renamed = _convert_non_diffusers_ltx2_lora_to_diffusers({name: name for name in names})
    return {
        ours.removeprefix("diffusion_model.").removesuffix(".lora_A.weight"): theirs.removesuffix(".lora_A.weight")
        for theirs, ours in sorted(renamed.items())
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as temporary, torch.no_grad():
        scratch = Path(temporary)
        write_examples(scratch)
        loras = [(scratch / f"{name}.safetensors", strength) for name, strength in STRENGTHS.items()]
        fused = build(*loras)
        save("loras", {"input": INPUT, **outputs(fused, "stacked"), **by_peft(scratch)})
        names = diffusers_names(scratch / "motion.safetensors")
        (FOLDER / "diffusers-names.json").write_text(json.dumps(names, indent=1) + "\n")
