"""VibeVoice through the command line."""

from driver import MODELS

MODEL = MODELS / "vibevoice"
FRAME = 3200


def test_each_option_reaches_the_model(kinevox):
    def say(*options):
        return kinevox.say("Hello there.", "--model", MODEL, *options)

    plain = say("--seed", "1")
    assert (plain["voice"], plain["sample_rate"], plain["truncated"]) == ("en-Carter_man", 24000, False)
    assert len(plain["samples"]) % (2 * FRAME) == 0
    variations = [["--voice", "en-Emma_woman"], ["--cfg-scale", "3"], ["--steps", "2"], ["--solver", "ode"]]
    others = [say("--seed", "1", *variation)["samples"] for variation in variations]
    assert len({plain["samples"], *others}) == 5

    short = say("--max-tokens", "3")
    assert (len(short["samples"]), short["truncated"]) == (2 * 2 * FRAME, True)
