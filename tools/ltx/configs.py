"""The configs of each part, as the published files' metadata has them, and tiny ones of the same form."""

from dataclasses import dataclass

from tools.parameters import Json

GEMMA_4_VERSION = "gemma4-12b-ltx-v1"

SCHEDULER: Json = {"_class_name": "RectifiedFlowScheduler", "num_train_timesteps": 1000, "sampler": "LinearQuadratic"}


def transformer(version: str, tiny: bool) -> Json:
    """It describes the text connectors too."""
    heads, video_head, audio_head = (2, 16, 8) if tiny else (32, 128, 64)
    sizes = {
        "num_layers": 4 if tiny else 48,
        "num_attention_heads": heads,
        "attention_head_dim": video_head,
        "cross_attention_dim": heads * video_head,
        "in_channels": 128,
        "out_channels": 128,
        "audio_num_attention_heads": heads,
        "audio_attention_head_dim": audio_head,
        "audio_cross_attention_dim": heads * audio_head,
        "audio_out_channels": 128,
    }
    positions_and_time = {
        "positional_embedding_type": "rope",
        "rope_type": "split",
        "frequencies_precision": "float64",
        "positional_embedding_theta": 10000.0,
        "positional_embedding_max_pos": [20, 2048, 2048],
        "audio_positional_embedding_max_pos": [20],
        "causal_temporal_positioning": True,
        "use_middle_indices_grid": True,
        "num_embeds_ada_norm": 1000,
        "timestep_scale_multiplier": 1000,
        "av_ca_timestep_scale_multiplier": 1000.0,
    }
    block = {
        "activation_fn": "gelu-approximate",
        "apply_gated_attention": True,
        "attention_bias": True,
        "attention_type": "default",
        "av_cross_ada_norm": True,
        "cross_attention_adaln": True,
        "cross_attention_norm": True,
        "double_self_attention": False,
        "dropout": 0.0,
        "norm_elementwise_affine": False,
        "norm_eps": 1e-6,
        "norm_num_groups": 32,
        "num_vector_embeds": None,
        "only_cross_attention": False,
        "qk_norm": "rms_norm",
        "share_ff": False,
        "standardization_norm": "rms_norm",
        "upcast_attention": False,
        "use_audio_video_cross_attention": True,
        "use_linear_projection": False,
    }
    text = {
        "caption_channels": gemma_sizes(tiny)["hidden_size"],
        "caption_proj_before_connector": True,
        "caption_proj_input_norm": False,
        "caption_projection_first_linear": False,
        "caption_projection_second_linear": False,
        "text_encoder_norm_type": "per_token_rms" if version == "2.3" else "PER_TOKEN_RMS",
        "use_embeddings_connector": True,
        "connector_num_layers": 2 if tiny else 8,
        "connector_num_attention_heads": heads,
        "connector_attention_head_dim": video_head,
        "audio_connector_num_attention_heads": heads,
        "audio_connector_attention_head_dim": audio_head,
        "connector_apply_gated_attention": True,
        "connector_learnable_registers_std": 1,
        "connector_norm_output": True,
        "connector_num_learnable_registers": 128,
        "connector_positional_embedding_max_pos": [4096],
    }
    newer = {"ff_bias": False, "use_keyframes_abs_pos_embedding": True} if version == "2.5" else {}
    return {"_class_name": "AVTransformer3DModel", **sizes, **positions_and_time, **block, **text, **newer}


def video_vae(tiny: bool) -> Json:
    def blocks(suffix: str, multipliers: tuple[int, ...]) -> list[object]:
        listed: list[object] = []
        for layers, axes, multiplier in zip((4, 6, 4, 2), ("space", "time", "all", "all"), multipliers, strict=True):
            listed.append(["res_x", {"num_layers": 1 if tiny else layers}])
            listed.append([f"compress_{axes}{suffix}", {"multiplier": multiplier}])
        return [*listed, ["res_x", {"num_layers": 1 if tiny else 2}]]

    return {
        "_class_name": "CausalVideoAutoencoder",
        "dims": 3,
        "in_channels": 3,
        "out_channels": 3,
        "latent_channels": 128,
        "patch_size": 4,
        "encoder_base_channels": 128,
        "encoder_blocks": blocks("_res", (1, 1, 1, 1) if tiny else (2, 2, 2, 1)),
        "decoder_base_channels": 4 if tiny else 128,
        "decoder_blocks": blocks("", (2, 2, 1, 2)),
        "causal_decoder": False,
        "latent_log_var": "uniform",
        "norm_layer": "pixel_norm",
        "normalize_latent_channels": False,
        "scaling_factor": 1.0,
        "spatial_padding_mode": "zeros",
        "timestep_conditioning": False,
        "use_quant_conv": False,
    }


def upscaler(tiny: bool) -> Json:
    return {
        "_class_name": "LatentUpsampler",
        "dims": 3,
        "in_channels": 128,
        "mid_channels": 64 if tiny else 1024,
        "num_blocks_per_stage": 1 if tiny else 4,
        "spatial_upsample": True,
        "temporal_upsample": False,
        "spatial_scale": 2.0,
        "rational_resampler": False,
    }


