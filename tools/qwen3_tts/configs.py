"""The JSON files of a Qwen3-TTS folder, with the values of the published models or tiny ones."""

from tools.parameters import Json

GENERATION = {
    "do_sample": True,
    "temperature": 0.9,
    "top_k": 50,
    "top_p": 1.0,
    "repetition_penalty": 1.05,
    "subtalker_dosample": True,
    "subtalker_temperature": 0.9,
    "subtalker_top_k": 50,
    "subtalker_top_p": 1.0,
    "max_new_tokens": 8192,
}

CODEC_PREPROCESSOR = {
    "feature_extractor_type": "EncodecFeatureExtractor",
    "feature_size": 1,
    "sampling_rate": 24000,
    "return_attention_mask": True,
}

# The talker's vocabulary has 1024 ids after the codes. These are places among them.
MARKS = {
    "pad": 100,
    "bos": 101,
    "eos_token": 102,
    "think": 106,
    "nothink": 107,
    "think_bos": 108,
    "think_eos": 109,
}
LANGUAGES = {
    "english": 2,
    "german": 5,
    "spanish": 6,
    "chinese": 7,
    "japanese": 10,
    "french": 13,
    "korean": 16,
    "russian": 21,
    "italian": 22,
    "portuguese": 23,
}
DIALECTS = {"sichuan_dialect": 14, "beijing_dialect": 26}
SPEAKERS = {
    "aiden": 813,
    "sohee": 816,
    "ono_anna": 825,
    "eric": 827,
    "dylan": 830,
    "uncle_fu": 962,
    "ryan": 1013,
    "vivian": 1017,
    "serena": 1018,
}
SPEAKER_DIALECTS = {"eric": "sichuan_dialect", "dylan": "beijing_dialect"}

# A published config gives only the width, and leaves the rest to these defaults.
SPEAKER_ENCODER_DEFAULTS = {
    "mel_dim": 128,
    "enc_channels": [512, 512, 512, 512, 1536],
    "enc_kernel_sizes": [5, 3, 3, 3, 1],
    "enc_res2net_scale": 8,
    "enc_se_channels": 128,
    "enc_attention_channels": 128,
}


def transformer(layers: int, width: int, mlp: int, heads: int, kv_heads: int, head_dim: int) -> Json:
    return {
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": mlp,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "head_dim": head_dim,
    }


