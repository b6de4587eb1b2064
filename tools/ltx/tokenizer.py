"""A small tokenizer of Gemma's kind, and the other side files of a text encoder."""

from tools.parameters import Json


def tokenizer_files(gemma: Json) -> dict[str, bytes]:
    """By file name: tokenizer.json, tokenizer_config.json, processor_config.json and so on."""
    return {}
