"""Stores how Lightricks/LTX-2 at v1.2.0 enhances a prompt with the tiny Gemma 3, with a photo and without: the chat's
tokens, the photo as Gemma sees it, each step's logits and the answer. The draws are those of Kinevox's seed."""

import json
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from ltx_pipelines.utils.blocks import PromptEncoder
from ltx_pipelines.utils.helpers import clean_response, generate_enhanced_prompt
from ltx_pipelines.utils.model_paths import ModelPaths
from PIL import Image
from safetensors.torch import save_file

from tools.ltx.checkpoint import GEMMA_3_FOLDER, TINY, write_model
from tools.ltx.tokenizer import tokenizer
from tools.philox import uniform

FIXTURES = Path(__file__).parents[1] / "fixtures" / "ltx"

INSTRUCTIONS = "Tell of the light.\nBe slow."
PROMPT = "A fox is crossing a lake 🦊"
SEED = 7
WINDOW = 24  # Less than the chat, so that it bites in the prompt and in the answer.
STEPS = 32  # Whose logits are stored.

ANSWERS = [
    "**Style:** a fox",
    '"\u201cIt\u2019s cold\u201d \u2014 5\u2032\u00a0\u22123',
    "1. \u00c9t\u00e9 \u2013 \u72d0",
]

# What Gemma 3's published template does with instructions and one turn of the user's.
TEMPLATE = (
    "{{ bos_token }}<start_of_turn>user\n{{ messages[0].content }}\n\n"
    "{% set said = messages[1].content %}"
    "{% if said is string %}{{ said | trim }}{% else %}<start_of_image>{{ said[1].text | trim }}{% endif %}"
    "<end_of_turn>\n<start_of_turn>model\n"
)


def make_conversational(folder):
    """Gives the tiny Gemma what the published one's side files have."""
    ids = tokenizer("gemma3")["model"]["vocab"]
    config = json.loads((folder / "config.json").read_text())
    config["text_config"]["sliding_window"] = WINDOW
    config |= {"eos_token_id": [ids["<eos>"], ids["<end_of_turn>"]], "image_token_index": ids["<image_soft_token>"]}
    (folder / "config.json").write_text(json.dumps(config))
    side = config["vision_config"]["image_size"]
    processor = json.loads((folder / "processor_config.json").read_text())
    processor["image_seq_length"] = config["mm_tokens_per_image"]
    processor["image_processor"] |= {"size": {"height": side, "width": side}, "resample": 2}
    processor["image_processor"] |= {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "processor_config.json").write_text(json.dumps(processor))
    (folder / "chat_template.jinja").write_text(TEMPLATE + "\n")


def enhance(gemma, photo):
    draws = iter(uniform(SEED, 512))
    generate, seen = gemma.model.generate, {}

    def pick(probabilities, num_samples):
        return (probabilities.double().cumsum(-1) <= next(draws)).sum(-1, keepdim=True)

    def observed(**inputs):
        output = generate(**inputs, output_logits=True, return_dict_in_generate=True)
        seen["ids"] = inputs["input_ids"][inputs["attention_mask"] == 1].int()
        seen["written"] = output.sequences[0, inputs["input_ids"].shape[1] :].int()
        seen["logits"] = torch.cat(output.logits[:STEPS])
        if photo:
            seen["pixels"] = inputs["pixel_values"][0].permute(1, 2, 0)
            seen["picture"] = gemma.model.get_image_features(inputs["pixel_values"]).pooler_output[0]
        return output.sequences

    with (
        mock.patch.object(torch, "multinomial", pick),
        mock.patch.object(gemma.model, "generate", observed),
        mock.patch.object(gemma, "_default_system_prompt", lambda t2v: INSTRUCTIONS),
    ):
        generate_enhanced_prompt(gemma, PROMPT, photo and str(photo))
    return seen


@torch.inference_mode()
def main():
    y, x = np.mgrid[:45, :70]
    rgb = np.stack([x * 3, y * 5, (x // 9 + y // 7) % 2 * 255], axis=-1).astype(np.uint8)
    tensors = {"rgb": torch.from_numpy(rgb)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_model(TINY["ltx-2.3"], folder)
        make_conversational(folder / GEMMA_3_FOLDER)
        Image.fromarray(rgb).save(folder / "photo.png")
        (transformer,) = map(str, folder.glob("*-22b-*"))
        paths = ModelPaths.from_monolith(transformer, str(folder / GEMMA_3_FOLDER))
        gemma = PromptEncoder(paths, torch.float32, torch.device("cpu"))._build_text_encoder()
        for name, photo in (("text", None), ("photo", folder / "photo.png")):
            tensors |= {f"{name}.{key}": value.contiguous() for key, value in enhance(gemma, photo).items()}
            print(name, len(tensors[f"{name}.ids"]), "tokens, and", len(tensors[f"{name}.written"]), "written")
        chat = gemma.processor.tokenizer.decode(tensors["photo.ids"], skip_special_tokens=True)
    save_file(tensors, FIXTURES / "enhance.safetensors")
    notes = {"instructions": INSTRUCTIONS, "prompt": PROMPT, "seed": SEED, "window": WINDOW, "photo_chat": chat}
    notes["answers"] = [{"raw": raw, "clean": clean_response(raw)} for raw in ANSWERS]
    (FIXTURES / "enhance.json").write_text(json.dumps(notes, indent=1) + "\n")


if __name__ == "__main__":
    main()
