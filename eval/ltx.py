"""LTX-2.5's networks at their real widths on a GPU, against `ltx_core`. The weights are random.

The measure is the norm of the error over that of the reference's float32 result. In bf16 we may be little further from
that result than the reference's own bf16 is. Streaming the blocks must change no bit.
"""

import importlib.util
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from tools.checkout import run_json
from tools.ltx.checkpoint import REAL_SIZE, files_of_2_5, write_file
from tools.random_weights import noise

BLOCKS = 4
MOST_FLOAT32_ERROR = 1e-4
MOST_BF16_RATIO = 1.25

FILES = {"transformer": "-transformer-", "video_vae": "-video-vae-", "upscaler": "-upscaler-", "audio": "-audio-vae-"}
INPUTS = {
    "video": (16, 8, 14, 128),
    "image": (1, 8, 14, 128),
    "audio": (126, 128),
    "video_text": (1024, 4096),
    "audio_text": (1024, 2048),
    "pixels": (9, 256, 448, 3),
    "latent": (4, 8, 14, 128),
    "mel": (101, 128),
}


def write_files(folder: Path) -> None:
    real = REAL_SIZE["ltx-2.5"]
    files = files_of_2_5(replace(real, transformer=real.transformer | {"num_layers": BLOCKS}))

    def write(name: str) -> None:
        (file,) = (file for path, file in files.items() if FILES[name] in path)
        used = [parameter for parameter in file.parameters if "embeddings_connector" not in parameter.name]
        write_file(folder / f"{name}.safetensors", replace(file, parameters=used), hollow=False)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, FILES))
    inputs = {name: torch.from_numpy(noise(name, shape)).bfloat16() for name, shape in INPUTS.items()}
    save_file(inputs, folder / "inputs.safetensors")


def ours(folder: Path, dtype: str, resident: int) -> dict[str, torch.Tensor]:
    run_json("eval-ltx", folder, dtype, resident)
    return {path.stem: torch.from_numpy(np.fromfile(path, dtype=np.float32)) for path in folder.glob("*.f32")}


def error(actual: torch.Tensor, expected: torch.Tensor) -> float:
    return float((actual.double() - expected.double()).norm() / expected.double().norm())


def run() -> bool | None:
    if not torch.cuda.is_available() or importlib.util.find_spec("ltx_core") is None:
        print("not run: it needs an NVIDIA GPU, and ltx_core from Lightricks/LTX-2 v1.2.0")
        return None
    from eval.ltx_outputs import outputs

    torch.backends.cudnn.allow_tf32 = False
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
        folder = Path(scratch)
        write_files(folder)
        exact, rounded = (
            {name: x.flatten().float().cpu() for name, x in outputs(folder, dtype)}
            for dtype in (torch.float32, torch.bfloat16)
        )
        f32, bf16, streamed = ours(folder, "f32", BLOCKS), ours(folder, "bf16", BLOCKS), ours(folder, "bf16", 0)

    print(f"{torch.cuda.get_device_name()}; {BLOCKS} blocks; error against the reference in float32")
    print(f"{'':16}{'float32':>10}{'bf16':>10}{'its bf16':>10}")
    same = all(torch.equal(bf16[name], streamed[name]) for name in exact)
    passed = same
    for name, expected in exact.items():
        errors = [error(results[name], expected) for results in (f32, bf16, rounded)]
        good = errors[0] < MOST_FLOAT32_ERROR and errors[1] < MOST_BF16_RATIO * errors[2]
        print(f"{name:16}" + "".join(f"{value:10.1e}" for value in errors) + ("" if good else "  too far"))
        passed &= good
    print(f"streamed and resident results are {'identical' if same else 'different'}")
    return passed
