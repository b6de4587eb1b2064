"""Edits to random weights that decide when the talker stops. Each changes the tensor `name` in place."""

import numpy as np

from tools.parameters import Json
from tools.random_weights import Floats

STAGES = 20  # So an utterance is 19 frames, 1.52 s.


def never_stop(config: Json, name: str, values: Floats) -> None:
    """The stop's logit is always 0, the median, which top-k never keeps."""
    if name == "talker.codec_head.weight":
        values[config["talker_config"]["codec_eos_token_id"]] = 0


def stop_on_a_clock(config: Json, name: str, values: Floats) -> None:
    """Builds a clock into the talker, with a margin that sampling and quantising do not upset.

    A first code's stage is its remainder by STAGES. Its embedding lights that stage's channel of the residual stream,
    to which nothing else writes, and the head then favours the codes of the next stage. After the last stage it
    favours the stop, or stage 0 while that is banned. Which code of a stage is drawn still depends on all the weights.
    """
    c = config["talker_config"]
    codes = np.arange(c["code_predictor_config"]["vocab_size"])
    if name == "talker.model.codec_embedding.weight":
        values[:, :STAGES] = 0
        values[codes, codes % STAGES] = 12
        values[c["codec_bos_id"], 0] = 12
    elif name == "talker.codec_head.weight":
        values[codes, (codes - 1) % STAGES] = 3
        values[c["codec_eos_token_id"], STAGES - 1] = 6
    elif name.startswith("talker.code_predictor.model.codec_embedding."):
        values[:, :STAGES] = 0
    elif name.startswith("talker.text_projection.linear_fc2.") or (
        name.startswith("talker.model.layers.") and name.endswith(("o_proj.weight", "down_proj.weight"))
    ):
        values[:STAGES] = 0
    elif name == "encoder.quantizer.semantic_residual_vector_quantizer.layers.0.codebook.cluster_usage":
        # An unused entry lies far from everything, so a recording always ends in stage 0.
        values[codes % STAGES != 0] = 0
