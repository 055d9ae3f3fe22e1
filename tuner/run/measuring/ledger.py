"""Every reply passes here once: from an earlier run, or checked and logged as soon as it comes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Protocol

from tuner.pool.workers import Handling, Workers
from tuner.records import Candidate, Failure, Job, Measurement, Stage
from tuner.run.measuring.readings import Checker
from tuner.run.measuring.recall import Recall, Reply
from tuner.space.space import Space

Rows = Iterable[tuple[Candidate, Mapping[int, float]]]


class Log(Protocol):
    def add(self, stage: Stage, measurements: Sequence[Measurement]) -> None: ...

    def add_times(self, stage: Stage, rows: Rows) -> None: ...

    def filed(self, failure: Failure, candidate: Candidate, workload: int | None) -> Failure:
        """With the path of a log in place of its output."""


class Ledger:
    def __init__(self, space: Space, workers: Workers, log: Log, recall: Recall) -> None:
        self._workers, self._log, self._recall = workers, log, recall
        self._checker, self._lock = Checker(space), Lock()
        self._broken: Exception | None = None

    def start(self, job: Job, handling: Handling) -> Future[Reply]:
        """The reply is logged before the future has it, whatever the driver is doing then."""
        future: Future[Reply] = Future()
        if reply := self._recalled(job, handling):
            future.set_result(reply)
        else:
            started = self._workers.start(job, handling)
            started.add_done_callback(partial(self._settle, future, handling.stage))
        return future

    def take(self, jobs: Sequence[Job], handling: Handling) -> Iterator[Reply]:
        """In order. One lane starts a job only when the last reply has been read."""
        if not self._workers.has_devices:
            return iter(self._in_bulk(jobs, handling))
        futures = (self.start(job, handling) for job in jobs)
        return (each.result() for each in (futures if self._workers.lanes == 1 else [*futures]))

    def add_times(self, stage: Stage, rows: Rows) -> None:
        """Times that came with their plans."""
        if self._recall.has_any(stage):
            recalled = partial(self._recall.reply, stage)
            rows = [(c, {n: t for n, t in r.items() if not recalled(((c, n),))}) for c, r in rows]
        self._log.add_times(stage, [row for row in rows if row[1]])

    def filed(self, failure: Failure, candidate: Candidate) -> Failure:
        with self._lock:
            return self._log.filed(failure, candidate, None)

    def _in_bulk(self, jobs: Sequence[Job], handling: Handling) -> list[Reply]:
        recalled = [self._recalled(job, handling) for job in jobs]
        asked = [job for job, reply in zip(jobs, recalled, strict=True) if not reply]
        replies = [*map(self._checked, self._workers.measure(asked, handling))] if asked else []
        self._add(handling.stage, [each for reply in replies for each in reply])
        new = iter(replies)
        return [reply or next(new) for reply in recalled]

    def _recalled(self, job: Job, handling: Handling) -> Reply | None:
        if (reply := self._recall.reply(handling.stage, job)) is None:
            return None
        self._workers.recall(reply, handling)
        with self._lock:
            return [*map(self._checker.checked, reply)]

    def _settle(self, future: Future[Reply], stage: Stage, started: Future[Reply]) -> None:
        try:
            with self._lock:
                self._add(stage, reply := self._checked(started.result()))
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(reply)

    def _add(self, stage: Stage, reply: Reply) -> None:
        """A write that failed may have torn its line, so no other may follow it."""
        if self._broken:
            raise self._broken
        try:
            if taken := [*filter(was_taken, reply)]:
                self._log.add(stage, taken)
        except Exception as error:
            self._broken = error
            raise

    def _checked(self, reply: Reply) -> Reply:
        return [*map(self._filed, map(self._checker.checked, reply))]

    def _filed(self, measurement: Measurement) -> Measurement:
        outcome = measurement.outcome
        if not (isinstance(outcome, Failure) and outcome.output and outcome.is_fault):
            return measurement
        index = None if outcome.kind == "build" else measurement.workload
        return replace(measurement, outcome=self._log.filed(outcome, measurement.candidate, index))


def was_taken(measurement: Measurement) -> bool:
    return not isinstance(measurement.outcome, Failure) or measurement.outcome.is_fault
