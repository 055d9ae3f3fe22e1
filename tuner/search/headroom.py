"""Whether a verdict's headroom is more than noise, and which size a rule could claim it by.

The fastest of many noisy trials is partly luck. So a gain counts only if luck would seldom give
it to the best of so many, and a rule must beat the best single candidate, which keeps its luck.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from math import log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from tuner.measure.metrics import MetricGuard
from tuner.measure.problem import Problem
from tuner.records import Candidate, Failure, Planned
from tuner.score import Floats
from tuner.search.run import SearchResult
from tuner.space.sizes import sizes_of, suggested_rule
from tuner.verdict import Verdict

_PIECES = 3
_MAX_GROUPS = 32  # of neighbouring sizes
_GUARD_NOISES = 3
_MAX_SUGGESTED = 3  # sizes that are looked for in the source
_ALPHA = 0.01
_PLAINER = 0.9  # of the largest gain, with which a plainer size is preferred


class _Gains(NamedTuple):
    """Over current, on the log scale. A row for each candidate, and a column for each workload."""

    gains: Floats  # 0 where there is no time
    errors: Floats  # their standard deviations
    barred: Floats  # 1 where the guard is broken beyond doubt
    weights: Floats  # their sum is 1
    luck: float  # how many deviations the best of all candidates and ranges may owe to noise


def with_suggestion(verdict: Verdict, problem: Problem, search: SearchResult) -> Verdict:
    """It takes no measurement."""
    space, searched = problem.space, problem.searched_workloads
    min_gain = max(log1p(space.min_gain), 1e-9)
    if not verdict.headroom or log(verdict.headroom / verdict.speedup) < min_gain:
        return verdict
    candidates = {
        trial.candidate: planned
        for trial in search.trials
        if not isinstance(trial.outcome, Failure)
        and isinstance(planned := problem.plans.get(trial.candidate), Planned)
    }
    if (table := _gains(problem, search, candidates)) is None:
        return replace(verdict, headroom_may_be_noise=True)
    single = _best_pieces(table._replace(luck=0), [0] * len(searched))
    sizes = [] if verdict.by else [*sizes_of(space)]
    gains = [_best_pieces(table, [size.values[n] for n in searched]) - single for size in sizes]
    least = max(min_gain, _PLAINER * max(gains, default=0))
    good = [size.by for size, gain in zip(sizes, gains, strict=True) if gain >= least]
    if first := good and suggested_rule(space, good[0]):
        tried = chain([first], (suggested_rule(space, by) for by in good[1:_MAX_SUGGESTED]))
        usable = next((each for each in tried if not each.obstacle), first)
        return replace(verdict, suggested_rule=usable)
    alone = table.gains * (table.gains > table.luck * table.errors) * (1 - table.barred)
    shown = alone.max(axis=0) @ table.weights - log(verdict.speedup) >= min_gain
    return replace(verdict, headroom_may_be_noise=not (problem.backend.exact or shown))


def _gains(
    problem: Problem, search: SearchResult, candidates: dict[Candidate, Planned]
) -> _Gains | None:
    """None if there is noise, and no telling how much."""
    space, cache, searched = problem.space, search.cache, problem.searched_workloads
    times = np.array([cache.known(p, searched) for p in candidates.values()], dtype=float)
    current = np.array(cache.known(problem.current, searched), dtype=float)
    gains = np.nan_to_num(np.log(current / times))
    noise = 0.0
    if not problem.backend.exact:
        if not (repeats := len(cache.history) - len({cache.key(*r) for r in cache.history})):
            return None
        noise = sqrt(2) * search.noise * (1 + 1 / sqrt(repeats))
        # One slow run of current would pass for a gain of all the others.
        lone = [len(cache.times(problem.current, index)) < 2 for index in searched]
        second = np.sort(gains, axis=1)[:, -2:][:, :1].clip(0)
        gains = np.where(lone, np.minimum(gains, second), gains)
    barred = gains < -log1p(space.max_slowdown) - _GUARD_NOISES * noise
    if (guard := MetricGuard(problem, cache)).metrics:
        barred |= [[guard.is_broken(p, [n]) for n in searched] for p in candidates.values()]
    weights = np.array([space.workloads[index].weight for index in searched])
    timed = np.count_nonzero(gains, axis=1).clip(max=_MAX_GROUPS)
    ranges = max((timed * (timed + 1) / 2).sum(), 1)
    # Near the normal quantile for `_ALPHA` over so many tries.
    luck = sqrt(2 * log(ranges / _ALPHA)) - 0.5
    return _Gains(gains, noise * (gains != 0), 1.0 * barred, weights / weights.sum(), luck)


def _best_pieces(table: _Gains, sizes: Sequence[int]) -> float:
    """The gain of the best candidate for each of a few ranges of size, where it is beyond luck."""
    distinct, ranks = np.unique(np.array(sizes, dtype=float), return_inverse=True)
    count = min(len(distinct), _MAX_GROUPS)
    below = (ranks * count // len(distinct))[:, None] < np.arange(count + 1)
    # Sums over the groups below each place, so that a range's is a difference.
    gains, barred = (table.gains * table.weights) @ below, table.barred @ below
    variances = (table.errors * table.weights) ** 2 @ below
    best = np.zeros((_PIECES + 1, count + 1))
    best[0, 1:] = -np.inf
    for end in range(1, count + 1):
        gain, variance, bar = (s[:, end, None] - s[:, :end] for s in (gains, variances, barred))
        sure = gain * (bar == 0) * (gain > table.luck * np.sqrt(variance.clip(0)))
        best[1:, end] = (best[:-1, :end] + sure.max(axis=0)).max(axis=1)
    return float(best[-1, -1])
