"""Writes LTX-2.3 as the MLX repacks have it: by the rules of dgrauet/mlx-forge, with mlx-community's 4-bit Gemma 3."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tools.ltx import configs
from tools.ltx.checkpoint import GEMMA_3_FOLDER, GEMMA_3_SHARDS, files_of_2_3, write_gemma_3
from tools.ltx.configs import Model
from tools.ltx.gemma_layout import gemma_parameters
from tools.ltx.tokenizer import tokenizer_files
from tools.mlx_packing import GROUP_SIZE, pack
from tools.parameters import Json, Parameter, linear, value_blocks
from tools.safetensors_file import Array, Entry, from_bf16, to_bf16, write_safetensors

PACKED_GEMMA_3_FOLDER = "gemma-3-12b-it-4bit"
UPSCALER = "spatial_upscaler_x2_v1_1"

# The starts of official names, and what each becomes: its component, then the rest. The first that fits counts.
STARTS = {
    "model.diffusion_model.video_embeddings_connector.": ["connector.video_embeddings_connector."],
    "model.diffusion_model.audio_embeddings_connector.": ["connector.audio_embeddings_connector."],
    "model.diffusion_model.": ["transformer."],
    "text_embedding_projection.": ["connector.text_embedding_projection."],
    **{
        f"vae.per_channel_statistics.{statistic}-of-means": [
            f"vae_decoder.per_channel_statistics.{statistic}",
            f"vae_encoder.per_channel_statistics._{statistic}_of_means",
        ]
        for statistic in ("mean", "std")
    },
    "vae.decoder.": ["vae_decoder."],
    "vae.encoder.": ["vae_encoder."],
    "audio_vae.per_channel_statistics.mean-of-means": ["audio_vae.per_channel_statistics._mean_of_means"],
    "audio_vae.per_channel_statistics.std-of-means": ["audio_vae.per_channel_statistics._std_of_means"],
    "audio_vae.": ["audio_vae."],
    "vocoder.vocoder.": ["vocoder."],
    "vocoder.": ["vocoder."],
}
TRANSFORMER_LAYERS = {
    ".to_out.0.": ".to_out.",
    "ff.net.0.proj.": "ff.proj_in.",
    "ff.net.2.": "ff.proj_out.",
    ".linear_1.": ".linear1.",
    ".linear_2.": ".linear2.",
}


@dataclass(frozen=True)
class Repack:
    model: Model
    bits: int = 0  # Of the linear layers in the transformer's blocks.


def widened(m: Model) -> Model:
    """The least widths at which every linear layer fills its groups of 64 inputs, and so is packed."""
    heads = {"attention_head_dim": 64, "connector_attention_head_dim": 64, "cross_attention_dim": 128}
    transformer = m.transformer | heads | {f"audio_{key}": size // 2 for key, size in heads.items()}
    text = m.gemma["text_config"] | {"hidden_size": 64, "head_dim": 16, "query_pre_attn_scalar": 16}
    return replace(m, transformer=transformer | {"caption_channels": 64}, gemma=m.gemma | {"text_config": text})


def repacks(plain: Model, packed: Model) -> dict[str, Repack]:
    return {"ltx-2.3-mlx": Repack(plain)} | {f"ltx-2.3-mlx-q{bits}": Repack(packed, bits) for bits in (8, 4)}


TINY = repacks(configs.model("2.3", tiny=True), widened(configs.model("2.3", tiny=True)))
REAL_SIZE = repacks(configs.model("2.3", tiny=False), configs.model("2.3", tiny=False))


@dataclass(frozen=True)
class Stored:
    """A parameter under another name. It has the values that it has in the official files."""

    name: str
    parameter: Parameter
    bits: int = 0

    @property
    def axes(self) -> tuple[int, ...]:
        """Convolutions are channels-last, the transposed ones and the vocoder's filters and bases too."""
        rank = len(self.parameter.shape)
        if rank < 3:
            return tuple(range(rank))
        return (1, 2, 0) if ".ups." in self.name else (0, *range(2, rank), 1)

    def entries(self) -> list[Entry]:
        shape = tuple(self.parameter.shape[axis] for axis in self.axes)
        if not self.bits:
            return [Entry(self.name, "F32" if self.parameter.is_float32 else "BF16", shape)]
        (rows, inputs), layer = shape, self.name.removesuffix(".weight")
        groups = [Entry(f"{layer}.{part}", "BF16", (rows, inputs // GROUP_SIZE)) for part in ("scales", "biases")]
        return [Entry(self.name, "U32", (rows, inputs * self.bits // 32)), *groups]

    def data(self) -> Iterator[Array]:
        blocks = value_blocks(self.parameter)
        if self.bits:
            for part in zip(*(pack(from_bf16(to_bf16(values)), self.bits) for values in blocks), strict=True):
                yield from part
            return
        for values in blocks if len(self.axes) < 3 else [np.concatenate([*blocks])]:
            yield (values if self.parameter.is_float32 else to_bf16(values)).transpose(self.axes)


def stored(name: str, parameter: Parameter, bits: int) -> Stored:
    """MLX leaves a matrix as it is if its inputs do not fill the groups."""
    is_matrix = name.endswith(".weight") and len(parameter.shape) == 2
    return Stored(name, parameter, bits if is_matrix and parameter.shape[1] % GROUP_SIZE == 0 else 0)


def repacked(parameter: Parameter, bits: int) -> Iterator[Stored]:
    start = next(start for start in STARTS if parameter.name.startswith(start))
    for new_start in STARTS[start]:
        name = new_start + parameter.name.removeprefix(start)
        if new_start == "transformer.":
            for official, renamed in TRANSFORMER_LAYERS.items():
                name = name.replace(official, renamed)
        yield stored(name, parameter, bits if ".transformer_blocks." in name else 0)


def write_file(path: Path, tensors: list[Stored], hollow: bool) -> None:
    entries = [entry for tensor in tensors for entry in tensor.entries()]
    data = (piece for tensor in tensors for piece in tensor.data())
    path.parent.mkdir(parents=True, exist_ok=True)
    write_safetensors(path, entries, None if hollow else data, writer="mlx")


def write_packed_gemma_3(config: Json, folder: Path, hollow: bool) -> None:
    """The embedding and the unused head are packed too. As published, the index lists shards that are gone."""
    text = config["text_config"]
    parameters = [*gemma_parameters(config), *linear("language_model.lm_head", text["hidden_size"], text["vocab_size"])]
    tensors = [stored(p.name, p, 4 if p.name.startswith("language_model.") else 0) for p in parameters]
    for index, half in enumerate((tensors[: len(tensors) // 2], tensors[len(tensors) // 2 :])):
        write_file(folder / f"model-{index + 1:05}-of-00002.safetensors", half, hollow)
    stale = {parameter.name: f"model-00001-of-{GEMMA_3_SHARDS:05}.safetensors" for parameter in parameters}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": stale}))
    (folder / "config.json").write_text(json.dumps(config | {"quantization": {"group_size": GROUP_SIZE, "bits": 4}}))
    for name, content in tokenizer_files(config).items():
        (folder / name).write_bytes(content)


def write_repack(repack: Repack, folder: Path, hollow: bool = False) -> None:
    """The files that distilled generation reads, and the text encoder that Kinevox would fetch for them."""
    checkpoint, upscaler = files_of_2_3(repack.model).values()
    tensors = [tensor for parameter in checkpoint.parameters for tensor in repacked(parameter, repack.bits)]
    tensors += [Stored(f"{UPSCALER}.{parameter.name}", parameter) for parameter in upscaler.parameters]
    components: dict[str, list[Stored]] = {}
    for tensor in tensors:
        components.setdefault(tensor.name.partition(".")[0], []).append(tensor)
    components["transformer-distilled-1.1"] = components.pop("transformer")
    for component, members in components.items():
        write_file(folder / f"{component}.safetensors", members, hollow)
    (folder / "embedded_config.json").write_text(json.dumps(checkpoint.metadata["config"], indent=2))
    if repack.bits:
        write_packed_gemma_3(repack.model.gemma, folder / PACKED_GEMMA_3_FOLDER, hollow)
    else:
        write_gemma_3(repack.model.gemma, folder / GEMMA_3_FOLDER, hollow)
