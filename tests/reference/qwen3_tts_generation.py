"""Prompts, frames and waveforms of Qwen3-TTS: `./dev reference tests/reference/qwen3_tts_generation.py`."""

import itertools

import torch
from qwen3_tts_common import FRAME, GREEDY, RATE, check_waveform, load, recording, replaced, save

TEXT = "Hello there."
TRANSCRIPT = "A tone."
INSTRUCTION = "Speak slowly."

# The least gap between two logits, or between a draw and a running probability, that is allowed to decide a code.
MARGIN = 1e-5


def philox(seed):
    """The draws of Kinevox's `Random`: Philox 4x32-10 on a counter."""
    for counter in itertools.count():
        block, key = [counter, 0, 0, 0], [seed, 0]
        for _ in range(10):
            (a_high, a_low), (b_high, b_low) = (
                divmod(factor * word, 2**32) for factor, word in ((0xD2511F53, block[0]), (0xCD9E8D57, block[2]))
            )
            block = [b_high ^ block[1] ^ key[0], b_low, a_high ^ block[3] ^ key[1], a_low]
            key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
        yield from ((word >> 8) / 2**24 for word in block)


class NearTie(Exception):
    pass


def observe(tts, call, seed=0):
    """Runs `call` with Kinevox's draws. Gives its result, and what went into and came out of the talker."""
    seen, draws = {}, philox(seed)
    argmax, talk, generate = torch.argmax, tts.model.talker.generate, tts.model.generate

    def checked_argmax(scores, **options):
        if scores.is_floating_point():
            next(draws)  # Kinevox takes a draw for each code, greedy or not.
            first, second = scores[0].topk(2).values
            if first - second < MARGIN:
                raise NearTie
        return argmax(scores, **options)

    def multinomial(probabilities, num_samples):
        passed = probabilities[0].double().cumsum(0) - next(draws)
        if passed.abs().min() < MARGIN:
            raise NearTie
        return (passed > 0).nonzero()[:num_samples]

    def observed_talk(**inputs):
        queue, pad = inputs["trailing_text_hidden"][0], inputs["tts_pad_embed"][0]
        seen["prefill"] = inputs["inputs_embeds"][0]
        seen["queue"] = queue if torch.equal(queue, pad) else torch.cat([queue, pad])
        return talk(**inputs)

    def observed_generate(**inputs):
        seen["role"], seen["text"] = inputs["input_ids"][0][0, :3], inputs["input_ids"][0][0, 3:-5]
        if (instruction := (inputs.get("instruct_ids") or [None])[0]) is not None:
            seen["instruction"] = instruction[0]
        if (transcript := (inputs.get("ref_ids") or [None])[0]) is not None:
            seen["transcript"], seen["reference"] = transcript[0, 3:-2], inputs["voice_clone_prompt"]["ref_code"][0]
        result = generate(**inputs)
        seen["codes"] = result[0][0]
        return result

    with (
        replaced(torch, "argmax", checked_argmax),
        replaced(torch, "multinomial", multinomial),
        replaced(tts.model.talker, "generate", observed_talk),
        replaced(tts.model, "generate", observed_generate),
    ):
        return call(), seen


def clone(name, text=TEXT, transcript=None, **options):
    tts = load(name)
    voice = {"ref_audio": (recording(), RATE), "ref_text": transcript, "x_vector_only_mode": transcript is None}
    return observe(tts, lambda: tts.generate_voice_clone(text, **voice, **GREEDY, **options))


def preset(speaker, **options):
    tts = load("qwen3-tts-customvoice")
    return observe(tts, lambda: tts.generate_custom_voice(TEXT, speaker, **GREEDY, **options))


def design(instruction=INSTRUCTION, **options):
    tts = load("qwen3-tts-voicedesign")
    return observe(tts, lambda: tts.generate_voice_design(TEXT, instruction, **GREEDY, **options))


def without_speaker(name, reference=None, instruction=None, seed=0, **options):
    """The prompts that the package's model can build, although no public method asks for them."""
    tts = load(name)
    inputs = {"input_ids": tts._tokenize_texts([tts._build_assistant_text(TEXT)]), "languages": ["auto"]}
    if instruction:
        inputs["instruct_ids"] = tts._tokenize_texts([tts._build_instruct_text(instruction)])
    if reference is not None:
        inputs["ref_ids"] = tts._tokenize_texts([tts._build_ref_text(TRANSCRIPT)])
        inputs["voice_clone_prompt"] = {"ref_code": [reference], "icl_mode": [True], "x_vector_only_mode": [False]}
    with replaced(tts.model, "generate_speaker_prompt", lambda _: [None]):
        return observe(tts, lambda: tts.model.generate(**inputs, **options), seed)