def audio_vae(tiny: bool) -> Json:
    network = {
        "ch": 128,
        "ch_mult": [1, 2, 1] if tiny else [1, 2, 4],
        "num_res_blocks": 1 if tiny else 2,
        "in_channels": 2,
        "out_ch": 2,
        "z_channels": 8,
        "double_z": True,
        "mel_bins": 64,
        "resolution": 256,
        "attn_resolutions": [],
        "mid_block_add_attention": False,
        "causality_axis": "height",
        "downsample_time": False,
        "dropout": 0.0,
        "norm_type": "pixel",
    }
    audio = {"causal_padding": 3, "duration": 5.12, "max_wav_value": 32768.0, "sampling_rate": 16000, "stereo": True}
    mel = {"mel_fmax": 8000, "mel_fmin": 0, "n_mel_channels": 64}
    stft = {"causal": True, "filter_length": 1024, "hop_length": 160, "win_length": 1024}
    return {
        "model": {"params": {"ddconfig": network, "sampling_rate": 16000}},
        "preprocessing": {"audio": audio, "mel": mel, "stft": stft},
    }


def vocoder(tiny: bool) -> Json:
    def generator(width: int, rates: list[int], taps: list[int]) -> Json:
        return {
            "upsample_initial_channel": width,
            "upsample_rates": rates,
            "upsample_kernel_sizes": taps,
            "resblock": "AMP1",
            "resblock_kernel_sizes": [3, 7, 11],
            "resblock_dilation_sizes": [[1, 3, 5]] * 3,
            "activation": "snakebeta",
            "stereo": True,
            "use_bias_at_final": False,
            "use_tanh_at_final": False,
        }

    extension = {
        "apply_final_activation": False,
        "input_sampling_rate": 16000,
        "output_sampling_rate": 48000,
        "n_fft": 512,
        "win_size": 512,
        "hop_length": 80,
        "num_mels": 64,
    }
    return {
        "vocoder": generator(128 if tiny else 1536, [5, 2, 2, 2, 2, 2], [11, 4, 4, 4, 4, 4]),
        "bwe": generator(64 if tiny else 512, [6, 5, 2, 2, 2], [12, 11, 4, 4, 4]) | extension,
    }


def gemma_sizes(tiny: bool) -> Json:
    layers = 6 if tiny else 48  # The last layer of Gemma 4 is always a global one.
    return {
        "num_hidden_layers": layers,
        "layer_types": ["full_attention" if i % 6 == 5 else "sliding_attention" for i in range(layers)],
        "hidden_size": 48 if tiny else 3840,
        "intermediate_size": 64 if tiny else 15360,
        "num_attention_heads": 4 if tiny else 16,
        "num_key_value_heads": 2 if tiny else 8,
        "head_dim": 8 if tiny else 256,
        "attention_bias": False,
        "hidden_activation": "gelu_pytorch_tanh",
        "rms_norm_eps": 1e-6,
        "sliding_window": 1024,
    }


def gemma_3(tiny: bool) -> Json:
    text = gemma_sizes(tiny) | {
        "model_type": "gemma3_text",
        "vocab_size": 512 if tiny else 262208,
        "max_position_embeddings": 131072,
        "query_pre_attn_scalar": 8 if tiny else 256,
        "rope_local_base_freq": 10000,
        "rope_scaling": {"factor": 8.0, "rope_type": "linear"},
        "rope_theta": 1000000,
    }
    vision = {
        "model_type": "siglip_vision_model",
        "num_hidden_layers": 2 if tiny else 27,
        "hidden_size": 16 if tiny else 1152,
        "intermediate_size": 24 if tiny else 4304,
        "num_attention_heads": 2 if tiny else 16,
        "image_size": 56 if tiny else 896,
        "patch_size": 14,
        "vision_use_head": False,
    }
    return {
        "architectures": ["Gemma3ForConditionalGeneration"],
        "model_type": "gemma3",
        "mm_tokens_per_image": 4 if tiny else 256,
        "text_config": text,
        "vision_config": vision,
    }


def gemma_4(tiny: bool) -> Json:
    text = gemma_sizes(tiny) | {
        "model_type": "gemma4_unified_text",
        "vocab_size": 512 if tiny else 262144,
        "max_position_embeddings": 262144,
        "global_head_dim": 16 if tiny else 512,
        "num_global_key_value_heads": 1,
        "attention_k_eq_v": True,
        "rope_parameters": {
            "full_attention": {"partial_rotary_factor": 0.25, "rope_theta": 1e6, "rope_type": "proportional"},
            "sliding_attention": {"rope_theta": 1e4, "rope_type": "default"},
        },
        "pad_token_id": 0,
        "eos_token_id": 1,
        "bos_token_id": 2,
        "enable_moe_block": False,
        "final_logit_softcapping": 30.0,
        "hidden_size_per_layer_input": 0,
        "num_kv_shared_layers": 0,
        "tie_word_embeddings": True,
        "use_bidirectional_attention": "vision",
        "use_double_wide_mlp": False,
    }
    placeholders = {"image_token_id": 6, "audio_token_id": 9, "video_token_id": 10} if tiny else {}
    return placeholders | {
        "architectures": ["Gemma4UnifiedForConditionalGeneration"],
        "model_type": "gemma4_unified",
        "gemma_version": GEMMA_4_VERSION,
        "text_config": text,
    }


def duration_head(transformer: Json) -> Json:
    widths = {key: transformer[key] for key in ("cross_attention_dim", "audio_cross_attention_dim")}
    return {"transformer": widths, "duration_head": {}}


@dataclass(frozen=True)
class Model:
    version: str  # "2.3" or "2.5"
    transformer: Json
    video_vae: Json
    upscaler: Json
    audio_vae: Json
    vocoder: Json
    gemma: Json


def model(version: str, tiny: bool) -> Model:
    gemma = gemma_3(tiny) if version == "2.3" else gemma_4(tiny)
    return Model(
        version, transformer(version, tiny), video_vae(tiny), upscaler(tiny), audio_vae(tiny), vocoder(tiny), gemma
    )
