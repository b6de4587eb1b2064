"""The tensors of the transformer layers that the talker and the codec share."""

from tools.parameters import Json, Parameter, Parameters, factors, linear


def attention(name: str, c: Json) -> Parameters:
    width, head = c["hidden_size"], c["head_dim"]
    yield from linear(f"{name}.q_proj", width, c["num_attention_heads"] * head)
    yield from linear(f"{name}.k_proj", width, c["num_key_value_heads"] * head)
    yield from linear(f"{name}.v_proj", width, c["num_key_value_heads"] * head)
    yield from linear(f"{name}.o_proj", c["num_attention_heads"] * head, width)


def layer_scales(layer: str, width: int) -> Parameters:
    for branch in ("self_attn", "mlp"):
        yield Parameter(f"{layer}.{branch}_layer_scale.scale", (width,), mean=0.5)


def decoder(name: str, c: Json, qwen3: bool) -> Parameters:
    """Qwen3's layers normalise their heads. The codec's scale their branches instead."""
    width, mlp = c["hidden_size"], c["intermediate_size"]
    for index in range(c["num_hidden_layers"]):
        layer = f"{name}.layers.{index}"
        yield factors(f"{layer}.input_layernorm.weight", width)
        yield factors(f"{layer}.post_attention_layernorm.weight", width)
        yield from attention(f"{layer}.self_attn", c)
        yield from linear(f"{layer}.mlp.gate_proj", width, mlp)
        yield from linear(f"{layer}.mlp.up_proj", width, mlp)
        yield from linear(f"{layer}.mlp.down_proj", mlp, width)
        if qwen3:
            yield factors(f"{layer}.self_attn.q_norm.weight", c["head_dim"])
            yield factors(f"{layer}.self_attn.k_norm.weight", c["head_dim"])
        else:
            yield from layer_scales(layer, width)
    yield factors(f"{name}.norm.weight", width)
