"""The published Piper voices that are measured, and the official package's ids for a text."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from piper import PiperVoice

STARTER = "en_US-ljspeech-medium"
HIGH = "en_GB-cori-high"
VOICES = (STARTER, "en_US-john-medium", HIGH)


def download(name: str) -> Path:
    """The voice's .onnx file, with its JSON file beside it."""
    locale, dataset, quality = name.split("-")
    file = f"{locale.split('_')[0]}/{locale}/{dataset}/{quality}/{name}.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{file}.json")
    return Path(hf_hub_download("rhasspy/piper-voices", file))


def ids_of(voice: PiperVoice, sentence: str) -> list[int]:
    return [int(i) for phonemes in voice.phonemize(sentence) for i in voice.phonemes_to_ids(phonemes)]
