"""Made-up voices, in the zipped pickles that `torch.save` writes of transformers' classes. This needs neither."""

import math
import pickle
import struct
import zipfile
from pathlib import Path

from tools.parameters import Json
from tools.random_weights import Floats, noise
from tools.safetensors_file import to_bf16
from tools.vibevoice.configs import head_width, stack_depths
from tools.vibevoice.stopping import slowest_pair

# Each of these gives the opcodes that leave one value on the unpickler's stack.


def text(value: str) -> bytes:
    return pickle.BINUNICODE + struct.pack("<I", len(value)) + value.encode("ascii")


def number(value: int) -> bytes:
    return pickle.BININT + struct.pack("<i", value)


def named(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def tuple_of(*items: bytes) -> bytes:
    return pickle.MARK + b"".join(items) + pickle.TUPLE


def list_of(items: list[bytes]) -> bytes:
    return pickle.EMPTY_LIST + pickle.MARK + b"".join(items) + pickle.APPENDS


def with_items(mapping: bytes, **items: bytes) -> bytes:
    return mapping + pickle.MARK + b"".join(text(key) + value for key, value in items.items()) + pickle.SETITEMS


def call(function: bytes, *arguments: bytes) -> bytes:
    return function + tuple_of(*arguments) + pickle.REDUCE


def tensor(values: Floats, storages: list[bytes]) -> bytes:
    """Adds the values to `storages`. A view keeps its strides."""
    kind = named("torch", "BFloat16Storage")
    storage = tuple_of(text("storage"), kind, text(str(len(storages))), text("cuda:0"), number(values.size))
    storages.append(to_bf16(values.ravel(order="K")).tobytes())
    return call(
        named("torch._utils", "_rebuild_tensor_v2"),
        storage + pickle.BINPERSID,
        number(0),
        tuple_of(*map(number, values.shape)),
        tuple_of(*(number(stride // values.itemsize) for stride in values.strides)),
        pickle.NEWFALSE,
        call(named("collections", "OrderedDict")),
    )


def sequence(seed: str, config: Json, layers: int, length: int, storages: list[bytes]) -> bytes:
    c = config["decoder_config"]

    def caches(kind: str, silent: list[int]) -> bytes:
        shape = (layers, 1, length, c["num_key_value_heads"], head_width(config))
        values = noise(f"{seed}/{kind}", shape, math.sqrt(0.5))
        values[..., 0, silent] = 0  # The channels that a tiny model's stop relies on.
        return list_of([tensor(layer.transpose(0, 2, 1, 3), storages) for layer in values])

    states = tensor(noise(f"{seed}/states", (1, length, c["hidden_size"])), storages)
    fields = {"key_cache": caches("keys", slowest_pair(config)), "value_cache": caches("values", [0])}
    cache = named("transformers.cache_utils", "DynamicCache") + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    cache += with_items(pickle.EMPTY_DICT, _seen_tokens=number(length), **fields) + pickle.BUILD
    output = call(named("transformers.modeling_outputs", "BaseModelOutputWithPast"), states, cache, *[pickle.NONE] * 2)
    return with_items(output, last_hidden_state=states, past_key_values=cache)


def write_preset(path: Path, config: Json, text_length: int, length: int) -> None:
    """The lengths are those of the lower and of the upper stack's sequence."""
    lower, upper = stack_depths(config)
    sizes = {"lm": (lower, text_length), "tts_lm": (upper, length), "neg_lm": (lower, 1), "neg_tts_lm": (upper, 1)}
    storages: list[bytes] = []
    sequences = {name: sequence(f"{path.stem}/{name}", config, *size, storages) for name, size in sizes.items()}
    files = {
        "data.pkl": pickle.PROTO + b"\x02" + with_items(pickle.EMPTY_DICT, **sequences) + pickle.STOP,
        "byteorder": b"little",
        **{f"data/{index}": storage for index, storage in enumerate(storages)},
        "version": b"3\n",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(f"voice/{name}"), content)
