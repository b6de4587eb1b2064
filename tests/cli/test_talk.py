"""`kinevox talk` on the tiny models: its sound is what `say` makes, or what was given, from end to end."""

import re

import numpy as np
import pytest

from driver import CUSTOM_VOICE, MODELS, PIPER, ffmpeg
from visual import make, photo, probe, refused

RATE = 16000
SENTENCE = "The quick brown fox jumps over the lazy dog, and runs on. "


@pytest.fixture
def talk(kinevox):
    face = photo(kinevox, "me.jpg", "90x90")
    return ("talk", "--image", face, "--model", MODELS / "ltx-2.3", "--size", "64x64", "--fps", "8")


def samples(path):
    return np.frombuffer(ffmpeg("-i", path, "-vn", "-ac", "1", "-ar", RATE, "-f", "f32le", "-"), np.float32)


def check_speech_is_kept(kinevox, report, speech):
    """A tiny voice is noise, which AAC keeps only roughly. A lost stretch is off by its whole loudness, and one that
    was moved or made anew by more."""
    said, heard = samples(speech), samples(kinevox.folder / report["output"])
    assert len(heard) >= len(said)
    assert 0 <= report["duration"] - len(said) / RATE <= 1 / report["fps"]
    assert int(probe(kinevox.folder / report["output"])["streams"][0]["nb_read_frames"]) == report["frames"]
    stretches = np.array_split(np.arange(len(said)), max(1, 10 * len(said) // RATE))

    def worst_error(sound):
        return max((sound[stretch] - said[stretch]).std() for stretch in stretches) / said.std()

    assert worst_error(heard) < 0.5 < worst_error(np.roll(heard, RATE // 1000))


@pytest.mark.parametrize(
    ("to_talk", "to_say"),
    [
        (("--voice", PIPER, "--speed", "0.8"), ("--voice", PIPER, "--speed", "0.8")),
        (("--speech-model", CUSTOM_VOICE), ("--model", CUSTOM_VOICE)),
    ],
    ids=["voice", "speech-model"],
)
def test_the_clip_has_the_speech_that_say_makes(kinevox, talk, to_talk, to_say):
    said = kinevox.say("Hello there.", "--seed", "1", *to_say)
    report = make(kinevox, *talk, "--text", "Hello there.", *to_talk)
    assert (report["output"], report["parts"]) == ("talk.mp4", 1)
    assert [report["speech"][key] for key in ("model", "duration")] == [said["model"], said["duration"]]
    check_speech_is_kept(kinevox, report, kinevox.folder / "out.wav")


def test_a_long_script_is_chained_with_all_of_its_speech(kinevox, talk):
    script = kinevox.root / "script.txt"
    script.write_text(SENTENCE * 5, encoding="utf-16")
    voice = ("--file", script, "--voice", PIPER)
    kinevox.say("--seed", "1", *voice)
    report = make(kinevox, *talk, *voice)
    assert report["parts"] > 1
    assert f"(part 2 of {report['parts']})" in report["stderr"]
    check_speech_is_kept(kinevox, report, kinevox.folder / "out.wav")


def test_approved_speech_needs_no_speech_model(kinevox, talk):
    kinevox.say(SENTENCE, "--voice", PIPER)
    report = make(kinevox, *talk, "--audio", "out.wav", "--prompt", "a fox speaks")
    assert "speech" not in report
    check_speech_is_kept(kinevox, report, kinevox.folder / "out.wav")


def subtitles_of(path):
    """Each cue's start, end and text, as FFmpeg reads them."""
    cues = re.findall(
        r"00:(\S+) --> 00:(\S+)\n(.+?)\n\n", ffmpeg("-i", path, "-f", "webvtt", "-").decode() + "\n", re.S
    )
    return [(float(start), float(end), text) for start, end, text in cues]


def test_subtitles_have_the_authors_words_while_they_are_said(kinevox, talk):
    report = make(kinevox, *talk, "--text", "It is **$5**. Zoë?", "--voice", PIPER, "--subtitles", "--language", "en")
    first, second = subtitles_of(kinevox.folder / "talk.mp4")
    assert (first[2], second[2]) == ("It is $5.", "Zoë?")
    sound = np.abs(samples(kinevox.folder / "talk.mp4"))

    def level(start, end):
        return sound[round((start + 0.05) * RATE) : round((end - 0.05) * RATE)].mean()

    assert 100 * level(first[1], second[0]) < min(level(*first[:2]), level(*second[:2]))
    streams = probe(kinevox.folder / "talk.mp4")["streams"]
    assert int(streams[0]["nb_read_frames"]) == report["frames"]
    assert (streams[2]["codec_name"], streams[2]["tags"]["language"]) == ("mov_text", "eng")


def test_a_dry_run_estimates_and_the_text_may_be_piped(kinevox, talk):
    report = make(kinevox, *talk, "--text", "-", "--voice", PIPER, "--dry-run", stdin=SENTENCE.encode())
    assert (report["estimated"], report["speech_model"]) == (True, str(PIPER))
    assert 2 < report["duration"] < 8
    assert "an estimate" in report["stderr"]
    assert kinevox.files() == []


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ((), "text"),
        (("--text", " ", "--voice", PIPER), "text"),
        (("--text", "Hi.", "--file", __file__), "file"),
        (("--file", "absent.txt"), "file"),
        (("--text", "Hi.", "--audio", __file__), "text"),
        (("--audio", __file__, "--voice", PIPER), "voice"),
        (("--audio", __file__), "audio"),
        (("--text", "Hi.", "--speech-model", "nothing"), "speech_model"),
        (("--text", "Hi.", "--voice", PIPER, "--steps", "4"), "steps"),
        (("--text", "Hi.", "--voice", PIPER, "--subtitles", "line"), "subtitles"),
    ],
)
def test_a_bad_request_is_refused(kinevox, talk, options, field):
    assert refused(kinevox, *talk, *options)["field"] == field


def test_it_needs_a_photo(kinevox):
    assert refused(kinevox, "talk", "--text", "Hi.", "--voice", PIPER)["field"] == "image"
