"""Where the text comes from, and the forms that it takes."""

import os
import pty

import pytest

from driver import BASE, PIPER

TEXT = "A naïve café.\n\nIt costs “two” euros."


def test_every_source_and_encoding_says_the_same(kinevox):
    # Qwen3-TTS hears every byte of the text, so any that was left in or lost would show.
    expected = kinevox.samples(TEXT, "--model", BASE)
    assert kinevox.samples(TEXT.replace("ï", "i"), "--model", BASE) != expected

    windows = TEXT.replace("\n", "\r\n") + "\r\n"
    file = kinevox.root / "text.txt"
    for content in (
        windows.encode("utf-8-sig"),
        ("\ufeff" + windows).encode("utf-16-le"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.encode("utf-16-le"),
        windows.encode("utf-16-be"),
    ):
        file.write_bytes(content)
        assert kinevox.samples("--file", file, "--model", BASE) == expected, content
    assert kinevox.samples("--model", BASE, stdin=f"{TEXT}\n".encode()) == expected
    assert kinevox.samples("-", "--model", BASE, stdin=windows.encode("utf-16")) == expected


@pytest.mark.parametrize("arguments", [["list"], ["--", "--help"], ["[a, b]"], ["{0} %s <|im_end|>"]])
def test_text_that_looks_like_something_else_is_said(kinevox, arguments):
    assert kinevox.samples("--model", BASE, *arguments) == kinevox.samples(
        "--model", BASE, stdin=arguments[-1].encode()
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"One.\nUn caf\xe9 noir.", "line 2"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "text.txt"),
    ],
)
def test_a_file_that_holds_no_text_is_refused(kinevox, content, words):
    (kinevox.root / "text.txt").write_bytes(content)
    assert words in kinevox.refusal("--file", kinevox.root / "text.txt", "--voice", PIPER)["message"]


def test_a_source_that_cannot_serve_is_refused(kinevox):
    assert "No such file" in kinevox.refusal("--file", "missing.txt")["message"]
    assert "folder" in kinevox.refusal("--file", ".")["message"]
    assert "16 MiB" in kinevox.refusal("--file", "/dev/zero")["message"]
    assert "16 MiB" in kinevox.refusal(stdin=b"word " * 3_400_000)["message"]
    assert "both" in kinevox.refusal("Hi.", "--file", __file__)["message"]
    assert kinevox.refusal("...", "--model", BASE)["field"] == "text"


def test_a_terminal_is_read_only_when_asked(kinevox):
    keyboard, terminal = pty.openpty()
    refused = kinevox.start("say", stdin=terminal)
    assert b"no text" in refused.communicate()[1]
    assert refused.returncode == 2

    asked = kinevox.start("say", "-", "--voice", PIPER, stdin=terminal)
    assert b"Ctrl-D" in asked.stderr.readline()
    os.write(keyboard, b"Typed.\n\x04")
    assert asked.communicate()[0] == b"speech.wav\n"
    os.close(keyboard)
    os.close(terminal)


def test_no_sentence_of_a_long_text_is_dropped(kinevox):
    sentences = ["The first one is here.", "Does a second follow it?", "Then a third ends the round."]
    greedy = ("--voice", PIPER, "--temperature", "0")
    one_round = kinevox.samples(" ".join(sentences), *greedy)
    report = kinevox.say(*greedy, stdin=" ".join(sentences * 20).encode())
    assert report["pieces"] == 60
    assert report["samples"].count(one_round) == 20


def test_a_wrapped_line_is_said_as_the_whole_one(kinevox):
    wrapped = "The museum on the far side of the river opens at nine,\nand it stays open until late in the evening."
    said = {kinevox.samples("--model", BASE, text) for text in (wrapped, wrapped.replace("\n", " "))}
    assert len(said) == 1


def test_the_file_on_stdin_is_not_overwritten(kinevox):
    text = kinevox.folder / "in.txt"
    text.write_text("Hello.")
    with text.open() as stdin:
        assert kinevox.start("say", "--model", BASE, "--format", "wav", "-o", "in.txt", stdin=stdin).wait() == 2
    assert text.read_text() == "Hello."
