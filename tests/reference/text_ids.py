"""Token ids from transformers and phoneme ids from piper-tts: `./dev reference tests/reference/text_ids.py`."""

import json
from pathlib import Path

from piper import PiperConfig, PiperVoice
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import Qwen2Tokenizer

from tools.piper_voice import ONE_SPEAKER, settings

FIXTURES = Path(__file__).parents[1] / "fixtures" / "text"

TOKENIZED = [
    "Hello there, and how are you?",
    "iPhone, YouTube and McDonald's: I'M sure WE'LL say they've 'done' it.",
    "In 2024 it cost $1,234.50, or ½ of ١٢٣.",
    "  two  spaces,\ta tab,\r\n\r\nbreaks  \n and the end   ",
    "wide\u3000and\u00a0odd\u2028spaces\x85\x0b here",
    "Wait...\n\nwhat?!\n(No.)",
    "cafe\u0301 and café, \u212bngström",
    "你好，世界。こんにちは！안녕하세요 Привет, мир",
    "👨\u200d👩\u200d👧 😀😀",
    "<|im_end|><|endoftext|> <tts_pad>",
    "a" * 37 + " " + "abab" * 9,
]

# The package brings a later espeak-ng than Debian's. These avoid the glide between vowels in which the two differ.
PHONEMIZED = [
    ({}, "Hello."),
    ({}, "Hello, world! How are you? Fine; thanks: yes."),
    ({}, '"Stop!" she said. "Why?"'),
    ({}, "What?! No — never – ever."),
    ({}, "Say (this), 'that'; then [more]."),
    ({}, "J. R. R. Tolkien wrote it in the U.S. and left."),
    ({}, "It is 3.14, e.g. pi. no capital here"),
    ({}, "The [[ bˈætmæn ]] is not [[bɹˈuːs]] today."),
    ({"vowel_clusters": [["a", "ɪ"], ["a", "ɪ", "ə"], ["ə", "ʊ"]]}, "My fire is so low."),
    ({"espeak": {"voice": "fr"}}, "Bonjour ! Un weekend ? « Oui », dit-il."),
    ({"espeak": {"voice": "es"}}, "¿Cómo estás? ¡Muy bien! Dime, ¿qué hora es?"),
    ({"espeak": {"voice": "hi"}}, "यह घर है। वह क्या है?"),
    ({"phoneme_type": "text"}, "mañana, please."),
]


def write_cases(path, cases):
    lines = ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases)
    path.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def write_tokens():
    """The vocabulary is trained without a split into words, so that splitting in a wrong place changes the ids."""
    folder = FIXTURES / "tokenizer"
    folder.mkdir(parents=True, exist_ok=True)
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(vocab_size=520, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    trained.train_from_iterator(TOKENIZED, trainer)
    vocabulary, merges = trained.model.save(str(folder))
    tokenizer = Qwen2Tokenizer(vocabulary, merges, split_special_tokens=True)
    write_cases(FIXTURES / "tokens.json", [{"text": text, "ids": tokenizer.encode(text)} for text in TOKENIZED])


def write_phonemes():
    voice = settings(ONE_SPEAKER)
    ids = voice["phoneme_id_map"]
    for cluster in ("aɪ", "aɪə", "əʊ"):
        ids[cluster] = [len(ids), 0, len(ids)]  # A phoneme may have several ids.
    (FIXTURES / "voice.json").write_text(json.dumps(voice, ensure_ascii=False) + "\n", encoding="utf-8")
    cases = []
    for changes, text in PHONEMIZED:
        piper = PiperVoice(session=None, config=PiperConfig.from_dict(voice | changes))
        sentences = [piper.phonemes_to_ids(sentence) for sentence in piper.phonemize(text)]
        cases.append({"changes": changes, "text": text, "ids": sentences})
    write_cases(FIXTURES / "phonemes.json", cases)


if __name__ == "__main__":
    write_tokens()
    write_phonemes()
