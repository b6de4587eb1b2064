"""Small sound inputs from which each target starts. A function is named after its target, and writes into a folder."""

import json
import pickle
import shutil
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from onnx import helper, numpy_helper

from tools import gguf_file, safetensors_file
from tools import torch_file as saved
from tools.ltx.tokenizer import MEDIA_TOKENS, SPACE, tokenizer

FIXTURES = Path(__file__).parents[1] / "fixtures"
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def write(folder: Path, *seeds: str | bytes) -> None:
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def safetensors(folder: Path) -> None:
    Entry = safetensors_file.Entry
    files = {
        "pt": [Entry("a", "F32", (2, 1)), Entry("empty", "BF16", (0, 3))],
        "mlx": [Entry("w", "F8_E4M3", (2, 2)), Entry("w_scale", "F32", ())],
    }
    for writer, entries in files.items():
        data = [np.zeros(entry.size, np.uint8) for entry in entries]
        safetensors_file.write_safetensors(folder / writer, entries, data, writer)
    scalar = {"dtype": "F64", "shape": [], "data_offsets": [0, 8]}
    empty = {"dtype": "F32", "shape": [0, 1 << 20, 1 << 20], "data_offsets": [0, 0]}
    write(folder, compact({"alpha": scalar}) + "\0" + "12345678", compact({"a": empty}))


def gguf(folder: Path) -> None:
    for kind, (_, values, _) in gguf_file.TYPES.items():
        tensors = [gguf_file.Tensor(name, kind, (2, values), None) for name in ("a.weight", "b")]
        notes: gguf_file.Metadata = {"general.alignment": 32, "comfy.gguf.orig_shape.b": [values, 2]}
        gguf_file.write_gguf(folder / kind, notes, tensors)
    tokens = ["<bos>", "<b>", SPACE, "f", "o", "fo", f"{SPACE}fo", *BYTE_TOKENS]
    vocabulary: gguf_file.Metadata = {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.scores": [-float(number) for number in range(len(tokens))],
        "tokenizer.ggml.token_type": [3, 4, 1, 1, 1, 1, 1, *[6] * 256],
    }
    gguf_file.write_gguf(folder / "tokenizer", vocabulary, [])


def onnx_voice(folder: Path) -> None:
    """One of each pattern by which the reader recovers a name."""
    one = np.ones((2, 1), np.float32)
    layer = "dp.convs.convs_1x1.0"
    nodes = [
        helper.make_node("Gather", ["sid", "input"], ["x"]),
        helper.make_node("Identity", ["dec.a.bias"], [f"{layer}.bias"]),
        helper.make_node("ConvTranspose", ["x", "w", "dec.a.bias"], ["y"], strides=[2], dilations=[1]),
        helper.make_node("Mul", ["x", "y"], ["gelu"]),
        helper.make_node("Conv", ["gelu", "w", f"{layer}.bias"], ["z"]),
        helper.make_node("Sub", ["x", "dp.flows.0.m"], ["shifted"]),
        helper.make_node("Constant", [], ["logs"], value=numpy_helper.from_array(one)),
        helper.make_node("Exp", ["logs"], ["scale"]),
        helper.make_node("Mul", ["shifted", "scale"], ["output"]),
    ]
    stored = [numpy_helper.from_array(one, name) for name in ("sid", "w", "dec.a.bias", "dp.flows.0.m")]
    write(folder, helper.make_model(helper.make_graph(nodes, "g", [], [], stored), ir_version=8).SerializeToString())


def pickled_tensor(folder: Path) -> None:
    shutil.copytree(FIXTURES / "pickles", folder, dirs_exist_ok=True)


def torch_file(folder: Path) -> None:
    storages: list[bytes] = []
    values = np.ones((2, 3), np.float32)
    cache = saved.named("transformers.cache_utils", "DynamicCache") + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    state = saved.with_items(pickle.EMPTY_DICT, keys=saved.list_of([saved.tensor(values.T, storages)]))
    root = saved.with_items(pickle.EMPTY_DICT, a=saved.tensor(values, storages, False), b=cache + state + pickle.BUILD)
    saved.write_torch_file(folder / "voice", "v", root, storages)


def bpe_tokenizer(folder: Path) -> None:
    files = [(FIXTURES / "text" / "tokenizer" / name).read_bytes() for name in ("vocab.json", "merges.txt")]
    write(folder, b"\0".join([*files, "It's 42, 世界\r\n".encode()]))


def gemma_tokenizer(folder: Path) -> None:
    write(folder, *(compact(tokenizer(kind)) + "\0<bos>a fox, 狐 <b>\n\n" for kind in MEDIA_TOKENS))


def profile(folder: Path) -> None:
    identity = {"id": "job_1", "kind": "speech", "engine": "torch", "device": "cpu", "model": "m"}
    records = [
        {"event": "run_start", "timestamp_unix_seconds": 1776000000.5, "phase": "starting", "metadata": identity},
        {"event": "sample", "process_tree_bytes": 9, "engine_peak_bytes": 7, "lease_waited_seconds": 0.5},
        {"event": "run_error", "status": "failed", "error": "io", "lease_waited_for": "Other"},
    ]
    write(folder, "\n".join(map(compact, records)), compact({"event": "run_end"}))


