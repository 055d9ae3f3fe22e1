"""Score a candidate's times against the current ones, hold them to the guard, and rank trials."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, fsum

import numpy as np
from numpy.typing import NDArray

from tuner.records import Candidate, Score, Trial
from tuner.values import is_number

Floats = NDArray[np.float64]

MAX_FINALISTS = 3


@dataclass(frozen=True)
class Baseline:
    """For each workload: its weight, its current time, and the most that the guard allows."""

    weights: tuple[float, ...]
    times: tuple[float, ...]
    limits: tuple[float, ...]


def baseline(
    weights: Sequence[float],
    current: Sequence[float],
    original: Sequence[float],
    max_slowdown: float,
) -> Baseline:
    limits = guard_limits(np.array(current), np.array(original), max_slowdown)
    return Baseline(tuple(weights), tuple(current), tuple(limits.tolist()))


def guard_limits(current: Floats, original: Floats, max_slowdown: float) -> Floats:
    """`original` are the times before the first tuning, so that small losses cannot add up."""
    allowed = 1 + max_slowdown
    return np.minimum(current * allowed, np.maximum(original * allowed, current))


def rebased(base: Baseline, current: Sequence[float]) -> Baseline:
    """The same guard, about better estimates of the current times."""
    rows = zip(base.limits, current, base.times, strict=True)
    return Baseline(base.weights, tuple(current), tuple(a * (now / was) for a, now, was in rows))


def score(base: Baseline, times: Sequence[float]) -> Score:
    return scores(base, [times])[0]


def scores(base: Baseline, rows: Sequence[Sequence[float]]) -> list[Score]:
    """One for each row of times."""
    times = np.array(rows, dtype=float).reshape(len(rows), len(base.times))
    ratios = times / base.times
    losses = (np.log(ratios) * base.weights).sum(axis=1) / fsum(base.weights)
    # Rounded, so that the last bits of a sum neither break a tie nor make a gain.
    speedups = [round(exp(-loss), 12) for loss in losses.tolist()]
    worst, excess = ratios.max(axis=1), (times / base.limits).max(axis=1)
    return [*map(Score, speedups, worst.tolist(), excess.tolist())]


def meets_min_gain(speedup: float, min_gain: float) -> bool:
    return speedup > 1 and speedup >= round(1 + min_gain, 12)


def total_ratio(
    weights: Sequence[float], before: Sequence[float], after: Sequence[float]
) -> float:
    """Weighted total time against the current one. It can rise although the score improves."""
    now, then = (
        fsum(weight * time for weight, time in zip(weights, values, strict=True))
        for values in (before, after)
    )
    return then / now


def better_than_current(
    trials: Iterable[Trial], current: Candidate
) -> list[tuple[Candidate, float]]:
    """The trials inside the guard that score above 1, the best and closest first."""
    ranked = sorted(
        (-trial.outcome.speedup, distance(trial.candidate, current), trial.candidate)
        for trial in trials
        if isinstance(trial.outcome, Score) and trial.outcome.guarded and trial.outcome.speedup > 1
    )
    return [(candidate, -loss) for loss, _, candidate in ranked]


def distance(candidate: Candidate, current: Candidate) -> tuple[int, float]:
    """First how many lines the diff has, then how far the values move."""
    moves = [
        abs(new - old) / (abs(old) or 1) if is_number(new) and is_number(old) else 1
        for new, old in zip(candidate, current, strict=True)
        if new != old
    ]
    return len(moves), sum(moves)
