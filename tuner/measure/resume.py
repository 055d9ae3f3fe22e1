"""An earlier run's measurements, each given once in place of a new one."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tuner.records import Candidate, Job, JobResult, Measurement, Stage, Timing
from tuner.space.space import Space
from tuner.store.samples import LogLine


class _Logged(NamedTuple):
    number: int
    result: JobResult


class ResumeCache:
    """Answers jobs from the log of the run that is being resumed."""

    def __init__(self, results: Iterable[tuple[Stage, JobResult]] = ()) -> None:
        self.used = 0  # measurements
        self.history: list[JobResult] = []  # all that was logged, reusable or not
        self._waiting: dict[Stage, dict[Job, deque[_Logged]]] = defaultdict(dict)
        for number, (stage, result) in enumerate(results):
            job = _in_order(_asked(result))
            self._waiting[stage].setdefault(job, deque()).append(_Logged(number, result))

    def has_any(self, stage: Stage) -> bool:
        return bool(self._waiting[stage])

    def has(self, stage: Stage, job: Job) -> bool:
        return self._key(stage, job) is not None

    def take(self, stage: Stage, job: Job) -> JobResult | None:
        """Remove and return a job's logged result, in the job's order, if there is one."""
        if (key := self._key(stage, job)) is None:
            return None
        waiting = self._waiting[stage]
        result = waiting[key].popleft().result
        if not waiting[key]:
            del waiting[key]
        self.used += len(result)
        if len(key) == 1:
            return result
        return sorted(result, key=lambda m: -1 if m.control else job.index(_asked([m])[0]))

    def waiting(self, stage: Stage) -> list[JobResult]:
        """The unused results, in the order that they were measured."""
        every = (entry for queue in self._waiting[stage].values() for entry in queue)
        return [entry.result for entry in sorted(every)]

    def jobs(self, stage: Stage) -> list[Job]:
        return [tuple(_asked(result)) for result in self.waiting(stage)]

    def forget(self, stage: Stage) -> None:
        self._waiting[stage].clear()

    def _key(self, stage: Stage, job: Job) -> Job | None:
        if not (waiting := self._waiting[stage]):
            return None
        if (key := _in_order(job)) in waiting:
            return key
        # A pair that failed at once has one side. Its finalist gets no second chance.
        alone = ((request,) for request in job if (request,) in waiting)
        return next((key for key in alone if any(m.fault for m in waiting[key][0].result)), None)


def resume_cache(space: Space, lines: Sequence[LogLine]) -> ResumeCache:
    results = [(some[0].stage, _result(space, some)) for some in _complete_groups(lines)]
    cache = ResumeCache(entry for entry in results if _is_reusable(entry[1], space.current))
    cache.history = [result for _, result in results]
    return cache


def _in_order(job: Iterable[tuple[Candidate, int]]) -> Job:
    """A rule is a text, and may be paired with a number."""
    return tuple(sorted(job, key=lambda r: ([(isinstance(v, str), v) for v in r[0]], r[1])))


def _complete_groups(lines: Sequence[LogLine]) -> Iterator[Sequence[LogLine]]:
    """The lines that were taken together. A kill can leave the first without the last."""
    for end, line in enumerate(lines, start=1):
        number, count = line.part
        group = lines[max(end - count, 0) : end] if number == count else ()
        if group and [line.part for line in group] == [(n + 1, count) for n in range(count)]:
            yield group


def _result(space: Space, lines: Sequence[LogLine]) -> JobResult:
    """The lines of a run that timed all workloads are one measurement."""
    starts = [number for number, line in enumerate(lines) if not (number and line.same_run)]
    return [_measurement(space, *lines[a:b]) for a, b in pairwise([*starts, len(lines)])]


def _timing(line: LogLine, others: Sequence[LogLine] = ()) -> Timing:
    timed = {other.workload: _timing(other) for other in others}
    return Timing(
        line.samples_us,
        line.check,
        line.plan,
        plan_check=line.plan_check,
        code=line.code,
        metrics=line.metrics,
        tick_us=line.tick_us,
        calls=line.calls,
        others=timed,
    )


def _measurement(space: Space, line: LogLine, *others: LogLine) -> Measurement:
    outcome = line.failure or _timing(line, others)
    candidate = space.candidate(line.candidate)
    return Measurement(
        candidate,
        line.workload,
        line.device,
        outcome,
        line.seconds,
        line.scale,
        line.control,
        line.build,
        line.layout,
        suspects=tuple(map(space.candidate, line.suspects)),
    )


def _is_reusable(result: JobResult, current: Candidate) -> bool:
    """Not a transient failure, nor one of the current candidate, which would end the run again."""
    asked = [measurement for measurement in result if not measurement.control]
    faults = [(m.candidate, fault) for m in (*asked, result[-1]) if (fault := m.fault)]
    return bool(asked) and not any(c == current or f.transient for c, f in faults)


def _asked(result: JobResult) -> list[tuple[Candidate, int]]:
    return [
        (measurement.candidate, measurement.workload)
        for measurement in result
        if not measurement.control
    ]
