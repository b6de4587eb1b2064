"""Stores what transformers' Whisper makes of a warble with the tiny models: its parts' values, and its transcripts."""

import json
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import GPT2Tokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration
from transformers.models.whisper.generation_whisper import _dynamic_time_warping, _median_filter

from tools.whisper.checkpoint import END, NO_TIMESTAMPS, TINY, TRANSLATE, write_model
from tools.whisper.sound import RATE, warble

FIXTURES = Path(__file__).parents[1] / "fixtures" / "whisper"
TEXT = [300, 41, 410, 17, 522, 277, 333, 64, 480]
TICKS = 50

CASES = [
    {"model": "whisper", "seconds": 4},
    {"model": "whisper", "seconds": 7, "language": "de", "prompt": "It's 1984."},
    {"model": "whisper", "seconds": 30, "timestamps": True},
    {"model": "whisper", "seconds": 71.3, "timestamps": True, "language": "zh"},
    {"model": "whisper-en", "seconds": 44, "timestamps": True},
    {"model": "whisper-turbo", "seconds": 5},
]


def load(folder):
    return WhisperForConditionalGeneration.from_pretrained(folder, attn_implementation="eager", dtype=torch.float32)


def features(model, seconds):
    whole = {"truncation": False, "padding": "longest"} if seconds > 30 else {}
    extract = WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
    return extract(warble(seconds), sampling_rate=RATE, return_tensors="pt", **whole).input_features


def token_starts(attentions, heads, prompt):
    """As OpenAI's package times a text, with transformers' filter and warping."""
    weights = torch.stack([attentions[layer][0, head, :, :TICKS] for layer, head in heads])
    weights = weights / weights.sum(-1, keepdim=True)
    standard = (weights - weights.mean(1, keepdim=True)) / weights.std(1, keepdim=True, unbiased=False)
    rows, columns = _dynamic_time_warping(-_median_filter(standard, 7).mean(0)[prompt - 1 : -1].double().numpy())
    return torch.from_numpy(columns[np.pad(np.diff(rows), (1, 0), constant_values=1).astype(bool)].astype(np.int32))


def parts(model):
    prompt = [END + 1, END + 2, TRANSLATE + 1, NO_TIMESTAMPS]
    mel = features(model, 1)
    out = model(mel, decoder_input_ids=torch.tensor([[*prompt, *TEXT, END]]), output_attentions=True)
    return {
        "features": mel[0, :, :110:3].T,
        "states": out.encoder_last_hidden_state[0, ::20],
        "logits": out.logits[0, [3, 4, 5]],
        "starts": token_starts(out.cross_attentions, model.generation_config.alignment_heads, len(prompt)),
    }


def transcript(folder, case):
    model, tokenizer = load(folder), GPT2Tokenizer(folder / "vocab.json", folder / "merges.txt")
    options = {"language": case.get("language"), "task": "transcribe"} if TINY[folder.name].multilingual else {}
    if "prompt" in case:
        options["prompt_ids"] = torch.tensor([NO_TIMESTAMPS - 2, *tokenizer.encode(" " + case["prompt"])])
    mel = features(model, case["seconds"])
    out = model.generate(mel, return_timestamps=case.get("timestamps", False), return_segments=True, **options)
    segments = [
        {
            "start": round(min(float(s["start"]), case["seconds"]), 3),
            "end": round(min(float(s["end"]), case["seconds"]), 3),
            "tokens": [token for token in s["tokens"].tolist() if token < END],
        }
        for s in out["segments"][0]
    ]
    text = tokenizer.decode([t for s in segments for t in s["tokens"]], clean_up_tokenization_spaces=False).strip()
    heard = {"text": text, "segments": [s for s in segments if tokenizer.decode(s["tokens"]).strip()]}
    if not case.get("timestamps"):
        del heard["segments"]
    if options and "language" not in case:
        codes = {token: code[2:-2] for code, token in model.generation_config.lang_to_id.items()}
        heard["detected"] = codes[int(model.detect_language(mel)[0])]
    return case | heard


def main():
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
        for name, checkpoint in TINY.items():
            write_model(checkpoint, Path(scratch, name))
        tensors = {"samples": torch.from_numpy(warble(1))}
        for name in ("whisper", "whisper-turbo"):
            tensors |= {f"{name}.{key}": value for key, value in parts(load(Path(scratch, name))).items()}
        save_file({key: value.contiguous() for key, value in tensors.items()}, FIXTURES / "parts.safetensors")
        lines = ",\n".join(json.dumps(transcript(Path(scratch, case["model"]), case)) for case in CASES)
        (FIXTURES / "transcripts.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
