"""Microsoft's code, which must be on PYTHONPATH, driven as its demos drive it but with noise from outside.

It needs an older transformers than the other references. KINEVOX_VIBEVOICE_PACKAGES, which `./dev` sets, is the folder
that holds it. So import this before anything else that uses transformers, in a process of its own.
"""

import copy
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from tools import philox
from tools.random_weights import Floats

sys.path.insert(0, os.environ["KINEVOX_VIBEVOICE_PACKAGES"])

import transformers  # noqa: E402
import vibevoice  # noqa: E402
from vibevoice.modular.modular_vibevoice_text_tokenizer import VibeVoiceTextTokenizerFast  # noqa: E402

ALGORITHMS = {"ode": "dpmsolver++", "sde": "sde-dpmsolver++"}


def noise_of(seed: int, frames: int, steps: int, latent: int) -> Floats:
    """What `kinevox say --seed` draws in its first attempt at its first piece."""
    return philox.normal(philox.fork(philox.fork(seed, 0), 0), (frames, steps, latent))


class Official:
    def __init__(self, folder: Path, tokenizer: Path, device: str = "cpu", dtype: Any = torch.float32) -> None:
        transformers.logging.set_verbosity_error()  # It builds an acoustic encoder, which the checkpoint lacks.
        self.model = vibevoice.VibeVoiceStreamingForConditionalGenerationInference.from_pretrained(
            folder, torch_dtype=dtype, device_map=device, attn_implementation="sdpa"
        ).eval()
        self.tokenizer = VibeVoiceTextTokenizerFast.from_pretrained(tokenizer)
        self.processor = vibevoice.VibeVoiceStreamingProcessor(self.tokenizer, vibevoice.VibeVoiceTokenizerProcessor())

    def voice(self, preset: Path) -> Any:
        """This unpickles the file without restriction, as upstream does."""
        return torch.load(preset, map_location=self.model.device, weights_only=False)

    def inputs(self, text: str, voice: Any) -> Any:
        inputs = self.processor.process_input_with_cached_prompt(text, voice, return_tensors="pt")
        return {key: value.to(self.model.device) if torch.is_tensor(value) else value for key, value in inputs.items()}

    def use_solver(self, solver: str, steps: int) -> None:
        scheduler = self.model.model.noise_scheduler
        self.model.model.noise_scheduler = scheduler.from_config(scheduler.config, algorithm_type=ALGORITHMS[solver])
        self.model.set_ddpm_inference_steps(steps)

    def fixed_noise(self, frames: Iterable[Any]) -> Any:
        """While this is entered, each frame's noise is the next [steps, latent], laid out as Kinevox takes it."""
        stochastic = self.model.model.noise_scheduler.config.algorithm_type == ALGORITHMS["sde"]
        # Upstream also draws after the last step, where the share of noise is zero, and for a second row that it drops.
        draws = (row for noise in frames for row in ([*noise, noise[0]] if stochastic else noise[:1]))
        return mock.patch("torch.randn", lambda *_, **__: torch.as_tensor(next(draws)).repeat(2, 1))

    def say(self, text: str, voice: Any, guidance: float, most_frames: int) -> Any:
        """The samples. It ends after `most_frames`, rounded up to a window of six, if it has not stopped before."""
        windows = iter(range(0, most_frames, 6))
        output = self.model.generate(
            **self.inputs(text, voice),
            tokenizer=self.tokenizer,
            cfg_scale=guidance,
            generation_config={"do_sample": False},
            all_prefilled_outputs=copy.deepcopy(voice),
            stop_check_fn=lambda: next(windows, None) is None,
            show_progress_bar=False,
        )
        return output.speech_outputs[0][0].float().cpu()
