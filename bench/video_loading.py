"""The way of LTX-2.3's weights from the page cache to an NVIDIA GPU, and what a quantised text encoder takes there. The
files are full-size and hold zeros. It needs an 80 GB GPU, and 70 GB of host memory for the cache. It fails if the
plain transformer loads too slowly."""

import math
import statistics
import tempfile
from pathlib import Path

from bench.video_pipelines import GIB
from tools.checkout import BUILD, program, run_json
from tools.ltx.checkpoint import REAL_SIZE, write_model
from tools.ltx.transformer_layout import transformer_parameters

LEAST_SHARE_OF_COPY_RATE = 0.7


def fill_page_cache(folder: Path) -> None:
    chunk = bytearray(8 << 20)
    for path in folder.rglob("*.safetensors"):
        with path.open("rb", buffering=0) as file:
            while file.readinto(chunk):
                pass


def run() -> bool | None:
    if not program("bench-upload").exists() or not Path("/dev/nvidiactl").exists():
        print("not run: it needs an NVIDIA GPU")
        return None
    model = REAL_SIZE["ltx-2.3"]
    # Not in /tmp, which may be a tmpfs: that reads every hole from one page.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        write_model(model, Path(folder), hollow=True)
        fill_page_cache(Path(folder))
        loads = run_json("bench-video-weights", folder, "load")
        rates = run_json("bench-upload", next(Path(folder).glob("*distilled*.safetensors")))
        encoders = run_json("bench-video-weights", folder, "text", "none", "8", "4")
    for way, rate in rates.items():
        print(f"{way}: {rate / 1e9:.1f} GB/s")
    for name, load in loads.items():
        print(f"{name}: {statistics.median(load['seconds']):.2f} s, a peak of {load['peak_bytes'] / GIB:.1f} GiB")
    for name, kept in encoders.items():
        held, seconds = kept["bytes"] / GIB, statistics.median(kept["seconds"])
        print(
            f"the text encoder, {name}: {held:.1f} GiB, loaded in {kept['loading']:.1f} s; a prompt in {seconds:.2f} s"
        )
    size = sum(2 * math.prod(parameter.shape) for parameter in transformer_parameters(model.transformer))
    shares = {}
    for name in ("transformer", "transformer, rounded to fp8"):
        rate = size / statistics.median(loads[name]["seconds"])
        shares[name] = share = rate / rates["a pinned copy"]
        word = "met" if share >= LEAST_SHARE_OF_COPY_RATE else "MISSED"
        print(f"{word}: the {name}: {rate / 1e9:.1f} GB/s, {share:.0%} of a pinned copy's")
    met: bool = shares["transformer"] >= LEAST_SHARE_OF_COPY_RATE
    return met
