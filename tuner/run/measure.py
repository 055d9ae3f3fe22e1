"""Take one stage's measurements: each plan once unless asked, within a budget, and all logged."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from statistics import median
from typing import Self

from tuner.errors import TunerError
from tuner.pool.pool import Workers
from tuner.records import Candidate, Failure, Job, Measurement, Planned, Request, Stage
from tuner.search.memo import Memo
from tuner.space.space import Space
from tuner.verdict.noise import Timer

Times = tuple[float, ...]
Log = Callable[[Stage, Sequence[Measurement]], None]


class Measurer:
    """It starts with the search, on the workloads that are not held out."""

    def __init__(self, space: Space, workers: Workers, log: Log, budget: int | None) -> None:
        self.space, self.lanes, self._workers, self._log = space, workers.lanes, workers, log
        self.workloads = [index for index, each in enumerate(space.workloads) if not each.holdout]
        self.memo, self.count, self._budget = Memo(space.memo), 0, budget or math.inf
        self.timer = Timer()
        self._stage: Stage = "search"
        self._planned: dict[Candidate, Planned | Failure] = {}
        self._checks: dict[int, str | None] = {}
        self._seconds, self._taken = 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(TunerError):  # a dead worker has no builds left
            self._workers.discard()

    def start_confirmation(self, workloads: Sequence[int]) -> None:
        """Forget the search's times and builds."""
        self._workers.discard()
        self._stage, self.workloads = "confirmation", list(workloads)
        self.memo, self.count, self._budget = Memo(self.space.memo), 0, math.inf

    @property
    def room(self) -> float:
        return self._budget - self.count

    @property
    def pace(self) -> float:
        """The seconds that a measurement has taken so far, builds included."""
        return self._seconds / max(self._taken, 1)

    @property
    def current(self) -> Planned:
        [planned] = self.plan([self.space.current])
        if isinstance(planned, Failure):
            raise current_fails(self.space, planned)
        return planned

    def plan(self, candidates: Sequence[Candidate]) -> list[Planned | Failure]:
        if self.space.op is None:
            return [Planned(candidate, None) for candidate in candidates]
        if new := [each for each in dict.fromkeys(candidates) if each not in self._planned]:
            for each, plans in zip(new, self._workers.plan(new), strict=True):
                self._planned[each] = plans if isinstance(plans, Failure) else Planned(each, plans)
        return [self._planned[candidate] for candidate in candidates]

    def known(self, planned: Planned) -> list[float | None]:
        """The times that the memo already holds for this candidate."""
        return [self.memo.time(planned, index) for index in self.workloads]

    def take(
        self, jobs: Sequence[Sequence[Request]], keep: bool = True
    ) -> list[list[float | Failure]]:
        """Each job runs in order on one device, and ends at its first failure.

        The current candidate must meet each workload first, as the others are checked against it.
        Without `keep`, the times stay out of the memo.
        """
        started = time.monotonic()
        plain: list[Job] = [tuple((p.candidate, index) for p, index in job) for job in jobs]
        replies = self._workers.measure(plain)
        self._seconds += time.monotonic() - started
        taken = [each for reply in replies for each in reply if not _spent(each.outcome)]
        self.count, self._taken = self.count + len(taken), self._taken + len(taken)
        self._log(self._stage, taken)
        results = [
            [*map(self._read, job, reply)] for job, reply in zip(jobs, replies, strict=True)
        ]
        for job, outcomes in zip(jobs, results, strict=True):
            for request, outcome in zip(job, outcomes, strict=False):
                if keep and not isinstance(outcome, Failure):
                    self.memo.add(request, outcome)
        return results

    def times(self, batch: Sequence[Planned | Failure]) -> list[Times | Failure]:
        """Typical times, in order. The list ends before the first that the budget cannot cover."""
        failures: dict[Candidate, Failure] = {}
        planned = [each for each in batch if isinstance(each, Planned)]
        # A failure belongs to its candidate, so others that share the plan need another round.
        while jobs := self._jobs([each for each in planned if each.candidate not in failures]):
            for job, outcomes in zip(jobs, self.take(jobs), strict=True):
                if failure := next((each for each in outcomes if isinstance(each, Failure)), None):
                    failures[job[0].planned.candidate] = failure

        results: list[Times | Failure] = []
        for entry in batch:
            if isinstance(entry, Failure):
                results.append(entry)
            elif entry.candidate in failures:
                results.append(failures[entry.candidate])
            else:
                times = tuple(time for time in self.known(entry) if time is not None)
                if len(times) < len(self.workloads):
                    break
                results.append(times)
        return results

    def _jobs(self, batch: Sequence[Planned]) -> list[list[Request]]:
        jobs: list[list[Request]] = []
        claimed: set[Hashable] = set()
        for planned in batch:
            keys = ((self.memo.key(planned, index), index) for index in self.workloads)
            needed = {key: i for key, i in keys if key not in self.memo and key not in claimed}
            if len(claimed) + len(needed) > self.room:
                break
            if needed:
                claimed.update(needed)
                jobs.append([Request(planned, index) for index in needed.values()])
        return jobs

    def _read(self, request: Request, measurement: Measurement) -> float | Failure:
        index, outcome = request.workload, measurement.outcome
        label = self.space.workloads[index].label
        if isinstance(outcome, Failure):
            where = "" if outcome.kind == "build" else f"{label}: "
            failure = Failure(outcome.kind, where + outcome.cause)
        elif outcome.check != (expected := self._checks.setdefault(index, outcome.check)):
            failure = Failure(
                "wrong", f"{label}: its check is {outcome.check!r}, not {expected!r}"
            )
        else:
            self.timer.see(index, self.memo.key(*request), outcome.samples_us)
            return median(outcome.samples_us)
        if request.planned.candidate == self.space.current and not _spent(failure):
            raise current_fails(self.space, failure)
        return failure


def current_fails(space: Space, failure: Failure) -> TunerError:
    return TunerError(f"{space.file}: the current constants fail: {failure}")


def _spent(outcome: object) -> bool:
    return isinstance(outcome, Failure) and outcome.kind == "spent"
