"""Tiny Piper voices with random weights, in the layouts of the published files.

A graph here holds only the nodes that name a weight or hold a hyperparameter, so onnxruntime cannot run it.
"""

import json
import math
import string
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tools.random_weights import Floats, noise

# Padding, start and end, then punctuation and what espeak-ng writes for English.
SYMBOLS = "_^$ !'(),-.:;?" + string.ascii_lowercase + "æçðŋɐɑɒɔəɚɛɜɡɪɫɬɹɾʃʊʌʍʒʔʲˈˌːθᵻ\u0303\u0329"


@dataclass(frozen=True)
class Voice:
    name: str
    sample_rate: int
    resblock: int
    resblock_taps: tuple[int, ...]
    resblock_dilations: tuple[tuple[int, ...], ...]
    strides: tuple[int, ...]
    upsample_taps: tuple[int, ...]
    simplified: bool  # Whether the file has been through a graph simplifier, as most published ones have.
    speakers: tuple[str, ...] = ()
    speaker_width: int = 0
    width: int = 16
    latent: int = 12
    feed_forward: int = 24
    heads: int = 2
    layers: int = 2
    decoder_width: int = 64


ONE_SPEAKER = Voice(
    name="en_US-tiny-medium",
    sample_rate=22050,
    resblock=2,
    resblock_taps=(3, 5, 7),
    resblock_dilations=((1, 2), (2, 6), (3, 12)),
    strides=(8, 8, 4),
    upsample_taps=(16, 16, 8),
    simplified=False,
)
MANY_SPEAKERS = Voice(
    name="en_GB-trio-high",
    sample_rate=16000,
    resblock=1,
    resblock_taps=(3, 7, 11),
    resblock_dilations=((1, 3, 5),) * 3,
    strides=(8, 8, 2, 2),
    upsample_taps=(16, 16, 4, 4),
    simplified=True,
    speakers=("ada", "ben", "cleo"),
    speaker_width=10,
)
TINY_VOICES = (ONE_SPEAKER, MANY_SPEAKERS)


