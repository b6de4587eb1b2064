"""The generated full-size Z-Image files have the names and shapes of the published ones."""

import hashlib
import json

from tools.z_image.checkpoint import REAL_SIZE, write_model

# Of each part's shards together: the count of tensors and the SHA-256 of the sorted lines "name\tshape", from listings
# of the published model.
PUBLISHED = {
    "transformer": (521, "11c7228ec8b42757ec192e4832a3f58e93bc56f5ccf636cd33afd1be72693c14"),
    "text_encoder": (398, "cd00f143223bf234a32bf94e8d7571f005b7b7dca8899ad9f918fc6e5d5d6b5c"),
}
AUTOENCODER = (244, 167_666_902)  # Its tensors and its file's bytes, as a third party reports them.


def listing(path):
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    del header["__metadata__"]
    return [f"{name}\t{','.join(map(str, tensor['shape']))}\n" for name, tensor in header.items()]


def test_the_layout_is_the_published_one(tmp_path):
    write_model(REAL_SIZE["z-image-turbo"], tmp_path, hollow=True)
    for part, published in PUBLISHED.items():
        lines = sorted(line for path in tmp_path.glob(f"{part}/*.safetensors") for line in listing(path))
        assert (len(lines), hashlib.sha256("".join(lines).encode()).hexdigest()) == published
    (autoencoder,) = tmp_path.glob("vae/*.safetensors")
    assert (len(listing(autoencoder)), autoencoder.stat().st_size) == AUTOENCODER
