"""The check of made speech, on the real Piper voices: how many damaged pieces it catches, and how many good ones it
flags. It is measured on check_texts.txt. To tune its thresholds, set KINEVOX_EVAL_TEXTS=check_tuning.txt."""

import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from eval.piper_voices import VOICES
from eval.whisper_driver import REPOSITORY, our_whisper
from eval.whisper_sounds import FOREIGN, RATE, foreign, said, write
from tools.random_weights import Floats, noise

TEXTS = os.environ.get("KINEVOX_EVAL_TEXTS", "check_texts.txt")
LEAST_CAUGHT = 0.95
MOST_FALSE_ALARMS = 0.02
GOOD = "good"
SLIGHT = "said without one word"  # It shows where the check ends, and is not held to the goal.
TICK = RATE // 50


@dataclass(frozen=True)
class Piece:
    kind: str
    text: str
    samples: Floats


def sounding(samples: Floats) -> list[int]:
    """Where each tick that is not silent begins."""
    power = np.square(samples[: samples.size // TICK * TICK].reshape(-1, TICK)).sum(1)
    return [int(tick) * TICK for tick in np.flatnonzero(power > power.max() / 1000)]


def stretch(samples: Floats, seconds: float, draw: random.Random) -> tuple[int, int]:
    """A span, anywhere, with that much speech in it."""
    ticks, count = sounding(samples), round(seconds * 50)
    first = draw.randrange(len(ticks) - count)
    return ticks[first], ticks[first + count]


def damages(text: str, voice: str, earlier: str, draw: random.Random) -> dict[str, Callable[[], list[Floats]]]:
    """Some take or add 0.6 to 1.4 s of speech anywhere, even within a word. In the others the voice fluently says a
    text with two to four words too few or too many. `earlier` is another text."""
    x = said(text, voice)
    seconds = draw.uniform(0.6, 1.4)
    a, b = stretch(x, seconds, draw)
    place = draw.choice([a, a, x.size])
    words, count = text.split(), draw.randint(2, 4)
    i = draw.randint(0, len(words) - count)
    strange = draw.randint(0, len(earlier.split()) - count)

    def spliced(source: Floats) -> list[Floats]:
        return [x[:place], source[slice(*stretch(source, seconds, draw))], x[place:]]

    def saying(*parts: list[str]) -> list[Floats]:
        return [said(" ".join(chain(*parts)), voice)]

    return {
        "cut": lambda: [x[:a], x[b:]],
        "ended early": lambda: [x[: sounding(x)[-round(seconds * 50)]]],
        "looped": lambda: [x[:b], *[x[a:b]] * draw.randint(1, 3), x[b:]],
        "other words spliced in": lambda: spliced(said(earlier, voice)),
        "another language spliced in": lambda: spliced(foreign(draw.choice(list(FOREIGN)))),
        "words silenced": lambda: [x[:a], np.zeros(b - a, np.float32), x[b:]],
        "words turned to noise": lambda: [x[:a], noise(str(a), (b - a,), float(x.std())), x[b:]],
        "said without some words": lambda: saying(words[:i], words[i + count :]),
        "said with some words twice": lambda: saying(words[: i + count], words[i:]),
        "said with other words too": lambda: saying(words[:i], earlier.split()[strange : strange + count], words[i:]),
        SLIGHT: lambda: saying(words[:i], words[i + 1 :]),
    }


def pieces(file: str, turns: int = 2) -> Iterator[Piece]:
    """Each text in that many of the voices, and each of those that is long enough damaged in one way."""
    texts = Path(__file__).with_name(file).read_text().splitlines()
    draw = random.Random(file)
    damaged = 0
    for turn in range(turns):
        earlier: dict[str, str] = {}
        for number, text in enumerate(texts):
            voice = VOICES[(number + turn) % len(VOICES)]
            samples = said(text, voice)
            yield Piece(GOOD, text, samples)
            if len(sounding(samples)) < 80 or len(text.split()) < 6:
                continue
            if voice in earlier:
                ways = list(damages(text, voice, earlier[voice], draw).items())
                kind, damage = ways[damaged % len(ways)]
                damaged += 1
                yield Piece(kind, text, np.concatenate(damage()))
            earlier[voice] = text


def run() -> bool:
    flagged: dict[str, list[bool]] = defaultdict(list)
    seconds = speech = 0.0
    with our_whisper() as hear, tempfile.TemporaryDirectory() as scratch:
        for piece in pieces(TEXTS):
            verdict = hear(write(Path(scratch, "piece.wav"), piece.samples), text=piece.text, language="en")
            flagged[piece.kind].append(bool(verdict["faults"]))
            if piece.kind == GOOD:
                seconds += verdict["seconds"]
                speech += piece.samples.size / RATE
            if piece.kind != SLIGHT and bool(verdict["faults"]) == (piece.kind == GOOD):
                print(f"  {piece.kind}: {piece.text}\n    heard: {verdict['heard']} {verdict['faults']}", flush=True)
    for kind, flags in flagged.items():
        print(f"{kind}: {sum(flags)} of {len(flags)} flagged")
    caught = [flag for kind, flags in flagged.items() if kind not in (GOOD, SLIGHT) for flag in flags]
    print(
        f"{REPOSITORY}: {np.mean(caught):.1%} of {len(caught)} damaged pieces caught (at least {LEAST_CAUGHT:.0%}),"
        f" {np.mean(flagged[GOOD]):.1%} false alarms (at most {MOST_FALSE_ALARMS:.0%});"
        f" good pieces are checked at {speech / seconds:.0f}x real time"
    )
    return bool(np.mean(caught) >= LEAST_CAUGHT and np.mean(flagged[GOOD]) <= MOST_FALSE_ALARMS)
