"""What the memory plan keeps on each size of NVIDIA card. It fails if docs/performance.md says otherwise."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.checkout import run_json

CARDS_GIB = (8, 12, 16, 24, 32, 48, 80)
SIZES = ((896, 512), (1280, 704))
FORMS = {"none": "bf16", "fp8": "fp8", "8": "8 bits, Q8_0", "Q6_K": "Q6_K", "Q5_K": "Q5_K", "4": "4 bits, Q4_K"}
TEXT_FORMS = {"none": "bf16", "8": "8 bits", "4": "4 bits"}


def blocks(card: int, form: str) -> str:
    plans = [run_json("bench-video-fits", card, *size, form, "none") for size in SIZES]
    counts = ["All" if plan["resident"] == plan["blocks"] else str(plan["resident"]) for plan in plans]
    if set(counts) != {"All"}:
        return ", ".join(counts)
    kept = (text for text in TEXT_FORMS if run_json("bench-video-fits", card, *SIZES[0], form, text)["keeps_text"])
    text = next(kept, None)
    return f"All + {TEXT_FORMS[text]}" if text else "All"


def row(first: str, cell: Callable[[str], str]) -> str:
    return f"| {' | '.join([first, *map(cell, FORMS)])} |"


def run() -> bool:
    rows = [row("Card", FORMS.__getitem__), "|---" * (1 + len(FORMS)) + "|"]
    rows += [row(f"{card} GiB", partial(blocks, card)) for card in CARDS_GIB]
    table = "\n".join(rows)
    print(table)
    return table in (Path(__file__).parents[1] / "docs" / "performance.md").read_text()
