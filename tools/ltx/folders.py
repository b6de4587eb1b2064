"""Whole folders, as users have them: a model, with the LoRAs and the depth model that go with it."""

from dataclasses import dataclass
from pathlib import Path

from tools.dpt import checkpoint as dpt
from tools.ltx import configs, lora
from tools.ltx.checkpoint import write_file, write_model

CONTROL_LORA = "ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors"
DEPTH_FOLDER = "dpt-hybrid-midas"

# The name and the rank of what makes each version's guided transformer a distilled one.
DISTILLED_LORAS = {
    "2.3": ("ltx-2.3-22b-distilled-lora-384-1.1.safetensors", 384),
    "2.5": ("loras/ltx-2.5-22b-distilled-lora-450-bf16.safetensors", 450),
}


@dataclass(frozen=True)
class Folder:
    version: str
    tiny: bool
    guided: bool


def folders(tiny: bool) -> dict[str, Folder]:
    return {
        f"ltx-{version}{'-dev' if guided else ''}": Folder(version, tiny, guided)
        for version in ("2.3", "2.5")
        for guided in (False, True)
    }


TINY = folders(tiny=True)
REAL_SIZE = folders(tiny=False)


def write_folder(f: Folder, folder: Path, hollow: bool = False) -> None:
    model = configs.model(f.version, f.tiny)
    write_model(model, folder, hollow, f.guided)
    if f.guided:
        name, rank = DISTILLED_LORAS[f.version]
        write_file(folder / name, lora.distilled_lora(model.transformer, 6 if f.tiny else rank), hollow)
    elif f.version == "2.3":
        write_file(folder / CONTROL_LORA, lora.control_lora(model.transformer, 4 if f.tiny else 64), hollow)
        dpt.write_model(dpt.TINY if f.tiny else dpt.REAL_SIZE, folder / DEPTH_FOLDER, hollow)
