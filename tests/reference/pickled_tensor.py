"""Stores a tensor as PyTorch itself pickles it, in each protocol that the LTX cloud may answer with."""

import pickle
from pathlib import Path

import torch

FIXTURES = Path(__file__).parents[1] / "fixtures" / "pickles"


def main():
    FIXTURES.mkdir(exist_ok=True)
    view = (torch.arange(14) - 4).to(torch.bfloat16)[2:].reshape(1, 4, 3).transpose(1, 2)
    beside = {"attention_mask": torch.ones(1, 3, dtype=torch.int64), "scale": 0.5, "id": 2**40}
    for protocol in (2, 4, 5):
        (FIXTURES / f"protocol-{protocol}.pickle").write_bytes(pickle.dumps([(view, beside)], protocol))
    print(view.tolist())


if __name__ == "__main__":
    main()
