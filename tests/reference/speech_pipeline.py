"""Texts of several sentences and of several pieces: `./dev reference tests/reference/speech_pipeline.py`."""

import json
from pathlib import Path

import torch
from qwen3_tts_common import FRAME, GREEDY, RATE, check_waveform, load, replaced
from qwen3_tts_generation import INSTRUCTION, observe
from safetensors.torch import save_file

FIXTURES = Path(__file__).parents[1] / "fixtures" / "pipelines"
STEP = 61  # Only every so many samples are kept.

SENTENCES = "Dr. Lee paid $25. Was it enough? Yes!\n\n你好。 " + "And so it went on. " * 14 + "The end."
PARAGRAPHS = [" ".join([sentence] * 12) for sentence in ("The rain fell on the roof.", "Then the sun shone on us.")]
PAUSE = torch.zeros(6 * FRAME)


def two_pieces(name, instruction=None):
    """The second piece carries on from the first, which no public method of the package offers."""
    tts = load(name)

    def generate(text, speaker=None, **inputs):
        inputs["input_ids"] = tts._tokenize_texts([tts._build_assistant_text(text)])
        if instruction:
            inputs["instruct_ids"] = tts._tokenize_texts([tts._build_instruct_text(instruction)])
        options = GREEDY | {"languages": ["auto"], "non_streaming_mode": instruction is not None}
        with replaced(tts.model, "generate_speaker_prompt", lambda _: [speaker]):
            return observe(tts, lambda: tts.model.generate(**inputs, **options))[1]["codes"]

    def decode(codes):
        return check_waveform(tts.model.speech_tokenizer.decode([{"audio_codes": codes}])[0][0])

    first = generate(PARAGRAPHS[0])
    second = generate(
        PARAGRAPHS[1],
        speaker=None if instruction else tts.model.extract_speaker_embedding(decode(first), RATE),
        ref_ids=tts._tokenize_texts([tts._build_ref_text(PARAGRAPHS[0])]),
        voice_clone_prompt={"ref_code": [first], "icl_mode": [True], "x_vector_only_mode": [False]},
    )
    both = torch.from_numpy(decode(torch.cat([first, second])))
    return torch.cat([both[: len(first) * FRAME], PAUSE, both[len(first) * FRAME :]])


def main():
    torch.set_num_threads(1)
    tts = load("qwen3-tts-customvoice")
    (waveforms, _), _ = observe(tts, lambda: tts.generate_custom_voice(SENTENCES, "serena", **GREEDY))
    samples = {
        "sentences": torch.from_numpy(check_waveform(waveforms[0])),
        "base_pieces": two_pieces("qwen3-tts"),
        "design_pieces": two_pieces("qwen3-tts-voicedesign", INSTRUCTION),
    }
    save_file({name: x[::STEP, None].contiguous() for name, x in samples.items()}, FIXTURES / "speech.safetensors")
    inputs = {"step": STEP, "sentences": SENTENCES, "paragraphs": "\n\n".join(PARAGRAPHS), "instruction": INSTRUCTION}
    (FIXTURES / "speech.json").write_text(json.dumps(inputs, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
