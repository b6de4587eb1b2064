"""The tensors of model.safetensors."""

from tools.parameters import Json, Parameter, Parameters, conv, linear
from tools.qwen3_tts.configs import SPEAKER_ENCODER_DEFAULTS
from tools.qwen3_tts.layers import decoder

CODE_DEVIATION = 0.25  # A frame sums 16 embeddings.


def talker(c: Json) -> Parameters:
    width, text_width = c["hidden_size"], c["text_hidden_size"]
    yield Parameter("talker.model.text_embedding.weight", (c["text_vocab_size"], text_width), 1.0)
    yield from linear("talker.text_projection.linear_fc1", text_width, text_width, bias=True)
    yield from linear("talker.text_projection.linear_fc2", text_width, width, bias=True)
    yield Parameter("talker.model.codec_embedding.weight", (c["vocab_size"], width), CODE_DEVIATION)
    yield from decoder("talker.model", c, qwen3=True)
    yield from linear("talker.codec_head", width, c["vocab_size"])


def predictor(c: Json, talker_width: int) -> Parameters:
    name, width, codes = "talker.code_predictor", c["hidden_size"], c["vocab_size"]
    if width != talker_width:
        yield from linear(f"{name}.small_to_mtp_projection", talker_width, width, bias=True)
    yield from decoder(f"{name}.model", c, qwen3=True)
    for index in range(c["num_code_groups"] - 1):
        yield Parameter(f"{name}.model.codec_embedding.{index}.weight", (codes, talker_width), CODE_DEVIATION)
        yield from linear(f"{name}.lm_head.{index}", width, codes)


def speaker_encoder(c: Json) -> Parameters:
    name, taps, scale = "speaker_encoder", c["enc_kernel_sizes"], c["enc_res2net_scale"]
    first, *blocks, gathered = c["enc_channels"]
    yield from conv(f"{name}.blocks.0.conv", c["mel_dim"], first, taps[0], gain=0.5)
    for index, width in enumerate(blocks, start=1):
        block = f"{name}.blocks.{index}"
        yield from conv(f"{block}.tdnn1.conv", width, width)
        for part in range(scale - 1):
            yield from conv(f"{block}.res2net_block.blocks.{part}.conv", width // scale, width // scale, taps[index])
        yield from conv(f"{block}.tdnn2.conv", width, width)
        yield from conv(f"{block}.se_block.conv1", width, c["enc_se_channels"])
        yield from conv(f"{block}.se_block.conv2", c["enc_se_channels"], width)
    yield from conv(f"{name}.mfa.conv", gathered, gathered, taps[-1])
    yield from conv(f"{name}.asp.tdnn.conv", 3 * gathered, c["enc_attention_channels"])
    yield from conv(f"{name}.asp.conv", c["enc_attention_channels"], gathered)
    yield from conv(f"{name}.fc", 2 * gathered, c["enc_dim"])


def model_parameters(config: Json) -> Parameters:
    c = config["talker_config"]
    yield from talker(c)
    yield from predictor(c["code_predictor_config"], c["hidden_size"])
    if config["tts_model_type"] == "base":
        yield from speaker_encoder(SPEAKER_ENCODER_DEFAULTS | config["speaker_encoder_config"])
