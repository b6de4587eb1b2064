"""Saved voices: making them, speaking with them, and carrying them to another machine."""

import hashlib
import json
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import pytest

from driver import BASE, CUSTOM_VOICE, ON_MAC, PIPER, TIMEOUT, VOICE_DESIGN, read_wav

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "tests" / "fixtures" / "voices"
WORDS = "A tone, and nothing else."


def voices(kinevox, *arguments, **options):
    return json.loads(kinevox.run("voices", *arguments, "--json", **options).stdout)


def stored(kinevox):
    """Every file under the test's root, which holds the data folder."""
    return {path: path.is_file() and path.read_bytes() for path in kinevox.root.rglob("*")}


def refusal(kinevox, *arguments, status=2, **options):
    """The error of a command that must change nothing."""
    before = stored(kinevox)
    error = voices(kinevox, *arguments, status=status, **options)["error"]
    assert stored(kinevox) == before
    return error


def names(kinevox):
    return [voice["name"] for voice in voices(kinevox, "list")["voices"]]


def sealed(content):
    return b"kinevox-voice %s\n%s" % (hashlib.sha256(content).hexdigest().encode(), content)


@pytest.fixture
def zoe(kinevox):
    """A data folder of format 1, with the voice 'Aunt Zoë'. Gives her folder."""
    data = kinevox.root / ("Library/Application Support" if ON_MAC else ".local/share")
    store = shutil.copytree(FORMAT_1 / "format-1", data / "kinevox/voices")
    (store / ".lock").touch()
    return next(store.glob("aunt*"))


def test_a_saved_voice_is_its_recording_cloned_with_or_without_a_cache(kinevox):
    clip = kinevox.record("clip.m4a", seconds=2)
    voice = voices(kinevox, "add", " Dr.  Anna ", "--from", clip, "--text", WORDS)
    assert (voice["name"], voice["transcript"]) == ("Dr. Anna", WORDS)
    assert voice["duration"] == pytest.approx(2, abs=0.1)
    recording = Path(voice["recording"])
    assert (recording.suffix, recording.read_bytes()) == (".m4a", clip.read_bytes())
    assert recording.parent.stat().st_mode & 0o077 == 0

    expected = kinevox.samples("Hello.", "--model", BASE, "--ref-audio", clip, "--ref-text", WORDS)
    clip.unlink()
    kinevox.install("Qwen/Qwen3-TTS-12Hz-0.6B-Base", BASE)
    report = kinevox.say("Hello.", "--seed", "1", "--voice", "dr. anna")
    assert (report["voice"], report["samples"]) == ("Dr. Anna", expected)

    (entry,) = (recording.parent / "conditioning").iterdir()
    made, content = entry.stat().st_mtime_ns, entry.read_bytes()
    assert kinevox.samples("Hello.", "--voice", "Dr. Anna") == expected
    assert entry.stat().st_mtime_ns == made
    entry.write_bytes(content[:40] + bytes([content[40] ^ 0x40]) + content[41:])
    assert kinevox.samples("Hello.", "--voice", "Dr. Anna") == expected
    assert entry.read_bytes() == content


def test_a_described_voice_is_designed_once_and_then_cloned(kinevox):
    design = ["--describe", "Old and slow.", "--model", VOICE_DESIGN, "--seed", "1"]
    voice = voices(kinevox, "add", "Narrator", *design)
    assert voice["description"] == "Old and slow."
    said = kinevox.samples(voice["transcript"], "--instruct", *design[1:4], "--no-normalize")
    assert read_wav(voice["recording"]) == said
    clone = kinevox.samples(
        "Hi.", "--model", BASE, "--ref-audio", voice["recording"], "--ref-text", voice["transcript"]
    )

    exported = kinevox.run("voices", "export", "narrator", "-o", "-").stdout
    assert voices(kinevox, "import", "-", "--name", "Copy", stdin=exported)["description"] == "Old and slow."
    assert kinevox.samples("Hi.", "--model", BASE, "--voice", "Copy") == clone


