"""Writes the zipped pickles that `torch.save` does, without PyTorch."""

import pickle
import struct
import zipfile
from pathlib import Path

from tools.random_weights import Floats
from tools.safetensors_file import to_bf16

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


def tensor(values: Floats, storages: list[bytes], bf16: bool = True) -> bytes:
    """Adds the values to `storages`. A view keeps its strides."""
    kind = named("torch", "BFloat16Storage" if bf16 else "FloatStorage")
    storage = tuple_of(text("storage"), kind, text(str(len(storages))), text("cuda:0"), number(values.size))
    flat = values.ravel(order="K")
    storages.append((to_bf16(flat) if bf16 else flat).tobytes())
    return call(
        named("torch._utils", "_rebuild_tensor_v2"),
        storage + pickle.BINPERSID,
        number(0),
        tuple_of(*map(number, values.shape)),
        tuple_of(*(number(stride // values.itemsize) for stride in values.strides)),
        pickle.NEWFALSE,
        call(named("collections", "OrderedDict")),
    )


def write_torch_file(path: Path, folder: str, value: bytes, storages: list[bytes]) -> None:
    """The archive's members lie in `folder`."""
    files = {
        "data.pkl": pickle.PROTO + b"\x02" + value + pickle.STOP,
        "byteorder": b"little",
        **{f"data/{index}": storage for index, storage in enumerate(storages)},
        "version": b"3\n",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(f"{folder}/{name}"), content)
