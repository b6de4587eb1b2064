"""The tensors of transformers' WhisperForConditionalGeneration."""

import math

from tools.parameters import Json, Parameter, Parameters, conv, layer_norm, linear


def attention(name: str, width: int) -> Parameters:
    yield from layer_norm(f"{name}_layer_norm", width)
    # Sharp enough that what it attends to matters.
    yield Parameter(f"{name}.q_proj.weight", (width, width), 3 / math.sqrt(width))
    yield Parameter(f"{name}.q_proj.bias", (width,))
    for part in ("k_proj", "v_proj", "out_proj"):
        yield from linear(f"{name}.{part}", width, width, bias=part != "k_proj")


def stack(c: Json, side: str, positions: int) -> Parameters:
    width, inner = c["d_model"], c[f"{side}_ffn_dim"]
    yield Parameter(f"model.{side}.embed_positions.weight", (positions, width), 0.3 if side == "encoder" else 1.0)
    for index in range(c[f"{side}_layers"]):
        layer = f"model.{side}.layers.{index}"
        yield from attention(f"{layer}.self_attn", width)
        if side == "decoder":
            yield from attention(f"{layer}.encoder_attn", width)
        yield from layer_norm(f"{layer}.final_layer_norm", width)
        yield from linear(f"{layer}.fc1", width, inner, bias=True)
        yield from linear(f"{layer}.fc2", inner, width, bias=True)


def whisper_parameters(c: Json) -> Parameters:
    width = c["d_model"]
    yield from conv("model.encoder.conv1", c["num_mel_bins"], width, 3, gain=2)
    yield from conv("model.encoder.conv2", width, width, 3, gain=2)
    yield from stack(c, "encoder", c["max_source_positions"])
    yield from layer_norm("model.encoder.layer_norm", width)
    # The head shares these. Small ones keep a token from predicting itself, and a large norm keeps the logits apart.
    yield Parameter("model.decoder.embed_tokens.weight", (c["vocab_size"], width), 0.1)
    yield from stack(c, "decoder", c["max_target_positions"])
    yield Parameter("model.decoder.layer_norm.weight", (width,), 1.0, mean=12.0)
    yield Parameter("model.decoder.layer_norm.bias", (width,))
