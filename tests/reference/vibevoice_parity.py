"""Writes tests/fixtures/vibevoice from Microsoft's code at e73d1e1 and the tiny model: each part, then whole speech."""

import copy
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file

from tools.random_weights import noise
from tools.vibevoice.checkpoint import FOR_TESTS, TINY, write_checkpoint
from tools.vibevoice.official import Official, noise_of

LATENT, WIDTH = 16, 64

# The same as in tests/models/vibevoice. Six steps have timesteps that end in a half, and from 15 on upstream's solver
# takes another branch.
SOLVERS = [("ode", 1, 1.5), ("ode", 2, 1.0), ("ode", 6, 3.0), ("ode", 20, 1.5), ("sde", 5, 1.5), ("sde", 16, 1.3)]
SPEECHES = {"sde": ("en-Davis_man", "Hello there, you.", 5, 1.5), "ode": ("en-Emma_woman", "Zürich!", 3, 2.0)}
MOST_FRAMES, SEED = 24, 7


def random(name, *shape):
    return torch.from_numpy(noise(name, shape))


def backbone(official, voice):
    """Text, two frames, then more text, so that each sequence continues at a length of its own."""
    model, state = official.model, copy.deepcopy(voice)
    tokens, latents = torch.tensor([[17, 300, 45, 599, 198, 3, 420]]), random("latents", 2, LATENT)

    def upper(sequence, x, is_text):
        return model.forward_tts_lm(
            inputs_embeds=torch.zeros_like(x),
            lm_last_hidden_state=x,
            tts_text_masks=torch.tensor([[is_text]]),
            past_key_values=state[sequence].past_key_values,
            use_cache=True,
        )

    def read(ids):
        lower = model.forward_lm(ids, past_key_values=state["lm"].past_key_values, use_cache=True)
        return upper("tts_lm", lower.last_hidden_state, is_text=True).last_hidden_state[:, -1]

    tensors = {"tokens": tokens[0], "latents": latents, "after_text": read(tokens[:, :5])}
    for index, latent in enumerate(latents):
        x = model.model.acoustic_connector(latent[None, None])
        both = [upper(sequence, x, is_text=False).last_hidden_state[0] for sequence in ("tts_lm", "neg_tts_lm")]
        tensors[f"after_frame.{index}"] = torch.cat(both)
    return tensors | {"after_more_text": read(tokens[:, 5:])}


def head(official):
    model, conditions, draws = official.model, random("conditions", 2, WIDTH), random("noise", 20, LATENT)
    tensors = {"conditions": conditions, "noise": draws}
    for timestep in (999, 200):
        times = torch.full([2], float(timestep))
        tensors[f"velocity.{timestep}"] = model.model.prediction_head(draws[:1].repeat(2, 1), times, conditions)
    for solver, steps, guidance in SOLVERS:
        official.use_solver(solver, steps)
        with official.fixed_noise([draws[:steps]]):
            tensors[f"latent.{solver}.{steps}"] = model.sample_speech_tokens(conditions[:1], conditions[1:], guidance)
    return tensors


def checked(samples):
    """A clipped or faint waveform would hide mistakes."""
    assert 0.02 < float(samples.std()) < 0.3 and float(samples.abs().max()) < 0.99, samples.std()
    return samples[:, None]


def decoder(official):
    model, latents = official.model.model, random("frames", 4, LATENT)
    scaled = latents / model.speech_scaling_factor - model.speech_bias_factor
    return {"frames": latents, "samples": checked(model.acoustic_tokenizer.decode(scaled.T[None])[0, 0])}


def speech(official, folder, solver):
    name, text, steps, guidance = SPEECHES[solver]
    voice, draws = official.voice(folder / "voices" / f"{name}.pt"), noise_of(SEED, MOST_FRAMES, steps, LATENT)
    official.use_solver(solver, steps)
    with official.fixed_noise(draws):
        samples = checked(official.say(text, voice, guidance, MOST_FRAMES))
    tokens, frames = official.inputs(text, voice)["tts_text_ids"][0], len(samples) // 3200
    print(f"{solver}: {len(tokens)} tokens, {frames} frames, deviation {samples.std():.2f}")
    assert len(tokens) > 5 and len(tokens) % 5 and frames < MOST_FRAMES
    # Every seventh sample keeps the fixture small, and visits each phase of the upsampling.
    tensors = {"tokens": tokens, "noise": torch.from_numpy(draws[:frames]), "samples": samples[::7]}
    return {f"{solver}.{key}": value for key, value in tensors.items()}


def stop(folder):
    """The tiny model's classifier is nearly all zeros, so this is a plain random one."""
    write_checkpoint(FOR_TESTS["vibevoice-endless"], folder)
    return {"stop_logits": Official(folder, folder).model.tts_eos_classifier(random("conditions", 2, WIDTH)) + 20}


def save(name, tensors):
    path = Path(__file__).parents[1] / "fixtures" / "vibevoice" / f"{name}.safetensors"
    path.parent.mkdir(exist_ok=True)
    typed = {key: value.float() if value.is_floating_point() else value.int() for key, value in tensors.items()}
    save_file({key: value.clone(memory_format=torch.contiguous_format) for key, value in typed.items()}, path)
    print(f"{path.name}: {path.stat().st_size} bytes")


with torch.no_grad(), tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    write_checkpoint(TINY, folder)
    official = Official(folder, folder)
    parts = backbone(official, official.voice(folder / "voices" / "en-Carter_man.pt")) | head(official)
    save("parts", parts | decoder(official) | stop(folder / "endless"))
    save("speech", speech(official, folder, "sde") | speech(official, folder, "ode"))
