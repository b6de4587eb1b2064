"""Stores tests/fixtures/vits/ from the `piper-tts` package's own network, holding the tiny voices' weights.

    ./dev build eval-piper && ./dev reference tests/reference/vits.py

The tiny voices only imitate PyTorch's exporter. So this also exports that network for real, and checks that Kinevox
reads the result and makes the same speech.
"""

import contextlib
import io
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from piper.train.vits.models import SynthesizerTrn
from piper.train.vits.transforms import piecewise_rational_quadratic_transform
from safetensors.torch import save_file

from eval.piper_driver import Scales, our_voice
from tools.piper_voice import SYMBOLS, TINY_VOICES, random_network
from tools.random_weights import noise

FIXTURES = Path(__file__).parent.parent / "fixtures" / "vits"
SCALES = Scales(noise=0.667, length=1.1, duration_noise=0.8)
IDS = [1, 0, 21, 0, 48, 0, 25, 0, 66, 0, 48, 0, 59, 0, 10, 0, 2]
SHORT_IDS = [1, 30, 2]  # Fewer than attention's window reaches.
TRAINING_ONLY = ("enc_q.", "dp.post_", "dp.flows.1.")


def build(v):
    return SynthesizerTrn(
        n_vocab=len(SYMBOLS),
        spec_channels=4,
        segment_size=32,
        inter_channels=v.latent,
        hidden_channels=v.width,
        filter_channels=v.feed_forward,
        n_heads=v.heads,
        n_layers=v.layers,
        kernel_size=3,
        p_dropout=0,
        resblock=str(v.resblock),
        resblock_kernel_sizes=v.resblock_taps,
        resblock_dilation_sizes=v.resblock_dilations,
        upsample_rates=v.strides,
        upsample_initial_channel=v.decoder_width,
        upsample_kernel_sizes=v.upsample_taps,
        n_speakers=max(1, len(v.speakers)),
        gin_channels=v.speaker_width,
    ).eval()


def load(v):
    """As upstream exports it: the flow keeps its weight norm, and the decoder does not."""
    model = build(v)
    model.dec.remove_weight_norm()
    state = {}
    for name, values in random_network(v).weights.items():
        weight = torch.from_numpy(values)
        if f"{name}_v" in model.state_dict():
            state |= {f"{name}_v": weight, f"{name}_g": weight.norm(dim=(1, 2), keepdim=True)}
        else:
            state[name] = weight
    missing, unexpected = model.load_state_dict(state, strict=False)
    assert not unexpected and all(name.startswith(TRAINING_ONLY) for name in missing), (missing, unexpected)
    return model


def last_speaker(v):
    return torch.tensor([len(v.speakers) - 1]) if v.speakers else None


def infer(model, ids, speaker, duration_noise, prior_noise):
    """`prior_noise` is a function of the shape, which is known only once the durations are."""
    with (
        mock.patch("torch.randn", lambda *_: duration_noise),
        mock.patch("torch.randn_like", lambda like: prior_noise(like.shape)),
    ):
        return model.infer(torch.tensor([ids]), torch.tensor([len(ids)]), speaker, *SCALES)


def draw(name, shape):
    return torch.from_numpy(noise(name, tuple(shape)))


def sentence(model, ids, speaker):
    """Every part's input and output, as [time, channels]."""
    duration_noise = draw("duration noise", (1, 2, len(ids)))
    samples, alignment, _, (latent, prior, _, _) = infer(
        model, ids, speaker, duration_noise, lambda shape: draw("prior noise", shape)
    )
    assert 0.05 < samples.std() < 0.6, samples.std()
    hidden, mean, log_deviation, mask = model.enc_p(torch.tensor([ids]), torch.tensor([len(ids)]))
    embedding = None if speaker is None else model.emb_g(speaker).unsqueeze(-1)
    with mock.patch("torch.randn", lambda *_: duration_noise):
        log_durations = model.dp(hidden, mask, g=embedding, reverse=True, noise_scale=1)
    sequences = {
        "hidden": hidden,
        "mean": mean,
        "log_deviation": log_deviation,
        "prior_noise": draw("prior noise", prior.shape),
        "prior": prior,
        "latent": latent,
    } | ({} if embedding is None else {"speaker": embedding})
    return {name: x[0].T for name, x in sequences.items()} | {
        "ids": torch.tensor(ids, dtype=torch.int32),
        "duration_noise": duration_noise.flatten(),
        "log_durations": log_durations.flatten(),
        "frames": alignment.sum(2).flatten().int(),
        "samples": samples.flatten(),
    }


def spline():
    """Through every bin, at both ends, and past them."""
    y = torch.cat([torch.linspace(-4.99, 4.99, 120), torch.tensor([-5, 5, -5.01, 5.01, -40, 40])])
    parameters = 2 * draw("spline", (len(y), 29))
    widths, heights, slopes = parameters.double().split([10, 10, 9], -1)
    x, _ = piecewise_rational_quadratic_transform(
        y.double(), widths / 2, heights / 2, slopes, inverse=True, tails="linear", tail_bound=5.0
    )
    return {"y": y, "parameters": parameters, "x": x.float()}


def check_real_export(model, speaker, label):
    def forward(ids, lengths, scales, sid=None):
        return model.infer(ids, lengths, sid, scales[0], scales[1], scales[2])[0].unsqueeze(1)

    model.forward = forward
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "voice.onnx")
        with contextlib.redirect_stderr(io.StringIO()):  # The tracer warns about every Python condition.
            torch.onnx.export(
                model,
                (torch.tensor([IDS]), torch.tensor([len(IDS)]), torch.tensor(SCALES), speaker),
                file,
                dynamo=False,
                opset_version=15,
                input_names=["input", "input_lengths", "scales", "sid"],
                output_names=["output"],
                dynamic_axes={"input": {0: "batch_size", 1: "phonemes"}, "input_lengths": {0: "batch_size"}},
            )
        with our_voice(file, 0 if speaker is None else int(speaker)) as speak:
            ours = speak(IDS, SCALES, 1)
    theirs = infer(
        model.eval(), IDS, speaker, torch.from_numpy(ours.duration_noise), lambda _: torch.from_numpy(ours.prior_noise)
    )
    error = np.abs(theirs[0].flatten().numpy() - ours.samples).max()
    print(f"{label}, from torch.onnx.export: largest sample error {error:.1e}")
    assert error < 1e-4


def save(name, tensors):
    FIXTURES.mkdir(parents=True, exist_ok=True)
    save_file({key: x.contiguous().clone() for key, x in tensors.items()}, FIXTURES / f"{name}.safetensors")


@torch.no_grad()
def main():
    save("spline", spline())
    for v in TINY_VOICES:
        model, speaker = load(v), last_speaker(v)
        short = {f"short.{name}": x for name, x in sentence(model, SHORT_IDS, speaker).items()}
        save(v.name, sentence(model, IDS, speaker) | short)
        check_real_export(model, speaker, v.name)

        untrained = build(v)  # Many of its weights are equal, which the exporter stores as aliases.
        untrained.dec.remove_weight_norm()
        check_real_export(untrained, speaker, f"{v.name}, untrained")


if __name__ == "__main__":
    main()
