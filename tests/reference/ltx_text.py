"""Stores what Lightricks/LTX-2 at v1.2.0 makes of prompts with the tiny models: token ids, Gemma's hidden states, the
projections, the connectors' embeddings and the duration. It pads to 1024 tokens; only the real ones are stored."""

import json
import tempfile
from pathlib import Path

import torch
from ltx_core.text_encoders.gemma.encoders.base_encoder import build_gemma_tokenizer
from ltx_core.text_encoders.gemma.gemma_assets import GemmaAssets
from ltx_pipelines.utils.blocks import DurationPredictor, PromptEncoder
from ltx_pipelines.utils.model_paths import ModelPaths
from safetensors.torch import save_file

from tools.ltx.checkpoint import GEMMA_3_FOLDER, TINY, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures" / "ltx"
CPU = torch.device("cpu")

PROMPT = "A red fox is crossing a frozen lake at dawn.\n\nThe camera follows 🦊, <|image|> slowly."
LONG_PROMPT_WORDS = 1023  # Each is one token, so with <bos> no register is left.
LONG_STRIDE = 16  # Of the tokens that are stored.

TEXTS = [
    PROMPT,
    "",
    " \t\n ",
    "fox",
    " the fox ",
    "\x1c\x85\xa0\u2003\u3000fox\u2028\x1f\r\n",
    "\x01fox\u200b",
    "\ufefffox\x7f",
    "a  b   c    d       e",
    "a\u2581b\u2581\u2581c \u2581\u2581\u2581\u2581 d",
    "one\ntwo\n\nthree\n\n\n\n\nfour \n five\r\n\tsix",
    "café cafe\u0301 CAFÉ ﬁ",
    "狐が凍った湖を渡る، ثعلب 👩‍👩‍👧",
    "in the inner thinning rain, innnnning theeee",
    "1,024 frames at 23.976",
    "<bos>",
    "<bos>fox",
    "<bos><bos> fox <eos> the<pad><unk>",
    "<b>bold</b> <b <<b>> </ b> <bo",
    "<start_of_image><image_soft_token> <|image|><|image> <image|>",
    "<0x41> a\x00b",
]


def paths(folder, version):
    (transformer,) = map(str, folder.rglob("*-22b-distilled*.safetensors"))
    if version == "2.3":
        return ModelPaths.from_monolith(transformer, str(folder / GEMMA_3_FOLDER))
    (encoder,) = map(str, folder.glob("text_encoders/*"))
    return ModelPaths.from_split(transformer_path=transformer, text_encoder_path=encoder)


def real_ids(tokenizer, text):
    return [int(token) for token, is_real in tokenizer.tokenize_with_weights(text)["gemma"] if is_real]


def encodings(folder, version):
    encoder = PromptEncoder(paths(folder, version), torch.float32, CPU)
    gemma, processor = encoder._build_text_encoder(), encoder._build_embeddings_processor()
    assert not any(tensor.is_meta for tensor in processor.parameters())
    long_prompt = " ".join(("a", "the", "fox", "is", "and")[i * i % 11 % 5] for i in range(LONG_PROMPT_WORDS))
    tensors = {}
    for name, prompt in (("short", PROMPT), ("long", long_prompt)):
        ids = real_ids(gemma.tokenizer, prompt)
        ((states, mask),) = gemma.encode([prompt])
        video, audio, _ = processor.process_hidden_states(states, mask)
        tensors[f"{name}.ids"] = torch.tensor(ids, dtype=torch.int32)
        if name == "long":
            assert mask.all()
            tensors |= {"long.video": video[0, ::LONG_STRIDE], "long.audio": audio[0, ::LONG_STRIDE]}
            continue
        video_features, audio_features = processor.feature_extractor(states, mask)
        tensors |= {
            "short.states": torch.cat(states)[:, -len(ids) :],
            "short.video_features": video_features[0, -len(ids) :],
            "short.audio_features": audio_features[0, -len(ids) :],
            "short.video": video[0],
            "short.audio": audio[0],
        }
        for file in folder.glob("model_patches/*"):
            tensors["short.seconds"] = DurationPredictor.from_checkpoint(str(file), torch.float32, CPU)._head(
                video, audio
            )
            print(f"duration: {tensors['short.seconds'].item()} s")
    return tensors


@torch.inference_mode()
def main():
    FIXTURES.mkdir(exist_ok=True)
    cases = [{"text": text} for text in TEXTS]
    for version in ("2.3", "2.5"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_model(TINY[f"ltx-{version}"], folder)
            tokenizer = build_gemma_tokenizer(GemmaAssets.load(paths(folder, version).text_encoder()))
            for case in cases:
                case[version] = real_ids(tokenizer, case["text"])
            tensors = {key: tensor.contiguous() for key, tensor in encodings(folder, version).items()}
        assert all(tensor.isfinite().all() for tensor in tensors.values())
        save_file(tensors, FIXTURES / f"text-{version}.safetensors")
    (FIXTURES / "tokens.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


if __name__ == "__main__":
    main()
