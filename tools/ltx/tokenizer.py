"""A small tokenizer of Gemma's kind, and the other side files of a text encoder."""

import functools
import itertools
import json
from collections import Counter

from tools.parameters import Json

SPACE = "\u2581"  # What the vocabulary has in place of a space.
LEARNED_MERGES = 130

CORPUS = (
    "A red fox is crossing a frozen lake at dawn, and the camera follows the fox over the ice. "
    "The light is low and golden. In the distance a train is passing through the forest, slowly, and it is snowing. "
    'A woman turns to the window and says: "It is colder than I thought." Close shot of her hands; '
    "the sound of the wind and of a café in the rain. Two children are running along the shore with their dog. "
    "The waves are rolling in, 24 frames a second, while the camera is rising over the mountains. 狐 湖"
)

CONTROL_TOKENS = {"pad_token": "<pad>", "eos_token": "<eos>", "bos_token": "<bos>", "unk_token": "<unk>"}
TURN_TOKENS = ["<start_of_turn>", "<end_of_turn>"]
MEDIA_TOKENS = {
    "gemma3": {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>", "image_token": "<image_soft_token>"},
    "gemma4_unified": {
        "boi_token": "<|image>",
        "eoi_token": "<image|>",
        "image_token": "<|image|>",
        "boa_token": "<|audio>",
        "eoa_token": "<audio|>",
        "audio_token": "<|audio|>",
        "video_token": "<|video|>",
    },
}

# Runs of white space and some markup are single tokens. Gemma 3 also lists them as added tokens.
RUN_MERGES = [("\n", "\n"), ("\n\n", "\n"), (SPACE, SPACE), (SPACE * 2, SPACE), (SPACE, SPACE * 2)]
RUNS = ["\n", "\n\n", "\n\n\n", SPACE * 2, SPACE * 3, "<b>", "</b>"]


@functools.cache
def learned_merges() -> list[tuple[str, str]]:
    """The commonest pair within the corpus's words, again and again."""
    words = [[SPACE, *word] for word in CORPUS.split()]
    merges = []
    for _ in range(LEARNED_MERGES):
        ((pair, _),) = Counter(pair for word in words for pair in itertools.pairwise(word)).most_common(1)
        merges.append(pair)
        for word in words:
            for at in range(len(word) - 1):
                if tuple(word[at : at + 2]) == pair:
                    word[at : at + 2] = ["".join(pair)]
    return merges


def tokenizer(model_type: str) -> Json:
    """Gemma 3's puts <bos> first by itself, and Gemma 4's does not."""
    is_gemma_3 = model_type == "gemma3"
    special = [*CONTROL_TOKENS.values(), *MEDIA_TOKENS[model_type].values()]
    merges = [*RUN_MERGES, *learned_merges()]
    characters = sorted({*CORPUS.replace(" ", SPACE), *"abcdefghijklmnopqrstuvwxyz<>"})
    pieces = [*special, *RUNS, *(f"<0x{byte:02X}>" for byte in range(256)), *map("".join, merges), *characters]
    if is_gemma_3:
        pieces += TURN_TOKENS
        special += TURN_TOKENS
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}

    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    added = [*special, *(RUNS if is_gemma_3 else [])]
    start = [{"SpecialToken": {"id": "<bos>", "type_id": 0}}] if is_gemma_3 else []
    first, second = ({"Sequence": {"id": name, "type_id": index}} for index, name in enumerate("AB"))
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": vocabulary[text], "content": text, **flags, "special": text in special} for text in added
        ],
        "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": SPACE},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"String": " "},
            "behavior": "MergedWithPrevious",
            "invert": False,
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [*start, first],
            "pair": [*start, first, *start, second],
            "special_tokens": {"<bos>": {"id": "<bos>", "ids": [2], "tokens": ["<bos>"]}} if is_gemma_3 else {},
        },
        "decoder": {
            "type": "Sequence",
            "decoders": [
                {"type": "Replace", "pattern": {"String": SPACE}, "content": " "},
                {"type": "ByteFallback"},
                {"type": "Fuse"},
            ],
        },
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": "<unk>",
            "continuing_subword_prefix": None,
            "end_of_word_suffix": None,
            "fuse_unk": True,
            "byte_fallback": True,
            "ignore_merges": False,
            "vocab": vocabulary,
            "merges": merges,
        },
    }


def processor(model_type: str) -> Json:
    if model_type == "gemma3":
        return {
            "processor_class": "Gemma3Processor",
            "image_processor": {"image_processor_type": "Gemma3ImageProcessor"},
        }
    return {
        "processor_class": "Gemma4UnifiedProcessor",
        "image_processor": {"image_processor_type": "Gemma4UnifiedImageProcessor"},
        "video_processor": {"video_processor_type": "Gemma4UnifiedVideoProcessor"},
        "feature_extractor": {"feature_extractor_type": "Gemma4UnifiedAudioFeatureExtractor"},
    }


def tokenizer_files(gemma: Json) -> dict[str, bytes]:
    """By file name."""
    model_type = gemma["model_type"]
    files = {
        "tokenizer.json": tokenizer(model_type),
        "tokenizer_config.json": {**CONTROL_TOKENS, "extra_special_tokens": MEDIA_TOKENS[model_type]},
        "processor_config.json": processor(model_type),
        "generation_config.json": {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 2},
    }
    template = b"{% for message in messages %}{{ message.content }}{% endfor %}"
    texts = {name: json.dumps(content, ensure_ascii=False).encode() for name, content in files.items()}
    return {**texts, "chat_template.jinja": template}
