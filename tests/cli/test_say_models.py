"""Each kind of model with its options, and which one is chosen."""

import json
import shutil

import pytest

from driver import BASE, CUSTOM_VOICE, ENDLESS, FRAME, MODELS, PIECE, PIPER, PIPER_TRIO, VOICE_DESIGN

QWEN = "Qwen/Qwen3-TTS-12Hz-"
LONG_TEXT = "This sentence is one of many that fill several pieces. " * 20


def all_differ(kinevox, common, *variations):
    outputs = [kinevox.samples("Hello there.", *common, *variation) for variation in variations]
    return [outputs.index(output) for output in outputs] == list(range(len(outputs)))


def test_the_report_tells_what_was_done(kinevox):
    report = kinevox.say("Hello.", "--model", CUSTOM_VOICE, "--seed", str(2**64 - 1), "--engine", "torch")
    assert len(report.pop("samples")) == 2 * PIECE
    timings = report.pop("timings")
    assert 0 <= timings["first_audio"] <= timings["synthesis"] < timings["total"]
    assert 0 < timings["load"] < timings["total"]
    assert report.pop("peak_memory_bytes") > 50e6
    assert report == {
        "output": "out.wav",
        "format": "wav",
        "sample_rate": 24000,
        "duration": pytest.approx(1.52),
        "truncated": False,
        "seed": 2**64 - 1,
        "model": str(CUSTOM_VOICE),
        "voice": "ryan",
        "speaker": None,
        "engine": "torch",
        "device": "cpu",
        "quantize": "8",
        "pieces": 1,
        "retries": 0,
    }


@pytest.mark.parametrize("model", [PIPER, BASE], ids=["piper", "qwen3-tts"])
def test_the_reported_seed_repeats_the_output_and_greedy_needs_none(kinevox, model):
    first, second = (kinevox.say("Hello.", "--model", model) for _ in range(2))
    assert first["samples"] != second["samples"]
    assert first["seed"] < 2**53
    assert kinevox.say("Hello.", "--model", model, "--seed", str(first["seed"]))["samples"] == first["samples"]

    first, second = (kinevox.say("Hello.", "--model", model, "--temperature", "0") for _ in range(2))
    assert first["samples"] == second["samples"]


def test_every_sampling_option_has_an_effect_of_its_own(kinevox):
    options = [
        [f"--{stage}{name}", value]
        for stage in ("", "subtalker-")
        for name, value in (("temperature", "0.2"), ("top-k", "2"), ("top-p", "0.5"))
    ]
    # Over many frames, since the penalty acts only on a code that comes up twice.
    assert all_differ(kinevox, ["--model", ENDLESS, "--max-tokens", "40"], [], ["--repetition-penalty", "5"], *options)


def test_presets_languages_and_instructions_are_heard(kinevox):
    variations = [], ["--voice", "Serena"], ["--language", "de"], ["--instruct", "Whisper."]
    assert all_differ(kinevox, ["--model", CUSTOM_VOICE], *variations)
    assert all_differ(kinevox, ["--model", VOICE_DESIGN], ["--instruct", "A child."], ["--instruct", "An old man."])


def test_a_piper_voice_has_speakers_by_name_and_number(kinevox):
    report = kinevox.say("Hello.", "--voice", PIPER_TRIO, "--speaker", "1", "--seed", "1")
    assert (report["speaker"], report["sample_rate"], report["quantize"]) == ("ben", 16000, "none")
    assert kinevox.samples("Hello.", "--voice", PIPER_TRIO, "--speaker", "ben") == report["samples"]
    assert kinevox.samples("Hello.", "--voice", PIPER_TRIO) != report["samples"]


def test_a_clone_follows_its_recording_and_transcript(kinevox):
    low, high = kinevox.record("low.wav"), kinevox.record("high.wav", pitch=3000)
    variations = [], ["--ref-audio", low], ["--ref-audio", high], ["--ref-audio", low, "--ref-text", "A hum."]
    assert all_differ(kinevox, ["--model", BASE], *variations)


