"""Where the current constants fail, find a candidate that works, to hold the others against."""

import logging
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from tuner.errors import OutOfTime, TunerError
from tuner.measure.builds import StageConfig
from tuner.measure.checks import ResultChecker, checks_agree
from tuner.measure.log import LogWriter
from tuner.measure.problem import Problem, TimeBudget
from tuner.measure.scheduler import DeviceScheduler
from tuner.records import Candidate, Failure, Timing
from tuner.score import distance

_MAX_PLANNED = 40_000

_log = logging.getLogger(__name__)


class Reference(NamedTuple):
    """A candidate that works on every workload, and why the current one does not."""

    candidate: Candidate
    failure: Failure
    timings: dict[int, Timing]  # of one run, by workload
    current: dict[int, Timing]  # likewise, where current still works


class _Tried(NamedTuple):
    candidate: Candidate
    timings: dict[int, Timing]  # by workload
    failure: Failure | None  # the first


def alternatives(problem: Problem, seed: int) -> Iterator[Candidate]:
    """Those with safe plans: the nearest and a random one in turn, as neighbours fail alike."""
    candidates, current = problem.candidates, problem.space.current
    nearest = sorted(candidates.listed or (), key=lambda other: distance(other, current))
    seen = {current}
    in_turn = chain.from_iterable(zip_longest(nearest, candidates.in_random_order(seed)))
    for candidate in islice(filter(None, in_turn), _MAX_PLANNED):
        if candidate not in seen and not isinstance(problem.plans.get(candidate), Failure):
            yield candidate
        seen.add(candidate)


class ReferenceFinder:
    """Runs candidates on clean builds, with no controls, as nothing is yet known to work."""

    def __init__(
        self, problem: Problem, devices: DeviceScheduler, writer: LogWriter, time: TimeBudget
    ) -> None:
        self._problem, self._space, self._devices = problem, problem.space, devices
        self._writer = writer
        self._config = StageConfig("confirmation", deadline=time.end, controlled=False)

    def find(self, max_trials: int, seed: int) -> Reference | None:
        """None if the current constants work."""
        space = self._space
        try:
            current = self._try(space.current)
            if current.failure is None or current.failure.plan_check:  # no values can mend that
                return None
            found = self._agreeing(current, self._working(current, max_trials, seed))
            # The machine may have been at fault, and have recovered since.
            if (again := self._try(space.current)).failure is None:
                return None
        except OutOfTime:
            raise TunerError(
                f"{space.file}: the time ran out before any constants were seen to work"
            ) from None
        if found is None:
            raise TunerError(
                f"{space.file}: the current constants fail, and so does every other candidate "
                f"tried: {again.failure}"
            )
        return Reference(found.candidate, again.failure, found.timings, again.timings)

    def _working(self, current: _Tried, max_trials: int, seed: int) -> Iterator[_Tried]:
        """Those that pass the space's test too, and agree with current wherever that works."""
        for candidate in islice(alternatives(self._problem, seed), max_trials):
            tried = self._try(candidate)
            if not tried.failure and self._agree(tried, current) and self._passes_test(candidate):
                yield tried

    def _agreeing(self, current: _Tried, working: Iterator[_Tried]) -> _Tried | None:
        """Where current gives no result, the right one is that which two candidates share."""
        earlier: list[_Tried] = []
        for tried in working:
            unchecked = (t.check for n, t in tried.timings.items() if n not in current.timings)
            if not any(unchecked):
                return tried
            if same := next((other for other in earlier if self._agree(other, tried)), None):
                return same
            earlier.append(tried)
        names = [self._space.text_of(tried.candidate) for tried in earlier]
        if len(earlier) > 1:
            raise TunerError(
                f"{self._space.file}: the current constants fail, and no two of the candidates "
                f"that run have the same check, such as {names[0]} and {names[1]}"
            )
        for name in names:
            _log.warning(
                "%s: only %s works, so nothing bears its check out", self._space.name, name
            )
        return earlier[0] if earlier else None

    def _try(self, candidate: Candidate) -> _Tried:
        """Only current goes on after a failure, as its other results are still worth having."""
        problem, space = self._problem, self._space
        if isinstance(planned := problem.plans.get(candidate), Failure):
            return _Tried(candidate, {}, planned)
        timings, failure, checker = dict[int, Timing](), None, ResultChecker(space)
        for index in dict.fromkeys(map(problem.run_on, problem.all_workloads)):
            run = self._devices.submit(((candidate, index),), self._config).result()[-1]
            for number, part in checker.checked(run).by_workload().items():
                if isinstance(outcome := part.outcome, Timing):
                    timings[number] = outcome
                else:
                    failure = failure or self._labelled(outcome, candidate, index)
            if failure and (failure.kind == "build" or candidate != space.current):
                break
        self._devices.builders.keep([candidate], self._config)
        return _Tried(candidate, timings, failure)

    def _labelled(self, failure: Failure, candidate: Candidate, workload: int) -> Failure:
        if failure.kind == "cut":
            raise OutOfTime
        if failure.kind == "build" or self._problem.backend.times_all:
            return self._writer.save_output(failure, candidate, None)
        label = self._space.workloads[workload].label
        return self._writer.save_output(failure.at(label), candidate, workload)

    def _passes_test(self, candidate: Candidate) -> bool:
        failure = self._devices.test(candidate, self._config) if self._space.has_test else None
        if failure:
            self._labelled(failure, candidate, 0)
        return not failure

    def _agree(self, one: _Tried, other: _Tried) -> bool:
        tolerance = self._space.tolerance
        both = one.timings.keys() & other.timings.keys()
        return all(
            checks_agree(one.timings[n].check, other.timings[n].check, tolerance) for n in both
        )
