"""The trials of a race, and how each one stands."""

from collections.abc import Sequence
from math import hypot, log1p
from operator import contains
from typing import NamedTuple

import numpy as np

from tuner.records import Candidate, Failure, Planned, Pruned, Trial
from tuner.score import MAX_FINALISTS, Baseline, Floats, distance, rebased, score
from tuner.search.model import RULED_OUT, Acquisition
from tuner.space.plans import PlanCache

_MAX_CONTENDERS = 48
_CELLS_AT_ONCE = 6000
_ERRORS_ALIKE = 2
_CONFIDENCE_STEPS = (0.5, 0.85, 0.99)  # chances of being inside the guard


class Contender(NamedTuple):
    """A trial that may be worth more measurements."""

    planned: Planned
    optimistic_improvement: float
    expected_improvement: float


class Ranked(NamedTuple):
    """A trial with its predicted gain, for the choice of finalists."""

    planned: Planned
    gain: float
    error: float  # the gain's standard deviation
    viable: bool  # it may gain inside the guard
    confidence: int  # how many `_CONFIDENCE_STEPS` it passes; 0 unless it has every time


class TrialTable:
    """Ranks a race's trials by the model, and is the `Surrogate` of a greedy sampler."""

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
        """Take in the latest times. Only the best trials, and the likeliest, stay watched."""
        every = {
            planned.candidate: planned
            for planned in (self._cells.current, *active, *self._watched)
        }
        batch = [planned for planned in every.values() if not self.failed(planned)]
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
        if batch := [planned for planned in every if isinstance(planned, Planned)]:
            safe = [isinstance(planned, Planned) for planned in every]
            improvements[safe] = self._acquisition.expected_improvement(
                batch, self._acquisition.assess(batch), True
            )
        return improvements

    def trial(self, candidate: Candidate) -> Trial:
        """A candidate's outcome, from measured times alone."""
        planned = self.trials[candidate]
        cache, workloads = self._cells.cache, self._cells.workloads
        guard = self._acquisition.model.guard
        if isinstance(planned, Failure):
            return Trial(candidate, planned)
        base = rebased(self._base, [cache.time(self._cells.current, n) or 0 for n in workloads])
        times = {
            position: t for position, n in enumerate(workloads) if (t := cache.time(planned, n))
        }
        if len(times) == len(workloads):
            return Trial(
                candidate, guard.applied(score(base, [*times.values()]), planned, workloads)
            )
        worst = max(
            (time / base.times[position] for position, time in times.items()), default=None
        )
        outside = any(time > base.limits[position] for position, time in times.items())
        outside = outside or guard.is_broken(planned, workloads)
        return Trial(candidate, Pruned(len(times), worst, outside))

    def ranking(self) -> list[Ranked]:
        """The trials that did not fail: the best first, and of equals the closest."""
        alive = [planned for planned in self.trials.values() if isinstance(planned, Planned)]
        acquisition, rows = self._acquisition, []
        for start in range(0, len(alive), self._at_once):
            batch = alive[start : start + self._at_once]
            prediction, gains, chances, utilities = acquisition.assess(batch)
            errors = acquisition.spread(prediction.variances)
            optimistic_gains = gains + errors / 2
            viable = (optimistic_gains.round(12) > 0) & (chances.min(axis=1) > RULED_OUT)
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
        """The viable trials, the best first, each with its expected log score.

        The best tend to crowd at the guard's edge or to rest on a prediction, and may all fail
        alike. So the surest that gains enough is always among the finalists.
        """
        ranked = [row for row in self.ranking() if row.viable]
        if ranked:
            ranked.insert(0, ranked.pop(self._simplest(ranked, min_gain)))
        confidence = [row.confidence * (row.gain >= log1p(min_gain)) for row in ranked]
        first = int(np.argmax(confidence)) if ranked else 0
        if first >= MAX_FINALISTS:
            ranked.insert(MAX_FINALISTS - 1, ranked.pop(first))
        return [(row.planned.candidate, row.gain) for row in ranked]

    def _simplest(self, ranked: Sequence[Ranked], min_gain: float) -> int:
        """The index of the smallest part of the best one's change that gains as much, to within
        the noise. Otherwise luck would change constants that do nothing."""
        best, current = ranked[0], self._cells.current.candidate
        kept = [*zip(best.planned.candidate, current, strict=True)]
        parts = [
            (distance(row.planned.candidate, current)[0], position)
            for position, row in enumerate(ranked)
            if row.gain >= log1p(min_gain)
            and best.gain - row.gain <= _ERRORS_ALIKE * hypot(best.error, row.error)
            and row.confidence >= min(best.confidence, 1)
            and all(map(contains, kept, row.planned.candidate))
        ]
        return min(parts, default=(0, 0))[1]
