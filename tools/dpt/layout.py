"""The tensors of transformers' DPTForDepthEstimation with a BiT backbone."""

import math

from tools.parameters import Json, Parameter, Parameters, layer_norm, linear

HEAD_WIDTH = 32


def conv(name: str, inputs: int, outputs: int, side: int, bias: bool = True) -> Parameters:
    yield Parameter(f"{name}.weight", (outputs, inputs, side, side), 1 / math.sqrt(inputs * side * side))
    if bias:
        yield Parameter(f"{name}.bias", (outputs,))


def backbone(name: str, c: Json) -> Parameters:
    def normed(layer: str, conv_name: str, norm_name: str, inputs: int, outputs: int, side: int) -> Parameters:
        yield from conv(f"{layer}.{conv_name}", inputs, outputs, side, bias=False)
        yield from layer_norm(f"{layer}.{norm_name}", outputs)

    width = c["embedding_size"]
    yield from normed(f"{name}.embedder", "convolution", "norm", 3, width, 7)
    for stage, (depth, outputs) in enumerate(zip(c["depths"], c["hidden_sizes"], strict=False)):
        for index in range(depth):
            layer = f"{name}.encoder.stages.{stage}.layers.{index}"
            if index == 0:
                yield from normed(f"{layer}.downsample", "conv", "norm", width, outputs, 1)
            yield from normed(layer, "conv1", "norm1", width, outputs // 4, 1)
            yield from normed(layer, "conv2", "norm2", outputs // 4, outputs // 4, 3)
            yield from normed(layer, "conv3", "norm3", outputs // 4, outputs, 1)
            width = outputs


def encoder(c: Json) -> Parameters:
    width, inner = c["hidden_size"], c["intermediate_size"]
    yield Parameter("dpt.embeddings.cls_token", (1, 1, width), 0.5)
    yield Parameter("dpt.embeddings.position_embeddings", (1, (c["image_size"] // 16) ** 2 + 1, width), 0.5)
    yield from backbone("dpt.embeddings.backbone.bit", c["backbone_config"])
    yield from conv("dpt.embeddings.projection", c["backbone_featmap_shape"][1], width, 1)
    for index in range(c["num_hidden_layers"]):
        layer = f"dpt.encoder.layer.{index}"
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            yield from linear(f"{layer}.attention.{part}", width, width, bias=True)
        yield from linear(f"{layer}.intermediate.dense", width, inner, bias=True)
        yield from linear(f"{layer}.output.dense", inner, width, bias=True)
        yield from layer_norm(f"{layer}.layernorm_before", width)
        yield from layer_norm(f"{layer}.layernorm_after", width)
    yield from layer_norm("dpt.layernorm", width)


def dpt_parameters(c: Json) -> Parameters:
    yield from encoder(c)
    width, necks, fusion = c["hidden_size"], c["neck_hidden_sizes"], c["fusion_hidden_size"]
    for index in (2, 3):
        yield from linear(f"neck.reassemble_stage.readout_projects.{index}.0", 2 * width, width, bias=True)
        yield from conv(f"neck.reassemble_stage.layers.{index}.projection", width, necks[index], 1)
    yield from conv("neck.reassemble_stage.layers.3.resize", necks[3], necks[3], 3)
    for index, inputs in enumerate(necks):
        yield from conv(f"neck.convs.{index}", inputs, fusion, 3, bias=False)
        layer = f"neck.fusion_stage.layers.{index}"
        yield from conv(f"{layer}.projection", fusion, fusion, 1)
        for unit in (1, 2):
            for half in (1, 2):
                yield from conv(f"{layer}.residual_layer{unit}.convolution{half}", fusion, fusion, 3)
    yield from conv("head.head.0", fusion, fusion // 2, 3)
    yield from conv("head.head.2", fusion // 2, HEAD_WIDTH, 3)
    # The mean keeps most of the result above the last ReLU's floor.
    yield Parameter("head.head.4.weight", (1, HEAD_WIDTH, 1, 1), 1 / math.sqrt(HEAD_WIDTH), mean=0.05)
    yield Parameter("head.head.4.bias", (1,))
