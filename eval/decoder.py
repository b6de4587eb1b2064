"""The shared decoder on trained weights, which show what quantising costs where random ones cannot.

SmolLM2-135M-Instruct stands in for the speech decoders. It is small, so it suffers more than they should.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

from tools.checkout import run_json

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = Path(__file__).with_name("decoder_text.txt")
TOKENS = 768
MOST_LOGIT_ERROR = 1e-3
MOST_KL_AT_8_BITS = 0.01
MOST_KL_AT_4_BITS = 0.39 / 2  # Half of what plain rounding costs.


def our_logits(folder: str, quantize: str, ids: list[int]) -> tuple[torch.Tensor, str]:
    with tempfile.NamedTemporaryFile() as output:
        report = run_json("eval-decoder", folder, "cpu", quantize, output.name, *ids)
        return torch.from_numpy(np.fromfile(output.name, dtype=np.float32)).view(len(ids), -1), report["kernels"]


def mean_kl(reference: torch.Tensor, logits: torch.Tensor) -> float:
    p, q = reference.double().log_softmax(-1), logits.double().log_softmax(-1)
    return float((p.exp() * (p - q)).sum(-1).mean())


def run() -> bool:
    folder = snapshot_download(MODEL, allow_patterns=["config.json", "model.safetensors", "tokenizer*.json"])
    ids = AutoTokenizer.from_pretrained(folder)(TEXT.read_text()).input_ids[:TOKENS]
    with torch.inference_mode():
        reference = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)(torch.tensor([ids])).logits[0]

    logits, kernels = our_logits(folder, "none", ids)
    error = float((logits - reference).abs().max())
    at_8_bits, at_4_bits = (mean_kl(reference, our_logits(folder, bits, ids)[0]) for bits in ("8", "4"))
    print(f"{MODEL}, {len(ids)} tokens, {kernels} kernels, against transformers in float32")
    print(f"unquantised: largest logit error {error:.1e} (limit {MOST_LOGIT_ERROR:.0e})")
    print(f"8 bits: mean KL {at_8_bits:.4f} (limit {MOST_KL_AT_8_BITS})")
    print(f"4 bits: mean KL {at_4_bits:.3f} (limit {MOST_KL_AT_4_BITS})")
    return error < MOST_LOGIT_ERROR and at_8_bits < MOST_KL_AT_8_BITS and at_4_bits < MOST_KL_AT_4_BITS
