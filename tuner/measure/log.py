"""Each result of a run passes here once: from an earlier run, or checked and logged at once."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Protocol, cast

from tuner.measure.builds import StageConfig
from tuner.measure.checks import ResultChecker
from tuner.measure.problem import Problem
from tuner.measure.resume import ResumeCache
from tuner.measure.scheduler import DeviceScheduler
from tuner.noise import TimerResolution
from tuner.records import Candidate, Failure, Job, JobResult, Measurement, Stage, Timing, Workload

_log = logging.getLogger(__name__)


class LogWriter(Protocol):
    def add(self, stage: Stage, measurements: Sequence[Measurement]) -> None: ...

    def save_output(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        """The failure, with the path of a log in place of its output."""

    def unlisted(self, workloads: Sequence[Workload]) -> "LogWriter":
        """One for workloads that the space does not list."""


class MeasurementLog:
    """Checks and logs all results of a run, and learns its pace and its timer's tick."""

    def __init__(
        self,
        problem: Problem,
        devices: DeviceScheduler,
        writer: LogWriter,
        earlier: ResumeCache | None = None,
    ) -> None:
        self.devices, self.earlier = devices, earlier or ResumeCache()
        self.timer = TimerResolution()
        self.longest_seconds = 0.0  # for which a measurement held its device
        self.device_seconds = 0.0  # of all that this process measured
        self._space, self._writer, self._wrong = problem.space, writer, problem.wrong
        self._checker = ResultChecker(problem.space, problem.original, problem.wrong)
        self._timed_by_run = Counter(map(problem.run_on, problem.all_workloads))
        self._lock = Lock()
        self._write_error: Exception | None = None
        self._seconds, self._timed = 0.0, 0
        self._warned: set[str] = set()
        devices.begin(self._checker.checked, self.earlier.history)

    def on(self, problem: Problem) -> "MeasurementLog":
        """For the same space with other workloads. A resumed run measures those again."""
        space = problem.space
        log = MeasurementLog(
            problem, self.devices.on(space), self._writer.unlisted(space.workloads)
        )
        log._warned = self._warned
        return log

    def submit(self, job: Job, config: StageConfig) -> Future[JobResult]:
        """The result is logged before the future has it, whatever the caller is doing then."""
        future: Future[JobResult] = Future()
        if (result := self.earlier.take(config.stage, job)) and all(map(self._is_whole, result)):
            if config.stage == "search":
                self.devices.baselines.add(result, self._space.current)
            with self._lock:
                future.set_result([*map(self._checker.checked, result)])
        else:
            running = self.devices.submit(job, config)
            running.add_done_callback(partial(self._record, future, config))
        return future

    def save_output(self, failure: Failure, candidate: Candidate) -> Failure:
        with self._lock:
            return self._writer.save_output(failure, candidate, None)

    def note(self, measurement: Measurement, timing: Timing) -> None:
        """Learn from a time that was asked for, and pass its warning on."""
        if timing.warning and timing.warning not in self._warned:
            self._warned.add(timing.warning)
            _log.warning("%s: %s", self._space.name, timing.warning)
        self._seconds, self._timed = self._seconds + measurement.seconds, self._timed + 1
        self.longest_seconds = max(self.longest_seconds, measurement.seconds)

    def seconds_for(self, runs: int, builds: int = 0) -> float:
        """Estimate how long so many runs and builds take, at the pace so far."""
        pace, devices = self._seconds / max(self._timed, 1), self.devices
        rounds = math.ceil(runs / devices.device_count)
        return rounds * pace + builds * devices.builders.slowest_seconds

    def _is_whole(self, logged: Measurement) -> bool:
        """The space may have gained a workload since one run timed them all."""
        timing = logged.outcome
        others = self._timed_by_run[logged.workload] - 1
        return isinstance(timing, Failure) or len(timing.others) == others

    def _record(
        self, future: Future[JobResult], config: StageConfig, done: Future[JobResult]
    ) -> None:
        try:
            with self._lock:
                result = [self._with_log(self._checker.checked(m)) for m in done.result()]
                if config.build:
                    result = [replace(m, build=config.build, layout=config.layout) for m in result]
                for measurement in result:
                    self._wrong.note(measurement)
                    for killer in filter(self.devices.faults.is_blamed, measurement.suspects):
                        self._wrong.note_killer(killer, cast(Failure, measurement.outcome))
                self.device_seconds += sum(measurement.seconds for measurement in result)
                self._write(
                    config.stage, [measurement for measurement in result if measurement.was_taken]
                )
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    def _write(self, stage: Stage, taken: Sequence[Measurement]) -> None:
        """A write that failed may have torn its line, so no other may follow it."""
        if self._write_error:
            raise self._write_error
        try:
            if taken:
                self._writer.add(stage, taken)
        except Exception as error:
            self._write_error = error
            raise

    def _with_log(self, measurement: Measurement) -> Measurement:
        if not ((fault := measurement.fault) and fault.output):
            return measurement
        index = None if fault.kind == "build" else measurement.workload
        saved = self._writer.save_output(fault, measurement.candidate, index)
        return replace(measurement, outcome=saved)