def model(kind: str, size: str, talker: Json, predictor: Json, codes: int, text_tokens: int) -> Json:
    """`text_tokens` counts the tokenizer's ordinary tokens, which its special ones follow."""

    def ids(places: dict[str, int]) -> dict[str, int]:
        return {name: codes + place for name, place in places.items()}

    qwen3 = {"hidden_act": "silu", "attention_bias": False, "use_sliding_window": False, "sliding_window": None}
    qwen3 |= {"rope_theta": 1000000, "rms_norm_eps": 1e-6, "num_code_groups": 16}
    speakers = SPEAKERS if kind == "custom_voice" else {}
    sections = [talker["head_dim"] * part // 128 for part in (24, 20, 20)]
    config: Json = {
        "architectures": ["Qwen3TTSForConditionalGeneration"],
        "model_type": "qwen3_tts",
        "tokenizer_type": "qwen3_tts_tokenizer_12hz",
        "transformers_version": "4.57.3",
        "tts_model_type": kind,
        "tts_model_size": size,
        "im_start_token_id": text_tokens + 1,
        "im_end_token_id": text_tokens + 2,
        "tts_pad_token_id": text_tokens + 28,
        "tts_bos_token_id": text_tokens + 29,
        "tts_eos_token_id": text_tokens + 30,
        "talker_config": {
            **qwen3,
            **talker,
            "vocab_size": codes + 1024,
            "rope_scaling": {"interleaved": True, "mrope_section": sections, "rope_type": "default", "type": "default"},
            **{f"codec_{name}_id": value for name, value in ids(MARKS).items()},
            "codec_language_id": ids(LANGUAGES | DIALECTS if speakers else LANGUAGES),
            "spk_id": ids(speakers),
            "spk_is_dialect": {name: SPEAKER_DIALECTS.get(name, False) for name in speakers},
            "code_predictor_config": {**qwen3, **predictor, "vocab_size": codes, "rope_scaling": None},
        },
    }
    if kind == "base":
        config["speaker_encoder_config"] = {"enc_dim": talker["hidden_size"], "sample_rate": 24000}
    return config


def published_model(kind: str, size: str) -> Json:
    width = {"0b6": 1024, "1b7": 2048}[size]
    talker = transformer(28, width, 3 * width, 16, 8, 128) | {"text_hidden_size": 2048, "text_vocab_size": 151936}
    return model(kind, size, talker, transformer(5, 1024, 3072, 16, 8, 128), codes=2048, text_tokens=151643)


def tiny_model(kind: str, size: str) -> Json:
    """As in the published sizes, the predictor of a "0b6" has the talker's width, and that of a "1b7" half."""
    talker = transformer(3, 128, 320, 6, 2, 32) | {"text_hidden_size": 192, "text_vocab_size": 640}
    predictor = transformer(2, {"0b6": 128, "1b7": 64}[size], 192, 4, 2, 16)
    config = model(kind, size, talker, predictor, codes=256, text_tokens=600)
    if kind == "base":
        config["speaker_encoder_config"] |= {
            "enc_channels": [32, 32, 32, 32, 96],
            "enc_se_channels": 12,
            "enc_attention_channels": 20,
        }
    return config


def for_mlx(config: Json, bits: int) -> Json:
    """As mlx-community's conversions have it."""
    quantization = {"group_size": 64, "bits": bits, "mode": "affine"}
    return config | {"quantization": quantization, "quantization_config": quantization}


def abridged(config: Json, bits: int) -> Json:
    """As aufklarer's conversion has it: nine of the talker's sizes, and little else."""
    kept = [*transformer(0, 0, 0, 0, 0, 0), "rope_theta", "rms_norm_eps", "text_hidden_size"]
    return {
        "model_type": "qwen3_tts",
        "model_size": "1.7B",
        "talker_config": {key: config["talker_config"][key] for key in kept},
        "quantization_config": {"bits": bits, "group_size": 64, "quant_method": "minmax"},
    }


def published_codec() -> Json:
    return {
        "architectures": ["Qwen3TTSTokenizerV2Model"],
        "model_type": "qwen3_tts_tokenizer_12hz",
        "encoder_valid_num_quantizers": 16,
        "input_sample_rate": 24000,
        "output_sample_rate": 24000,
        "decode_upsample_rate": 1920,
        "encode_downsample_rate": 1920,
        "decoder_config": {
            **transformer(8, 512, 1024, 16, 16, 64),
            "rope_theta": 10000,
            "rms_norm_eps": 1e-5,
            "sliding_window": 72,
            "num_quantizers": 16,
            "codebook_size": 2048,
            "codebook_dim": 512,
            "latent_dim": 1024,
            "decoder_dim": 1536,
            "upsampling_ratios": [2, 2],
            "upsample_rates": [8, 5, 4, 3],
        },
        "encoder_config": {
            **transformer(8, 512, 2048, 8, 8, 64),
            "rope_theta": 10000.0,
            "norm_eps": 1e-5,
            "sliding_window": 250,
            "num_quantizers": 32,
            "codebook_size": 2048,
            "codebook_dim": 256,
            "vector_quantization_hidden_dimension": 256,
            "num_filters": 64,
            "kernel_size": 7,
            "residual_kernel_size": 3,
            "last_kernel_size": 3,
            "compress": 2,
            "upsampling_ratios": [8, 6, 5, 4],
            "upsample_groups": 512,
        },
    }


def tiny_codec() -> Json:
    config = published_codec()
    config["decoder_config"] |= transformer(2, 64, 96, 6, 6, 8) | {
        "sliding_window": 8,
        "codebook_size": 256,
        "codebook_dim": 32,
        "latent_dim": 48,
        "decoder_dim": 96,
    }
    config["encoder_config"] |= transformer(2, 32, 48, 2, 2, 16) | {
        "codebook_size": 256,
        "codebook_dim": 8,
        "vector_quantization_hidden_dimension": 8,
        "num_filters": 4,
        "upsample_groups": 32,
    }
    return config