def layouts():
    short = {"max_new_tokens": 7}
    yield "no_reference", without_speaker("qwen3-tts", **GREEDY)
    yield "x_vector", clone("qwen3-tts")
    yield "x_vector_whole", clone("qwen3-tts", language="English", non_streaming_mode=True, **short)
    yield "icl_whole", clone("qwen3-tts", transcript=TRANSCRIPT, non_streaming_mode=True, **short)
    yield "icl_longer_text", clone("qwen3-tts", "Hello there, and how are you?", TRANSCRIPT)
    for name, text, left in (("icl_shorter_text", "Hi.", -1), ("icl_equal_text", "Hello there.", 0)):
        result, seen = clone("qwen3-tts", text, TRANSCRIPT, **short)
        assert max(len(seen["transcript"]) + len(seen["text"]) - len(seen["reference"]), -1) == left, seen
        yield name, (result, seen)
    for bits in (8, 4):
        yield f"mlx_{bits}bit", clone(f"qwen3-tts-mlx-{bits}bit", transcript=TRANSCRIPT, **short)

    yield "preset", preset("Ryan", **short)
    yield "preset_instructed", preset("vivian", language="french", instruct=INSTRUCTION, **short)
    yield "preset_streaming", preset("ryan", language="chinese", non_streaming_mode=False, **short)
    yield "dialect_auto", preset("eric", **short)
    yield "dialect_chinese", preset("dylan", language="Chinese", **short)
    yield "dialect_english", preset("eric", language="english", **short)

    yield "design", design(language="german", **short)
    spoken = design()[1]["codes"]
    for name, whole in (("design_kept", True), ("design_kept_streaming", False)):
        options = GREEDY | short | {"non_streaming_mode": whole}
        yield name, without_speaker("qwen3-tts-voicedesign", spoken, INSTRUCTION, **options)


def stops():
    # The tiny talker would stop after its 19th frame. A reference of its own frames starts it nearer that point.
    spoken = without_speaker("qwen3-tts", **GREEDY)[1]["codes"]
    for frames in (19, 18, 17):
        yield f"after_{frames}", without_speaker("qwen3-tts", spoken[:frames], **GREEDY)
    for limit in (2, 19, 20):
        yield f"limit_{limit}", without_speaker("qwen3-tts", max_new_tokens=limit, **GREEDY)
    yield "long_prompt", design("Speak slowly and clearly, as to a child. " * 20, max_new_tokens=7)


def samplings():
    settings = {
        "published": {},
        "greedy_penalty": GREEDY | {"repetition_penalty": 1.5},
        "greedy_talker": {"do_sample": False, "subtalker_top_k": 3},
        "top_k": {"top_k": 5, "temperature": 1.3, "subtalker_top_k": 8, "subtalker_temperature": 0.6},
        "top_p": {"top_k": 0, "top_p": 0.6, "subtalker_top_k": 20, "subtalker_top_p": 0.4},
        # Draws negative logits too, which the penalty multiplies.
        "hot": {"top_k": 0, "temperature": 2.0, "repetition_penalty": 3.0, "subtalker_dosample": False},
    }
    for name, options in settings.items():
        for seed in range(1, 20):
            try:
                _, seen = without_speaker("qwen3-tts-endless", seed=seed, max_new_tokens=31, **options)
            except NearTie:
                continue
            if len(seen["codes"]) == 30:
                yield name, (None, seen | {"seed": [seed]})
                break
        else:
            raise NearTie


def main():
    torch.set_num_threads(1)
    tensors, waveforms = {}, {}
    for name, (result, seen) in layouts():
        tensors |= {f"{name}/{key}": value for key, value in seen.items()}
        if name in ("x_vector", "icl_equal_text", "preset", "preset_instructed", "design", "mlx_4bit"):
            samples = check_waveform(result[0][0])
            assert len(samples) == FRAME * len(seen["codes"])
            waveforms[name] = samples[:, None]
    for name, (_, seen) in itertools.chain(stops(), samplings()):
        tensors |= {f"{name}/{key}": value for key, value in seen.items() if key not in ("prefill", "queue")}
    save("generation", tensors)
    save("speech", waveforms)


if __name__ == "__main__":
    main()
