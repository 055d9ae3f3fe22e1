"""Take one stage's measurements: each plan once unless asked again, and within a budget."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from statistics import median

from tuner.errors import OutOfTime
from tuner.measure.builds import StageConfig
from tuner.measure.cache import TimingCache
from tuner.measure.checks import current_fails
from tuner.measure.log import MeasurementLog
from tuner.measure.mismatches import Mismatches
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
    Timing,
    Workload,
)
from tuner.space.space import Space

Outcomes = list[float | Failure]
"""A job's times, up to its first failure."""

_Run = dict[int, Measurement]  # by workload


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
        same_builds: bool = False,
    ) -> None:
        self.problem, self.log, self.devices, self.time = problem, log, log.devices, time
        self.count, self._budget = 0, max_measurements or math.inf
        self.taken = Counter[Stage]()  # also on unlisted workloads, which `count` leaves out
        self._config, space = StageConfig(stage, deadline=time.end), problem.space
        # A Python port can drift from the C++ that is built, so its plans confirm nothing.
        by_plan = space.use_cache and (stage == "search" or space.tree is None)
        self.cache = TimingCache(by_plan, space.use_cache, problem.plans.metrics)
        self._seen = {
            *(problem.searched_workloads if stage == "search" else problem.all_workloads)
        }
        self.faults: dict[Candidate, Failure] = {}  # each one's first
        self.mismatches = Mismatches(space, self._build_of)
        if not same_builds:
            self.devices.builders.clear()

    def on(self, space: Space, same_builds: bool = False) -> "Evaluator":
        """For the same space with other workloads. It has its own times, and by default builds."""
        problem, stage = self.problem.on(space), self._config.stage
        other = Evaluator(problem, self.log.on(problem), stage, self.time, None, same_builds)
        other.mismatches, other.taken = self.mismatches, self.taken
        return other

    def try_once(self, candidate: Candidate, workload: int) -> Timing | Failure:
        """With no control, as current may fail. It is neither logged nor counted."""
        config = self._config._replace(controlled=False)
        return self.devices.submit(((candidate, workload),), config).result()[-1].outcome

    def current_runs_on(self, workload: Workload) -> bool:
        """Try an unlisted one. A failure says nothing against the device or the constants."""
        space = replace(self.problem.space, workloads=(workload,))
        config = self._config._replace(controlled=False)
        *_, last = self.devices.on(space).submit(((space.current, 0),), config).result()
        if _was_cut(_time_of(last)):
            raise OutOfTime
        return isinstance(last.outcome, Timing)

    @property
    def remaining(self) -> float:
        """The measurements that the budget still allows."""
        return max(self._budget - self.count, 0)

    def times(self, planned: Planned, workloads: Sequence[int]) -> Times | Failure | None:
        """Typical times, from the cache where it has them. None if the budget is too small."""
        missing = [Request(planned, n) for n in workloads if not self.cache.times(planned, n)]
        if self.problem.runs_for(len(missing)) > self.remaining:
            return None
        if missing and (failure := self._first_failure(missing)):
            return failure
        return tuple(time or 0 for time in self.cache.known(planned, workloads))

    def measure(self, jobs: Sequence[Sequence[Request]], cached: bool = True) -> list[Outcomes]:
        """Each job runs in order on one device. Without `cached`, its times are not kept."""
        return [[*map(_time_of, runs)] for runs in self.measurements(jobs, cached)]

    def measurements(
        self, jobs: Sequence[Sequence[Request]], cached: bool = True
    ) -> list[list[Measurement]]:
        """As `measure`, but with all that each run gave."""
        groups, taken = self._sharing_runs(jobs), dict[int, list[Measurement]]()
        futures = (self.log.submit(self._job(jobs[n]), self._config) for n, *_ in groups)
        # One slot starts a job only when the last result has been read.
        for group, future in zip(
            groups, futures if self.devices.slots == 1 else [*futures], strict=True
        ):
            runs = self._accepted(jobs[group[0]], future.result(), cached)
            for n in group:
                taken[n] = [_on(run, r.workload) for run, r in zip(runs, jobs[n], strict=False)]
        if any(_was_cut(_time_of(runs[-1])) for runs in taken.values()):
            raise OutOfTime
        return [taken[n] for n in range(len(jobs))]

    def submit(self, request: Request, deadline: float, max_controls: float) -> Future[JobResult]:
        """Start a measurement without waiting. Pass the future's result to `collect`."""
        config = self._config._replace(deadline=deadline, max_controls=max_controls)
        return self.log.submit(self._job([request]), config)

    def collect(self, request: Request, result: JobResult) -> float | Failure:
        [run] = self._accepted([request], result, cached=True)
        if _was_cut(outcome := _time_of(_on(run, request.workload))):
            raise OutOfTime
        return outcome

    def was_logged(self, request: Request) -> bool:
        """Whether the run that is being resumed has this measurement."""
        return self.log.earlier.has(self._config.stage, self._job([request]))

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

    def _build_of(self, candidate: Candidate) -> Hashable:
        return self.devices.builders.key(candidate, self._config._replace(build=0))

    def _sharing_runs(self, jobs: Sequence[Sequence[Request]]) -> list[list[int]]:
        """Where one run times all workloads, jobs that differ only in theirs are done as one."""
        if not self.problem.backend.times_all:
            return [[number] for number in range(len(jobs))]
        groups: dict[tuple[Job, int], list[int]] = {}
        repeats = Counter[tuple[Job, int]]()
        for number, job in enumerate(jobs):
            repeats[key := (self._job(job), job[0].workload)] += 1
            groups.setdefault((key[0], repeats[key]), []).append(number)
        return [*groups.values()]

    def _job(self, job: Sequence[Request]) -> Job:
        return tuple((planned.candidate, self.problem.run_on(index)) for planned, index in job)

    def _first_failure(self, requests: Sequence[Request]) -> Failure | None:
        """On a device each request is a job of its own, so that a kill loses only one."""
        if self.devices.device_count > 1 or self.problem.backend.times_all:
            outcomes = iter(self.measure([[request] for request in requests]))
        elif self.problem.backend.devices() or self.was_logged(requests[0]):
            outcomes = (self.measure([[request]])[0] for request in requests)
        else:
            outcomes = iter(self.measure([requests]))
        return next((last for *_, last in outcomes if isinstance(last, Failure)), None)

    def _accepted(self, job: Sequence[Request], result: JobResult, cached: bool) -> list[_Run]:
        """Count a job's result, and take in what each of its runs gave."""
        self.count += (taken := sum(measurement.was_taken for measurement in result))
        self.taken[self._config.stage] += taken
        runs = []
        for (planned, _), measurement in zip(job, _asked_for(result), strict=False):
            if isinstance(outcome := measurement.outcome, Failure):
                measurement = replace(measurement, outcome=self._noted(measurement, outcome))
            else:
                self.log.note(measurement, outcome)
            runs.append(run := measurement.by_workload())
            for index, part in run.items():
                if index in self._seen and isinstance(part.outcome, Timing):
                    self._add(Request(planned, index), part.outcome, part.scale, cached)
        return runs

    def _noted(self, measurement: Measurement, failure: Failure) -> Failure:
        space = self.problem.space
        if failure.kind != "build" and not self.problem.backend.times_all:
            failure = failure.at(space.workloads[measurement.workload].label)
        if measurement.candidate == space.current and failure.is_fault:
            raise current_fails(space, failure)
        failure = self.mismatches.explained(measurement.candidate, failure)
        if failure.is_fault:
            self.faults.setdefault(measurement.candidate, failure)
        return failure

    def _add(self, request: Request, timing: Timing, scale: float, cached: bool) -> None:
        if not self.problem.backend.exact:
            self.log.timer.see(request.workload, self.cache.key(*request), timing.samples_us)
        # A rate's tick grows with the time, so a slow candidate's would be far too coarse.
        if timing.tick_us and request.planned.candidate == self.problem.space.current:
            self.log.timer.state(request.workload, timing.tick_us)
        self.mismatches.add(request.planned.candidate, timing)
        self.cache.add_metrics(request, timing.metrics)
        if cached:
            self.cache.add(request, median(timing.samples_us) * scale, self.count, timing.plan)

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


def _on(run: _Run, workload: int) -> Measurement:
    """A run that failed did so for all of its workloads."""
    return run.get(workload) or next(iter(run.values()))


def _time_of(measurement: Measurement) -> float | Failure:
    outcome = measurement.outcome
    return (
        outcome if isinstance(outcome, Failure) else median(outcome.samples_us) * measurement.scale
    )
