"""Take one stage's measurements: each plan once unless asked again, and within a budget."""

import math
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace
from statistics import median

from tuner.errors import OutOfTime
from tuner.measure.builds import StageConfig
from tuner.measure.cache import TimingCache
from tuner.measure.checks import current_fails
from tuner.measure.log import MeasurementLog
from tuner.measure.problem import Problem, TimeBudget
from tuner.records import (
    Candidate,
    Failure,
    Job,
    JobResult,
    Measurement,
    Planned,
    Request,
    Stage,
    Times,
)

Outcomes = list[float | Failure]
"""A job's times, up to its first failure."""


class Evaluator:
    """Gives one stage its times, from the cache or the devices, and counts its budget.

    Stages share no time and no build. `OutOfTime` or `CurrentFails` can end any request.
    """

    def __init__(
        self,
        problem: Problem,
        log: MeasurementLog,
        stage: Stage,
        time: TimeBudget,
        max_measurements: int | None = None,
    ) -> None:
        self.problem, self.log, self.devices, self.time = problem, log, log.devices, time
        self.count, self._budget = 0, max_measurements or math.inf
        self._config, space = StageConfig(stage, deadline=time.end), problem.space
        # A Python port can drift from the C++ that is built, so its plans confirm nothing.
        by_plan = space.use_cache and (stage == "search" or space.tree is None)
        self.cache = TimingCache(by_plan, by_printed_plan=space.use_cache)
        self.faults: dict[Candidate, Failure] = {}  # each one's first
        self.devices.builders.clear()

    @property
    def remaining(self) -> float:
        """The measurements that the budget still allows."""
        return max(self._budget - self.count, 0)

    def times(self, planned: Planned, workloads: Sequence[int]) -> Times | Failure | None:
        """Typical times, from the cache where it has them. None if the budget is too small."""
        missing = [Request(planned, n) for n in workloads if not self.cache.times(planned, n)]
        if len(missing) > self.remaining:
            return None
        if missing and (failure := self._first_failure(missing)):
            return failure
        return tuple(time or 0 for time in self.cache.known(planned, workloads))

    def measure(self, jobs: Sequence[Sequence[Request]], cached: bool = True) -> list[Outcomes]:
        """Each job runs in order on one device. Without `cached`, its times are not kept."""
        return [outcomes for outcomes, _ in self._measure(jobs, cached)]

    def measurements(self, jobs: Sequence[Sequence[Request]]) -> list[list[Measurement]]:
        """As `measure`, but with all that each run gave."""
        return [
            [
                replace(taken, outcome=outcome) if isinstance(outcome, Failure) else taken
                for outcome, taken in zip(outcomes, _asked_for(result), strict=False)
            ]
            for outcomes, result in self._measure(jobs, cached=True)
        ]

    def submit(self, request: Request, deadline: float, max_controls: float) -> Future[JobResult]:
        """Start a measurement without waiting. Pass the future's result to `collect`."""
        config = self._config._replace(deadline=deadline, max_controls=max_controls)
        return self.log.submit(_plain([request]), config)

    def collect(self, request: Request, result: JobResult) -> float | Failure:
        [outcome] = self._outcomes([request], result, cached=True)
        if _was_cut(outcome):
            raise OutOfTime
        return outcome

    def was_logged(self, request: Request) -> bool:
        """Whether the run that is being resumed has this measurement."""
        return self.log.earlier.has(self._config.stage, _plain([request]))

    @property
    def runtime_constants(self) -> tuple[str, ...]:
        return self._config.runtime_constants

    def set_runtime_constants(self, keys: Sequence[str]) -> None:
        """From now on, build so that these constants are read at start-up."""
        self.devices.builders.clear()
        self._config = self._config._replace(runtime_constants=tuple(keys))

    def use_build(self, number: int, layout: int) -> None:
        """From now on, measure on builds of their own, with their code laid out so."""
        self._config = self._config._replace(build=number, layout=layout)

    def build(self, candidate: Candidate) -> Failure | None:
        return self._with_log(self.devices.build(candidate, self._config), candidate)

    def test(self, candidate: Candidate) -> Failure | None:
        if failure := self._with_log(self.devices.test(candidate, self._config), candidate):
            self.problem.wrong.note_test(candidate, failure)
        return failure

    def keep_builds(self, candidates: Collection[Candidate]) -> None:
        self.devices.builders.keep({self.problem.space.current, *candidates}, self._config)

    def needs_no_rebuild(self, planned: Planned) -> bool:
        return not self.devices.builders.was_evicted(planned.candidate, self._config)

    def _measure(
        self, jobs: Sequence[Sequence[Request]], cached: bool
    ) -> list[tuple[Outcomes, JobResult]]:
        futures = (self.log.submit(_plain(job), self._config) for job in jobs)
        # One slot starts a job only when the last result has been read.
        results = zip(jobs, futures if self.devices.slots == 1 else [*futures], strict=True)
        every = [(self._outcomes(job, f.result(), cached), f.result()) for job, f in results]
        if any(_was_cut(outcomes[-1]) for outcomes, _ in every):
            raise OutOfTime
        return every

    def _first_failure(self, requests: Sequence[Request]) -> Failure | None:
        """On a device each request is a job of its own, so that a kill loses only one."""
        if self.devices.device_count > 1:
            outcomes = iter(self.measure([[request] for request in requests]))
        elif self.problem.backend.devices() or self.was_logged(requests[0]):
            outcomes = (self.measure([[request]])[0] for request in requests)
        else:
            outcomes = iter(self.measure([requests]))
        return next((last for *_, last in outcomes if isinstance(last, Failure)), None)

    def _outcomes(self, job: Sequence[Request], result: JobResult, cached: bool) -> Outcomes:
        self.count += sum(measurement.was_taken for measurement in result)
        pairs = zip(job, _asked_for(result), strict=False)
        return [self._outcome(request, measurement, cached) for request, measurement in pairs]

    def _outcome(
        self, request: Request, measurement: Measurement, cached: bool
    ) -> float | Failure:
        space, outcome = self.problem.space, measurement.outcome
        if isinstance(outcome, Failure):
            if outcome.kind != "build":
                label = space.workloads[measurement.workload].label
                outcome = replace(outcome, cause=f"{label}: {outcome.cause}")
            if measurement.candidate == space.current and outcome.is_fault:
                raise current_fails(space, outcome)
            if outcome.is_fault:
                self.faults.setdefault(measurement.candidate, outcome)
            return outcome
        self.log.note(measurement, outcome)
        if not self.problem.backend.exact:
            self.log.timer.see(request.workload, self.cache.key(*request), outcome.samples_us)
        time = median(outcome.samples_us) * measurement.scale
        if cached:
            self.cache.add(request, time, self.count, outcome.plan)
        return time

    def _with_log(self, failure: Failure | None, candidate: Candidate) -> Failure | None:
        if failure and _was_cut(failure):
            raise OutOfTime
        return failure and self.log.save_output(failure, candidate)


def _asked_for(result: JobResult) -> list[Measurement]:
    """The measurements that were requested, up to the first failure.

    A failed control counts only if no other device took over.
    """
    if result[-1].control and isinstance(result[-1].outcome, Failure):
        return result[-1:]
    asked = [measurement for measurement in result if not measurement.control]
    failed = (n for n, taken in enumerate(asked, start=1) if isinstance(taken.outcome, Failure))
    return asked[: next(failed, None)]


def _was_cut(outcome: float | Failure) -> bool:
    return isinstance(outcome, Failure) and outcome.kind == "cut"


def _plain(job: Sequence[Request]) -> Job:
    return tuple((planned.candidate, index) for planned, index in job)
