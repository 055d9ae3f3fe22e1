"""Take one stage's measurements: each plan once unless asked, within a budget, and all logged."""

import logging
import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from itertools import tee
from statistics import median
from typing import NamedTuple

from tuner.noise import Timer
from tuner.pool.sweep import Swept
from tuner.pool.workers import Handling, Workers
from tuner.records import Candidate, Failure, Job, Measurement, Planned, Plans, Request
from tuner.run.clock import OutOfTime
from tuner.run.measuring.ledger import Ledger, Log, was_taken
from tuner.run.measuring.readings import current_fails, decisive, located
from tuner.run.measuring.recall import Recall, Reply
from tuner.search.memo import Memo
from tuner.space.space import Space

Times = tuple[float, ...]
Outcomes = list[float | Failure]
TimedBatches = Iterator[tuple[Sequence[Candidate], list[Times | Failure]]]
"""Batches of candidates, each with its times."""

_log = logging.getLogger(__name__)


class Seen(NamedTuple):
    """What one stage has measured and planned."""

    memo: Memo
    counts: Sequence[int]
    workloads: Sequence[int]
    planned: Mapping[Candidate, Planned | Failure]


class Measurer:
    """It starts with the search, on the workloads that are not held out."""

    def __init__(
        self,
        space: Space,
        workers: Workers,
        log: Log,
        budget: int | None,
        recall: Recall | None = None,
    ) -> None:
        self.space, self.workers, self.recall = space, workers, recall or Recall()
        self._ledger = Ledger(space, workers, log, self.recall)
        self.workloads = [index for index, each in enumerate(space.workloads) if not each.holdout]
        self.memo, self.count, self._budget = Memo(space.memo, space.memo), 0, budget or math.inf
        self.timer, self.handling = Timer(), Handling()
        self.longest_run = 0.0
        self.counts: list[int] = []  # `count` as it was at each entry of the memo's history
        self._planned: dict[Candidate, Planned | Failure] = {}
        self._seconds, self._timed = 0.0, 0
        self._warned: set[str] = set()

    def start_confirmation(self, workloads: Sequence[int], deadline: float) -> None:
        """Forget the search's times and builds."""
        self.workers.discard()
        self.handling, self.workloads = Handling(False, (), deadline), list(workloads)
        # A Python port can drift from the C++ that is built, so there its plans prove nothing.
        self.memo = Memo(self.space.memo and self.space.tree is None, self.space.memo)
        self.count, self.counts, self._budget = 0, [], math.inf

    @property
    def seen(self) -> Seen:
        return Seen(self.memo, self.counts, self.workloads, self._planned)

    @property
    def room(self) -> float:
        return self._budget - self.count

    def seconds_for(self, runs: int, builds: int = 0) -> float:
        """At the pace so far."""
        pace, workers = self._seconds / max(self._timed, 1), self.workers
        return math.ceil(runs / workers.devices) * pace + builds * workers.build_seconds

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
            self._remember(new, self.workers.plan(new))
        return [self._planned[candidate] for candidate in candidates]

    def known(self, planned: Planned) -> list[float | None]:
        """The times that the memo already holds for this candidate."""
        return self.memo.known(planned, self.workloads)

    def build(self, candidate: Candidate) -> Failure | None:
        failure = self.workers.build(candidate, self.handling)
        if failure and failure.kind == "cut":
            raise OutOfTime
        return failure and self._ledger.filed(failure, candidate)

    def test(self, candidate: Candidate) -> Failure | None:
        failure = self.workers.test(candidate, self.handling)
        return failure and self._ledger.filed(failure, candidate)

    def keep(self, candidates: Collection[Candidate]) -> None:
        self.workers.keep({self.space.current, *candidates}, self.handling)

    def is_at_hand(self, planned: Planned) -> bool:
        return self.workers.is_at_hand(planned.candidate, self.handling)

    def start(self, job: Sequence[Request]) -> Future[Reply]:
        """Its reply goes to `read`."""
        return self._ledger.start(_plain(job), self.handling)

    def take(self, jobs: Sequence[Sequence[Request]], keep: bool = True) -> list[Outcomes]:
        """Each job runs in order on one device, and ends at its first failure."""
        return self.read(jobs, self._ledger.take([*map(_plain, jobs)], self.handling), keep)

    def read(
        self, jobs: Sequence[Sequence[Request]], replies: Iterable[Reply], keep: bool = True
    ) -> list[Outcomes]:
        """Without `keep`, the times stay out of the memo."""
        results = []
        for job, reply in zip(jobs, replies, strict=True):
            self.count += sum(map(was_taken, reply))
            pairs = zip(job, decisive(reply), strict=False)
            results.append([self._outcome(*pair, keep) for pair in pairs])
        if any(isinstance(last, Failure) and last.kind == "cut" for *_, last in results):
            raise OutOfTime
        return results

    def is_recalled(self, request: Request) -> bool:
        return self.recall.has(self.handling.stage, _plain([request]))

    def times(self, batch: Sequence[Planned | Failure]) -> list[Times | Failure]:
        """Typical times, in order. The list ends before the first that the budget cannot cover."""
        failures: dict[Candidate, Failure] = {}
        planned = [each for each in batch if isinstance(each, Planned)]
        # A failure belongs to its candidate, so others that share the plan need another round.
        while jobs := self._jobs([each for each in planned if each.candidate not in failures]):
            for job, outcome in self._last_outcomes(jobs):
                if isinstance(outcome, Failure):
                    failures.setdefault(job[0].planned.candidate, outcome)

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

    def sweep(self, batches: Iterable[Sequence[Candidate]]) -> TimedBatches:
        """Each batch with its `times`. The workers run ahead, so none may depend on a result."""
        if self.space.op is None:
            yield from ((batch, self.times(self.plan(batch))) for batch in batches)
            return
        ours, theirs = tee(batches)
        replies = self.workers.sweep(theirs, self.workloads, self.handling)
        for batch, swept in zip(ours, replies, strict=True):
            self._remember(batch, [each.plans for each in swept])
            planned = self.plan(batch)
            results = self._accept(planned, swept)
            results += self.times(planned[len(results) :])
            yield batch, results
            if len(results) < len(batch):  # later ones would rest on times that were never taken
                return

    def _last_outcomes(
        self, jobs: Sequence[Sequence[Request]]
    ) -> Iterator[tuple[Sequence[Request], float | Failure]]:
        """A device takes a long job one request at a time, so that a kill loses only one."""
        together, workers = [], self.workers
        for job in jobs:
            if workers.devices > 1 or not (workers.has_devices or self.is_recalled(job[0])):
                together.append(job)
                continue
            for request in job:
                [[outcome]] = self.take([[request]])
                if isinstance(outcome, Failure):
                    break
            yield job, outcome
        yield from zip(together, (each[-1] for each in self.take(together)), strict=True)

    def _remember(self, candidates: Sequence[Candidate], every: Sequence[Plans | Failure]) -> None:
        for each, plans in zip(candidates, every, strict=True):
            self._planned[each] = plans if isinstance(plans, Failure) else Planned(each, plans)

    def _accept(
        self, batch: Sequence[Planned | Failure], swept: Sequence[Swept]
    ) -> list[Times | Failure]:
        """What `times` would give, count and log, as far as the offers and the budget reach."""
        results: list[Times | Failure] = []
        rows, memo = [], self.memo
        for entry, (_, times, firsts) in zip(batch, swept, strict=True):
            if isinstance(entry, Failure):
                results.append(entry)
                continue
            if times is None:
                break
            offered = ((self.workloads[place], times[place]) for place in firsts)
            taken = {index: time for index, time in offered if not memo.times(entry, index)}
            if len(taken) > self.room:
                break
            for index, time in taken.items():
                memo.add(Request(entry, index), time)
            self.count += len(taken)
            self.counts += [self.count] * len(taken)
            rows.append((entry.candidate, taken))
            results.append(times)
        self._ledger.add_times(self.handling.stage, rows)
        return results

    def _jobs(self, batch: Sequence[Planned]) -> list[list[Request]]:
        jobs: list[list[Request]] = []
        claimed: set[Hashable] = set()
        for planned in batch:
            keys = ((self.memo.key(planned, index), index) for index in self.workloads)
            needed = {key: i for key, i in keys if key not in self.memo and key not in claimed}
            if len(claimed) + len(needed) > self.room:
                break
            claimed.update(needed)
            if requests := [Request(planned, index) for index in needed.values()]:
                jobs += [[each] for each in requests] if self.workers.devices > 1 else [requests]
            if jobs and planned.candidate == self.space.current and self.workers.devices > 1:
                break  # replies are checked as they come, and the others against its own
        return jobs

    def _outcome(self, request: Request, measurement: Measurement, keep: bool) -> float | Failure:
        outcome = measurement.outcome
        if isinstance(outcome, Failure):
            failure = located(self.space, measurement, outcome)
            if measurement.candidate == self.space.current and failure.is_fault:
                raise current_fails(self.space, failure)
            return failure
        if outcome.warning and outcome.warning not in self._warned:
            self._warned.add(outcome.warning)
            _log.warning("%s: %s", self.space.name, outcome.warning)
        self._seconds, self._timed = self._seconds + measurement.seconds, self._timed + 1
        self.longest_run = max(self.longest_run, measurement.seconds)
        self.timer.see(request.workload, self.memo.key(*request), outcome.samples_us)
        time = median(outcome.samples_us) * measurement.scale
        if keep:
            self.memo.add(request, time, outcome.plan)
            self.counts.append(self.count)
        return time


def _plain(job: Sequence[Request]) -> Job:
    return tuple((planned.candidate, index) for planned, index in job)
