"""Edits to random weights that decide when the model stops. Each changes the tensor `name` in place."""

from tools.parameters import Json
from tools.qwen3_tts.tokenizer import byte_symbols
from tools.random_weights import Floats
from tools.vibevoice.configs import head_width

# Channels of the residual stream to which nothing else writes.
NEWLINE, ENDED, SHARE = range(3)
RESERVED = 3

UPPER = "model.tts_language_model.layers"


def never_stop(config: Json, name: str, values: Floats) -> None:
    if name == "tts_eos_classifier.fc2.bias":
        values[:] = -20


def stop_at_once(config: Json, name: str, values: Floats) -> None:
    if name == "tts_eos_classifier.fc2.bias":
        values[:] = 20


def slowest_pair(config: Json) -> list[int]:
    """The two channels of a head that RoPE hardly turns."""
    return [head_width(config) // 2 - 1, head_width(config) - 1]


def stop_after_the_text(config: Json, name: str, values: Floats) -> None:
    """Stops a little after the newline that ends the text, with a margin that noise and quantising do not upset.

    That token's embedding lights NEWLINE. The first head of the upper stack looks for it and lights ENDED. The first
    head of the next layer attends evenly, so SHARE, which the classifier reads, is the share of positions since.
    """
    head, (key, partner) = head_width(config), slowest_pair(config)
    writers = ("o_proj.weight", "down_proj.weight", "acoustic_connector.fc2.weight", "acoustic_connector.fc2.bias")
    if name.endswith(writers) and "prediction_head" not in name:
        values[:RESERVED] = 0
    elif name.endswith(("embed_tokens.weight", "tts_input_types.weight")):
        values[:, :RESERVED] = 0
    if name == "model.language_model.embed_tokens.weight":
        values[byte_symbols().index("Ċ"), NEWLINE] = 8

    for layer, (source, target) in enumerate([(NEWLINE, ENDED), (ENDED, SHARE)]):
        part = name.removeprefix(f"{UPPER}.{layer}.self_attn.")
        if part.startswith("q_proj."):
            values[:head] = 0
        elif part.startswith("k_proj."):
            values[[key, partner]] = 0
        elif part.startswith("v_proj."):
            values[0] = 0
        if part == "v_proj.weight":
            values[0, source] = 1
        elif part == "o_proj.weight":
            values[target, 0] = 1
    if name == f"{UPPER}.0.self_attn.q_proj.bias":
        values[key] = 8
    elif name == f"{UPPER}.0.self_attn.k_proj.weight":
        values[key, NEWLINE] = 4
    elif name.startswith("tts_eos_classifier."):
        values[:] = 0
        if name.endswith("fc1.weight"):
            values[0, SHARE] = 1
        elif name.endswith("fc2.weight"):
            values[0, 0] = 8
        elif name.endswith("fc2.bias"):
            values[0] = -2


def stop_by_chance(config: Json, name: str, values: Floats) -> None:
    """Stops at about every second frame, as the noise has it."""
    if name.startswith("tts_eos_classifier."):
        values[:] = 0
        if name.endswith("fc1.weight"):
            values[0, 0], values[1, 0] = 1, -1
        elif name.endswith("fc2.weight"):
            values[0, :2] = 1, -1
    elif name.startswith(UPPER) and name.endswith(("o_proj.weight", "down_proj.weight")):
        values[0] = 0
    elif name.startswith("model.acoustic_connector.") and name.endswith("bias"):
        values[:] = 0
    elif name == "model.tts_input_types.weight":
        values[:, 0] = 0
