"""Plan candidates that come in a fixed order, and time each new plan while it is at hand."""

from collections.abc import Sequence
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.backends.protocol import FARTHEST_US, Backend
from tuner.errors import InputError
from tuner.op.lockstep import Apart, allows_lockstep
from tuner.op.syntax import nodes_of
from tuner.op.variant import Tiling, Variant
from tuner.pool.collector import seldom_collected
from tuner.pool.planner import Planner
from tuner.pool.together import Group, Together
from tuner.records import Candidate, Failure, Plans


class Swept(NamedTuple):
    """A time counts only once the driver takes it."""

    plans: Plans | Failure
    times: tuple[float, ...] | None = None  # of the timed workloads, if it has them all
    firsts: Sequence[int] = ()  # the places of those that no earlier candidate of its worker had


class Reply(NamedTuple):
    """Most plans repeat, so a worker sends each once, with its time, and then only its number."""

    new_plans: list[tuple[Any, ...]]
    new_times: list[float]  # NaN for none
    numbers: NDArray[np.int32]  # by candidate and workload
    failures: dict[int, Failure]


class Sweeper:
    """One worker's part."""

    def __init__(self, backend: Backend[Any], timed: Sequence[int]) -> None:
        self._backend, self._space, self._timed = backend, backend.space, frozenset(timed)
        self._planner = Planner(space := backend.space)
        self._numbers: list[dict[Any, int]] = [{} for _ in space.workloads]
        self._sent = 0
        # Without the memo, the work reads the constants, so each candidate has to be run alone.
        sources = space.op.sources.values() if space.op and space.memo else ()
        self._lockstep = allows_lockstep(nodes_of(sources))

    @seldom_collected()
    def sweep(self, candidates: Sequence[Candidate]) -> Reply:
        shape = len(candidates), len(self._space.workloads)
        reply = Reply([], [], np.zeros(shape, dtype=np.int32), {})
        done = self._together(candidates, reply) if self._lockstep else set()
        for row, candidate in enumerate(candidates):
            if row not in done:
                self._alone(row, candidate, reply)
        return reply

    def _together(self, candidates: Sequence[Candidate], reply: Reply) -> set[int]:
        """Returns the rows that have every plan."""
        together, rows = Together(self._planner, candidates), tuple(range(len(candidates)))
        for index in range(len(self._space.workloads)):
            groups = together.groups(rows, index)
            for group in groups:
                reply.numbers[group.rows, index] = self._numbers_of(group, index, reply)
            rows = tuple(sorted(row for group in groups for row in group.rows))
        return set(rows)

    def _numbers_of(self, group: Group, index: int, reply: Reply) -> list[int]:
        def add(plan: tuple[Any, ...]) -> int:
            tiling = Tiling(group.plan._make(plan), *group.inputs)
            return self._add(group.variant, tiling, index, reply)

        known = self._numbers[index].get
        return [add(plan) if (n := known(plan)) is None else n for plan in group.plans()]

    def _alone(self, row: int, candidate: Candidate, reply: Reply) -> None:
        if isinstance(checked := self._planner.check(candidate), Failure):
            reply.failures[row] = checked
            return
        variant, plans, inputs = checked
        numbers: list[Any] = [*map(dict.get, self._numbers, plans)]
        for index, number in enumerate(numbers):
            if number is None:
                tiling = Tiling(plans[index], *inputs[index])
                numbers[index] = self._add(variant, tiling, index, reply)
        reply.numbers[row] = numbers

    def _add(self, variant: Variant, tiling: Tiling, index: int, reply: Reply) -> int:
        plan, number = tuple(tiling.plan), self._sent
        if self._space.memo:
            self._numbers[index][plan] = number
        self._sent += 1
        reply.new_plans.append(plan)
        reply.new_times.append(self._time(variant, tiling, index) if index in self._timed else nan)
        return number

    def _time(self, variant: Variant, tiling: Tiling, index: int) -> float:
        """Trouble is left for a measurement to find and to report."""
        try:
            time = self._backend.time_of(variant, tiling, self._space.workloads[index])
        except (Apart, InputError, ArithmeticError):
            return nan
        return time if time is not None and 1 / FARTHEST_US < time < FARTHEST_US else nan


class Reader:
    """Takes every reply of one sweeper, in order."""

    def __init__(self, timed: Sequence[int]) -> None:
        self._timed = list(timed)
        self._plans: list[tuple[Any, ...]] = []
        self._times: list[float] = []
        self._unseen: set[int] = set()  # the numbers that no candidate with all its times has had

    def read(self, reply: Reply) -> list[Swept]:
        first = len(self._plans)
        self._plans += reply.new_plans
        self._times += reply.new_times
        self._unseen.update(n for n in range(first, len(self._times)) if not isnan(self._times[n]))
        rows = zip(reply.numbers.tolist(), reply.numbers[:, self._timed].tolist(), strict=True)
        return [
            Swept(reply.failures[row]) if row in reply.failures else self._swept(*numbers)
            for row, numbers in enumerate(rows)
        ]

    def _swept(self, numbers: list[int], timed: list[int]) -> Swept:
        plans = tuple(map(self._plans.__getitem__, numbers))
        times = tuple(map(self._times.__getitem__, timed))
        if isnan(sum(times)):
            return Swept(plans)
        unseen = self._unseen.intersection(timed)
        self._unseen -= unseen
        return Swept(
            plans, times, [n for n, each in enumerate(timed) if each in unseen] if unseen else ()
        )
