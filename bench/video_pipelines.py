"""The time and the peak memory of each LTX-2.3 pipeline at 896x512x121 on an NVIDIA GPU, beside the plain clip's.

The weights are random and of full size, and the LoRAs' are zeros. The transformer stays on the GPU, as on a warm
server, so it needs about 55 GB. Every other network and each LoRA is loaded in its turn, within the time. It runs from
embeddings and pixels to frames and sound, so it leaves out the text encoder and media coding.

`python -m bench.video_pipelines` runs the same on the CPU with the tiny model, only to check the benchmark.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from tools.checkout import run_json
from tools.ltx.folders import REAL_SIZE, TINY, write_folder

GIB = 2**30
MOST_PLAN_ERROR = 0.15


def listed(values: dict[str, float], unit: float = 1) -> str:
    return ", ".join(f"{name} {value / unit:.2f}" for name, value in values.items())


def measure(device: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("ltx-2.3", "ltx-2.3-dev"):
            write_folder((TINY if device == "cpu" else REAL_SIZE)[name], Path(folder), hollow=True)
        clips: dict[str, Any] = run_json("bench-video", folder, "pipelines", device)
    return clips


def report(clips: dict[str, Any]) -> bool:
    """Whether every pipeline ran, and each within the plan's error."""
    made = {name: clip for name, clip in clips.items() if "error" not in clip}
    plain = sum(clips["plain"]["seconds"].values())
    errors = []
    print(f"{'pipeline':<16}{'seconds':>9}{'x plain':>9}{'peak GiB':>10}{'planned':>9}")
    for name, clip in made.items():
        seconds, peak, planned = (
            sum(clip["seconds"].values()),
            max(clip["peak_bytes"].values()),
            clip["predicted_bytes"],
        )
        print(f"{name:<16}{seconds:>9.2f}{seconds / plain:>9.2f}{peak / GIB:>10.2f}{planned / GIB:>9.2f}")
        errors.append(abs(planned / peak - 1))
    for name, clip in clips.items():
        if name in made:
            print(
                f"{name}, seconds: {listed(clip['seconds'])}\n{name}, peaks in GiB: {listed(clip['peak_bytes'], GIB)}"
            )
        else:
            print(f"{name} FAILED: {clip['error']}")
    return len(made) == len(clips) and max(errors) <= MOST_PLAN_ERROR


def run() -> bool | None:
    if shutil.which("nvidia-smi") is None:
        print("not run: it needs an NVIDIA GPU")
        return None
    return report(measure("cuda"))


if __name__ == "__main__":
    report(measure("cpu"))
