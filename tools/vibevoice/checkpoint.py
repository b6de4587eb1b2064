"""Writes a model's folder, with the tokenizer beside the weights and the presets in voices/."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tools.parameters import Json, Parameter, value_blocks
from tools.qwen3_tts.checkpoint import write_json
from tools.qwen3_tts.tokenizer import write_tokenizer
from tools.random_weights import Floats
from tools.safetensors_file import Array, Entry, to_bf16, write_safetensors
from tools.vibevoice import configs, stopping
from tools.vibevoice.layout import model_parameters
from tools.vibevoice.preset import write_preset


@dataclass(frozen=True)
class Checkpoint:
    config: Json
    stopping: Callable[[Json, str, Floats], None]
    tokens: int  # The tokenizer's ordinary ones.
    voices: dict[str, tuple[int, int]]  # The lengths of their two sequences.


TINY = Checkpoint(
    configs.TINY,
    stopping.stop_after_the_text,
    tokens=600,
    voices={"en-Carter_man": (4, 9), "en-Davis_man": (5, 13), "en-Emma_woman": (3, 11), "de-Spk0_man": (6, 10)},
)

# Tiny ones that misbehave.
FOR_TESTS = {
    "vibevoice-endless": replace(TINY, stopping=stopping.never_stop),
    "vibevoice-hasty": replace(TINY, stopping=stopping.stop_at_once),
    "vibevoice-fickle": replace(TINY, stopping=stopping.stop_by_chance),
}

REAL_SIZE = {
    "realtime-0.5b": Checkpoint(
        configs.PUBLISHED,
        stopping.never_stop,
        tokens=151643,
        voices={"en-Carter_man": (74, 251), "en-Davis_man": (60, 183)},
    )
}


def stored_data(checkpoint: Checkpoint, parameter: Parameter) -> Iterator[Array]:
    for values in value_blocks(replace(parameter, shape=parameter.shape or (1,))):
        checkpoint.stopping(checkpoint.config, parameter.name, values)
        yield to_bf16(values)


def write_checkpoint(checkpoint: Checkpoint, folder: Path, hollow: bool = False) -> None:
    """A hollow one has only configs and the header of its weights, which take no room and read as zeros."""
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / "config.json", checkpoint.config)
    write_json(folder / "preprocessor_config.json", configs.PREPROCESSOR)
    parameters = sorted(model_parameters(checkpoint.config), key=lambda parameter: parameter.name)
    entries = [Entry(parameter.name, "BF16", parameter.shape) for parameter in parameters]
    data = (piece for parameter in parameters for piece in stored_data(checkpoint, parameter))
    write_safetensors(folder / "model.safetensors", entries, None if hollow else data)
    if hollow:
        return
    write_tokenizer(folder, size=checkpoint.tokens, last=("Ċ", "Ċ"))  # So a blank line does not end the text.
    (folder / "voices").mkdir(exist_ok=True)
    for name, lengths in checkpoint.voices.items():
        write_preset(folder / "voices" / f"{name}.pt", checkpoint.config, *lengths)
