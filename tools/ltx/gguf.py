"""LTX-2.3 as ComfyUI's users hold it: a transformer and a Gemma in GGUF, and the other parts each in its own file."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from tools.gguf_file import TYPES, Metadata, Tensor, to_q8_0, write_gguf
from tools.ltx import checkpoint
from tools.ltx.checkpoint import GEMMA_3_FOLDER, File, files_of_2_3, write_file
from tools.ltx.configs import Model
from tools.ltx.gemma_layout import language_model
from tools.ltx.tokenizer import SPACE, tokenizer, tokenizer_files
from tools.ltx.video_vae_layout import video_vae_parameters
from tools.parameters import Json, Parameter, value_blocks
from tools.random_weights import Floats
from tools.safetensors_file import Entry, from_bf16, to_bf16, write_safetensors

# Gemma's rows must make whole blocks.
_TINY = checkpoint.TINY["ltx-2.3"]
TINY = replace(_TINY, gemma=_TINY.gemma | {"text_config": _TINY.gemma["text_config"] | {"hidden_size": 64}})
REAL_SIZE = checkpoint.REAL_SIZE["ltx-2.3"]

GEMMA_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "self_attn.q_norm": "attn_q_norm",
    "self_attn.k_norm": "attn_k_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "post_attention_norm",
    "pre_feedforward_layernorm": "ffn_norm",
    "post_feedforward_layernorm": "post_ffw_norm",
}


def gemma_name(name: str) -> str:
    for usual, stored in GEMMA_NAMES.items():
        name = name.replace(usual, stored)
    return name


def kind_of(parameter: Parameter, main: str) -> str:
    """By the rules of ComfyUI-GGUF's converter, whose mixes give some layers more bits."""
    name, shape = parameter.name, parameter.shape
    if len(shape) == 1 or "scale_shift_table" in name:
        return "F32"
    if shape[1] % TYPES[main][1] != 0 or re.search(r"adaln_single\.|patchify_proj\.|proj_out\.", name):
        return "BF16"
    return "Q6_K" if main == "Q4_K" and re.search(r"\.to_v\.|\.ff\.net\.2\.|v_proj|down_proj", name) else main


def stored(parameter: Parameter, name: str, main: str, values: dict[str, Floats] | None) -> Tensor:
    """Notes in `values` what it stands for. Without those, it is hollow."""
    tensor = Tensor(name, kind_of(parameter, main), parameter.shape, None)
    if values is None:
        return tensor
    bits = to_bf16(np.concatenate([*value_blocks(parameter)]))
    values[parameter.name] = exact = from_bf16(bits)
    if tensor.kind == "Q8_0":
        blocks, values[parameter.name] = to_q8_0(exact)
        return replace(tensor, data=blocks)
    if name.endswith("norm.weight") and name.startswith(("blk.", "output_norm")):
        values[parameter.name] = (exact + 1) - 1  # Gemma's are stored with the one added.
        return replace(tensor, data=exact + 1)
    return replace(tensor, data=exact if tensor.kind == "F32" else bits)


def vocabulary() -> Metadata:
    """The tiny tokenizer as SentencePiece would hold it."""
    source = tokenizer("gemma3")
    added = {token["content"]: 3 if token["special"] else 4 for token in source["added_tokens"]}
    ranks = {"".join(pair): rank for rank, pair in reversed([*enumerate(source["model"]["merges"])])}
    pieces = [*source["model"]["vocab"]]
    return {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": [piece.replace(SPACE, " ") if piece in added else piece for piece in pieces],
        "tokenizer.ggml.scores": [-float(ranks.get(piece, 1000)) for piece in pieces],
        "tokenizer.ggml.token_type": [added.get(piece, 6 if piece.startswith("<0x") else 1) for piece in pieces],
    }


def gemma_metadata(c: Json) -> Metadata:
    return {
        "general.architecture": "gemma3",
        "gemma3.block_count": c["num_hidden_layers"],
        "gemma3.embedding_length": c["hidden_size"],
        "gemma3.feed_forward_length": c["intermediate_size"],
        "gemma3.attention.head_count": c["num_attention_heads"],
        "gemma3.attention.head_count_kv": c["num_key_value_heads"],
        "gemma3.attention.key_length": c["head_dim"],
        "gemma3.attention.layer_norm_rms_epsilon": c["rms_norm_eps"],
        "gemma3.attention.sliding_window": c["sliding_window"],
        "gemma3.rope.freq_base": float(c["rope_theta"]),
        "gemma3.rope.scaling.type": "linear",
        "gemma3.rope.scaling.factor": c["rope_scaling"]["factor"],
        **vocabulary(),
    }


def write_models(m: Model, folder: Path, main: str, values: dict[str, Floats] | None = None) -> Path:
    """A ComfyUI models folder, which is hollow without `values`. Gives the transformer's file."""
    (_, whole), (upscaler_name, upscaler) = files_of_2_3(m).items()
    transformer = folder / "unet" / f"ltx-2.3-22b-distilled-1.1-{main}.gguf"
    write_gguf(
        transformer,
        {"general.architecture": "ltxv", "config": json.dumps(whole.metadata["config"])},
        [stored(p, p.name.removeprefix("model.diffusion_model."), main, values) for p in checkpoint.diffusion_model(m)],
    )
    text = m.gemma["text_config"]
    write_gguf(
        folder / "text_encoders" / f"gemma-3-12b-it-{main}.gguf",
        gemma_metadata(text),
        [stored(p, gemma_name(p.name), main, values) for p in language_model("model", text, is_gemma_4=False)],
    )
    parts = {
        "vae/LTX23_video_vae_bf16.safetensors": video_vae_parameters(m.video_vae),
        "vae/LTX23_audio_vae_bf16.safetensors": checkpoint.sound(m),
        "text_encoders/ltx-2.3_text_projection_bf16.safetensors": checkpoint.projection(m),
    }
    for name, parameters in parts.items():
        seed = "vae." if "video" in name else ""  # So that they have the values of the whole checkpoint's.
        write_file(folder / name, File([replace(p, seed=seed) for p in parameters], whole.metadata), values is None)
    write_file(folder / "latent_upscale_models" / upscaler_name, upscaler, values is None)
    return transformer


def write_tiny(folder: Path, twin: Path) -> None:
    """`twin` gets the same model in Lightricks' layout, with the values of the GGUF files in float32."""
    values: dict[str, Floats] = {}
    write_models(TINY, folder, "Q8_0", values)

    def write(path: Path, file: File) -> None:
        data = (
            values[p.name] if p.name in values else as_stored(p, np.concatenate([*value_blocks(p)]))
            for p in file.parameters
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        metadata = {"config": json.dumps(file.metadata.get("config", {}))}
        write_safetensors(path, [Entry(p.name, "F32", p.shape) for p in file.parameters], data, metadata=metadata)

    for name, file in files_of_2_3(TINY).items():
        write(twin / name, file)
    gemma = twin / GEMMA_3_FOLDER
    write(gemma / "model.safetensors", File([*language_model("model", TINY.gemma["text_config"], False)], {}))
    (gemma / "config.json").write_text(json.dumps(TINY.gemma))
    (gemma / "tokenizer.json").write_bytes(tokenizer_files(TINY.gemma)["tokenizer.json"])


def as_stored(parameter: Parameter, values: Floats) -> Floats:
    return values if parameter.is_float32 else from_bf16(to_bf16(values))
