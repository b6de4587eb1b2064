"""The tensors between Gemma and the transformer."""

import math

from tools.ltx.transformer_layout import attention, feed_forward
from tools.parameters import Json, Parameter, Parameters, linear

POOLER_WIDTH = 256

# The logarithm of the seconds that a random duration head asks for: above the least allowed, and quick to make.
LOG_SECONDS = 0.3

MODALITIES = (("video", ""), ("audio", "audio_"))  # With the prefix of their keys in a config.


def projection_parameters(transformer: Json, gemma: Json) -> Parameters:
    """Under `text_embedding_projection`."""
    text = gemma["text_config"]
    features = text["hidden_size"] * (text["num_hidden_layers"] + 1)
    for modality, prefix in MODALITIES:
        width = transformer[f"{prefix}cross_attention_dim"]
        yield from linear(f"{modality}_aggregate_embed", features, width, bias=True)


def connector_parameters(transformer: Json) -> Parameters:
    """Both connectors, under `model.diffusion_model`."""
    for modality, prefix in MODALITIES:
        name = f"{modality}_embeddings_connector"
        heads = transformer[f"{prefix}connector_num_attention_heads"]
        width = heads * transformer[f"{prefix}connector_attention_head_dim"]
        yield Parameter(f"{name}.learnable_registers", (transformer["connector_num_learnable_registers"], width), 1.0)
        for index in range(transformer["connector_num_layers"]):
            yield from attention(f"{name}.transformer_1d_blocks.{index}.attn1", width, width, width, heads)
            yield from feed_forward(f"{name}.transformer_1d_blocks.{index}.ff", width)


def duration_head_parameters(transformer: Json) -> Parameters:
    """Under `duration_head`."""
    width, deviation = POOLER_WIDTH, 1 / math.sqrt(POOLER_WIDTH)
    for modality, prefix in MODALITIES:
        yield from linear(f"{modality}_input_proj", transformer[f"{prefix}cross_attention_dim"], width, bias=True)
        yield Parameter(f"{modality}_modality_emb", (width,), 0.3)
    yield Parameter("attention_pooler.query_tokens", (1, width), 2.0)
    yield Parameter("attention_pooler.cross_attn.in_proj_weight", (3 * width, width), deviation)
    yield Parameter("attention_pooler.cross_attn.in_proj_bias", (3 * width,))
    yield from linear("attention_pooler.cross_attn.out_proj", width, width, bias=True)
    yield from linear("mlp_hidden", width, width, bias=True)
    yield Parameter("mlp_out.weight", (1, width), 0.3 * deviation)
    yield Parameter("mlp_out.bias", (1,), 0.01, LOG_SECONDS)
