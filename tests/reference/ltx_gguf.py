"""A file of every type that Kinevox reads, from the `gguf` package's writer, with the values from its dequantiser."""

from pathlib import Path

import gguf
import numpy as np

from tools.gguf_file import to_q8_0
from tools.ltx.gemma_layout import language_model
from tools.ltx.gguf import TINY, gemma_name
from tools.random_weights import noise

FIXTURE = Path(__file__).parents[1] / "fixtures" / "ltx" / "types.gguf"
Type = gguf.GGMLQuantizationType

# Where each type's blocks have their scales in half precision. Any other bytes make a valid block.
HALVES = {
    "Q2_K": (80, 82),
    "Q3_K": (108,),
    "IQ4_XS": (0,),
    "Q4_0": (0,),
    "Q4_1": (0, 2),
    "Q4_K": (0, 2),
    "Q5_0": (0,),
    "Q5_1": (0, 2),
    "Q5_K": (0, 2),
    "Q6_K": (208,),
    "Q8_0": (0,),
}
ROWS, WIDTH = 2, 512


def random_blocks(name, generator):
    """The scales have either sign, and those of the second row are subnormal."""
    values, size = gguf.GGML_QUANT_SIZES[Type[name]]
    blocks = generator.integers(0, 256, (ROWS, WIDTH // values, size), np.uint8)
    for at in HALVES[name]:
        scales = generator.normal(size=(*blocks.shape[:2], 1)) * np.array([1e-3, 1e-5]).reshape(ROWS, 1, 1)
        blocks[:, :, at : at + 2] = scales.astype(np.float16).view(np.uint8)
    return blocks.reshape(ROWS, -1)


def write_fixture():
    writer = gguf.GGUFWriter(FIXTURE, "ltxv")
    writer.add_string("config", '{"café": 1}')
    writer.add_uint64("count", 2**40)
    writer.add_float32("share", 0.25)
    writer.add_array("words", ["a", "", "fox"])
    writer.add_array("comfy.gguf.orig_shape.reshaped.weight", [64, 16])
    generator = np.random.default_rng(0)
    stored = {f"{name}.weight": (random_blocks(name, generator), Type[name]) for name in HALVES}
    for name in ("F16", "BF16"):
        stored[f"{name}.weight"] = (gguf.quantize(noise(name, (ROWS, 8)), Type[name]), Type[name])
    stored["registers"] = stored["reshaped.weight"] = stored["Q6_K.weight"]
    for name, (data, kind) in stored.items():
        writer.add_tensor(name, data, raw_dtype=kind)
        if name.startswith(kind.name):
            writer.add_tensor(f"{kind.name}.expected", gguf.dequantize(data, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def check_tiny_models():
    """The tests' own writer must agree with the package, in Gemma's names and in what its blocks stand for."""
    text = TINY.gemma["text_config"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GEMMA3, text["num_hidden_layers"])
    for parameter in language_model("model", text, is_gemma_4=False):
        assert gemma_name(parameter.name) == names.get_name(parameter.name, [".weight"]), parameter.name
    blocks, values = to_q8_0(noise("values", (4, 64)))
    assert np.array_equal(gguf.dequantize(blocks, Type.Q8_0), values)


check_tiny_models()
write_fixture()
