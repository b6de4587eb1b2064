"""The config.json of the published model, and of a tiny one."""

from tools.parameters import Json

PREPROCESSOR = {
    "processor_class": "VibeVoiceStreamingProcessor",
    "speech_tok_compress_ratio": 3200,
    "language_model_pretrained_name": "Qwen/Qwen2.5-0.5B",
}


def config(
    *,
    width: int,
    mlp: int,
    heads: int,
    layers: tuple[int, int],
    vocabulary: int,
    head_layers: int,
    latent: int,
    filters: int,
    depths: str,
) -> Json:
    """`layers` are those of the lower and the upper stack."""
    return {
        "acoustic_vae_dim": latent,
        "acoustic_tokenizer_config": {
            "causal": True,
            "channels": 1,
            "conv_bias": True,
            "conv_norm": "none",
            "corpus_normalize": 0.0,
            "decoder_depths": None,
            "decoder_n_filters": filters,
            "decoder_ratios": [8, 5, 5, 4, 2, 2],
            "disable_last_norm": True,
            "encoder_depths": depths,
            "encoder_n_filters": filters,
            "encoder_ratios": [8, 5, 5, 4, 2, 2],
            "fix_std": 0.5,
            "layer_scale_init_value": 1e-6,
            "layernorm": "RMSNorm",
            "layernorm_elementwise_affine": True,
            "layernorm_eps": 1e-5,
            "mixer_layer": "depthwise_conv",
            "model_type": "vibevoice_acoustic_tokenizer",
            "pad_mode": "constant",
            "std_dist_type": "gaussian",
            "vae_dim": latent,
            "weight_init_value": 0.01,
        },
        "architectures": ["VibeVoiceStreamingForConditionalGenerationInference"],
        "decoder_config": {
            "attention_dropout": 0.0,
            "hidden_act": "silu",
            "hidden_size": width,
            "initializer_range": 0.02,
            "intermediate_size": mlp,
            "max_position_embeddings": 8192,
            "max_window_layers": sum(layers),
            "model_type": "qwen2",
            "num_attention_heads": heads,
            "num_hidden_layers": sum(layers),
            "num_key_value_heads": 2,
            "rms_norm_eps": 1e-6,
            "rope_scaling": None,
            "rope_theta": 1e6,
            "sliding_window": None,
            "tie_word_embeddings": False,
            "torch_dtype": "bfloat16",
            "use_cache": True,
            "use_sliding_window": False,
            "vocab_size": vocabulary,
        },
        "diffusion_head_config": {
            "ddpm_batch_mul": 4,
            "ddpm_beta_schedule": "cosine",
            "ddpm_num_inference_steps": 20,
            "ddpm_num_steps": 1000,
            "diffusion_type": "ddpm",
            "head_ffn_ratio": 3.0,
            "head_layers": head_layers,
            "hidden_size": width,
            "latent_size": latent,
            "model_type": "vibevoice_diffusion_head",
            "prediction_type": "v_prediction",
            "rms_norm_eps": 1e-5,
            "speech_vae_dim": latent,
        },
        "model_type": "vibevoice_streaming",
        "torch_dtype": "bfloat16",
        "transformers_version": "4.51.3",
        "tts_backbone_num_hidden_layers": layers[1],
    }


PUBLISHED = config(
    width=896,
    mlp=4864,
    heads=14,
    layers=(4, 20),
    vocabulary=151936,
    head_layers=4,
    latent=64,
    filters=32,
    depths="3-3-3-3-3-3-8",
)

# As wide as one group of a quantised matrix.
TINY = config(
    width=64,
    mlp=128,
    heads=4,
    layers=(2, 3),
    vocabulary=640,
    head_layers=2,
    latent=16,
    filters=2,
    depths="1-1-1-1-1-1-2",
)


def head_width(c: Json) -> int:
    return int(c["decoder_config"]["hidden_size"] // c["decoder_config"]["num_attention_heads"])


def stack_depths(c: Json) -> tuple[int, int]:
    upper = c["tts_backbone_num_hidden_layers"]
    return c["decoder_config"]["num_hidden_layers"] - upper, upper
