"""Piper voices on their real weights: our samples against onnxruntime's, each engine's against the other's, and how
well Whisper hears the whole program beside the official package."""

import tempfile
import wave
from pathlib import Path

import jiwer
import numpy as np
import onnx
import onnxruntime
import torch
from piper import PiperVoice, SynthesisConfig
from torchaudio.functional import resample
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from eval.piper_driver import Scales, our_voice
from eval.piper_voices import STARTER, VOICES, download, ids_of
from tools.checkout import run_json

SENTENCES = Path(__file__).with_name("piper_sentences.txt").read_text().splitlines()
# Sentences of one word, of a usual length, and long enough to be decoded in pieces.
COMPARED = [SENTENCES[18], SENTENCES[0], SENTENCES[10], SENTENCES[27]]
NOISE = {"no noise": Scales(0, 1, 0), "shared noise": Scales(0.667, 1.1, 0.8)}
MOST_SAMPLE_ERROR = 2e-3

WHISPER = "openai/whisper-base"
WHISPER_RATE = 16000
MOST_WORD_ERROR_GAP = 0.01


def session_with_noise_inputs(file: Path) -> onnxruntime.InferenceSession:
    """The published graph, taking its two random draws as inputs and giving each id's frames as a second output."""
    model = onnx.load(file)
    draws = [node for node in model.graph.node if node.op_type == "RandomNormalLike"]
    for node, name in zip(draws, ("duration_noise", "prior_noise"), strict=True):
        node.CopyFrom(onnx.helper.make_node("Identity", [name], node.output))
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    (ceil,) = (node for node in model.graph.node if node.op_type == "Ceil")
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(ceil.output[0]))
    return onnxruntime.InferenceSession(model.SerializeToString())


def equals_onnxruntime(name: str) -> bool:
    file = download(name)
    official, session = PiperVoice.load(file), session_with_noise_inputs(file)
    passed = True
    with our_voice(file) as speak:
        for label, scales in NOISE.items():
            errors = []
            for seed, sentence in enumerate(COMPARED):
                ids = ids_of(official, sentence)
                ours = speak(ids, scales, seed)
                inputs = {
                    "input": np.array([ids]),
                    "input_lengths": np.array([len(ids)]),
                    "scales": np.array(scales, np.float32),
                    "duration_noise": ours.duration_noise,
                    "prior_noise": ours.prior_noise,
                }
                # Our noise has the wrong shape for another total of frames, so the frames are compared with none.
                no_prior = {"prior_noise": np.zeros((1, 1, 1), np.float32)}
                if not np.array_equal(session.run(None, inputs | no_prior)[1].ravel(), ours.frames):
                    print(f"{name}, {label}: the durations differ in {sentence!r}")
                    return False
                errors.append(np.abs(session.run(None, inputs)[0].ravel() - ours.samples).max())
            error = np.max(errors)
            print(f"{name}, {label}: equal durations, largest sample error {error:.1e} (limit {MOST_SAMPLE_ERROR:.0e})")
            passed &= bool(error < MOST_SAMPLE_ERROR)
    return passed


def engines_agree(name: str) -> bool:
    def say(engine: str, sentence: str, file: Path) -> np.ndarray:
        options = ("--voice", download(name), "--engine", engine, "--seed", 1, "-o", file, "--json")
        run_json("kinevox", "say", sentence, *options)
        with wave.open(str(file)) as sound:
            return np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768

    errors = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, sentence in enumerate(COMPARED):
            one, other = (say(engine, sentence, Path(scratch, f"{engine}-{number}.wav")) for engine in ("torch", "mlx"))
            errors.append(np.abs(one - other).max() if one.size == other.size else np.inf)
    print(f"{name}, MLX against Torch: largest sample error {max(errors):.1e} (limit {MOST_SAMPLE_ERROR:.0e})")
    return bool(max(errors) < MOST_SAMPLE_ERROR)


class Listener:
    def __init__(self) -> None:
        self.processor = WhisperProcessor.from_pretrained(WHISPER)
        self.model = WhisperForConditionalGeneration.from_pretrained(WHISPER)

    def words(self, text: str) -> str:
        return str(self.processor.tokenizer.normalize(text))

    def hear(self, file: Path) -> str:
        with wave.open(str(file)) as sound:
            pcm = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
            samples = resample(torch.from_numpy(pcm / np.float32(32768)), sound.getframerate(), WHISPER_RATE)
        inputs = self.processor(samples, sampling_rate=WHISPER_RATE, return_tensors="pt", return_attention_mask=True)
        tokens = self.model.generate(**inputs, language="en", task="transcribe")
        return self.words(self.processor.batch_decode(tokens, skip_special_tokens=True)[0])


def is_heard_as_well(name: str) -> bool:
    voice = download(name)
    official, listener = PiperVoice.load(voice), Listener()
    said, ours, theirs = [listener.words(sentence) for sentence in SENTENCES], [], []
    with tempfile.TemporaryDirectory() as scratch:
        for number, sentence in enumerate(SENTENCES):
            our_file, their_file = Path(scratch, f"ours-{number}.wav"), Path(scratch, f"theirs-{number}.wav")
            run_json("kinevox", "say", sentence, "--voice", voice, "--temperature", 0, "-o", our_file, "--json")
            with wave.open(str(their_file), "wb") as sound:
                official.synthesize_wav(sentence, sound, SynthesisConfig(noise_scale=0, noise_w_scale=0))
            ours.append(listener.hear(our_file))
            theirs.append(listener.hear(their_file))
            if not said[number] == ours[-1] == theirs[-1]:
                print(f"  said: {said[number]}\n    Kinevox: {ours[-1]}\n    piper:   {theirs[-1]}")
    our_rate, their_rate = float(jiwer.wer(said, ours)), float(jiwer.wer(said, theirs))
    words = sum(len(sentence.split()) for sentence in said)
    print(f"{name}, {len(said)} sentences of {words} words with no noise, heard by {WHISPER}")
    print(f"word errors: Kinevox {our_rate:.1%}, piper {their_rate:.1%} (at most {MOST_WORD_ERROR_GAP:.0%} apart)")
    return abs(our_rate - their_rate) <= MOST_WORD_ERROR_GAP


def run() -> bool:
    return all([*map(equals_onnxruntime, VOICES), engines_agree(STARTER), is_heard_as_well(STARTER)])
