"""Writes a model's folder."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tools import mlx_packing
from tools.parameters import Json, Parameter, value_blocks
from tools.qwen3_tts import configs
from tools.qwen3_tts.codec_layout import codec_parameters
from tools.qwen3_tts.model_layout import model_parameters
from tools.qwen3_tts.stopping import never_stop, stop_on_a_clock
from tools.qwen3_tts.tokenizer import write_tokenizer
from tools.random_weights import Floats
from tools.safetensors_file import Array, Entry, to_bf16, write_safetensors


@dataclass(frozen=True)
class Checkpoint:
    model: Json
    codec: Json
    stopping: Callable[[Json, str, Floats], None]
    bits: int | None = None  # Of an MLX conversion.
    abridged: bool = False  # Like aufklarer's, with a short config.json and no generation_config.json.


def tiny(kind: str, size: str, bits: int | None = None) -> Checkpoint:
    return Checkpoint(configs.tiny_model(kind, size), configs.tiny_codec(), stop_on_a_clock, bits)


def real_size(kind: str, size: str, bits: int | None = None, abridged: bool = False) -> Checkpoint:
    return Checkpoint(configs.published_model(kind, size), configs.published_codec(), never_stop, bits, abridged)


TINY = {
    "qwen3-tts": tiny("base", "0b6"),
    "qwen3-tts-customvoice": tiny("custom_voice", "1b7"),
    "qwen3-tts-voicedesign": tiny("voice_design", "1b7"),
    "qwen3-tts-mlx-8bit": tiny("base", "1b7", bits=8),
    "qwen3-tts-mlx-4bit": tiny("base", "1b7", bits=4),
}

ENDLESS = Checkpoint(configs.tiny_model("base", "0b6"), configs.tiny_codec(), never_stop)

REAL_SIZE = {
    "qwen3-tts-0.6b": real_size("base", "0b6"),
    "qwen3-tts-1.7b": real_size("base", "1b7"),
    "qwen3-tts-0.6b-customvoice": real_size("custom_voice", "0b6"),
    "qwen3-tts-1.7b-customvoice": real_size("custom_voice", "1b7"),
    "qwen3-tts-1.7b-voicedesign": real_size("voice_design", "1b7"),
    "qwen3-tts-mlx-8bit": real_size("base", "1b7", bits=8, abridged=True),
    "qwen3-tts-mlx-4bit": real_size("base", "1b7", bits=4),
}


def blocks(checkpoint: Checkpoint, parameter: Parameter) -> Iterator[Floats]:
    for values in value_blocks(parameter):
        checkpoint.stopping(checkpoint.model, parameter.name, values)
        yield values


def stored_entries(parameter: Parameter, dtype: str, bits: int | None) -> list[Entry]:
    name, shape = parameter.name, parameter.shape
    if bits and parameter.is_linear:
        layer, groups = name.removesuffix(".weight"), (shape[0], shape[1] // mlx_packing.GROUP_SIZE)
        codes = Entry(name, "U32", (shape[0], shape[1] * bits // 32))
        return [codes, Entry(f"{layer}.scales", dtype, groups), Entry(f"{layer}.biases", dtype, groups)]
    if bits and len(shape) == 3:  # MLX's convolutions have their channels last.
        shape = (shape[0], shape[2], shape[1])
    return [Entry(name, dtype, shape)]


def stored_data(parameter: Parameter, values: Floats, dtype: str, bits: int | None) -> list[Array]:
    if bits and parameter.is_linear:
        return list(mlx_packing.pack(values, bits))
    if bits and values.ndim == 3:
        values = values.transpose(0, 2, 1)
    return [to_bf16(values) if dtype == "BF16" else values]


def write_json(path: Path, content: Json) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")


def write_checkpoint(checkpoint: Checkpoint, folder: Path, hollow: bool = False) -> None:
    """A hollow one has only configs and the headers of its weights, which take no room and read as zeros.

    The codec always goes in the folder, so that it runs by itself, although aufklarer's repository has none.
    """

    def write_weights(path: Path, layout: Iterable[Parameter], dtype: str, bits: int | None = None) -> None:
        parameters = sorted(layout, key=lambda parameter: parameter.name)
        entries = [entry for parameter in parameters for entry in stored_entries(parameter, dtype, bits)]
        data = (
            piece
            for parameter in parameters
            for values in blocks(checkpoint, parameter)
            for piece in stored_data(parameter, values, dtype, bits)
        )
        write_safetensors(path, entries, None if hollow else data, "mlx" if bits else "pt")

    codec = folder / "speech_tokenizer"
    codec.mkdir(parents=True, exist_ok=True)
    write_json(codec / "config.json", checkpoint.codec)
    write_json(codec / "preprocessor_config.json", configs.CODEC_PREPROCESSOR)
    write_weights(codec / "model.safetensors", codec_parameters(checkpoint.codec), "F32")

    config = checkpoint.model
    if checkpoint.bits:
        config = (configs.abridged if checkpoint.abridged else configs.for_mlx)(config, checkpoint.bits)
    write_json(folder / "config.json", config)
    if not checkpoint.abridged:
        write_json(folder / "generation_config.json", configs.GENERATION)
    write_weights(folder / "model.safetensors", model_parameters(checkpoint.model), "BF16", checkpoint.bits)
    if not hollow:
        write_tokenizer(folder, size=checkpoint.model["im_start_token_id"] - 1)
