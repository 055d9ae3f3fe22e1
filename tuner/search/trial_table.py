"""The trials of a race, and how each one stands."""

from collections.abc import Sequence
from math import hypot, log1p
from operator import contains
from typing import NamedTuple

import numpy as np

from tuner.records import Candidate, Failure, Planned, Pruned, Trial
from tuner.score import MAX_FINALISTS, Baseline, distance, rebased, score
from tuner.search.gaussian_process import Floats
from tuner.search.model import RULED_OUT, Acquisition
from tuner.space.plans import PlanCache

_MAX_CONTENDERS = 48
_CELLS_AT_ONCE = 6000
_ERRORS_ALIKE = 2
_CONFIDENCE_STEPS = (0.5, 0.85, 0.99)  # chances of being inside the guard


class Contender(NamedTuple):
    planned: Planned
    optimistic_improvement: float
    expected_improvement: float


class Ranked(NamedTuple):
    planned: Planned
    gain: float
    error: float  # the gain's standard deviation
    viable: bool  # it may gain inside the guard
    confidence: (
        int  # it has every time, and is inside the guard by this many of `_CONFIDENCE_STEPS`
    )


class TrialTable:
    """It is also the `Surrogate` of a greedy race's sampler."""

    def __init__(self, acquisition: Acquisition, base: Baseline, plans: PlanCache) -> None:
        self.trials: dict[Candidate, Planned | Failure] = {}
        self.contenders: list[Contender] = []  # as of the last review
        self._acquisition, self._base, self._plans = acquisition, base, plans
        self._cells = acquisition.model.cells
        self._watched: list[Planned] = []
        self._at_once = max(_CELLS_AT_ONCE // len(base.times), 24)
        self.near, self.anywhere = min(self._at_once // 4, 100), min(self._at_once * 3 // 4, 400)
        self.reservoir = 4 * self.anywhere

    def enter(self, candidate: Candidate) -> Planned | Failure:
        planned = self._plans.get(candidate)
        self.trials[candidate] = planned
        if isinstance(planned, Planned):
            self._watched.append(planned)
        return planned

    def review(self, active: Sequence[Planned]) -> None:
        """Take in the latest times. Only the best and the most promising trials stay watched."""
        every = {each.candidate: each for each in (self._cells.current, *active, *self._watched)}
        batch = [each for each in every.values() if not self.failed(each)]
        assessment = self._acquisition.assess(batch)
        self._acquisition.set_incumbent(batch, assessment)
        optimistic, expected = (
            self._acquisition.expected_improvement(batch, assessment, how) for how in (True, False)
        )
        self.contenders = list(map(Contender, batch, optimistic.tolist(), expected.tolist()))
        third = min(_MAX_CONTENDERS, self._at_once) // 3
        if len(batch) > 3 * third:
            rows = {
                *np.argsort(-assessment.utilities)[:third],
                *np.argsort(-optimistic)[: 2 * third],
            }
            batch = [batch[row] for row in sorted(rows)]
        self._watched = batch

    @property
    def incumbent(self) -> Planned | None:
        return self._acquisition.incumbent

    def failed(self, planned: Planned) -> bool:
        return isinstance(self.trials.get(planned.candidate), Failure)

    def observe(self, candidate: Candidate, utility: float) -> bool:
        return False  # it reads each time from the cache

    def incumbents(self) -> Sequence[Candidate]:
        return [(self.incumbent or self._cells.current).candidate]

    def expected_improvement(self, candidates: Sequence[Candidate]) -> Floats:
        every = [*map(self._plans.get, candidates)]
        improvements = np.zeros(len(every))
        if batch := [each for each in every if isinstance(each, Planned)]:
            safe = [isinstance(each, Planned) for each in every]
            improvements[safe] = self._acquisition.expected_improvement(
                batch, self._acquisition.assess(batch), True
            )
        return improvements

    def trial(self, candidate: Candidate) -> Trial:
        """From measured times alone."""
        planned, cache, workloads = (
            self.trials[candidate],
            self._cells.cache,
            self._cells.workloads,
        )
        if isinstance(planned, Failure):
            return Trial(candidate, planned)
        base = rebased(self._base, [cache.time(self._cells.current, n) or 0 for n in workloads])
        times = {place: t for place, n in enumerate(workloads) if (t := cache.time(planned, n))}
        if len(times) == len(workloads):
            return Trial(candidate, score(base, list(times.values())))
        worst = max((time / base.times[place] for place, time in times.items()), default=None)
        outside = any(time > base.limits[place] for place, time in times.items())
        return Trial(candidate, Pruned(len(times), worst, outside))

    def ranking(self) -> list[Ranked]:
        """The trials that did not fail: the best first, and of equals the closest."""
        alive = [each for each in self.trials.values() if isinstance(each, Planned)]
        acquisition, rows = self._acquisition, []
        for start in range(0, len(alive), self._at_once):
            batch = alive[start : start + self._at_once]
            prediction, gains, chances, utilities = acquisition.assess(batch)
            errors = acquisition.spread(prediction.variances)
            hopes = gains + errors / 2
            viable = (hopes.round(12) > 0) & (chances.min(axis=1) > RULED_OUT)
            viable &= prediction.counts.any(axis=1)  # the time may have run out before its first
            steps = np.searchsorted(_CONFIDENCE_STEPS, chances.min(axis=1))
            confidence = (prediction.counts.min(axis=1) > 0) * steps
            for row, planned in enumerate(batch):
                moved = distance(planned.candidate, self._cells.current.candidate)
                order = -round(utilities[row], 12), moved, planned.candidate
                ranked = Ranked(
                    planned, float(gains[row]), errors[row], viable[row], confidence[row]
                )
                rows.append((order, ranked))
        return [ranked for _, ranked in sorted(rows, key=lambda row: row[0])]

    def finalists(self, min_gain: float) -> list[tuple[Candidate, float]]:
        """Each with its expected log score.

        The best tend to crowd at the guard's edge or to rest on a prediction, and may all fail
        alike. So the last place at the latest goes to the surest that gains enough.
        """
        ranked = [each for each in self.ranking() if each.viable]
        if ranked:
            ranked.insert(0, ranked.pop(self._simplest(ranked, min_gain)))
        confidence = [each.confidence * (each.gain >= log1p(min_gain)) for each in ranked]
        first = int(np.argmax(confidence)) if ranked else 0
        if first >= MAX_FINALISTS:
            ranked.insert(MAX_FINALISTS - 1, ranked.pop(first))
        return [(each.planned.candidate, each.gain) for each in ranked]

    def _simplest(self, ranked: Sequence[Ranked], min_gain: float) -> int:
        """The place of the smallest part of the best one's change that gains as much, to within
        the noise. Otherwise luck would change constants that do nothing."""
        best, current = ranked[0], self._cells.current.candidate
        kept = [*zip(best.planned.candidate, current, strict=True)]
        parts = [
            (distance(each.planned.candidate, current)[0], place)
            for place, each in enumerate(ranked)
            if each.gain >= log1p(min_gain)
            and best.gain - each.gain <= _ERRORS_ALIKE * hypot(best.error, each.error)
            and each.confidence >= min(best.confidence, 1)
            and all(map(contains, kept, each.planned.candidate))
        ]
        return min(parts, default=(0, 0))[1]