def test_a_recording_may_be_in_any_common_form(kinevox):
    def clone(recording, **options):
        return kinevox.samples("Hello.", "--model", BASE, "--ref-audio", recording, "--ref-text", "A hum.", **options)

    plain = kinevox.record("plain.wav")
    expected = clone(plain)
    assert clone(kinevox.record("stereo.flac", "-af", "pan=stereo|c0=c0|c1=c0")) == expected
    assert clone("/dev/stdin", stdin=plain.read_bytes()) == expected
    for name, rate, channels in (("a.mp3", 44100, 2), ("a.m4a", 48000, 6), ("a.opus", 8000, 1)):
        assert len(clone(kinevox.record(name, "-ar", rate, "-ac", channels))) == 2 * PIECE


@pytest.mark.parametrize(
    ("model", "asked", "held"),
    [("qwen3-tts-mlx-8bit", None, "8"), ("qwen3-tts-mlx-4bit", None, "4"), ("qwen3-tts-mlx-4bit", "none", "none")],
)
def test_a_quantised_checkpoint_stays_as_stored_unless_asked(kinevox, model, asked, held):
    report = kinevox.say("Hello.", "--model", MODELS / model, *(["--quantize", asked] if asked else []))
    assert (report["quantize"], len(report["samples"])) == (held, 2 * PIECE)


def test_quantize_changes_the_weights(kinevox):
    assert all_differ(kinevox, ["--model", BASE], *(["--quantize", bits] for bits in ("8", "4", "none")))


def test_a_long_text_is_said_in_pieces(kinevox):
    report = kinevox.say(LONG_TEXT, "--model", BASE)
    assert report["pieces"] >= 3 and not report["truncated"]
    assert len(report["samples"]) >= 2 * PIECE * report["pieces"]


def test_a_piece_that_never_stops_is_an_error_and_not_a_result(kinevox):
    error = kinevox.error("Hi.", "--model", ENDLESS, "-o", "out.wav", status=1)
    assert error["code"] == "generation_failed"
    assert "3 times" in error["message"]


@pytest.mark.parametrize(
    ("model", "text", "tokens"), [(ENDLESS, "Hi.", 24), (BASE, LONG_TEXT, 30)], ids=["one piece", "several"]
)
def test_max_tokens_ends_there_and_says_so(kinevox, model, text, tokens):
    result = kinevox.run("say", text, "--model", model, "--max-tokens", str(tokens), "-o", "out.pcm", "--json")
    assert json.loads(result.stdout)["truncated"] and "truncated" in result.stderr
    assert (kinevox.folder / "out.pcm").stat().st_size == 2 * (tokens - 1) * FRAME


def test_a_limit_that_is_not_reached_truncates_nothing(kinevox):
    assert not kinevox.say("Hi.", "--model", BASE, "--max-tokens", "100")["truncated"]


@pytest.mark.parametrize(
    ("model", "flag", "value"),
    [
        (PIPER, "--instruct", "Whisper."),
        (PIPER, "--top-k", "5"),
        (PIPER, "--quantize", "4"),
        (PIPER, "--language", "german"),
        (PIPER, "--voice", "ryan"),
        (PIPER_TRIO, "--speaker", "nobody"),
        (BASE, "--voice", "ryan"),
        (BASE, "--instruct", "Whisper."),
        (BASE, "--language", "klingon"),
        (BASE, "--ref-audio", __file__),
        (CUSTOM_VOICE, "--voice", "nobody"),
        (CUSTOM_VOICE, "--ref-audio", __file__),
        # These are not on disk, and the refusal comes before the attempt to download them.
        ("qwen3-tts", "--instruct", "Whisper."),
        ("qwen3-tts", "--voice", "nobody"),
        ("qwen3-tts", "--language", "klingon"),
        ("qwen3-tts-mlx-4bit", "--ref-audio", __file__),
    ],
    ids=lambda value: str(value).rsplit("/", 1)[-1],
)
def test_an_option_that_the_model_cannot_honour_is_refused(kinevox, model, flag, value):
    assert f"kinevox: {flag}: " in kinevox.refusal("Hi.", "--model", model, flag, value)["stderr"]


