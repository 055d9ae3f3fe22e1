"""Get candidates' times, measuring each plan once, within a budget, and logging every sample."""

import math
from collections.abc import Callable, Hashable, Sequence
from statistics import median
from typing import NamedTuple

from tuner.pool.pool import Workers
from tuner.pool.worker import Plans
from tuner.records import Candidate, Failure, Job, Measurement
from tuner.space.space import Space

Times = tuple[float, ...]


class Planned(NamedTuple):
    candidate: Candidate
    plans: Plans | None  # None where the space has no op


class Measurer:
    """One stage's measurements on some workloads. No stage sees another's."""

    def __init__(
        self,
        space: Space,
        workers: Workers,
        workloads: Sequence[int],
        log: Callable[[Sequence[Measurement]], None],
        budget: int | None = None,
    ) -> None:
        self.space, self.workloads, self.count = space, workloads, 0
        self._workers, self._log, self._budget = workers, log, budget or math.inf
        self._memo: dict[Hashable, float] = {}
        self._checks: dict[int, str | None] = {}

    def plan(self, candidates: Sequence[Candidate]) -> list[Planned | Failure]:
        if self.space.op is None:
            return [Planned(candidate, None) for candidate in candidates]
        return [
            plans if isinstance(plans, Failure) else Planned(candidate, plans)
            for candidate, plans in zip(candidates, self._workers.plan(candidates), strict=True)
        ]

    def known(self, planned: Planned) -> list[float | None]:
        """The times that the memo already holds for this candidate."""
        return [self._memo.get(self._key(planned, index)) for index in self.workloads]

    def times(self, batch: Sequence[Planned | Failure]) -> list[Times | Failure]:
        """Typical times, in order. The list ends before the first that the budget cannot cover.

        The current candidate must come first of all, as the others are checked against it.
        """
        failures: dict[Candidate, Failure] = {}
        planned = {each.candidate: each for each in batch if isinstance(each, Planned)}
        # A failure belongs to its candidate, so others that share the plan need another round.
        while jobs := self._jobs([p for p in planned.values() if p.candidate not in failures]):
            measured = [each for reply in self._workers.measure(jobs) for each in reply]
            self.count += len(measured)
            self._log(measured)
            for each in measured:
                if failure := self._remember(planned[each.candidate], each):
                    failures.setdefault(each.candidate, failure)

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

    def _key(self, planned: Planned, index: int) -> Hashable:
        if planned.plans is None or not self.space.memo:
            return index, planned.candidate
        return index, planned.plans[index]

    def _jobs(self, batch: Sequence[Planned]) -> list[Job]:
        jobs: list[Job] = []
        claimed: set[Hashable] = set()
        for planned in batch:
            keys = ((self._key(planned, index), index) for index in self.workloads)
            needed = {key: i for key, i in keys if key not in self._memo and key not in claimed}
            if self.count + len(claimed) + len(needed) > self._budget:
                break
            if needed:
                claimed.update(needed)
                jobs.append(Job(planned.candidate, tuple(needed.values())))
        return jobs

    def _remember(self, planned: Planned, measurement: Measurement) -> Failure | None:
        index, outcome = measurement.workload, measurement.outcome
        label = self.space.workloads[index].label
        if isinstance(outcome, Failure):
            where = "" if outcome.kind == "build" else f"{label}: "
            return Failure(outcome.kind, where + outcome.cause)
        if outcome.check != (expected := self._checks.setdefault(index, outcome.check)):
            return Failure("wrong", f"{label}: its check is {outcome.check!r}, not {expected!r}")
        self._memo[self._key(planned, index)] = median(outcome.samples_us)
        return None
