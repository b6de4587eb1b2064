"""A byte-level BPE tokenizer in Qwen2's files, with made-up merges."""

import itertools
import json
import string
from collections.abc import Iterator
from pathlib import Path

# By their place after the ordinary tokens. The other places hold tokens that speech does not use.
SPECIAL = {
    0: "<|endoftext|>",
    1: "<|im_start|>",
    2: "<|im_end|>",
    12: "<|image_pad|>",
    28: "<tts_pad>",
    29: "<tts_text_bos>",
    30: "<tts_text_eod>",
}
SPECIAL_COUNT = 33


def byte_symbols() -> list[str]:
    """GPT-2's printable stand-ins for the 256 bytes, in the order of their ids."""
    printable = [*range(ord("!"), ord("~") + 1), *range(ord("¡"), ord("¬") + 1), *range(ord("®"), ord("ÿ") + 1)]
    return [chr(code) for code in [*printable, *range(256, 512 - len(printable))]]


def merges(symbols: list[str]) -> Iterator[tuple[str, str]]:
    """Enough for any vocabulary. The prompt's roles come first, since each has to be one token."""
    for role in ("assistant", "user"):
        yield from ((role[:end], role[end]) for end in range(1, len(role)))
    yield from itertools.product("Ġetaoinshrdlu", string.ascii_lowercase)
    yield from itertools.product(symbols, symbols)
    yield from ((a + b, c) for a, b, c in itertools.product(symbols, repeat=3))


def write_tokenizer(folder: Path, size: int, last: tuple[str, str] | None = None) -> None:
    """With `size` ordinary tokens, the last of which may be a given merge."""
    symbols = byte_symbols()
    vocabulary = {symbol: index for index, symbol in enumerate(symbols)}
    lines = []
    for pair in merges(symbols):
        if len(vocabulary) == size:
            break
        left, right = last if last and len(vocabulary) == size - 1 else pair
        if left + right not in vocabulary:
            vocabulary[left + right] = len(vocabulary)
            lines.append(f"{left} {right}\n")
    added = {
        str(size + place): {"content": SPECIAL.get(place, f"<|unused_{place}|>"), "normalized": False, "special": True}
        for place in range(SPECIAL_COUNT)
    }
    config = {
        "tokenizer_class": "Qwen2Tokenizer",
        "add_prefix_space": False,
        "added_tokens_decoder": added,
        "bos_token": None,
        "eos_token": "<|im_end|>",
        "pad_token": "<|endoftext|>",
        "unk_token": None,
    }
    (folder / "vocab.json").write_text(json.dumps(vocabulary, ensure_ascii=False), encoding="utf-8")
    (folder / "merges.txt").write_text("".join(lines), encoding="utf-8")  # Like the published one, it has no header.
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
