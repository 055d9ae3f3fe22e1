"""An earlier run's measurements, each given once in place of a new one."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tuner.records import Candidate, Failure, Job, Measurement, Stage, Timing
from tuner.space.space import Space
from tuner.store.samples import LogLine

Reply = list[Measurement]

# What befell the machine says nothing of the candidate that was in flight.
MISHAP = re.compile(
    r"killed by SIG(TERM|KILL|INT|HUP)|workers kept dying|No space left|quota exceeded"
    r"|Read-only file system|it did not start"
)


class _Taken(NamedTuple):
    number: int
    reply: Reply


class Recall:
    def __init__(self, replies: Iterable[tuple[Stage, Reply]] = ()) -> None:
        self.used = 0  # measurements
        self._waiting: dict[Stage, dict[Job, deque[_Taken]]] = defaultdict(dict)
        for number, (stage, reply) in enumerate(replies):
            job = tuple(sorted(_asked(reply)))
            self._waiting[stage].setdefault(job, deque()).append(_Taken(number, reply))

    def has_any(self, stage: Stage) -> bool:
        return bool(self._waiting[stage])

    def has(self, stage: Stage, job: Job) -> bool:
        return self._key(stage, job) is not None

    def reply(self, stage: Stage, job: Job) -> Reply | None:
        """A pair comes in the job's order. A coin chose the one that it ran in."""
        if (key := self._key(stage, job)) is None:
            return None
        waiting = self._waiting[stage]
        reply = waiting[key].popleft().reply
        if not waiting[key]:
            del waiting[key]
        self.used += len(reply)
        if len(key) == 1:
            return reply
        return sorted(reply, key=lambda m: -1 if m.control else job.index(_asked([m])[0]))

    def waiting(self, stage: Stage) -> list[Reply]:
        """In the order that they were taken."""
        every = (each for queue in self._waiting[stage].values() for each in queue)
        return [each.reply for each in sorted(every)]

    def jobs(self, stage: Stage) -> list[Job]:
        return [tuple(_asked(reply)) for reply in self.waiting(stage)]

    def forget(self, stage: Stage) -> None:
        self._waiting[stage].clear()

    def _key(self, stage: Stage, job: Job) -> Job | None:
        if not (waiting := self._waiting[stage]):
            return None
        if (key := tuple(sorted(job))) in waiting:
            return key
        # A pair that failed at once has one side. Its finalist gets no second chance.
        alone = ((each,) for each in job if (each,) in waiting)
        return next((key for key in alone if any(map(_fault, waiting[key][0].reply))), None)


def recall_of(space: Space, lines: Sequence[LogLine]) -> Recall:
    replies = ((some[0].stage, [_measurement(space, e) for e in some]) for some in _whole(lines))
    return Recall(each for each in replies if _holds(each[1], space.current))


def _whole(lines: Sequence[LogLine]) -> Iterator[Sequence[LogLine]]:
    """The lines that were taken together. A kill can leave the first without the last."""
    for end, line in enumerate(lines, start=1):
        number, count = line.part
        group = lines[max(end - count, 0) : end] if number == count else ()
        if group and [each.part for each in group] == [(n + 1, count) for n in range(count)]:
            yield group


def _measurement(space: Space, line: LogLine) -> Measurement:
    outcome = line.failure or Timing(line.samples_us, line.check, line.plan)
    candidate = tuple(line.candidate[key] for key in space.keys)
    return Measurement(
        candidate, line.workload, line.device, outcome, line.seconds, line.scale, line.control
    )


def _holds(reply: Reply, current: Candidate) -> bool:
    """A failure of the current candidate ended the run, which would only end again."""
    asked = [each for each in reply if not each.control]
    faults = [(m.candidate, fault) for m in (*asked, reply[-1]) if (fault := _fault(m))]
    return bool(asked) and not any(c == current or MISHAP.search(f.cause) for c, f in faults)


def _asked(reply: Reply) -> list[tuple[Candidate, int]]:
    return [(each.candidate, each.workload) for each in reply if not each.control]


def _fault(measurement: Measurement) -> Failure | None:
    return measurement.outcome if isinstance(measurement.outcome, Failure) else None