@dataclass
class Network:
    """The weights that inference uses, under PyTorch's names, and the node of each convolution."""

    weights: dict[str, Floats] = field(default_factory=dict)
    convolutions: list[onnx.NodeProto] = field(default_factory=list)

    def add(self, name: str, shape: tuple[int, ...], deviation: float, mean: float = 0) -> None:
        self.weights[name] = noise(name, shape, deviation) + np.float32(mean)

    def norm(self, name: str, width: int) -> None:
        self.add(f"{name}.gamma", (width,), 0.1, mean=1)
        self.add(f"{name}.beta", (width,), 0.1)

    def conv(
        self, name: str, inputs: int, outputs: int, taps: int = 1, dilation: int = 1, gain: float = 1, group: int = 1
    ) -> None:
        self.add(f"{name}.weight", (outputs, inputs // group, taps), gain / math.sqrt(inputs // group * taps))
        if name != "dec.conv_post":
            self.add(f"{name}.bias", (outputs,), 0.1)
        self._node("Conv", name, stride=1, dilation=dilation, group=group)

    def upsample(self, name: str, inputs: int, taps: int, stride: int) -> None:
        self.add(f"{name}.weight", (inputs, inputs // 2, taps), math.sqrt(stride / (inputs * taps)))
        self.add(f"{name}.bias", (inputs // 2,), 0.1)
        self._node("ConvTranspose", name, stride=stride, dilation=1, group=1)

    def _node(self, operator: str, name: str, stride: int, dilation: int, group: int) -> None:
        inputs = ["x", *(key for key in (f"{name}.weight", f"{name}.bias") if key in self.weights)]
        node = helper.make_node(operator, inputs, [f"/{name}"], dilations=[dilation], group=group, strides=[stride])
        self.convolutions.append(node)


def add_text_encoder(net: Network, v: Voice) -> None:
    net.add("enc_p.emb.weight", (len(SYMBOLS), v.width), v.width**-0.5)
    for i in range(v.layers):
        for part in "qkvo":
            net.conv(f"enc_p.encoder.attn_layers.{i}.conv_{part}", v.width, v.width)
        for part in "kv":
            net.add(f"enc_p.encoder.attn_layers.{i}.emb_rel_{part}", (1, 9, v.width // v.heads), 1)
        net.conv(f"enc_p.encoder.ffn_layers.{i}.conv_1", v.width, v.feed_forward, taps=3)
        net.conv(f"enc_p.encoder.ffn_layers.{i}.conv_2", v.feed_forward, v.width, taps=3)
        net.norm(f"enc_p.encoder.norm_layers_1.{i}", v.width)
        net.norm(f"enc_p.encoder.norm_layers_2.{i}", v.width)
    net.conv("enc_p.proj", v.width, 2 * v.latent, gain=0.5)


def add_duration_predictor(net: Network, v: Voice) -> None:
    for name, inputs, outputs in [("dp", v.width, v.width), *((f"dp.flows.{i}", 1, 29) for i in (3, 5, 7))]:
        net.conv(f"{name}.pre", inputs, v.width)
        for i in range(3):
            net.conv(f"{name}.convs.convs_sep.{i}", v.width, v.width, taps=3, dilation=3**i, group=v.width)
            net.conv(f"{name}.convs.convs_1x1.{i}", v.width, v.width)
            net.norm(f"{name}.convs.norms_1.{i}", v.width)
            net.norm(f"{name}.convs.norms_2.{i}", v.width)
        net.conv(f"{name}.proj", v.width, outputs, gain=0.5)
    # About two frames an id, as in real speech.
    net.add("dp.flows.0.m", (2, 1), 0.1, mean=-1)
    net.add("dp.flows.0.logs", (2, 1), 0.1, mean=0.8)
    if v.speakers:
        net.conv("dp.cond", v.speaker_width, v.width)


def add_flow(net: Network, v: Voice) -> None:
    for name in (f"flow.flows.{i}" for i in (0, 2, 4, 6)):
        net.conv(f"{name}.pre", v.latent // 2, v.width)
        for i in range(4):
            net.conv(f"{name}.enc.in_layers.{i}", v.width, 2 * v.width, taps=5)
            net.conv(f"{name}.enc.res_skip_layers.{i}", v.width, 2 * v.width if i < 3 else v.width)
        if v.speakers:
            net.conv(f"{name}.enc.cond_layer", v.speaker_width, 8 * v.width)
        net.conv(f"{name}.post", v.width, v.latent // 2)


def add_decoder(net: Network, v: Voice) -> None:
    width = v.decoder_width
    net.conv("dec.conv_pre", v.latent, width, taps=7)
    if v.speakers:
        net.conv("dec.cond", v.speaker_width, width)
    for stage, (stride, upsample_taps) in enumerate(zip(v.strides, v.upsample_taps, strict=True)):
        net.upsample(f"dec.ups.{stage}", width, upsample_taps, stride)
        width //= 2
        for block, (taps, dilations) in enumerate(zip(v.resblock_taps, v.resblock_dilations, strict=True)):
            name = f"dec.resblocks.{stage * len(v.resblock_taps) + block}"
            for i, dilation in enumerate(dilations):
                net.conv(f"{name}.{'convs1' if v.resblock == 1 else 'convs'}.{i}", width, width, taps, dilation)
                if v.resblock == 1:
                    net.conv(f"{name}.convs2.{i}", width, width, taps)
    net.conv("dec.conv_post", width, 1, taps=7, gain=0.4)  # Keeps the samples off the flat ends of tanh.


def random_network(v: Voice) -> Network:
    net = Network()
    for add_part in (add_text_encoder, add_duration_predictor, add_flow, add_decoder):
        add_part(net, v)
    if v.speakers:
        net.add("emb_g.weight", (len(v.speakers), v.speaker_width), 1)
    return net


def export(net: Network, v: Voice) -> onnx.ModelProto:
    """Loses the names that PyTorch's exporter loses."""
    stored = dict(net.weights)
    embedding = "enc_p.emb.weight" if v.speakers else "sid"  # The name of the unused input falls on the first weight.
    stored[embedding] = stored.pop("enc_p.emb.weight")
    nodes = [helper.make_node("Gather", [embedding, "input"], ["x"]), *net.convolutions]

    for number, node in enumerate(net.convolutions):
        if ".enc." in node.input[1]:  # Folding weight norm makes a new tensor.
            stored[f"onnx::Conv_{number}"] = stored.pop(node.input[1])
            node.input[1] = f"onnx::Conv_{number}"

    minus_logs = -stored.pop("dp.flows.0.logs")
    nodes.append(helper.make_node("Sub", ["x", "dp.flows.0.m"], ["/dp/flows.0/Sub_output_0"]))
    if v.simplified:
        stored["/dp/flows.0/Exp_output_0"] = np.exp(minus_logs)
    else:
        stored["onnx::Exp_0"] = minus_logs
        nodes.append(helper.make_node("Exp", ["onnx::Exp_0"], ["/dp/flows.0/Exp_output_0"]))
    nodes.append(helper.make_node("Mul", ["/dp/flows.0/Sub_output_0", "/dp/flows.0/Exp_output_0"], ["output"]))

    initializers = [numpy_helper.from_array(values, name) for name, values in stored.items()]
    if v.simplified:  # The graph's constants become initializers too.
        initializers.append(numpy_helper.from_array(np.array([1], np.int64), "/Constant_output_0"))
    inputs = ["input", "input_lengths", "scales"] + (["sid"] if v.speakers else [])
    describe = helper.make_empty_tensor_value_info
    graph = helper.make_graph(nodes, "main_graph", list(map(describe, inputs)), [describe("output")], initializers)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])


def settings(v: Voice) -> dict[str, object]:
    locale, dataset, quality = v.name.split("-")
    return {
        "dataset": dataset,
        "audio": {"sample_rate": v.sample_rate, "quality": quality},
        "espeak": {"voice": "en"},
        "language": {"code": locale, "family": "en", "name_english": "English"},
        "inference": {"noise_scale": 0.667, "length_scale": 1, "noise_w": 0.8},
        "phoneme_type": "espeak",
        "phoneme_map": {},
        "phoneme_id_map": {symbol: [i] for i, symbol in enumerate(SYMBOLS)},
        "num_symbols": len(SYMBOLS),
        "num_speakers": max(1, len(v.speakers)),
        "speaker_id_map": {name: i for i, name in enumerate(v.speakers)},
    }


def write_voice(v: Voice, folder: Path) -> Path:
    """Writes NAME.onnx, which it gives, and NAME.onnx.json."""
    file = folder / f"{v.name}.onnx"
    file.write_bytes(export(random_network(v), v).SerializeToString())
    (folder / f"{v.name}.onnx.json").write_text(json.dumps(settings(v), ensure_ascii=False), encoding="utf-8")
    return file


def write_tiny_voices(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for v in TINY_VOICES:
        write_voice(v, folder)
