"""Whether Whisper understands the starter voice through the HTTP stream and both WebSockets, as it does from `say`."""

import json
import subprocess
import tempfile
import wave
from collections.abc import Callable
from pathlib import Path

import jiwer

from eval.piper import SENTENCES, Listener
from eval.piper_voices import STARTER, download
from eval.starter_server import StarterServer, starter_server
from tools.checkout import run_json

HEARD = SENTENCES[::3]
SEED = 1
MOST_WORD_ERRORS = 0.05
TOKEN = 4  # Characters in each piece of text, as from a language model.


def write_wav(file: Path, rate: int, pcm: bytes) -> None:
    with wave.open(str(file), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(pcm)


def from_say(_: StarterServer, text: str, file: Path) -> None:
    run_json("kinevox", "say", text, "--voice", download(STARTER), "--seed", SEED, "-o", file, "--json")


def over_http(server: StarterServer, text: str, file: Path) -> None:
    with server.request("/v1/audio/speech", {"model": "tts-1", "voice": "alloy", "input": text, "seed": SEED}) as mp3:
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "mp3", "-i", "-", file], input=mp3.read(), check=True)


def over_stream(server: StarterServer, text: str, file: Path) -> None:
    """At the rate that groxaxo's clients assume."""
    with server.socket("/stream", text=text, seed=SEED) as socket:
        write_wav(file, 48000, b"".join(message for message in socket if isinstance(message, bytes)))


def piece_by_piece(server: StarterServer, text: str, file: Path) -> None:
    with server.socket("/v1/audio/speech/stream", seed=SEED) as socket:
        rate, pcm = json.loads(socket.recv())["sample_rate"], b""
        for start in range(0, len(text), TOKEN):
            socket.send(json.dumps({"type": "text", "text": text[start : start + TOKEN]}))
        socket.send(json.dumps({"type": "end"}))
        for message in socket:
            if isinstance(message, bytes):
                pcm += message
            elif json.loads(message)["type"] != "start":
                assert json.loads(message)["type"] == "done", message
                break
    write_wav(file, rate, pcm)


WAYS: dict[str, Callable[[StarterServer, str, Path], None]] = {
    "kinevox say": from_say,
    "POST /v1/audio/speech, MP3": over_http,
    "WebSocket /stream": over_stream,
    "WebSocket /v1/audio/speech/stream": piece_by_piece,
}


def run() -> bool:
    listener = Listener()
    said = [listener.words(sentence) for sentence in HEARD]
    print(f"{len(said)} sentences of {sum(len(sentence.split()) for sentence in said)} words")
    passed = True
    with starter_server() as server, tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "heard.wav")
        for name, fetch in WAYS.items():
            heard = []
            for sentence, words in zip(HEARD, said, strict=True):
                fetch(server, sentence, file)
                heard.append(listener.hear(file))
                if heard[-1] != words:
                    print(f"  said:  {words}\n  heard: {heard[-1]}")
            errors = float(jiwer.wer(said, heard))
            print(f"{name}: {errors:.1%} word errors (limit {MOST_WORD_ERRORS:.0%})", flush=True)
            passed &= errors <= MOST_WORD_ERRORS
    return passed