@pytest.mark.parametrize(
    ("seconds", "sound", "text", "field", "words"),
    [
        (3, "volume=0", None, "from", "clip.wav is silent"),
        (0.2, "anull", None, "from", "too short"),
        (0.1, "apad=pad_dur=5", None, "from", "s of sound"),
        (61, "anull", None, "from", "60 seconds"),
        (2, "anull", "Far too many words for so short a clip. " * 3, "text", "too long for the recording"),
        (20, "anull", "Hello there.", "text", "too short for the recording"),
        (2, "anull", "...", "text", "no words"),
    ],
)
def test_a_sample_that_cannot_serve_is_refused_with_no_model(kinevox, seconds, sound, text, field, words):
    clip = kinevox.record("clip.wav", "-af", sound, seconds=seconds)
    error = refusal(kinevox, "add", "Anna", "--from", clip, *(["--text", text] if text else []))
    assert error["field"] == field
    assert words in error["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["add", "Anna"], "--from FILE and --describe"),
        (["add", "Anna", "--from", "a.wav", "--describe", "Old."], "--from FILE and --describe"),
        (["add", "Anna", "--from", "absent.wav"], "absent.wav"),
        (["add", "Anna", "--from", "."], "Cannot read"),
        (["add", "Anna", "--from", "/dev/zero"], "64 MiB"),
        (["add", "Anna", "--from", __file__], "not a recording"),
        (["add", "Anna", "--from", "a.wav", "--seed", "1"], "--seed is for --describe"),
        (["add", "Anna", "--describe", " "], "empty"),
        (["add", "Anna", "--describe", "Old.", "--language", "de"], "default sample is in English"),
        (["add", "Anna", "--describe", "Old.", "--model", CUSTOM_VOICE], "cannot design"),
        (["add", "Anna", "--pitch", "2"], "`kinevox voices add --help`"),
        (["export", "Aunt Zoe"], "Did you mean Aunt Zoë?"),
        (["rm", ".."], "no saved voice"),
        (["rm", ""], "no saved voice"),
    ],
)
def test_a_mistake_is_named(kinevox, zoe, arguments, words):
    assert words in refusal(kinevox, *arguments)["message"]


def test_a_name_is_never_a_path_or_another_voices(kinevox, zoe):
    paths = ["../up", "a/b", "a\\b", "..", ".hidden", "", " ", "!!", "a\x1bb", "a\u202eb", "x" * 65, b"\xff"]
    others = ["Ryan", "en-carter_man", "en_US-amy-medium", "me.onnx", "ALLOY", "default", "\uff52yan", "no\u200bva"]
    same = ["aunt zoë", "AUNT  ZOE\u0308", "Aunt\u00a0Zoë"]
    for name in paths + others + same:
        error = refusal(kinevox, "add", name, "--from", "unread.wav")
        assert (error["field"], error["code"]) == ("name", "conflict" if name in same else "invalid_request"), name


def test_replacing_is_asked_for_and_leaves_nothing_of_the_old_voice(kinevox, zoe):
    before = kinevox.samples("Hi.", "--model", BASE, "--voice", "Aunt Zoë")
    clip = kinevox.record("clip.mp3", seconds=2, pitch=500)
    voice = voices(kinevox, "add", "AUNT ZOË", "--from", "-", "--replace", stdin=clip.read_bytes())
    assert sorted(zoe.iterdir()) == [Path(voice["recording"]), zoe / "voice.json"]
    assert names(kinevox) == ["AUNT ZOË"]
    after = kinevox.samples("Hi.", "--model", BASE, "--voice", "Aunt Zoë")
    assert before != after == kinevox.samples("Hi.", "--model", BASE, "--ref-audio", clip)

    assert voices(kinevox, "rm", "aunt zoë")["deleted"]
    assert not zoe.exists()
    assert "no saved voice" in kinevox.refusal("Hi.", "--model", BASE, "--voice", "Aunt Zoë")["message"]


def test_of_two_that_add_one_name_only_one_succeeds(kinevox):
    clips = [kinevox.record(f"{pitch}.wav", seconds=2, pitch=pitch) for pitch in (200, 300)]
    rivals = [kinevox.start("voices", "add", "小林", "--from", clip) for clip in clips]
    statuses = [rival.wait(TIMEOUT) for rival in rivals]
    assert sorted(statuses) == [0, 2]
    (voice,) = voices(kinevox, "list")["voices"]
    assert Path(voice["recording"]).read_bytes() == clips[statuses.index(0)].read_bytes()


def test_a_write_that_fails_keeps_the_old_voice(kinevox, zoe):
    def limit_files():  # The recording fits, and its record does not.
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    clip = kinevox.record("clip.opus", "-b:a", "6k", seconds=2)
    before = voices(kinevox, "list")
    for name in ("Aunt Zoë", "New"):
        arguments = ["add", name, "--from", clip, "--text", WORDS + " " * 9000, "--replace"]
        assert voices(kinevox, *arguments, status=1, preexec_fn=limit_files)["error"]["code"] == "io"
    assert voices(kinevox, "list") == before
    assert voices(kinevox, "export", "Aunt Zoë")["output"]


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        (["--ref-audio", __file__], "ref_audio", "has its own recording"),
        (["--ref-text", "Words."], "ref_text", "keeps the transcript"),
        (["--instruct", "Slowly."], "instruct", "follow no instruction"),
        (["--model", CUSTOM_VOICE], "voice", "cannot clone"),
        (["--model", PIPER], "voice", "cannot clone"),
    ],
)
def test_what_cannot_go_with_a_saved_voice_is_refused(kinevox, zoe, arguments, field, words):
    error = kinevox.refusal("Hi.", "--voice", "Aunt Zoë", *arguments)
    assert error["field"] == field
    assert "'Aunt Zoë' is a saved voice" in error["message"]
    assert words in error["message"]


