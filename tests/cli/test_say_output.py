"""Formats, files and streams."""

import io
import json
import os
import pty
import resource
import subprocess
import wave

import numpy as np
import pytest

from driver import BASE, PIECE, PIPER, ffmpeg, read_wav

SPEECH = ("say", "Hello there. How are you?", "--voice", PIPER, "--seed", "1")
LONG_TEXT = "This sentence is one of many that fill several pieces. " * 20


def probe(path):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format", path]
    facts = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    [stream] = facts["streams"]
    return facts["format"]["format_name"].split(",")[0], stream["codec_name"], int(stream["sample_rate"])


def decode(source, stdin=b""):
    return ffmpeg("-i", source, "-ar", "22050", "-f", "s16le", "-", stdin=stdin)


def likeness(a, b):
    """The correlation at the best delay."""
    a, b = (np.frombuffer(samples, "<i2").astype(float) for samples in (a, b))
    size = len(a) + len(b)
    return np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj()).max() / np.sqrt((a @ a) * (b @ b))


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate"),
    [
        ("wav", "wav", "pcm_s16le", 22050),
        ("flac", "flac", "flac", 22050),
        ("mp3", "mp3", "mp3", 22050),
        ("opus", "ogg", "opus", 48000),
        ("aac", "aac", "aac", 22050),
        ("m4a", "mov", "aac", 22050),
    ],
)
def test_each_format_holds_the_speech_in_a_file_and_in_a_stream(kinevox, name, container, codec, rate):
    raw = kinevox.run(*SPEECH, "-o", "-", "--format", "pcm").stdout
    report = json.loads(kinevox.run(*SPEECH, "-o", f"out.{name.upper()}", "--json").stdout)
    file = kinevox.folder / report["output"]
    assert probe(file) == (container, codec, rate)
    assert (report["format"], report["sample_rate"]) == (name, rate)
    assert report["duration"] == pytest.approx(len(raw) / 2 / 22050, abs=1e-4)  # To a sample, at any rate.

    stream = kinevox.run(*SPEECH, "-o", "-", "--format", name).stdout
    (kinevox.root / "stream").write_bytes(stream)
    assert probe(kinevox.root / "stream") == (container, codec, rate)
    for samples in (decode(file), decode("-", stdin=stream)):
        if name in ("wav", "flac"):
            assert samples == raw
        else:  # A lossy encoder pads both ends, by up to three frames of 1024 samples in all.
            assert 0 <= len(samples) - len(raw) <= 2 * 3 * 1024
            assert likeness(samples, raw) > 0.8


@pytest.mark.parametrize("text", ["Hello.", LONG_TEXT], ids=["one piece", "several"])
def test_streamed_samples_equal_those_of_the_file(kinevox, text):
    result = kinevox.run("say", text, "--model", BASE, "--seed", "1", "-o", "-", "--format", "pcm", "--json")
    assert json.loads(result.stderr.splitlines()[-1])["output"] == "-"
    assert kinevox.files() == []
    assert result.stdout == kinevox.samples(text, "--model", BASE)
    assert len(result.stdout) >= 2 * PIECE


def test_python_reads_a_streamed_wav_at_another_speed_and_rate(kinevox):
    options = ("--speed", "0.5", "--sample-rate", "48000")
    with wave.open(io.BytesIO(kinevox.run(*SPEECH, *options, "-o", "-").stdout)) as stream:
        assert (stream.getnchannels(), stream.getsampwidth(), stream.getframerate()) == (1, 2, 48000)
        samples = stream.readframes(stream.getnframes())
    report = kinevox.say(*SPEECH[1:], *options)
    assert samples == report["samples"]
    assert report["duration"] == len(samples) / 2 / 48000
    assert report["duration"] == pytest.approx(2 * kinevox.say(*SPEECH[1:])["duration"], abs=0.1)


def test_an_error_stays_out_of_the_stream(kinevox):
    result = kinevox.run("say", "Hi.", "--json", "--seed", "x", "-o", "-", status=2)
    assert result.stdout == b""
    assert json.loads(result.stderr.splitlines()[-1])["error"]["field"] == "seed"


def test_stdout_sent_to_a_file_gets_a_true_header(kinevox):
    with (kinevox.root / "redirected.wav").open("wb") as file:
        kinevox.run(*SPEECH, "-o", "/dev/stdout", stdout=file)
    assert read_wav(kinevox.root / "redirected.wav") == kinevox.samples(*SPEECH[1:-2])


def test_audio_is_not_written_to_a_terminal(kinevox):
    screen, terminal = pty.openpty()
    assert "terminal" in kinevox.run(*SPEECH, "-o", "-", stdout=terminal, status=2).stderr
    os.close(screen)
    os.close(terminal)


def test_with_no_name_nothing_is_overwritten(kinevox):
    (kinevox.folder / "speech.wav").write_text("mine")
    assert kinevox.run(*SPEECH).stdout == b"speech-2.wav\n"
    assert (kinevox.folder / "speech.wav").read_text() == "mine"

    (kinevox.root / "part 1.txt").write_text("Hi.")
    named = kinevox.run("say", "--file", kinevox.root / "part 1.txt", "--voice", PIPER, "--format", "flac")
    assert named.stdout == b"part 1.flac\n"
    assert kinevox.files() == ["part 1.flac", "speech-2.wav", "speech.wav"]


def test_paths_need_not_be_utf8(kinevox):
    model = os.fsencode(kinevox.root) + b"/mod\xe8le"
    os.symlink(BASE, model)  # noqa: PTH211
    recording = kinevox.record("me.wav").rename(kinevox.root / os.fsdecode(b"moi-m\xeame.wav"))
    result = kinevox.run("say", "Hi.", "--model", model, "--ref-audio", recording, "-o", b"caf\xe9.wav", "--json")
    assert json.loads(result.stdout)["output"] == "caf\ufffd.wav"
    assert len(read_wav(kinevox.folder / os.fsdecode(b"caf\xe9.wav"))) == 2 * PIECE


def test_an_output_that_contradicts_the_format_or_is_an_input_is_refused(kinevox):
    assert kinevox.refusal(*SPEECH[1:], "-o", "out.wav", "--format", "mp3")["field"] == "format"
    recording = kinevox.record("me.wav")
    assert "input" in kinevox.refusal("Hi.", "--model", BASE, "--ref-audio", recording, "-o", "../me.wav")["message"]


def test_a_write_that_fails_is_an_error_and_keeps_the_old_file(kinevox):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (kinevox.folder / "out.wav").write_text("old")
    error = kinevox.error(*SPEECH[1:], "-o", "out.wav", status=1, preexec_fn=limit_file_size)
    assert error["code"] == "io" and "out.wav" in error["message"]
    assert (kinevox.folder / "out.wav").read_text() == "old"


def test_progress_on_a_terminal_rises_to_the_whole(kinevox):
    screen, terminal = pty.openpty()
    process = kinevox.start("say", "One. Two. Three. Four.", "--voice", PIPER, stderr=terminal)
    assert process.communicate()[0] == b"speech.wav\n"
    shown = b""
    while b"Made" not in shown:
        shown += os.read(screen, 65536)
    percents = [int(part.split(b"%")[0]) for part in shown.split(b"Speaking: ")[1:]]
    assert percents == sorted(percents)
    assert (percents[0], percents[-1]) == (0, 100) and len(set(percents)) > 2
    os.close(screen)
    os.close(terminal)
