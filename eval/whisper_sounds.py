"""Speech for Whisper's evaluations: the real Piper voices through `kinevox say`, and espeak-ng for other languages."""

import ctypes
import ctypes.util
import functools
import hashlib
import wave
from pathlib import Path

import numpy as np
import torch
from torchaudio.functional import resample

from tools.checkout import BUILD, run_json
from tools.random_weights import Floats

RATE = 16000

FOREIGN = {
    "de": "Am Morgen fuhren wir mit dem Zug in die Stadt und besuchten das alte Museum am Fluss.",
    "es": "Mi hermana vive en una casa pequeña cerca del mar y trabaja en el hospital de la ciudad.",
    "fr": "Nous avons acheté du pain et du fromage avant de partir pour la montagne.",
    "it": "Domani andiamo al mercato per comprare la frutta e poi torniamo a casa.",
    "ru": "Сегодня утром шёл дождь, поэтому мы остались дома и читали книги.",
    "cmn-latn-pinyin": "今天天气很好，我们一起去公园散步。",  # noqa: RUF001
}


def read(file: Path) -> tuple[Floats, int]:
    with wave.open(str(file)) as sound:
        pcm = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
        return (pcm / 32768).astype(np.float32), sound.getframerate()


def write(file: Path, samples: Floats) -> Path:
    with wave.open(str(file), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16).tobytes())
    return file


def said(text: str, voice: str) -> Floats:
    """With the voice's usual noise. What has been made once is kept under the build folder."""
    digest = hashlib.sha256(f"{voice} {text}".encode()).hexdigest()
    file = BUILD / "spoken" / f"{digest[:24]}.wav"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        options = ("--voice", voice, "--no-lines", "--seed", int(digest[:6], 16), "--sample-rate", RATE)
        run_json("kinevox", "say", text, *options, "-o", file, "--json")
    return read(file)[0]


@functools.cache
def foreign(language: str) -> Floats:
    espeak = ctypes.CDLL(ctypes.util.find_library("espeak-ng"))
    synchronous, utf8 = 2, 1
    rate = espeak.espeak_Initialize(synchronous, 0, None, 0)
    pcm: list[int] = []

    def receive(samples: "ctypes._Pointer[ctypes.c_short]", count: int, _events: int) -> int:
        pcm.extend(samples[:count])
        return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)(receive)
    espeak.espeak_SetSynthCallback(callback)
    if espeak.espeak_SetVoiceByName(language.encode()) != 0:
        raise RuntimeError(f"espeak-ng has no voice for {language}")
    text = FOREIGN[language].encode()
    espeak.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 0, 0, utf8, None, None)
    return np.asarray(resample(torch.tensor(pcm) / 32768, rate, RATE), np.float32)