def request(folder: Path) -> None:
    speech = {"kind": "speech", "text": "Hi."}
    clip = {"kind": "video", "prompt": "a fox", "seed": 1}
    requests: list[dict[str, object]] = [
        speech | {"voice": "v", "speaker": 3, "language": "de", "speed": 1.5, "format": "mp3", "sample_rate": 24000},
        speech | {"ref_audio": "f", "ref_text": "A.", "temperature": 0.5, "top_k": 9, "quantize": 8, "solver": "sde"},
        speech | {"cast": [{"speaker": "A", "voice": "v"}], "edits": [{"index": 0, "text": "B."}], "lines": True},
        {"kind": "speech", "document": "f", "verify": True, "takes": 2, "device": "cuda:1", "engine": "torch"},
        clip | {"size": "128x64", "frames": 17, "fps": "30000/1001", "image": ["f@last:0.8", {"file": "g"}]},
        clip | {"resolution": "720p", "aspect": "2.39:1", "seconds": "1.5s", "lora": "f:0.5", "memory_limit": "12GiB"},
        clip | {"control": "f", "control_type": "canny", "control_lora": {"file": "g"}, "quantize": "fp8"},
        clip | {"audio": "f", "steps": 9, "cfg_scale": 3, "negative_prompt": "b", "quantize_text": 4, "enhance": True},
        {"kind": "video", "prompt": "a fox", "engine": "cloud", "model": "ltx-2.3-pro", "camera_motion": "static"},
        clip | {"kind": "retake", "clip": "f", "start": "0:01.5", "end": 3, "tracks": "sound"},
        clip | {"kind": "extend", "clip": "f", "seconds": 2, "at": "start"},
        clip | {"kind": "bridge", "clip": "f", "next_clip": "g"},
        clip | {"kind": "talk", "image": "f", "text": "Hi.", "voice": "v", "subtitles": "word"},
        clip | {"kind": "image", "image": "f", "strength": 0.5, "aspect": "3:2", "format": "jpeg", "quality": 80},
    ]
    write(folder, *map(compact, requests), urlencode(clip | {"image[]": "f", "seconds": 2, "metadata": "false"}))


def http(folder: Path) -> None:
    def post(headers: str, body: str) -> str:
        return f"POST /v1/a%20b?x=1&y HTTP/1.1\r\nHost: h\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"

    part = '--b\r\nContent-Disposition: form-data; name="a"{}\r\n\r\nvalue\r\n'
    upgrade = (
        "GET /s?api_key=k HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    write(
        folder,
        post("Expect: 100-continue\r\n", '{"a":[1.5,"\\u00e9",{"b":null}]}'),
        post("Content-Type: application/x-www-form-urlencoded\r\n", "a=b+c&d=%C3%A9"),
        post(
            'Content-Type: multipart/form-data; boundary="b"\r\n',
            part.format("") + part.format('; filename="f"\r\nContent-Type: a/b') + "--b--\r\n",
        ),
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;x\r\n[\r\n1\r\n]\r\n0\r\nA: b\r\n\r\n",
        upgrade.encode() + b"\x01\x81\0\0\0\0a" + b"\x89\x80\0\0\0\0" + b"\x88\x83\0\0\0\0\x03\xe8a",
    )


def manuscript(folder: Path) -> None:
    markdown = (
        "---\ntitle: T\nauthor: A\n---\n# One\n\nSome *words*, [a link](x) and `code`.[^1] <b>Dr. X</b> &amp; 中。\n\n"
        "* * *\n\nTwo\n===\n\n> - 1. item\n\n| a | b |\n|---|---|\n| c | d |\n\n```\nx\n```\n[^1]: A note. 🙂\n"
    )
    script = "[voice Ann: ryan]\nAnn: Hello. [pause 1.5s] Again.\nBen: Hi!\n[pause 200ms]\n"
    plain = "CHAPTER IV\r\n\r\nIt was a dark\r\nnight. “Stop!” she said.\r\n"
    write(folder, markdown, script, plain, plain.encode("utf-16"), plain.encode("utf-16-be"))


def epub(folder: Path) -> None:
    def book(contents: str, text: str, **more: str) -> str:
        members = {
            "META-INF/container.xml": '<container><rootfile full-path="o/p"/></container>',
            "o/p": '<package><title>T</title><creator id="a">A</creator><meta refines="#a" property="role">aut</meta>'
            f'<item id="c" href="c%20d"/><item id="t" href="t" {contents}/><itemref idref="c"/>'
            '<reference type="notes" href="n"/></package>',
            "o/t": text,
            "o/c d": '<html xmlns:epub="e"><body><h1 id="x">One</h1><p>A&nbsp;<i>b</i><br/>c<a epub:type="noteref">1'
            '</a></p><hr/><aside epub:type="footnote">N</aside><table><tr><td>d</td></tr></table></body></html>',
        }
        return "\0".join(f"{name}\0{content}" for name, content in (members | more).items())

    nav = '<html><nav type="toc"><li><a href="c%20d#x">One</a></li></nav></html>'
    ncx = '<ncx><navPoint><navLabel>One</navLabel><content src="../o/c%20d"/></navPoint></ncx>'
    lock = {"META-INF/encryption.xml": '<e><CipherReference URI="font"/></e>'}
    write(folder, book('properties="nav"', nav), book('media-type="application/x-dtbncx+xml"', ncx, **lock))
