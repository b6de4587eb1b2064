"""The tensors of Gemma 3 and Gemma 4."""

import math

from tools.parameters import Json, Parameter, Parameters, layer_norm, linear


def language_model(prefix: str, c: Json, is_gemma_4: bool) -> Parameters:
    def norm(name: str, size: int, factor: float = 1.0) -> Parameter:
        """Gemma 3 stores a norm's factors less one."""
        return Parameter(f"{name}.weight", (size,), 0.2 * factor, factor if is_gemma_4 else factor - 1)

    width, inner, heads = c["hidden_size"], c["intermediate_size"], c["num_attention_heads"]
    yield Parameter(f"{prefix}.embed_tokens.weight", (c["vocab_size"], width), 1 / math.sqrt(width))
    for index, kind in enumerate(c["layer_types"]):
        layer = f"{prefix}.layers.{index}"
        keys_are_values = is_gemma_4 and kind == "full_attention"
        head = c["global_head_dim" if keys_are_values else "head_dim"]
        kv_heads = c["num_global_key_value_heads" if keys_are_values else "num_key_value_heads"]
        yield from linear(f"{layer}.self_attn.q_proj", width, heads * head)
        yield from linear(f"{layer}.self_attn.k_proj", width, kv_heads * head)
        if not keys_are_values:
            yield from linear(f"{layer}.self_attn.v_proj", width, kv_heads * head)
        yield from linear(f"{layer}.self_attn.o_proj", heads * head, width)
        for name in ("q_norm", "k_norm"):  # Gemma 4 does not scale its attention, so these have to.
            yield norm(f"{layer}.self_attn.{name}", head, head**-0.25 if is_gemma_4 else 1.0)
        yield from linear(f"{layer}.mlp.gate_proj", width, inner)
        yield from linear(f"{layer}.mlp.up_proj", width, inner)
        yield from linear(f"{layer}.mlp.down_proj", inner, width)
        for name in ("input", "post_attention", "pre_feedforward", "post_feedforward"):
            yield norm(f"{layer}.{name}_layernorm", width)
        if is_gemma_4:
            yield Parameter(f"{layer}.layer_scalar", (1,), mean=0.8)
    yield norm(f"{prefix}.norm", width)


def gemma_3_vision(c: Json, text_width: int) -> Parameters:
    width, inner, patch = c["hidden_size"], c["intermediate_size"], c["patch_size"]
    tower = "vision_tower.vision_model"
    yield Parameter(f"{tower}.embeddings.patch_embedding.weight", (width, 3, patch, patch))
    yield Parameter(f"{tower}.embeddings.patch_embedding.bias", (width,))
    yield Parameter(f"{tower}.embeddings.position_embedding.weight", ((c["image_size"] // patch) ** 2, width))
    for index in range(c["num_hidden_layers"]):
        layer = f"{tower}.encoder.layers.{index}"
        for name in ("q", "k", "v", "out"):
            yield from linear(f"{layer}.self_attn.{name}_proj", width, width, bias=True)
        yield from linear(f"{layer}.mlp.fc1", width, inner, bias=True)
        yield from linear(f"{layer}.mlp.fc2", inner, width, bias=True)
        yield from layer_norm(f"{layer}.layer_norm1", width)
        yield from layer_norm(f"{layer}.layer_norm2", width)
    yield from layer_norm(f"{tower}.post_layernorm", width)
    yield Parameter("multi_modal_projector.mm_input_projection_weight", (width, text_width))
    yield Parameter("multi_modal_projector.mm_soft_emb_norm.weight", (width,))


def gemma_4_picture_and_sound(width: int) -> Parameters:
    """Nothing reads these, so their sizes simply keep the published proportions to the width."""
    patch, positions, samples = width * 9 // 5, width * 7 // 24, width // 6
    yield from layer_norm("vision_model.patch_ln1", patch)
    yield from linear("vision_model.patch_dense", patch, width, bias=True)
    yield from layer_norm("vision_model.patch_ln2", width)
    yield Parameter("vision_model.pos_embedding", (positions, 2, width))
    yield from layer_norm("vision_model.pos_norm", width)
    yield from linear("multi_modal_projector.embedding_projection", width, width)
    yield from linear("audio_projector.embedding_projection", samples, width)


def gemma_parameters(config: Json) -> Parameters:
    """With their full names."""
    text = config["text_config"]
    if config["model_type"] == "gemma3":
        yield from language_model("language_model.model", text, is_gemma_4=False)
        yield from gemma_3_vision(config["vision_config"], text["hidden_size"])
    else:
        yield from language_model("model", text, is_gemma_4=True)
        yield from gemma_4_picture_and_sound(text["hidden_size"])
