"""The tensors of model.safetensors. Like the published file, it has no acoustic encoder."""

import math

from tools.parameters import Json, Parameter, Parameters, conv, conv_transpose, factors, linear
from tools.vibevoice.configs import head_width, stack_depths

TAPS = 7


def swiglu(name: str, width: int, inner: int) -> Parameters:
    yield from linear(f"{name}.gate_proj", width, inner)
    yield from linear(f"{name}.up_proj", width, inner)
    yield from linear(f"{name}.down_proj", inner, width)


def stack(name: str, config: Json, layers: int) -> Parameters:
    c = config["decoder_config"]
    width, shared = c["hidden_size"], c["num_key_value_heads"] * head_width(config)
    yield Parameter(f"{name}.embed_tokens.weight", (c["vocab_size"], width), 1.0)
    for layer in (f"{name}.layers.{index}" for index in range(layers)):
        yield factors(f"{layer}.input_layernorm.weight", width)
        yield factors(f"{layer}.post_attention_layernorm.weight", width)
        yield from linear(f"{layer}.self_attn.q_proj", width, width, bias=True)
        yield from linear(f"{layer}.self_attn.k_proj", width, shared, bias=True)
        yield from linear(f"{layer}.self_attn.v_proj", width, shared, bias=True)
        yield from linear(f"{layer}.self_attn.o_proj", width, width)
        yield from swiglu(f"{layer}.mlp", width, c["intermediate_size"])


def diffusion_head(name: str, c: Json) -> Parameters:
    width = c["hidden_size"]
    yield from linear(f"{name}.noisy_images_proj", c["latent_size"], width)
    # At full strength, a rounding error would double with each frame that feeds back.
    yield Parameter(f"{name}.cond_proj.weight", (width, width), 0.25 / math.sqrt(width))
    yield from linear(f"{name}.t_embedder.mlp.0", 256, width)
    yield from linear(f"{name}.t_embedder.mlp.2", width, width)
    for layer in (f"{name}.layers.{index}" for index in range(c["head_layers"])):
        yield factors(f"{layer}.norm.weight", width)
        yield from linear(f"{layer}.adaLN_modulation.1", width, 3 * width)
        yield from swiglu(f"{layer}.ffn", width, int(c["head_ffn_ratio"] * width))
    yield from linear(f"{name}.final_layer.adaLN_modulation.1", width, 2 * width)
    yield from linear(f"{name}.final_layer.linear", width, c["latent_size"])


def acoustic_block(name: str, width: int) -> Parameters:
    yield factors(f"{name}.norm.weight", width)
    yield factors(f"{name}.ffn_norm.weight", width)
    yield Parameter(f"{name}.mixer.conv.conv.conv.weight", (width, 1, TAPS), 1 / math.sqrt(TAPS))
    yield Parameter(f"{name}.mixer.conv.conv.conv.bias", (width,))
    yield from linear(f"{name}.ffn.linear1", width, 4 * width, bias=True)
    yield from linear(f"{name}.ffn.linear2", 4 * width, width, bias=True)
    yield Parameter(f"{name}.gamma", (width,), mean=0.4)
    yield Parameter(f"{name}.ffn_gamma", (width,), mean=0.4)


def acoustic_decoder(name: str, c: Json) -> Parameters:
    depths = [int(depth) for depth in reversed(c["encoder_depths"].split("-"))]
    width = c["decoder_n_filters"] << len(c["decoder_ratios"])
    yield from conv(f"{name}.upsample_layers.0.0.conv.conv", c["vae_dim"], width, TAPS)
    for stage, depth in enumerate(depths):
        if stage > 0:
            stride, width = c["decoder_ratios"][stage - 1], width // 2
            layer = f"{name}.upsample_layers.{stage}.0.convtr.convtr"
            yield from conv_transpose(layer, 2 * width, width, 2 * stride, stride)
        for index in range(depth):
            yield from acoustic_block(f"{name}.stages.{stage}.{index}", width)
    yield from conv(f"{name}.head.conv.conv", width, 1, TAPS, gain=0.04)  # Keeps the samples well inside ±1.


def model_parameters(c: Json) -> Parameters:
    width = c["decoder_config"]["hidden_size"]
    lower, upper = stack_depths(c)
    yield from stack("model.language_model", c, lower)
    yield from stack("model.tts_language_model", c, upper)
    yield factors("model.tts_language_model.norm.weight", width)
    yield Parameter("model.tts_input_types.weight", (2, width), 0.5)
    yield from linear("model.acoustic_connector.fc1", c["acoustic_vae_dim"], width, bias=True)
    yield factors("model.acoustic_connector.norm.weight", width)
    yield from linear("model.acoustic_connector.fc2", width, width, bias=True)
    yield from linear("tts_eos_classifier.fc1", width, width, bias=True)
    yield from linear("tts_eos_classifier.fc2", width, 1, bias=True)
    yield Parameter("model.speech_scaling_factor", (), 0.0, mean=0.75)
    yield Parameter("model.speech_bias_factor", (), 0.0, mean=-0.25)
    yield from diffusion_head("model.prediction_head", c["diffusion_head_config"])
    yield from acoustic_decoder("model.acoustic_tokenizer.decoder", c["acoustic_tokenizer_config"])
