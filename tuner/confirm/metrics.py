"""Guard a finalist's metrics on every workload, once its times have passed.

A metric that every run repeats exactly is simply compared. Any other takes the same test as a
workload's time, on the same pairs and builds, and on more if it needs them.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import exp, expm1
from typing import NamedTuple

from tuner.confirm.finalists import FinalistResult, breaks_metric, with_metrics
from tuner.confirm.hypotheses import Pairing, Requirements
from tuner.confirm.pairs import PairRunner, Round
from tuner.confirm.sequential import SequentialTest
from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard, Reading
from tuner.records import Failure, Metric

_RUNS_TO_BE_STEADY = 4  # of each side
_ANY_GAIN = -0.999  # only the guards of its test matter
_MAX_EXPONENT = 50


class _Doubt(NamedTuple):
    """Why a noisy metric did not pass."""

    workloads: Sequence[int]
    broken: bool


class MetricTests:
    """Those of one finalist. The `runner` has just compared its times."""

    def __init__(
        self,
        evaluator: Evaluator,
        guard: MetricGuard,
        runner: PairRunner,
        requirements: Requirements,
        retuned: Collection[int],
    ) -> None:
        """`retuned` workloads also face the values from before the first tuning."""
        self._problem, self._cache = evaluator.problem, evaluator.cache
        self._guard, self._runner, self._requirements = guard, runner, requirements
        self._retuned = retuned

    def applied(self, result: FinalistResult) -> FinalistResult | Failure:
        """A result that has passed so far, with its metrics; or else why they do not pass."""
        space, own = self._problem.space, self._runner.sides.own
        every = self._problem.all_workloads
        while lacking := [Pairing(index) for index in every if self._lacks_runs(index)]:
            if failure := self._runner.take_rounds(lacking)[1]:
                return failure
        readings = [*self._guard.readings(own, every)]
        noisy = [reading for reading in readings if not self._is_steady(reading)]
        result = with_metrics(space, result, readings, ignored=noisy)
        for metric in space.metrics:
            unsure = {r.workload: r for r in noisy if r.metric == metric}
            if unsure and result.passed and (doubt := self._test(metric, unsure)):
                return (
                    doubt if isinstance(doubt, Failure) else self._refused(result, unsure, doubt)
                )
        if not result.passed:
            return result
        latest = [*self._guard.readings(own, every)]
        return with_metrics(space, result, latest, ignored=latest)

    def _lacks_runs(self, workload: int) -> bool:
        """A workload that keeps its plan has had no pairs, and its metrics may yet differ."""
        pairs = sum(Pairing(workload) in taken.pairs for taken in self._runner.rounds)
        return pairs < _RUNS_TO_BE_STEADY and self._guard.is_measured(workload)

    def _is_steady(self, reading: Reading) -> bool:
        sides = self._runner.sides.own, self._runner.sides.reference
        runs = (self._cache.metric_runs(side, reading.workload) for side in sides)
        return all(len({*values.get(reading.metric.name, ())}) <= 1 for values in runs)

    def _test(self, metric: Metric, readings: Mapping[int, Reading]) -> _Doubt | Failure | None:
        requirements = replace(
            self._requirements, min_gain=_ANY_GAIN, max_slowdown=expm1(metric.max_loss), noise=0
        )
        test = SequentialTest(requirements, [*readings], self._retuned)
        test.max_builds += self._runner.build
        _add(test, self._runner.rounds, readings)
        while pairings := test.wanted():
            rounds, failure = self._runner.take_rounds(pairings, test)
            if failure:
                return failure
            _add(test, rounds, readings)
        if (broken := test.broken()) is not None:
            return _Doubt([broken.workload], broken=True)
        return _Doubt(unsettled, broken=False) if (unsettled := test.unsettled()) else None

    def _refused(
        self, result: FinalistResult, readings: Mapping[int, Reading], doubt: _Doubt
    ) -> FinalistResult:
        space, reading = self._problem.space, readings[doubt.workloads[0]]
        if doubt.broken:
            reason = breaks_metric(space, reading)
            return FinalistResult(replace(result.finalist, outcome="failed", reason=reason))
        reason = (
            f"could not be confirmed: {reading.metric.name} varies from run to run, and lies too "
            f"near its max_loss of {reading.metric.max_loss * 100:g}%"
        )
        labels = tuple(space.workloads[index].label for index in doubt.workloads)
        unsettled = replace(result.finalist, outcome="unsettled", reason=reason, unsettled=labels)
        return FinalistResult(unsettled)


def _add(test: SequentialTest, rounds: Iterable[Round], readings: Mapping[int, Reading]) -> None:
    for pairs, build in rounds:
        times = {
            pairing: (_as_time(reading, reference.metrics), _as_time(reading, own.metrics))
            for pairing, (reference, own) in pairs.items()
            if (reading := readings.get(pairing.workload))
        }
        if times:
            test.add(times, lambda _: 0, build)


def _as_time(reading: Reading, metrics: Mapping[str, float]) -> float:
    """A time whose log is the loss, as a metric may be zero or negative and a time may not."""
    metric, scale = reading.metric, abs(reading.current) or abs(reading.value) or 1
    change = (metrics[metric.name] - reading.current) / scale
    loss = change if metric.better == "lower" else -change
    return exp(min(max(loss, -_MAX_EXPONENT), _MAX_EXPONENT))
