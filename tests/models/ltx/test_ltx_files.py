"""The generated full-size LTX files have the names, types and shapes of the published ones."""

import hashlib
import json

import pytest

from tools.ltx import folders, repack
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

# The same of the repacks, from those listings by the rules of dgrauet/mlx-forge at a49cd8f; and the bytes of the
# published files, from third parties' manifests of their downloads. The BF16 transformer's were not found.
COMPONENTS = {
    "connector*": (262, "1291a83e13ce1179579170bae195d529e7c2e958126ad150f83d398e2dd0e176", 6_344_495_512),
    "vae_decoder*": (86, "c4505cd8a0cf564431da6ad97d11d41910bd94f13f32cb87cdcf1eadc5497a2f", 814_349_531),
    "vae_encoder*": (86, "9246660be4022454a5c0cba3362a0d240243987964e986536abe5f9460d1f2e3", 637_885_319),
    "audio_vae*": (102, "06f72d0af68219c202c929af5bf0632c4121792af3f9be6b78e270cbde7e2b89", 106_509_048),
    "vocoder*": (1227, "75361af9a965145a5384faf541c79eec7fb9e7a5ed80038f445b6c3db624a2ea", 258_313_851),
    "spatial_upscaler*": (72, "8c06c2a838cf06b320750a8e9d17fbc26e79f5811b9eec735f82f33505ac72b9", 995_745_061),
}
TRANSFORMERS = {
    "ltx-2.3-mlx": (4186, "a2b15606d44fcd9ac61beb1e1d6e3c8b9854ab515935edec701cb9d674e3f795", None),
    "ltx-2.3-mlx-q8": (7450, "c26fa4a197d1866ce8b10f97eac3aa587e4b8ac0de32b48b87b0a04b2ea29a1b", 20_597_189_549),
    "ltx-2.3-mlx-q4": (7450, "d1eb03be5260cf845fa523e5af0bee7f372ef3a5cd6e774070ebb6a7e14e4d0e", 11_322_002_285),
}
PACKED_GEMMA_3_BYTES = 5_367_455_313 + 2_661_219_935
HEADER_SLACK = 3000  # Another order of tensors gives their offsets other numbers of digits.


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


@pytest.mark.parametrize("name", repack.REAL_SIZE)
def test_a_repack_has_its_converters_layout_and_the_published_sizes(name, tmp_path):
    def is_of_size(pattern, size):
        return abs(sum(path.stat().st_size for path in tmp_path.glob(pattern)) - size) < HEADER_SLACK

    repack.write_repack(repack.REAL_SIZE[name], tmp_path, hollow=True)
    for pattern, (count, digest, size) in (COMPONENTS | {"transformer*": TRANSFORMERS[name]}).items():
        assert summary(tmp_path.glob(pattern)) == (count, digest), pattern
        assert size is None or is_of_size(pattern, size), pattern
    if repack.REAL_SIZE[name].bits:
        assert is_of_size("gemma-3-12b-it-4bit/*.safetensors", PACKED_GEMMA_3_BYTES)


def test_the_distilled_lora_is_laid_out_as_the_published_one(tmp_path):
    folders.write_folder(folders.REAL_SIZE["ltx-2.5-dev"], tmp_path, hollow=True)
    digest = "eef3f7bded0b9c2dce02b2008dc7b54b78d131420cefa21e7ae8edefce4e2c5a"
    assert summary(tmp_path.glob("loras/*")) == (3320, digest)


def test_the_control_lora_has_the_published_size_but_for_its_licence_text(tmp_path):
    folders.write_folder(folders.REAL_SIZE["ltx-2.3"], tmp_path, hollow=True)
    assert 0 < 654_465_352 - (tmp_path / folders.CONTROL_LORA).stat().st_size < 30_000
