"""Writes a model's folder, with the files of its repository under their published names."""

import json
from dataclasses import replace
from pathlib import Path

from tools.ltx.checkpoint import File, write_file, write_shards
from tools.parameters import Json
from tools.qwen3_tts.tokenizer import write_tokenizer
from tools.z_image import configs
from tools.z_image.layout import text_encoder_parameters, transformer_parameters, vae_parameters

TINY = {"z-image-turbo": configs.TINY}
REAL_SIZE = {"z-image-turbo": configs.PUBLISHED}

SHARDS = 3

# What Qwen3's template does with one message of a user's, with thinking left on.
CHAT_TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def write_json(path: Path, content: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=2))


def write_chat_tokenizer(folder: Path, size: int) -> None:
    folder.mkdir(exist_ok=True)
    write_tokenizer(folder, size, last=("Ċ", "Ċ"))  # A prompt's first line break then joins the template's.
    settings = folder / "tokenizer_config.json"
    write_json(settings, json.loads(settings.read_text()) | {"chat_template": CHAT_TEMPLATE})


def write_model(m: configs.Model, folder: Path, hollow: bool = False) -> None:
    """A hollow one has only side files and the headers of its weights, which take no room and read as zeros."""
    write_json(folder / "model_index.json", configs.INDEX)
    write_json(folder / "scheduler/scheduler_config.json", configs.SCHEDULER)
    write_json(folder / "transformer/config.json", m.transformer)
    write_json(folder / "text_encoder/config.json", m.text_encoder)
    write_json(folder / "vae/config.json", m.vae)
    write_chat_tokenizer(folder / "tokenizer", m.text_encoder["bos_token_id"])
    transformer = [replace(parameter, is_float32=True) for parameter in transformer_parameters(m.transformer)]
    write_shards(folder / "transformer/diffusion_pytorch_model.safetensors", transformer, SHARDS, hollow)
    write_shards(folder / "text_encoder/model.safetensors", [*text_encoder_parameters(m.text_encoder)], SHARDS, hollow)
    vae = File([*vae_parameters(m.vae)], {"format": "pt"})
    write_file(folder / "vae/diffusion_pytorch_model.safetensors", vae, hollow)
