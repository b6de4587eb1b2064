"""The generated full-size LTX files have the names, types and shapes of the published ones."""

import hashlib
import json

import pytest

from tools.ltx.checkpoint import REAL_SIZE, write_model

UPSCALER = (72, "04f0fc64aca07b9c4bd8e372c6f1c863ac5bc25b921f4ff3a07666d5932a8ade")

# Of each file, or of Gemma 3's shards together: the count of tensors and the SHA-256 of the sorted lines
# "name\tdtype\tshape". Side files that are stored as tensors of bytes are left out. The lines come from listings whose
# counts and sizes agree with LTX-2.5's published headers, and with the sizes of LTX-2.3's files.
PUBLISHED = {
    "ltx-2.3": {
        "*-22b-distilled-*": (5947, "df572fdc504dad32935cd04aab61522de48455cfa8905a8a046dfa796f427584"),
        "*-spatial-upscaler-*": UPSCALER,
        "gemma-3-*/*.safetensors": (1065, "c3d4068e9ef7ff28a08ac1f37a9172b2ec222d04d369fbba47924b95a815f610"),
    },
    "ltx-2.5": {
        "diffusion_models/*": (4349, "b03c3a893db7643900db90bdcd5a479b0c2e4f2652c59f031bdd15df8152ae7c"),
        "text_encoders/*": (681, "2a82e343b4a84717e2b79f57cd38cc6825538887bed7279a207b7f61c211765f"),
        "vae/*-video-*": (170, "30df9c9f43d7ccca59013cd9b2178eecff29497a6121f13889d4a7091f513276"),
        "vae/*-audio-*": (1329, "ab57082693ce70f6968912c748d83b78f6780caf91d610b66c965c925cb11760"),
        "latent_upscale_models/*": UPSCALER,
        "model_patches/*": (15, "dab030e7f88cda5b016d15fcf749020dbd0e7ba4a0b67de24bd69fd25b7d12ae"),
    },
}


def listing(path):
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    del header["__metadata__"]
    return [
        f"{name}\t{t['dtype']}\t{','.join(map(str, t['shape']))}\n" for name, t in header.items() if t["dtype"] != "U8"
    ]


def summary(paths):
    lines = sorted(line for path in paths for line in listing(path))
    return len(lines), hashlib.sha256("".join(lines).encode()).hexdigest()


@pytest.mark.parametrize("name", REAL_SIZE)
def test_the_layout_is_the_published_one(name, tmp_path):
    write_model(REAL_SIZE[name], tmp_path, hollow=True)
    assert {pattern: summary(tmp_path.glob(pattern)) for pattern in PUBLISHED[name]} == PUBLISHED[name]
