"""Hold a candidate's typical metrics to their guards. Confirmation tests noisy ones further."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

from tuner.errors import InputError
from tuner.measure.cache import TimingCache
from tuner.measure.problem import Problem
from tuner.noise import noise_of
from tuner.records import Metric, Planned, Score

_ERRORS = 2  # that a noisy metric may lie past its limit, and still count as inside


class Reading(NamedTuple):
    """One metric of a candidate on one workload."""

    metric: Metric
    workload: int
    value: float
    current: float
    excess: float  # the loss beyond what the guard allows; inside it, 0 or less


class MetricGuard:
    """Reads metrics from one stage's cache, or else from those of earlier stages."""

    def __init__(self, problem: Problem, *caches: TimingCache) -> None:
        self.metrics, self._problem, self._caches = problem.space.metrics, problem, caches
        original = problem.plans.get(problem.original)
        self._original = original if isinstance(original, Planned) else problem.current

    def readings(self, planned: Planned, workloads: Sequence[int]) -> Iterator[Reading]:
        """Those that are known, for the candidate and for the current one."""
        sides = planned, self._problem.current, self._original
        for index in workloads if self.metrics else ():
            own, now, first = (self._typical(side, index) for side in sides)
            for metric in self.metrics:
                if (name := metric.name) in own and name in now:
                    excess = metric.excess(own[name], now[name], first.get(name, now[name]))
                    yield Reading(metric, index, own[name], now[name], excess)

    def excess(self, planned: Planned, workloads: Sequence[int]) -> float | None:
        """The most by which a metric is clearly past its limit. None while none is known."""
        every = self.readings(planned, workloads)
        return max((r.excess - self._allowance(r) for r in every), default=None)

    def is_measured(self, workload: int) -> bool:
        """Whether runs report a metric there. If not, any comes from the op's plan."""
        return any(cache.metric_runs(self._problem.current, workload) for cache in self._caches)

    def is_broken(self, planned: Planned, workloads: Sequence[int]) -> bool:
        return (self.excess(planned, workloads) or 0) > 0

    def applied(self, score: Score, planned: Planned, workloads: Sequence[int]) -> Score:
        """The score, outside the guard if a metric is."""
        excess = self.excess(planned, workloads) or 0
        return replace(score, excess=max(score.excess, 1 + excess)) if excess > 0 else score

    def refuse_unreported(self, workloads: Sequence[int]) -> None:
        """A guard that nothing feeds would pass every candidate."""
        problem = self._problem
        reported = {reading.metric for reading in self.readings(problem.current, workloads)}
        for name in (metric.name for metric in self.metrics if metric not in reported):
            raise InputError(
                f"{problem.space.file}: metrics.{name}: {problem.backend} reports no {name} for "
                f"the current constants; it must be named, in the same letter case, as a line "
                f"`{name}=<number>`, a counter, a group of `pattern` or a field of the op's plan"
            )

    def _typical(self, planned: Planned, workload: int) -> dict[str, float]:
        found = (cache.metrics(planned, workload) for cache in reversed(self._caches))
        return {name: value for values in found for name, value in values.items()}

    def _allowance(self, reading: Reading) -> float:
        runs = self._caches[0].metric_runs(self._problem.current, reading.workload)
        if len(values := runs.get(reading.metric.name, ())) < 2 or not reading.current:
            return 0
        return _ERRORS * sqrt(2) * noise_of([values])[0] / abs(reading.current)
