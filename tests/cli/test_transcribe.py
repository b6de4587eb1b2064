"""`kinevox transcribe`, and a new voice's transcript. The tiny Whisper hears nonsense, the same as in transformers."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

from driver import MODELS, PIPER, WHISPER, ffmpeg
from tools.whisper.sound import write_warble

CASES = json.loads((Path(__file__).parents[1] / "fixtures" / "whisper" / "transcripts.json").read_text())
SHORT, _, WINDOW, LONG = CASES[:4]


def warble(kinevox, case):
    return write_warble(kinevox.root / "warble.wav", case["seconds"])


def report(kinevox, *arguments, **options):
    return json.loads(kinevox.run("transcribe", "--json", *arguments, **options).stdout)


@pytest.mark.parametrize("engine", ["torch", "mlx"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['model']}-{case['seconds']}")
def test_it_hears_what_transformers_does(kinevox, case, engine):
    options = [word for key in ("language", "prompt") if key in case for word in (f"--{key}", case[key])]
    arguments = (warble(kinevox, case), "--model", MODELS / case["model"], "--engine", engine, *options)
    if "segments" not in case:
        assert kinevox.run("transcribe", *arguments).stdout.decode() == case["text"] + "\n"
        return
    heard = report(kinevox, *arguments)
    assert (heard["text"], heard["engine"], heard["duration"]) == (case["text"], engine, case["seconds"])
    assert heard["language_code"] == case.get("detected", case.get("language", "en"))
    assert [{key: s[key] for key in ("start", "end", "tokens")} for s in heard["segments"]] == case["segments"]


def test_words_are_timed_in_order_and_captions_show_them(kinevox):
    arguments = (warble(kinevox, LONG), "--model", WHISPER, "--language", "Chinese", "--words")
    heard = report(kinevox, *arguments, "-o", "out.vtt")
    words = [word["word"] for word in heard["words"]]
    assert words == [word for segment in heard["segments"] for word in segment["text"].split()]
    times = [0, *(word[edge] for word in heard["words"] for edge in ("start", "end")), LONG["seconds"]]
    assert all(a <= b for a, b in pairwise(times)) and times[-2] > 30
    assert heard["output"] == "out.vtt"
    cues = ffmpeg("-i", kinevox.folder / "out.vtt", "-f", "srt", "-").decode().strip().split("\n\n")
    assert [cue.splitlines()[2] for cue in cues] == words


def test_a_pipe_in_another_format_gives_the_same_text(kinevox):
    stereo = ffmpeg("-i", warble(kinevox, SHORT), "-af", "pan=stereo|c0=c0|c1=c0", "-f", "flac", "-")
    assert kinevox.run("transcribe", "-", "--model", WHISPER, stdin=stereo).stdout.decode().strip() == SHORT["text"]
    error = report(kinevox, "-", "--model", WHISPER, stdin=b"no sound", status=2)["error"]
    assert "Standard input" in error["message"]


def test_a_model_that_runs_on_is_warned_of(kinevox):
    result = kinevox.run("transcribe", warble(kinevox, SHORT), "--model", MODELS / "whisper-en")
    assert "From 0:00, Whisper ran on" in result.stderr


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--language", "klingon"], 2, "does not know the language"),
        (["--language", "de", "--model", MODELS / "whisper-en"], 2, "only English"),
        (["--words"], 2, "no times"),
        (["-o", "out.mp3"], 2, "no format"),
        (["-o", "out.srt", "--format", "vtt"], 2, "not the name of a vtt file"),
        (["-o", "../warble.wav", "--format", "text"], 2, "would be lost"),
        (["--model", PIPER], 1, "does not listen"),
        (["--model", "whisper-bas"], 2, "whisper-base"),
        (["--model", "whisper-small"], 1, "HF_HUB_OFFLINE"),
    ],
)
def test_what_cannot_be_done_is_refused(kinevox, options, status, words):
    model = [] if "--model" in options else ["--model", WHISPER]
    assert words in kinevox.run("transcribe", warble(kinevox, SHORT), *model, *options, status=status).stderr
    assert kinevox.files() == []


def test_whisper_does_not_speak_and_a_damaged_one_is_named(kinevox):
    assert "kinevox transcribe" in kinevox.error("Hello.", "--model", WHISPER, status=1)["message"]
    broken = shutil.copytree(WHISPER, kinevox.root / "broken")
    (broken / "vocab.json").write_text('{"a": 0}')
    assert "vocab.json" in report(kinevox, warble(kinevox, SHORT), "--model", broken, status=1)["error"]["message"]


def test_a_new_voice_gets_its_transcript_from_whisper_if_it_can(kinevox):
    def add(*options, recording=None, status=0):
        arguments = ("voices", "add", "Anna", "--replace", "--from", recording or warble(kinevox, SHORT), "--json")
        result = kinevox.run(*arguments, *options, status=status)
        return json.loads(result.stdout).get("transcript"), result.stderr

    transcript, notes = add()
    assert transcript is None and "no transcript" in notes and "HF_HUB_OFFLINE" in notes
    assert "HF_HUB_OFFLINE" in add("--transcribe", status=1)[1]

    kinevox.install("openai/whisper-tiny", WHISPER)
    transcript, notes = add()
    assert transcript == SHORT["text"] and transcript in notes
    assert add("--no-transcribe")[0] is None
    assert add("--text", "A warbling tone.")[0] == "A warbling tone."

    # Twenty tokens are too few for so much sound.
    transcript, notes = add(recording=warble(kinevox, WINDOW))
    assert transcript is None and "could not make out" in notes
    assert "could not make out" in add("--whisper", MODELS / "whisper-en", status=2)[1]