@pytest.mark.parametrize("model", [BASE, "qwen3-tts"], ids=["on disk", "before a download"])
def test_a_gpu_that_is_not_there_is_not_replaced_by_the_cpu(kinevox, model):
    assert kinevox.error("Hi.", "--model", model, "--device", "cuda", status=1)["code"] == "unavailable"


def test_the_default_is_the_starter_voice_until_qwen3_tts_is_on_disk(kinevox):
    def choice(*arguments):
        result = kinevox.run("say", "Hi.", "--json", *arguments)
        return json.loads(result.stdout)["model"], result.stderr.count("kinevox pull qwen3-tts")

    kinevox.install_starter_voice()
    assert choice() == ("en_US-ljspeech-medium", 1)
    kinevox.install(QWEN + "0.6B-Base", BASE)
    kinevox.install(QWEN + "1.7B-CustomVoice", CUSTOM_VOICE)
    kinevox.install(QWEN + "1.7B-VoiceDesign", VOICE_DESIGN)
    assert choice() == (QWEN + "1.7B-CustomVoice", 0)
    assert choice("--ref-audio", kinevox.record("me.wav")) == (QWEN + "0.6B-Base", 0)
    assert choice("--instruct", "A child.") == (QWEN + "1.7B-VoiceDesign", 0)
    assert choice("--voice", "en_US-ljspeech-medium") == ("en_US-ljspeech-medium", 0)


@pytest.mark.parametrize(
    ("arguments", "model"),
    [
        (["--language", "de"], "qwen3-tts"),
        (["--voice", "ryan", "--instruct", "Whisper."], "qwen3-tts-1.7b-customvoice"),
    ],
)
def test_a_request_that_needs_qwen3_tts_never_falls_back_on_the_starter_voice(kinevox, arguments, model):
    kinevox.install_starter_voice()
    result = kinevox.run("say", "Hi.", *arguments, status=1)
    assert f"needs {model} (" in result.stderr and "HF_HUB_OFFLINE" in result.stderr


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", cut_short),
        ("model.safetensors", lambda path: shutil.copy(VOICE_DESIGN / path.name, path)),
        ("speech_tokenizer/model.safetensors", lambda path: path.write_text("<html>Not found</html>")),
        ("config.json", cut_short),
        ("vocab.json", cut_short),
        ("merges.txt", lambda path: path.unlink()),
        (PIPER.name, cut_short),
        (PIPER.name + ".json", lambda path: path.unlink()),
    ],
)
def test_a_damaged_model_file_gets_one_sentence_that_names_it(kinevox, name, damage):
    piper = name.startswith(PIPER.name)
    folder = shutil.copytree(PIPER.parent if piper else BASE, kinevox.root / "model")
    damage(folder / name)
    error = kinevox.error("Hi.", "--model", folder / PIPER.name if piper else folder, status=1)
    assert error["code"] == "bad_model"
    assert name in error["message"] and ". " not in error["message"]


def test_the_script_of_the_text_decides_what_it_needs(kinevox):
    kinevox.install_starter_voice()
    for text in ("你好，世界。", "Привет, мир."):
        assert "needs qwen3-tts" in kinevox.error(text, status=1)["stderr"]
    assert "list --voices" in kinevox.refusal("Καλημέρα κόσμε.")["message"]
    assert kinevox.say("The word 你好 means hello.")["model"] == "en_US-ljspeech-medium"
    assert "another script" in kinevox.run("say", "Привет, мир.", "--voice", "en_US-ljspeech-medium").stderr


def test_what_cannot_be_said_or_cloned_is_refused_before_the_download(kinevox):
    assert kinevox.refusal("...", "--voice", "serena")["field"] == "text"
    assert "silent" in kinevox.refusal("Hello.", "--ref-audio", kinevox.record("quiet.wav", pitch=0))["message"]
