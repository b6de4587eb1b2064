"""Stores what diffusers' Z-Image pipelines and their parts make with the tiny model, in float32 and from a seed."""

import tempfile
from pathlib import Path
from unittest import mock

import torch
from diffusers import ZImageImg2ImgPipeline, ZImagePipeline
from PIL import Image
from safetensors.torch import save_file

from tools import philox
from tools.random_weights import noise
from tools.z_image.checkpoint import TINY, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures" / "z_image"

# The first line break joins the template's, and the two spellings of é are one.
PROMPT = "\nA red fox's 12 tracks, at the cafe\u0301 狐"
SEED, HEIGHT, WIDTH = 7, 48, 80


def random(name, *shape):
    return torch.from_numpy(noise(name, shape))


def cells(x):
    """[1, channels, height, width] with the channels last."""
    return x[0].permute(1, 2, 0)


def planes(x):
    return x.permute(2, 0, 1)[None]


def seeded(*streams):
    """While this is entered, `torch.randn` draws from these streams of the seed in turn."""
    draws = (torch.from_numpy(philox.normal(philox.fork(SEED, s), (HEIGHT // 8, WIDTH // 8, 16))) for s in streams)
    return mock.patch.object(torch, "randn", lambda *_, **__: planes(next(draws)))


def text(pipeline):
    message = [{"role": "user", "content": PROMPT}]
    chat = pipeline.tokenizer.apply_chat_template(message, tokenize=False, add_generation_prompt=True)
    ids = torch.tensor(pipeline.tokenizer(chat).input_ids, dtype=torch.int32)
    (states,), _ = pipeline.encode_prompt(PROMPT, do_classifier_free_guidance=False)
    assert len(states) == len(ids)
    return {"ids": ids, "states": states}


def velocities(transformer):
    """With both sequences padded, and with neither."""
    out = {}
    for name, tokens, height, width in (("padded", 37, 6, 10), ("whole", 32, 16, 8)):
        states, latent = random(f"{name}.states", tokens, 48), random(f"{name}.latent", height, width, 16)
        (made,) = transformer([planes(latent).transpose(0, 1)], torch.tensor([1 - 0.625]), [states])[0]
        out |= {f"{name}.states": states, f"{name}.latent": latent, f"{name}.velocity": -cells(made.transpose(0, 1))}
    return out


def autoencoder(vae):
    picture, latent = random("picture", 40, 24, 3) / 2, random("latent", 5, 3, 16)
    posterior = vae.encode(planes(picture)).latent_dist
    drawn = posterior.mean + posterior.std * planes(latent)
    decoded = vae.decode(planes(latent) / vae.config.scaling_factor + vae.config.shift_factor).sample
    encoded = (drawn - vae.config.shift_factor) * vae.config.scaling_factor
    return {"picture": picture, "latent": latent, "encoded": cells(encoded), "decoded": cells(decoded)}


def images(pipeline):
    levels = (random("photo", HEIGHT, WIDTH, 3) * 40 + torch.linspace(70, 180, WIDTH)[:, None]).byte()
    options = {"prompt": PROMPT, "height": HEIGHT, "width": WIDTH, "guidance_scale": 0, "output_type": "pt"}
    with seeded(0):
        from_text = pipeline(num_inference_steps=8, **options).images
    with seeded(1, 0):
        photo = Image.fromarray(levels.numpy())
        editor = ZImageImg2ImgPipeline(**pipeline.components)
        from_photo = editor(image=photo, strength=0.5, num_inference_steps=7, **options).images
    for image in (from_text, from_photo):  # Values on a clamp would hide mistakes.
        assert ((image == 0) | (image == 1)).float().mean() < 0.1 and image.std() > 0.05
    return {"photo": levels, "from_text": cells(from_text), "from_photo": cells(from_photo)}


with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
    write_model(TINY["z-image-turbo"], Path(scratch))
    model = ZImagePipeline.from_pretrained(scratch, dtype=torch.float32)
    model.transformer.bfloat16().float()  # As its authors load it.
    tensors = text(model) | velocities(model.transformer) | autoencoder(model.vae) | images(model)

FIXTURES.mkdir(exist_ok=True)
stored = {key: tensor.clone(memory_format=torch.contiguous_format) for key, tensor in tensors.items()}
save_file(stored, FIXTURES / "images.safetensors")
