"""One job on one device, with the runs of the current candidate that it takes to trust it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tuner.backends.protocol import BuildRequest
from tuner.pool.levels import Levels
from tuner.pool.seats import Seat
from tuner.pool.worker import Task
from tuner.records import Candidate, Failure, Job, Measurement, Timing

MAX_RUNS = 3  # for one request: a control, the candidate and, if that fails, another control


class Errand(NamedTuple):
    job: Job
    builds: Mapping[Candidate, Any]
    order: Callable[[Candidate], BuildRequest]
    current: Candidate

    def alone(self, seat: Seat) -> list[Measurement]:
        return self._run(seat, [self._task(*each) for each in self.job])

    def frugally(self, seat: Seat, levels: Levels) -> list[Measurement]:
        """With no control, on a device that has timed the current candidate before."""
        return self._scaled(seat, self.alone(seat), levels)

    def among_others(self, seat: Seat, levels: Levels | None) -> list[Measurement]:
        """If the last is a failure of the current candidate, the device may be at fault.

        Pairs bring their own reference, and need no `levels`.
        """
        tasks = []
        for candidate, index in self.job:
            first = candidate == self.current and levels is not None and index not in levels
            if levels is not None and not first and not levels.knows(seat.name, index):
                tasks.append(self._task(self.current, index, control=True))
            tasks.append(self._task(candidate, index))
        taken = self._run(seat, tasks)
        last = taken[-1]
        if is_fault(last) and last.candidate != self.current:
            taken += self._run(seat, [self._task(self.current, last.workload, control=True)])
        return taken if levels is None else self._scaled(seat, taken, levels)

    def _task(self, candidate: Candidate, index: int, control: bool = False) -> Task:
        return Task(self.builds[candidate], self.order(candidate), index, control)

    def _run(self, seat: Seat, tasks: list[Task]) -> list[Measurement]:
        return [replace(each, device=seat.name) for each in seat.call("run", tasks)]

    def _scaled(self, seat: Seat, taken: list[Measurement], levels: Levels) -> list[Measurement]:
        levels.learn(taken, self.current)
        return [
            replace(each, scale=levels.scale(seat.name, each.workload))
            if isinstance(each.outcome, Timing)
            else each
            for each in taken
        ]


def is_fault(measurement: Measurement) -> bool:
    return isinstance(measurement.outcome, Failure) and measurement.outcome.is_fault
