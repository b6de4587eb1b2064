"""The generated full-size checkpoints have the names, types and shapes of the published ones."""

import hashlib
import json

import pytest

from tools.qwen3_tts.checkpoint import REAL_SIZE, write_checkpoint

# Of each published file: its count of tensors, their bytes, and the SHA-256 of its sorted lines "name\tdtype\tshape".
# The lines of VoiceDesign and of the codec are those of the files' headers. The others were derived from them, and
# agree with the published sizes and index files.
PUBLISHED = {
    "0.6b": (478, 1829286016, "33bc9e4d9e3f801567f4705b776fddf972cdf42546abb3ca7eabffda0b7064b2"),
    "1.7b": (480, 3857354880, "b4d6a1bca6e227c091b7faa23d2096b853badce9a178414a310f044ba1849c26"),
    "0.6b-customvoice": (402, 1811577344, "de7ba4a4679ef5670de0c777059d6180a41b3a4a38aec2d474a38def5203f932"),
    "1.7b-customvoice": (404, 3833352704, "d0dd418a69a5ee4f5d5aba5659f2e56e16dd0bbd4011476f8c279b2b0ab9d058"),
    "1.7b-voicedesign": (404, 3833352704, "d0dd418a69a5ee4f5d5aba5659f2e56e16dd0bbd4011476f8c279b2b0ab9d058"),
    "mlx-8bit": (980, 2417201280, "d8023d88ca9ac46e4059830423db74e3f8fef7024aab9f9223a99f3c1363ccaf"),
    "mlx-4bit": (980, 1649119360, "8b3669f57e737d9cc4424fa622ba47555495543a21adecd4eb84d8f8e2ad6675"),
    "codec": (496, 682229764, "704bb088b572dce04faf06adea001f4cc24810bf6bfcc805fb360148a2a115a0"),
}


def summary(path):
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    del header["__metadata__"]
    lines = sorted(f"{name}\t{t['dtype']}\t{','.join(map(str, t['shape']))}\n" for name, t in header.items())
    size = max(tensor["data_offsets"][1] for tensor in header.values())
    return len(lines), size, hashlib.sha256("".join(lines).encode()).hexdigest()


@pytest.mark.parametrize("name", REAL_SIZE)
def test_the_layout_is_the_published_one(name, tmp_path):
    write_checkpoint(REAL_SIZE[name], tmp_path, hollow=True)
    assert summary(tmp_path / "model.safetensors") == PUBLISHED[name.removeprefix("qwen3-tts-")]
    assert summary(tmp_path / "speech_tokenizer" / "model.safetensors") == PUBLISHED["codec"]
