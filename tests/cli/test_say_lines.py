"""`say` line by line: resuming, editing, the check, scripts, captions and the store."""

import json
import re
import shutil

import pytest

from books import epub, sentences
from driver import BASE, CUSTOM_VOICE, ENDLESS, MODELS, PIPER, PIPER_TRIO, VOICE_DESIGN, wait_until
from test_qualify import wrap_worker

VOICE = ("--voice", PIPER)
LINES = (*VOICE, "--lines")
CHECK = ("--verify-model", MODELS / "whisper")  # It hears nonsense, so every take fails.
LONG_TEXT = " ".join(sentences(60))


@pytest.fixture
def store(kinevox):
    kinevox.environment["KINEVOX_HOME"] = str(kinevox.root / "home")
    return kinevox.root / "home" / "pieces"


def finished(store):
    """When each piece was written."""
    return {path.stem: path.with_suffix(".flac").stat().st_mtime_ns for path in store.glob("*.json")}


def counts(report):
    return report["lines"]["made"], report["lines"]["reused"]


def pieces(kinevox, *arguments):
    return json.loads(kinevox.run("pieces", "--json", *arguments).stdout)


def test_a_killed_job_makes_only_the_missing_lines_and_sounds_as_if_it_had_not_been(kinevox, store):
    text = " ".join(sentences(120))
    process = kinevox.start("say", text, *VOICE, "-o", "out.wav")
    wait_until(lambda: len(list(store.glob("*.json"))) >= 10)
    process.kill()
    process.wait()
    kept = finished(store)
    assert (kinevox.files(), len(kept) < 120) == ([], True)

    resumed = kinevox.say(text, *VOICE)
    assert counts(resumed) == (120 - len(kept), len(kept))
    assert kept.items() <= finished(store).items()
    assert list((store / "running").iterdir()) == []

    assert pieces(kinevox, "--clear")["deleted"]["pieces"] == 120
    fresh = kinevox.say(text, *VOICE)
    assert (counts(fresh), fresh["seed"], fresh["samples"]) == ((120, 0), 0, resumed["samples"])


def test_only_what_changes_a_lines_sound_remakes_it(kinevox, store):
    one, two, three, four = sentences(4)
    assert counts(kinevox.say(f"{one} {two} {three} {one}", *LINES)) == (3, 1)
    text = f"{four} {three}\n\n{one} Something else."
    assert counts(kinevox.say(text, *LINES)) == (2, 2)
    assert counts(kinevox.say(text, *LINES, "--speed", "2", "--sample-rate", "8000")) == (0, 4)
    assert counts(kinevox.say(text, *LINES, "--seed", "1")) == (4, 0)

    max(store.glob("*.flac"), key=lambda path: path.stat().st_mtime_ns).write_bytes(b"damaged")
    assert counts(kinevox.say(text, *LINES, "--seed", "1")) == (1, 3)


def test_a_clone_is_known_by_its_recordings_content(kinevox):
    say = ("One line. And another.", "--lines", "--model", BASE, "--ref-audio")
    assert counts(kinevox.say(*say, kinevox.record("me.wav"))) == (2, 0)
    assert counts(kinevox.say(*say, shutil.move(kinevox.root / "me.wav", kinevox.root / "moved.wav"))) == (0, 2)
    assert counts(kinevox.say(*say, kinevox.record("me.wav", pitch=330))) == (2, 0)


def test_lines_that_still_fail_are_listed_and_the_audio_is_written(kinevox, store):
    text = "The first line is fine. A walrus is in this one."
    words = r'"(?:[^"\\]|\\.)*"'
    faults = rf'^(?!.*walrus)\{{"body":\[\[(?:\[\d,{words},{words}\],?)+\]'
    wrap_worker(kinevox, replies=[[faults, '{"body":[[]']])

    result = kinevox.run("say", text, *VOICE, *CHECK, "--takes", "2", "--json", "-o", "out.wav", status=3)
    report = json.loads(result.stdout)
    assert report["lines"] == {"total": 2, "made": 2, "reused": 0, "remade": 1, "checked": 2}
    (line,) = report["flagged"]
    assert (line["index"], line["text"]) == (1, "A walrus is in this one.")
    assert 0 < line["start"] < line["end"] <= report["duration"]
    assert re.search(rf"0:00:{int(line['start']):02}\.\d  A walrus is in this one\.\n +The voice ", result.stderr)
    assert kinevox.files() == ["out.wav"]
    assert len({path.read_bytes() for path in store.glob("*.flac")}) == 3

    more = kinevox.say(text, *VOICE, *CHECK, "--takes", "3", status=3)
    assert (counts(more), more["retries"]) == ((1, 1), 1)
    reworded = kinevox.say(text.replace("walrus", "seal"), *VOICE, *CHECK)
    assert (counts(reworded), reworded["flagged"]) == ((1, 1), [])


def test_a_long_text_is_checked_by_default_if_whisper_can_be_had(kinevox):
    text = "The same again, and again, and again. " * 60
    result = kinevox.run("say", text, *VOICE, "--json", "-o", "out.wav")
    assert "Warning: The speech is not checked" in result.stderr
    assert json.loads(result.stdout)["verify_model"] is None
    assert "whisper-base" in kinevox.error(text, *VOICE, "--verify", status=1)["message"]
    assert kinevox.error(text, *VOICE, "--verify-model", PIPER, status=1)["field"] == "verify_model"

    kinevox.install("openai/whisper-base", MODELS / "whisper")
    report = kinevox.say(text, *VOICE, "--takes", "1", status=3)
    assert (counts(report), len(report["flagged"])) == ((0, 60), 60)
    assert kinevox.say(text, *VOICE, "--no-verify")["lines"]["checked"] == 0


