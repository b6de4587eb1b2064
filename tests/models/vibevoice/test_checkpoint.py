"""The generated full-size checkpoint has the config, names, types and shapes of the published one."""

import hashlib
import json

from tools.vibevoice.checkpoint import REAL_SIZE, write_checkpoint


def test_the_layout_is_the_published_one(tmp_path):
    write_checkpoint(REAL_SIZE["realtime-0.5b"], tmp_path, hollow=True)
    weights = tmp_path / "model.safetensors"
    with weights.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    del header["__metadata__"]
    lines = sorted(f"{name}\t{t['dtype']}\t{','.join(map(str, t['shape']))}\n" for name, t in header.items())

    # The size and the config's git id are the hub's. The listing was derived from upstream's code, and gives that size.
    assert (len(lines), weights.stat().st_size) == (605, 2_035_332_888)
    digest = "7fb07bd53c540e4b8de42c13d4a09615725e9b700b50a8f34b70906d7864395b"
    assert hashlib.sha256("".join(lines).encode()).hexdigest() == digest
    config = (tmp_path / "config.json").read_bytes()
    assert hashlib.sha1(b"blob %d\0%s" % (len(config), config)).hexdigest().startswith("742245da")
