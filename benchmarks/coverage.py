"""How often a confirmed speedup's interval holds the truth, under noise of several kinds."""

import math
import random
from collections.abc import Callable, Iterator
from statistics import fmean

from benchmarks.simulation import on_all_cores, print_table
from tuner.confirm.hypotheses import Requirements
from tuner.confirm.sequential import SequentialTest

_SPEEDUP = 1.08

Noise = Callable[[random.Random], Iterator[tuple[float, float]]]
"""Gives what is added to the log times of each pair: the reference's, and the finalist's."""


def _normal(rng: random.Random) -> Iterator[tuple[float, float]]:
    while True:
        yield rng.gauss(0, 0.03), rng.gauss(0, 0.03)


def _two_speeds(rng: random.Random) -> Iterator[tuple[float, float]]:
    while True:
        reference, own = (rng.gauss(0.08 * (rng.random() < 0.4), 0.003) for _ in range(2))
        yield reference, own


def _spells(rng: random.Random) -> Iterator[tuple[float, float]]:
    """The machine is quiet or noisy, for ten pairs on average."""
    noisy = rng.random() < 0.5
    while True:
        noisy ^= rng.random() < 0.1
        noise = 0.06 if noisy else 0.002
        yield rng.gauss(0, noise), rng.gauss(0, noise)


def _own_two_speeds(rng: random.Random) -> Iterator[tuple[float, float]]:
    while True:
        yield rng.gauss(0, 0.003), rng.gauss(0.08 * ((rng.random() < 0.4) - 0.4), 0.003)


NOISES: dict[str, Noise] = {
    "normal, 3%": _normal,
    "each run takes one of two times, 8% apart": _two_speeds,
    "quiet and noisy spells": _spells,
    "only the finalist has the two times": _own_two_speeds,
}


def _covered(name: str, seed: int) -> tuple[bool, float] | None:
    noise = NOISES[name](random.Random(seed))
    test = SequentialTest(Requirements([1], 0.01, 0.03, 200), [0], ())
    while pairings := test.wanted():
        reference, own = map(math.exp, next(noise))
        test.add({pairings[0]: (reference, own / _SPEEDUP)}, lambda _: 0)
    low, high = test.gain().interval()
    held = (low or 0) <= _SPEEDUP <= (high or math.inf)
    return (held, len(test.gain().bets)) if test.passed() else None


def report(runs: int) -> None:
    rows = []
    for name in NOISES:
        passed = [*filter(None, on_all_cores(_covered, [(name, seed) for seed in range(runs)]))]
        held, pairs = sum(held for held, _ in passed), fmean(pairs for _, pairs in passed)
        rows.append(
            [name, f"{len(passed):,} of {runs:,}", f"{held / len(passed):.1%}", f"{pairs:.0f}"]
        )
    print_table(["noise", "confirmed", "in interval", "pairs"], rows)
