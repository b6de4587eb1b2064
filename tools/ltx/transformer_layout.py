"""The tensors of the audio-video transformer, under `model.diffusion_model`."""

from tools.parameters import Json, Parameter, Parameters, factors, linear

SINUSOIDS = 256


def attention(name: str, queries: int, keys: int, inner: int, heads: int) -> Parameters:
    yield from linear(f"{name}.to_q", queries, inner, bias=True)
    yield from linear(f"{name}.to_k", keys, inner, bias=True)
    yield from linear(f"{name}.to_v", keys, inner, bias=True)
    yield from linear(f"{name}.to_gate_logits", queries, heads, bias=True)
    yield from linear(f"{name}.to_out.0", inner, queries, bias=True)
    yield factors(f"{name}.q_norm.weight", inner)
    yield factors(f"{name}.k_norm.weight", inner)


def feed_forward(name: str, width: int, bias: bool = True) -> Parameters:
    yield from linear(f"{name}.net.0.proj", width, 4 * width, bias)
    yield from linear(f"{name}.net.2", 4 * width, width, bias)


def table(name: str, rows: int, width: int) -> Parameter:
    return Parameter(name, (rows, width), 0.4, is_float32=True)


def timestep_embedding(name: str, width: int, rows: int) -> Parameters:
    yield from linear(f"{name}.emb.timestep_embedder.linear_1", SINUSOIDS, width, bias=True)
    yield from linear(f"{name}.emb.timestep_embedder.linear_2", width, width, bias=True)
    yield from linear(f"{name}.linear", width, rows * width, bias=True)


def transformer_parameters(c: Json) -> Parameters:
    heads = c["num_attention_heads"]
    video, audio = heads * c["attention_head_dim"], heads * c["audio_attention_head_dim"]
    blocks = [f"transformer_blocks.{index}" for index in range(c["num_layers"])]
    for prefix, modality, into, width, bias in (
        ("", "video", "a2v", video, c.get("ff_bias", True)),
        ("audio_", "audio", "v2a", audio, True),
    ):
        channels = c[f"{prefix}out_channels"]
        yield from linear(f"{prefix}patchify_proj", channels, width, bias=True)
        yield from timestep_embedding(f"{prefix}adaln_single", width, 9)
        yield from timestep_embedding(f"{prefix}prompt_adaln_single", width, 2)
        yield from timestep_embedding(f"av_ca_{modality}_scale_shift_adaln_single", width, 4)
        yield from timestep_embedding(f"av_ca_{into}_gate_adaln_single", width, 1)
        yield table(f"{prefix}scale_shift_table", 2, width)
        yield from linear(f"{prefix}proj_out", width, channels, bias=True)
        for block in blocks:
            yield from attention(f"{block}.{prefix}attn1", width, width, width, heads)
            yield from attention(f"{block}.{prefix}attn2", width, c[f"{prefix}cross_attention_dim"], width, heads)
            yield from feed_forward(f"{block}.{prefix}ff", width, bias)
            yield table(f"{block}.{prefix}scale_shift_table", 9, width)
            yield table(f"{block}.{prefix}prompt_scale_shift_table", 2, width)
            yield table(f"{block}.scale_shift_table_a2v_ca_{modality}", 5, width)
    for block in blocks:
        yield from attention(f"{block}.audio_to_video_attn", video, audio, audio, heads)
        yield from attention(f"{block}.video_to_audio_attn", audio, video, audio, heads)
    if c.get("use_keyframes_abs_pos_embedding"):
        yield Parameter("keyframes_abs_pos_embedding", (1, video), 0.5)