def test_a_line_that_never_stops_is_flagged_with_no_whisper(kinevox):
    report = kinevox.say("Hi.", "--model", ENDLESS, "--ref-audio", kinevox.record("me.wav"), "--takes", "2", status=3)
    assert ([line["problem"] for line in report["flagged"]], report["retries"]) == (
        ["The voice did not stop, and was cut off."],
        1,
    )


def test_a_stream_and_a_voice_that_would_wander_are_made_in_one_pass(kinevox, store):
    stream = kinevox.run("say", LONG_TEXT, *VOICE, "--json", "-o", "-")
    assert "lines" not in json.loads(stream.stderr.splitlines()[-1])
    designed = kinevox.run("say", LONG_TEXT, "--model", VOICE_DESIGN, "--instruct", "Warm.")
    assert "one pass" in designed.stderr
    assert "lines" not in kinevox.say(LONG_TEXT, *VOICE, "--no-lines")
    assert not store.exists()


def test_each_speaker_of_a_script_has_a_voice(kinevox):
    script = "[voice Anna: serena]\nAnna: Good morning.\nBen: Good morning.\nCarl: Good morning.\nDora: Good morning.\n"
    script += "Narrator: They all said so.\n"
    cast = ("--cast", f"ben={PIPER_TRIO}#1", "--cast", f"Carl={PIPER_TRIO}#2")
    result = kinevox.run("say", script, "--model", CUSTOM_VOICE, *cast, "--json")
    assert counts(json.loads(result.stdout)) == (5, 0)
    assert result.stderr.count("No voice is named for Dora, so") == 1
    recast = kinevox.say(script, "--model", CUSTOM_VOICE, *cast, "--cast", f"Anna={PIPER}")
    assert counts(recast) == (1, 4)


def test_an_epub_becomes_chapters_with_captions_in_the_authors_words(kinevox):
    (kinevox.root / "tale.EPUB").write_bytes(epub("A Tale", {"Dawn": "It cost $5. So what?", "Dusk": "The end."}))
    source = ("--file", kinevox.root / "tale.EPUB", *VOICE)
    spoken = kinevox.run("say", *source, "--preview").stdout.decode()
    assert "It cost five dollars.\n" in spoken

    captions = ("--captions", "tale.srt", "--captions", "tale.vtt")
    report = json.loads(kinevox.run("say", *source, "--format", "m4b", *captions, "--json").stdout)
    assert (report["output"], report["captions"], report["title"]) == ("tale.m4b", ["tale.srt", "tale.vtt"], "A Tale")
    assert [chapter["title"] for chapter in report["chapters"]] == ["Dawn", "Dusk"]
    assert re.search(r"^2\n\S+ --> \S+\nIt cost \$5\.$", (kinevox.folder / "tale.srt").read_text(), re.MULTILINE)
    assert (kinevox.folder / "tale.vtt").read_text().startswith("WEBVTT")

    kinevox.say(*source, "--captions", "words.srt", "--captions-by", "word")
    words = re.findall(r"-->.*\n(.*)", (kinevox.folder / "words.srt").read_text())
    assert " ".join(words) == "Dawn It cost $5. So what? Dusk The end."


def test_the_store_keeps_to_its_limit_but_serves_a_larger_job(kinevox, store):
    kinevox.say(" ".join(sentences(6)), *LINES)
    limit = pieces(kinevox)["stored"]["bytes"] // 2
    kinevox.environment["KINEVOX_PIECES_LIMIT"] = f"{limit}B"
    assert counts(kinevox.say(" ".join(sentences(8)), *LINES)) == (2, 6)
    shown = pieces(kinevox)
    assert 0 < shown["stored"]["bytes"] <= shown["limit_bytes"] == limit
    assert shown["stored"]["bytes"] == sum(path.stat().st_size for path in store.glob("*-0.*"))
    kinevox.environment["KINEVOX_PIECES_LIMIT"] = "plenty"
    assert "KINEVOX_PIECES_LIMIT" in kinevox.refusal("Hi.", *LINES)["message"]


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ((*VOICE, "--verify", "--no-verify"), "verify"),
        ((*VOICE, "--no-lines", "--verify"), "verify"),
        ((*VOICE, "--no-verify", *CHECK), "verify_model"),
        ((*VOICE, "--verify", "-o", "/dev/null"), "verify"),
        ((*VOICE, "--takes", "0"), "takes"),
        ((*VOICE, "--text-format", "pdf"), "text_format"),
        ((*VOICE, "--text-format", "epub"), "text_format"),
        ((*VOICE, "--cast", "Anna"), "cast"),
        ((*VOICE, "--cast", "Anne=ryan"), "cast"),
        ((*VOICE, "--cast", "Anna=nobody"), "cast"),
        ((*VOICE, "--captions", "a.txt"), "captions"),
        ((*VOICE, "--captions", "a.srt", "--captions", "./a.srt"), "captions"),
        ((*VOICE, "--captions", "absent/a.srt"), "captions"),
        ((*VOICE, "--captions-by", "word"), "captions_by"),
        (("--model", CUSTOM_VOICE, "--lines", "--max-tokens", "9"), "max_tokens"),
        (("--model", BASE, "--lines"), "model"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_speech(kinevox, store, arguments, field):
    assert kinevox.refusal("Anna: Hello.", *arguments)["field"] == field
    assert not store.exists()
