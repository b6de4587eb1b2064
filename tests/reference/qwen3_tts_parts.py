"""Each network of Qwen3-TTS on its own: `./dev reference tests/reference/qwen3_tts_parts.py`."""

import numpy as np
import torch
from qwen3_tts_common import RATE, check_waveform, load, random_codes, recording, replaced, save
from qwen_tts.core.models.modeling_qwen3_tts import mel_spectrogram

from tools.random_weights import noise


def speaker_encoder():
    sound = recording()
    mel = mel_spectrogram(torch.from_numpy(sound)[None], 1024, 128, RATE, 256, 1024, fmin=0, fmax=12000)
    yield "mel", mel[0].T
    for name in ("qwen3-tts", "qwen3-tts-mlx-8bit"):
        yield f"{name}/speaker", load(name).model.extract_speaker_embedding(sound, RATE)[None]
    yield "shortest/speaker", load("qwen3-tts").model.extract_speaker_embedding(sound[-1280:].copy(), RATE)[None]


def encode(codec, sound):
    """The latents and the codes, which no near tie between two entries has decided."""
    latents, cdist = [], torch.cdist

    def checked_cdist(*arguments, **options):
        distances = cdist(*arguments, **options)
        nearest = distances.topk(2, largest=False).values
        margins.append(float((1 - nearest[..., 0] / nearest[..., 1]).min()))
        return distances

    margins = []
    hook = codec.model.encoder.downsample.register_forward_hook(lambda *call: latents.append(call[2][0].T))
    with replaced(torch, "cdist", checked_cdist):
        codes = codec.encode(sound, sr=RATE).audio_codes[0]
    hook.remove()
    assert min(margins[:16]) > 5e-6, margins
    return latents[0], codes


def codec_encoder():
    codec, sound = load("qwen3-tts-endless").model.speech_tokenizer, recording()
    # The long one is 303 steps of the transformer, whose config has a window of 250.
    for name, clip in (("blip", sound[-100:]), ("second", sound), ("long", np.tile(sound, 12))):
        latents, codes = encode(codec, clip)
        yield f"{name}/latents", latents
        yield f"{name}/codes", codes
    yield "unused_entries/codes", encode(load("qwen3-tts").model.speech_tokenizer, sound)[1]


def codec_decoder():
    decoder = load("qwen3-tts").model.speech_tokenizer.model.decoder
    codes = random_codes("decoder", 26)  # Three times the window.
    samples, other = (decoder(frames.T[None])[0].T for frames in (codes, codes.flip(0)))
    assert (samples - other).std() > 0.2 * samples.std(), "the codes hardly matter"
    yield "decoder/codes", codes
    yield "decoder/samples", check_waveform(samples)


def transformers():
    x, codes = torch.from_numpy(noise("talker", (9, 128))), random_codes("predictor", 1)
    yield "talker/input", x
    yield "predictor/codes", codes
    for name in ("qwen3-tts-endless", "qwen3-tts-customvoice", "qwen3-tts-mlx-8bit", "qwen3-tts-mlx-4bit"):
        talker = load(name).model.talker
        states = talker.model(inputs_embeds=x[None]).last_hidden_state[0]
        yield f"{name}/states", states
        yield f"{name}/logits", talker.codec_head(states[-1:])
        yield f"{name}/predictor_logits", talker.forward_sub_talker_finetune(codes, x[:1])[0][0]


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.no_grad():
        tensors = dict([*speaker_encoder(), *codec_encoder(), *codec_decoder(), *transformers()])
    save("parts", tensors | {"recording": recording()[:, None]})
