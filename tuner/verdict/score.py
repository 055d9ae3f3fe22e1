"""Score a candidate's times against the current ones, and hold them to the guard."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, fsum, log
from operator import mul, truediv

from tuner.records import Score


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
    """`original` are the times before the first tuning, so that small losses cannot add up."""
    allowed = 1 + max_slowdown
    limits = (
        min(now * allowed, max(first * allowed, now))
        for now, first in zip(current, original, strict=True)
    )
    return Baseline(tuple(weights), tuple(current), tuple(limits))


def rebased(base: Baseline, current: Sequence[float]) -> Baseline:
    """The same guard, about better estimates of the current times."""
    rows = zip(base.limits, current, base.times, strict=True)
    return Baseline(base.weights, tuple(current), tuple(a * (now / was) for a, now, was in rows))


def score(base: Baseline, times: Sequence[float]) -> Score:
    if len(times) != len(base.times):
        raise ValueError(f"{len(times)} times for {len(base.times)} workloads")
    ratios = [*map(truediv, times, base.times)]
    loss = fsum(map(mul, base.weights, map(log, ratios)))
    return Score(
        # Rounded, so that the last bits of a sum neither break a tie nor make a gain.
        speedup=round(exp(-loss / fsum(base.weights)), 12),
        worst_ratio=max(ratios),
        excess=max(map(truediv, times, base.limits)),
    )


def reaches(speedup: float, min_gain: float) -> bool:
    return speedup > 1 and speedup >= round(1 + min_gain, 12)


def total_ratio(
    weights: Sequence[float], before: Sequence[float], after: Sequence[float]
) -> float:
    """Weighted total time against the current one. It can rise although the score improves."""
    now, then = (
        fsum(weight * time for weight, time in zip(weights, each, strict=True))
        for each in (before, after)
    )
    return then / now
