"""Writes a model's folder: the files of its repository under their published names, and its text encoder."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tools.ltx import configs
from tools.ltx.audio_layout import audio_vae_parameters, vocoder_parameters
from tools.ltx.configs import Model
from tools.ltx.gemma_layout import gemma_parameters
from tools.ltx.text_layout import connector_parameters, duration_head_parameters, projection_parameters
from tools.ltx.tokenizer import tokenizer_files
from tools.ltx.transformer_layout import transformer_parameters
from tools.ltx.video_vae_layout import upscaler_parameters, video_vae_parameters
from tools.parameters import Json, Parameter, Parameters, value_blocks
from tools.safetensors_file import Array, Entry, to_bf16, write_safetensors

TINY = {f"ltx-{version}": configs.model(version, tiny=True) for version in ("2.3", "2.5")}
REAL_SIZE = {f"ltx-{version}": configs.model(version, tiny=False) for version in ("2.3", "2.5")}

GEMMA_3_FOLDER = "gemma-3-12b-it-qat-q4_0-unquantized"
GEMMA_3_SHARDS = 5


@dataclass(frozen=True)
class File:
    parameters: list[Parameter]
    metadata: Json  # What is not a string is stored as JSON.
    assets: dict[str, bytes] = field(default_factory=dict)  # Stored as tensors of bytes.


def under(prefix: str, parameters: Iterable[Parameter]) -> Parameters:
    return (replace(parameter, name=f"{prefix}.{parameter.name}") for parameter in parameters)


def diffusion_model(m: Model) -> Parameters:
    return under(
        "model.diffusion_model", [*transformer_parameters(m.transformer), *connector_parameters(m.transformer)]
    )


def projection(m: Model) -> Parameters:
    return under("text_embedding_projection", projection_parameters(m.transformer, m.gemma))


def sound(m: Model) -> Parameters:
    yield from under("audio_vae", audio_vae_parameters(m.audio_vae))
    yield from under("vocoder", vocoder_parameters(m.vocoder))


def upscaler(m: Model) -> File:
    return File([*upscaler_parameters(m.upscaler)], {"config": m.upscaler})


def files_of_2_3(m: Model) -> dict[str, File]:
    config = {
        "transformer": m.transformer,
        "vae": m.video_vae,
        "audio_vae": m.audio_vae,
        "vocoder": m.vocoder,
        "scheduler": configs.SCHEDULER,
    }
    whole = [*diffusion_model(m), *projection(m), *under("vae", video_vae_parameters(m.video_vae)), *sound(m)]
    return {
        "ltx-2.3-22b-distilled-1.1.safetensors": File(whole, {"model_version": "2.3.0", "config": config}),
        "ltx-2.3-spatial-upscaler-x2-1.1.safetensors": upscaler(m),
    }


def files_of_2_5(m: Model) -> dict[str, File]:
    def part(parameters: Parameters, config: Json, **more: Json) -> File:
        return File([*parameters], {"model_version": "2.5.0", "config": config, **more})

    assets = {
        "tokenizer_json" if name == "tokenizer.json" else f"hf_asset__{name}": content
        for name, content in tokenizer_files(m.gemma).items()
    }
    return {
        "diffusion_models/ltx-2.5-22b-distilled-transformer-bf16.safetensors": part(
            diffusion_model(m),
            {"transformer": m.transformer, "scheduler": configs.SCHEDULER},
            gemma_source_checkpoint={"ltx_version": "2.5.0", "gemma_version": configs.GEMMA_4_VERSION},
        ),
        "text_encoders/gemma4-12b-with-proj-ltx-2.5-bf16.safetensors": File(
            [*gemma_parameters(m.gemma), *projection(m)], {"format": "pt", "gemma_config": m.gemma}, assets
        ),
        "vae/ltx-2.5-video-vae-conv-bf16.safetensors": part(video_vae_parameters(m.video_vae), {"vae": m.video_vae}),
        "vae/ltx-2.5-audio-vae-bf16.safetensors": part(sound(m), {"audio_vae": m.audio_vae, "vocoder": m.vocoder}),
        "latent_upscale_models/ltx-2.5-latent-spatial-upscaler-x2-bf16-1.0.safetensors": upscaler(m),
        "model_patches/ltx-2.5-duration-head-bf16.safetensors": part(
            under("duration_head", duration_head_parameters(m.transformer)), configs.duration_head(m.transformer)
        ),
    }


def write_file(path: Path, file: File, hollow: bool) -> int:
    """Returns the size of its tensors. The widest types go first, which keeps every tensor aligned."""
    parameters = sorted(file.parameters, key=lambda parameter: (not parameter.is_float32, parameter.name))

    def data() -> Iterator[Array]:
        for parameter in parameters:
            yield from (values if parameter.is_float32 else to_bf16(values) for values in value_blocks(parameter))
        yield from (np.frombuffer(content, np.uint8) for content in file.assets.values())

    entries = [Entry(p.name, "F32" if p.is_float32 else "BF16", p.shape) for p in parameters]
    entries += [Entry(name, "U8", (len(content),)) for name, content in file.assets.items()]
    metadata = {key: value if isinstance(value, str) else json.dumps(value) for key, value in file.metadata.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_safetensors(path, entries, None if hollow else data(), metadata=metadata)
    return sum(entry.size for entry in entries)


def write_shards(path: Path, parameters: list[Parameter], count: int, hollow: bool) -> None:
    """In the place of `path`, as Hugging Face's libraries do it."""
    homes: dict[str, str] = {}
    size = 0
    for index in range(count):
        shard = path.with_stem(f"{path.stem}-{index + 1:05}-of-{count:05}")
        start, end = (len(parameters) * i // count for i in (index, index + 1))
        size += write_file(shard, File(parameters[start:end], {"format": "pt"}), hollow)
        homes |= {parameter.name: shard.name for parameter in parameters[start:end]}
    listing = {"metadata": {"total_size": size}, "weight_map": homes}
    path.with_name(f"{path.name}.index.json").write_text(json.dumps(listing, indent=2))


def write_gemma_3(config: Json, folder: Path, hollow: bool) -> None:
    write_shards(folder / "model.safetensors", [*gemma_parameters(config)], GEMMA_3_SHARDS, hollow)
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    for name, content in tokenizer_files(config).items():
        (folder / name).write_bytes(content)


def write_model(m: Model, folder: Path, hollow: bool = False, guided: bool = False) -> None:
    """A hollow one has only side files and the headers of its weights, which take no room and read as zeros.

    A guided ("dev") transformer differs from a distilled one only in its file's name.
    """
    for name, file in (files_of_2_3 if m.version == "2.3" else files_of_2_5)(m).items():
        write_file(folder / (re.sub(r"distilled(-1\.1)?", "dev", name) if guided else name), file, hollow)
    if m.version == "2.3":
        write_gemma_3(m.gemma, folder / GEMMA_3_FOLDER, hollow)