def test_a_misspelt_voice_is_suggested(kinevox, zoe):
    assert "Did you mean Aunt Zoë?" in kinevox.refusal("Hi.", "--voice", "aunt zoe")["message"]


def test_format_1_is_read_and_written_as_it_was(kinevox, zoe):
    file = FORMAT_1 / "format-1.kvoice"
    (voice,) = voices(kinevox, "list")["voices"]
    assert (voice["name"], voice["transcript"]) == ("Aunt Zoë", WORDS)
    assert WORDS in kinevox.run("voices", "list").stdout.decode()
    assert [voices(kinevox, "export", "aunt zoë")["output"] for _ in "12"] == ["Aunt Zoë.kvoice", "Aunt Zoë-2.kvoice"]
    assert (kinevox.folder / "Aunt Zoë.kvoice").read_bytes() == file.read_bytes()

    assert refusal(kinevox, "import", file)["code"] == "conflict"
    shutil.rmtree(zoe.parent)
    imported = voices(kinevox, "import", file)
    assert imported == voice | {"duration": pytest.approx(voice["duration"], abs=0.1)}


def test_a_damaged_or_hostile_file_changes_nothing(kinevox, zoe):
    whole = (FORMAT_1 / "format-1.kvoice").read_bytes()
    _, line, recording = whole.split(b"\n", 2)

    def forged(content=recording, **changes):
        facts = {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        return sealed(json.dumps(json.loads(line) | facts | changes).encode() + b"\n" + content)

    files = [
        (b"", "not an exported voice"),
        (recording, "not an exported voice"),
        (whole[:-1], "damaged"),
        (whole + b"\0", "damaged"),
        (whole.replace(b"tone", b"tune"), "damaged"),
        (sealed(b'{"format":1,"name":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n"), "damaged"),
        (forged(format=2), "newer Kinevox"),
        (forged(name="../../escape"), "slash"),
        (forged(name="ryan"), "preset"),
        (forged(name=7), "damaged"),
        (forged(extension="/../../../escape"), "damaged"),
        (forged(sha256="../../../escape"), "damaged"),
        (forged(bytes=-1), "damaged"),
        (forged(transcript="Far too many words. " * 20), "too long"),
        (forged(b"#EXTM3U\n#EXTINF:2,\nclip.wav\n", extension=".m3u8"), "not a recording"),
    ]
    for content, words in files:
        (kinevox.folder / "given").write_bytes(content)
        assert words in refusal(kinevox, "import", "given", "--replace")["message"]


@pytest.mark.parametrize("damage", ["record", "recording", "newer"])
def test_a_damaged_voice_hides_no_other_and_can_be_removed(kinevox, zoe, damage):
    voices(kinevox, "import", FORMAT_1 / "format-1.kvoice", "--name", "Whole")
    record = zoe / "voice.json"
    if damage == "recording":
        os.truncate(next(zoe.glob("recording*")), 100)
    else:
        record.write_bytes(record.read_bytes().replace(b'"format":1', b'"format":2' if damage == "newer" else b"\0"))
    words = "newer Kinevox" if damage == "newer" else "damaged"

    assert names(kinevox) == ["Whole"]
    (damaged,) = voices(kinevox, "list")["damaged"]
    assert words in damaged["problem"]
    assert words in kinevox.error("Hi.", "--voice", "Aunt Zoë", status=1)["message"]
    assert words in refusal(kinevox, "export", "Aunt Zoë", status=1)["message"]
    voices(kinevox, "rm", damaged["name"])
    assert (names(kinevox), voices(kinevox, "list")["damaged"]) == (["Whole"], [])


def test_a_recording_that_rots_is_neither_exported_nor_named_by_its_path(kinevox, zoe):
    (recording,) = zoe.glob("recording*")
    recording.write_bytes(bytes(recording.stat().st_size))
    assert "damaged" in refusal(kinevox, "export", "Aunt Zoë", status=1)["message"]
    error = kinevox.refusal("Hi.", "--model", BASE, "--voice", "Aunt Zoë")
    assert (error["field"], "/" in error["message"]) == ("voice", False)


def test_the_manual_names_every_verb_and_flag(kinevox):
    verbs = re.findall(r"^  (\w+) {2,}", kinevox.run("voices").stdout.decode(), re.MULTILINE)
    assert verbs == ["add", "list", "rm", "export", "import"]
    manual = (ROOT / "docs" / "voices.md").read_text()
    for verb in verbs:
        assert f"voices {verb}" in manual
        flags = set(re.findall(r"--[a-z-]+", kinevox.run("voices", verb, "--help").stdout.decode())) - {"--help"}
        assert flags <= set(re.findall(r"--[a-z-]+", manual))
