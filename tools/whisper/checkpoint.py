"""Writes a folder like openai/whisper-base, with a few hundred tokens of text. What it hears is nonsense."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.parameters import Json, value_blocks
from tools.qwen3_tts.tokenizer import write_tokenizer
from tools.safetensors_file import Array, Entry, write_safetensors
from tools.whisper.layout import whisper_parameters

END = 560  # The first id that is not text.
LANGUAGES = ("en", "zh", "de", "no")
TRANSLATE = END + 2 + len(LANGUAGES)
NO_TIMESTAMPS = TRANSLATE + 5
TIMESTAMPS = 1501
WORD_STARTS = slice(267, 293)  # A space and a letter.


@dataclass(frozen=True)
class Checkpoint:
    multilingual: bool = True
    bands: int = 80
    decoder_layers: int = 2
    float16: bool = False
    stops: bool = True  # By itself, after about twenty tokens.


TINY = {
    "whisper": Checkpoint(),
    "whisper-en": Checkpoint(multilingual=False, stops=False),
    "whisper-turbo": Checkpoint(bands=128, decoder_layers=1, float16=True),
}


def config(checkpoint: Checkpoint) -> Json:
    return {
        "architectures": ["WhisperForConditionalGeneration"],
        "model_type": "whisper",
        "activation_function": "gelu",
        "d_model": 32,
        "num_mel_bins": checkpoint.bands,
        "encoder_layers": 2,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 56,
        "decoder_layers": checkpoint.decoder_layers,
        "decoder_attention_heads": 4,
        "decoder_ffn_dim": 40,
        "max_source_positions": 1500,
        "max_target_positions": 32,
        "scale_embedding": False,
        "vocab_size": NO_TIMESTAMPS + 1 + TIMESTAMPS,
        **dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), END),
        "decoder_start_token_id": END + 1,
    }


def generation_config(checkpoint: Checkpoint) -> Json:
    common = {
        **dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), END),
        "decoder_start_token_id": END + 1,
        "no_timestamps_token_id": NO_TIMESTAMPS,
        "prev_sot_token_id": NO_TIMESTAMPS - 2,
        "is_multilingual": checkpoint.multilingual,
        "max_initial_timestamp_index": 50,
        "max_length": 32,
        "begin_suppress_tokens": [220, END],
        # Bytes that are no character by themselves, and controls.
        "suppress_tokens": [*range(94, 220), *range(221, 256), *range(END + 1, NO_TIMESTAMPS)],
    }
    if not checkpoint.multilingual:
        return common
    return common | {
        "alignment_heads": [[checkpoint.decoder_layers - 1, 3], [0, 1]],
        "lang_to_id": {f"<|{code}|>": END + 2 + index for index, code in enumerate(LANGUAGES)},
        "task_to_id": {"translate": TRANSLATE, "transcribe": TRANSLATE + 1},
    }


def tensors_of(checkpoint: Checkpoint) -> dict[str, Array]:
    tensors = {p.name: np.concatenate([*value_blocks(p)]) for p in whisper_parameters(config(checkpoint))}
    tokens = tensors["model.decoder.embed_tokens.weight"]
    tokens[NO_TIMESTAMPS + 1 :] *= 0.7  # There are so many timestamps that they would leave no room for text.
    tokens[WORD_STARTS] *= 1.5
    if checkpoint.stops:
        tensors["model.decoder.embed_positions.weight"][24:] += 60 * tokens[END]
    return tensors


def write_model(checkpoint: Checkpoint, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config(checkpoint), indent=2))
    (folder / "generation_config.json").write_text(json.dumps(generation_config(checkpoint)))
    write_tokenizer(folder, END)
    (folder / "tokenizer_config.json").unlink()  # That one is Qwen's.
    name, dtype = ("F16", np.float16) if checkpoint.float16 else ("F32", np.float32)
    tensors = tensors_of(checkpoint)
    entries = [Entry(key, name, values.shape) for key, values in tensors.items()]
    write_safetensors(folder / "model.safetensors", entries, (values.astype(dtype) for values in tensors.values()))
