"""Writes random checkpoints in the real file layouts. They run through the ordinary code, and make noise."""

import argparse
import hashlib
from pathlib import Path

from tools.dpt import checkpoint as dpt
from tools.ltx import folders as ltx
from tools.ltx import fp8, gguf, lora, repack
from tools.piper_voice import write_tiny_voices
from tools.qwen3_tts.checkpoint import ENDLESS, REAL_SIZE, TINY, write_checkpoint
from tools.vibevoice import checkpoint as vibevoice
from tools.whisper import checkpoint as whisper
from tools.z_image import checkpoint as z_image


def write_tiny(folder: Path) -> None:
    for name, checkpoint in TINY.items():
        write_checkpoint(checkpoint, folder / name)
    vibevoice.write_checkpoint(vibevoice.TINY, folder / "vibevoice")
    write_tiny_voices(folder / "piper")
    for name, model in ltx.TINY.items():
        ltx.write_folder(model, folder / name)
    fp8.write_tiny(folder / "ltx-2.3-fp8")
    gguf.write_tiny(folder / "ltx-2.3-gguf", twin=folder / "ltx-2.3-gguf-widened")
    lora.write_examples(folder / "loras")
    dpt.write_model(dpt.TINY, folder / "dpt")
    for name, repacked in repack.TINY.items():
        repack.write_repack(repacked, folder / name)
    for name, image in z_image.TINY.items():
        z_image.write_model(image, folder / name)
    for name, listener in whisper.TINY.items():
        whisper.write_model(listener, folder / name)


def write_for_tests(folder: Path) -> None:
    """Does nothing if these scripts have not changed since they filled `folder`."""
    scripts = sorted(Path(__file__).parent.rglob("*.py"))
    version = hashlib.sha256(b"".join(script.read_bytes() for script in scripts)).hexdigest()
    stamp = folder / "written-by"
    if stamp.exists() and stamp.read_text() == version:
        return
    stamp.unlink(missing_ok=True)
    write_tiny(folder)
    write_checkpoint(ENDLESS, folder / "qwen3-tts-endless")
    for name, checkpoint in REAL_SIZE.items():
        write_checkpoint(checkpoint, folder / "hollow" / name, hollow=True)
    for name, speech in vibevoice.FOR_TESTS.items():
        vibevoice.write_checkpoint(speech, folder / name)
    for name, speech in vibevoice.REAL_SIZE.items():
        vibevoice.write_checkpoint(speech, folder / "hollow" / name, hollow=True)
    for name, model in ltx.REAL_SIZE.items():
        ltx.write_folder(model, folder / "hollow" / name, hollow=True)
    gguf.write_models(gguf.REAL_SIZE, folder / "hollow" / "ltx-2.3-gguf", "Q4_K")
    for name, repacked in repack.REAL_SIZE.items():
        repack.write_repack(repacked, folder / "hollow" / name, hollow=True)
    for name, image in z_image.REAL_SIZE.items():
        z_image.write_model(image, folder / "hollow" / name, hollow=True)
    stamp.write_text(version)


def main() -> None:
    names = ", ".join([*REAL_SIZE, *vibevoice.REAL_SIZE, *ltx.REAL_SIZE, *repack.REAL_SIZE, *z_image.REAL_SIZE])
    parser = argparse.ArgumentParser(prog="python -m tools.make_model", description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--tiny", type=Path, metavar="DIR", help="a small model of each kind, in folders under DIR")
    mode.add_argument("--real-size", nargs=2, metavar=("NAME", "DIR"), help=f"one at full size, in DIR: {names}")
    mode.add_argument("--for-tests", type=Path, metavar="DIR", help="all that the test suite needs")
    arguments = parser.parse_args()
    if arguments.tiny:
        write_tiny(arguments.tiny)
    elif arguments.for_tests:
        write_for_tests(arguments.for_tests)
    else:
        name, folder = arguments.real_size
        if name in REAL_SIZE:
            write_checkpoint(REAL_SIZE[name], Path(folder))
        elif name in vibevoice.REAL_SIZE:
            vibevoice.write_checkpoint(vibevoice.REAL_SIZE[name], Path(folder))
        elif name in ltx.REAL_SIZE:
            ltx.write_folder(ltx.REAL_SIZE[name], Path(folder))
        elif name in repack.REAL_SIZE:
            repack.write_repack(repack.REAL_SIZE[name], Path(folder))
        elif name in z_image.REAL_SIZE:
            z_image.write_model(z_image.REAL_SIZE[name], Path(folder))
        else:
            parser.error(f"there is no model named {name}; use one of {names}")


if __name__ == "__main__":
    main()
