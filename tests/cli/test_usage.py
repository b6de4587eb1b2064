"""The command itself: help, mistakes in the arguments, and doctor."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from driver import BASE, CUSTOM_VOICE, ON_MAC, PIPER


def test_help_names_every_verb_and_the_manual_every_flag(kinevox):
    overview = kinevox.run("--help").stdout.decode()
    verbs = [
        "say",
        "video",
        "retake",
        "extend",
        "bridge",
        "talk",
        "image",
        "transcribe",
        "voices",
        "serve",
        "node",
        "ltx-desktop",
        "jobs",
        "ps",
        "stop",
        "pull",
        "list",
        "rm",
        "pieces",
        "keys",
        "doctor",
        "qualify",
    ]
    assert re.findall(r"^  (\w[\w-]*) {2,}", overview, re.MULTILINE) == verbs
    assert kinevox.run().stdout.decode() == kinevox.run("help").stdout.decode() == overview

    pages = {
        "say": ["speech", "books"],
        "pieces": ["books"],
        "video": ["video"],
        "image": ["images"],
        "talk": ["talk", "video"],
    }
    pages |= {"jobs": ["client"], "ps": ["client"]} | {verb: ["editing", "video"] for verb in verbs[2:5]}
    for verb, names in pages.items():
        flags = set(re.findall(r"--[a-z-]+", kinevox.run(verb, "--help").stdout.decode())) - {"--help"}
        manual = "".join((Path(__file__).parents[2] / "docs" / f"{name}.md").read_text() for name in names)
        assert "--json" in flags
        assert flags <= set(re.findall(r"--[a-z-]+", manual))

    flags = set(re.findall(r"--[a-z-]+", kinevox.run("node", "--help").stdout.decode())) - {"--help"}
    assert flags <= set(re.findall(r"--[a-z-]+", (Path(__file__).parents[2] / "docs" / "cluster.md").read_text()))


def test_the_command_loads_no_heavy_library(kinevox):
    lister = ["otool", "-L"] if ON_MAC else ["ldd"]
    libraries = subprocess.run([*lister, kinevox.program], capture_output=True, text=True, check=True).stdout
    assert "libcurl" in libraries
    assert not re.search("libtorch|libcuda|libav|libicu|libespeak", libraries)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["speak", "Hi."], "no verb called 'speak'"),
        (["say", "Hi.", "--pitch", "2"], "no option --pitch"),
        (["say", "Hello", "there"], "quotes"),
        (["say", "Hi.", "--seed"], "--seed needs a value"),
        (["say", "-hello"], "starts with a dash"),
        (["--seed", "say", "Hi."], "after the verb"),
        (["say", "Hi.", "-o", "."], "is a folder"),
        (["say", "Hi.", "--seed", "1", "--seed", "2"], "--seed is given twice"),
        (["say", "Hi.", "--model", "qwen-tts"], "no model called 'qwen-tts'"),
        (["say", "Hi.", "--voice", "rayn"], "ryan"),
    ],
)
def test_a_mistake_is_exit_2_with_nothing_on_stdout(kinevox, arguments, words):
    result = kinevox.run(*arguments, status=2)
    assert words in result.stderr
    assert result.stdout == b""
    assert kinevox.files() == []


def test_a_usage_error_is_json_too(kinevox):
    error = kinevox.refusal("Hi.", "--pitch", "2")
    assert (error["code"], error["field"]) == ("invalid_request", None)


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--temperature", "-1"),
        ("--temperature", "nan"),
        ("--temperature", "0,9"),
        ("--temperature", ""),
        ("--top-k", "1.5"),
        ("--top-k", "99999999999"),
        ("--top-p", "1.1"),
        ("--repetition-penalty", "0"),
        ("--subtalker-temperature", "1e999"),
        ("--subtalker-top-k", "-1"),
        ("--subtalker-top-p", "inf"),
        ("--max-tokens", "0"),
        ("--seed", "-1"),
        ("--seed", str(2**64)),
        ("--quantize", "3"),
        ("--device", "tpu"),
        ("--engine", "jax"),
        ("--format", "wma"),
        ("--output", "out.wma"),
        ("--output", "missing/out.wav"),
        ("--output", ""),
        ("--instruct", " "),
        ("--instruct", b"caf\xe9"),
        ("--ref-text", "With no recording."),
        ("--ref-audio", "missing.wav"),
        ("--speaker", "ada"),
    ],
)
def test_a_bad_value_is_refused_by_its_flag(kinevox, flag, value):
    error = kinevox.refusal("Hi.", "--model", BASE, flag, value)
    assert error["field"] == flag[2:].replace("-", "_")
    assert f"kinevox: {flag}: " in error["stderr"]


def test_doctor_reports_the_machine_and_what_to_do(kinevox):
    report = json.loads(kinevox.run("doctor", "--json").stdout)
    assert report["ok"] and report["phonemes"]
    assert report["engine"]["name"] == "torch"
    assert [(engine["name"], engine["obstacle"]) for engine in report["engines"]] == [("torch", None), ("mlx", None)]
    assert report["formats"] == ["wav", "mp3", "opus", "flac", "aac", "m4a", "pcm", "m4b"]
    assert 0 < report["memory"]["available_bytes"] <= report["memory"]["total_bytes"]
    assert report["cache"]["path"] == str(kinevox.cache)
    assert report["default_model"] == "en_US-ljspeech-medium"
    assert {model["state"] for model in report["models"]} == {"absent"}
    assert not kinevox.cache.exists()

    kinevox.install("someone/tiny", CUSTOM_VOICE)
    assert re.search(r"someone/tiny +ready +yes, on cpu with torch", kinevox.run("doctor").stdout.decode())


def test_without_its_worker_doctor_and_say_tell_so(kinevox):
    kinevox.program = shutil.copy(kinevox.program, kinevox.root)
    assert b"kinevox-worker-torch" in kinevox.run("doctor", status=1).stdout
    assert kinevox.error("Hi.", "--voice", PIPER, status=1)["code"] == "unavailable"
    forced = kinevox.error("Hi.", "--voice", PIPER, "--engine", "mlx", status=1)
    assert (forced["field"], "kinevox-worker-mlx" in forced["message"]) == ("engine", True)
