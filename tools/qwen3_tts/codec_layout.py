"""The tensors of speech_tokenizer/model.safetensors."""

from tools.parameters import Json, Parameter, Parameters, conv, conv_transpose, factors, layer_norm, linear
from tools.qwen3_tts.layers import attention, decoder, layer_scales

# These keep the samples at the level of speech, well inside the clamp.
VOCODER_GAIN = 0.7
OUTPUT_GAIN = 0.06


def projections(name: str, width: int, code_width: int) -> Parameters:
    yield from conv(f"{name}.input_proj", width, code_width, bias=False)
    yield from conv(f"{name}.output_proj", code_width, width, bias=False)


def encoder(c: Json) -> Parameters:
    layers, channels, width = "encoder.encoder.layers", c["num_filters"], c["hidden_size"]
    yield from conv(f"{layers}.0.conv", 1, channels, c["kernel_size"], gain=4.0)
    index = 1
    for stride in reversed(c["upsampling_ratios"]):
        narrow = channels // c["compress"]
        yield from conv(f"{layers}.{index}.block.1.conv", channels, narrow, c["residual_kernel_size"])
        yield from conv(f"{layers}.{index}.block.3.conv", narrow, channels)
        yield from conv(f"{layers}.{index + 2}.conv", channels, 2 * channels, 2 * stride)
        channels, index = 2 * channels, index + 3
    yield from conv(f"{layers}.{index + 1}.conv", channels, width, c["last_kernel_size"])

    for index in range(c["num_hidden_layers"]):
        layer = f"encoder.encoder_transformer.layers.{index}"
        yield from layer_norm(f"{layer}.input_layernorm", width)
        yield from layer_norm(f"{layer}.post_attention_layernorm", width)
        yield from attention(f"{layer}.self_attn", c)
        yield from linear(f"{layer}.mlp.fc1", width, c["intermediate_size"])
        yield from linear(f"{layer}.mlp.fc2", c["intermediate_size"], width)
        yield from layer_scales(layer, width)
    yield from conv("encoder.downsample.conv", width, width, 4, bias=False)

    for kind, count in (("semantic", 1), ("acoustic", c["num_quantizers"] - 1)):
        name = f"encoder.quantizer.{kind}_residual_vector_quantizer"
        yield from projections(name, width, c["codebook_dim"])
        for index in range(count):
            codebook = f"{name}.layers.{index}.codebook"
            yield Parameter(f"{codebook}.embed_sum", (c["codebook_size"], c["codebook_dim"]), 0.5 * 0.8**index)
            yield factors(f"{codebook}.cluster_usage", c["codebook_size"])
            yield Parameter(f"{codebook}.initialized", (1,), deviation=0.0, mean=1.0)


def snake(name: str, channels: int) -> Parameters:
    yield Parameter(f"{name}.alpha", (channels,), 0.3)
    yield Parameter(f"{name}.beta", (channels,), 0.3)


def vocoder(c: Json) -> Parameters:
    latent, channels = c["latent_dim"], c["decoder_dim"]
    for index, stride in enumerate(c["upsampling_ratios"]):
        stage = f"decoder.upsample.{index}"
        yield from conv_transpose(f"{stage}.0.conv", latent, latent, stride, stride)
        yield from conv(f"{stage}.1.dwconv.conv", 1, latent, 7)
        yield from layer_norm(f"{stage}.1.norm", latent)
        yield from linear(f"{stage}.1.pwconv1", latent, 4 * latent, bias=True)
        yield from linear(f"{stage}.1.pwconv2", 4 * latent, latent, bias=True)
        yield Parameter(f"{stage}.1.gamma", (latent,), mean=0.5)

    yield from conv("decoder.decoder.0.conv", latent, channels, 7, gain=VOCODER_GAIN)
    for index, stride in enumerate(c["upsample_rates"], start=1):
        block = f"decoder.decoder.{index}.block"
        yield from snake(f"{block}.0", channels)
        yield from conv_transpose(f"{block}.1.conv", channels, channels // 2, 2 * stride, stride, VOCODER_GAIN)
        channels //= 2
        for unit in (2, 3, 4):
            for part, taps in ((1, 7), (2, 1)):
                yield from snake(f"{block}.{unit}.act{part}", channels)
                yield from conv(f"{block}.{unit}.conv{part}.conv", channels, channels, taps, gain=VOCODER_GAIN)
    last = len(c["upsample_rates"]) + 1
    yield from snake(f"decoder.decoder.{last}", channels)
    yield from conv(f"decoder.decoder.{last + 1}.conv", channels, 1, 7, gain=OUTPUT_GAIN)


def codec_parameters(config: Json) -> Parameters:
    yield from encoder(config["encoder_config"])
    c = config["decoder_config"]
    code_width, latent = c["codebook_dim"], c["latent_dim"]
    for kind, count in (("first", 1), ("rest", c["num_quantizers"] - 1)):
        name = f"decoder.quantizer.rvq_{kind}"
        yield from projections(name, code_width, code_width // 2)
        for index in range(count):
            codebook = f"{name}.vq.layers.{index}._codebook"
            yield Parameter(f"{codebook}.embedding_sum", (c["codebook_size"], code_width // 2), 0.25)
            yield factors(f"{codebook}.cluster_usage", c["codebook_size"])
    yield from conv("decoder.pre_conv.conv", code_width, latent, 3)
    yield from linear("decoder.pre_transformer.input_proj", latent, c["hidden_size"], bias=True)
    yield from decoder("decoder.pre_transformer", c, qwen3=False)
    yield from linear("decoder.pre_transformer.output_proj", c["hidden_size"], latent, bias=True)
    yield from vocoder(c)
