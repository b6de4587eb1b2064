"""What the tests of sound, footage and control share."""

import json

import numpy as np

from driver import MODELS

DISTILLED, GUIDED = MODELS / "ltx-2.3", MODELS / "ltx-2.3-dev"
COLOUR_TOLERANCE = 4  # Levels, for two trips through 4:2:0.


def make(kinevox, verb, *arguments, model=DISTILLED, output="out.mp4", status=0):
    """The report, with the file's "path" and what was said on "stderr"."""
    prompt = ("a fox",) if verb == "video" else ("--prompt", "a fox")
    words = (verb, *prompt, *arguments, "--json", "--seed", 1, "--model", model, "-o", output)
    result = kinevox.run(*map(str, words), status=status)
    return json.loads(result.stdout) | {"path": kinevox.folder / output, "stderr": result.stderr}


def refusal(kinevox, verb, *arguments, **options):
    before = kinevox.files()
    error = make(kinevox, verb, *arguments, status=2, **options)["error"]
    assert kinevox.files() == before
    return error["message"]


def check_kept(result, first, numbers):
    """From its frame `first` on, the result shows the source's frames with these numbers, in their colours."""
    frames = slice(first, first + len(numbers))
    assert result.numbers[frames] == list(numbers)
    assert max(result.colour_errors[frames], default=0) <= COLOUR_TOLERANCE


def check_made(result, first, end):
    """A tiny model's frames look nothing like the bars."""
    assert min(result.colour_errors[first:end]) > 3 * COLOUR_TOLERANCE


def sound_of(clip, start, end):
    rate = int(clip.sound_stream["sample_rate"])
    return clip.sound[round(start * rate) : round(end * rate)]


def level(samples):
    return float(np.sqrt(np.mean(np.square(samples))))


def check_sound_kept(result, start, source, source_start, seconds):
    """Sample for sample, but for AAC's error. The beeps are at 1 kHz, so a shift of one sample is well over that."""
    kept, original = sound_of(result, start, start + seconds), sound_of(source, source_start, source_start + seconds)
    assert level(original) > 0.01
    assert level(kept - original) < 0.08 * level(original)


def within(times, start, end):
    return [time for time in times if start <= time < end]
