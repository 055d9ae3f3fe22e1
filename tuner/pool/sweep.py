"""Plan candidates that come in a fixed order, and time each new plan while it is at hand."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tuner.backends.protocol import FARTHEST_US, Backend
from tuner.errors import InputError
from tuner.op.variant import Tiling
from tuner.pool.planner import Checked, Planner
from tuner.records import Candidate, Failure, Plans


class Swept(NamedTuple):
    """`times` are this candidate's own, by workload. One counts only once the driver takes it."""

    plans: Plans | Failure
    times: Mapping[int, float]


class Reply(NamedTuple):
    """Most plans repeat, so a worker sends each once, and from then on its number."""

    new_plans: list[tuple[Any, ...]]
    rows: list[tuple[list[Any] | Failure, dict[int, float]]]


class Sweeper:
    """One worker's part. The first candidate of all to have a plan is the first here too."""

    def __init__(self, backend: Backend[Any], timed: Collection[int]) -> None:
        self._backend, self._space, self._timed = backend, backend.space, frozenset(timed)
        self._planner = Planner(backend.space)
        self._numbers: list[dict[Any, int]] = [{} for _ in backend.space.workloads]
        self._sent = 0

    def sweep(self, candidates: Sequence[Candidate]) -> Reply:
        reply = Reply([], [])
        for candidate in candidates:
            if isinstance(checked := self._planner.check(candidate), Failure):
                reply.rows.append((checked, {}))
                continue
            plans = checked.plain
            numbers = [*map(dict.get, self._numbers, plans)]
            new = [index for index, number in enumerate(numbers) if number is None]
            for index in new:
                numbers[index] = self._numbers[index][plans[index]] = self._sent
                reply.new_plans.append(plans[index])
                self._sent += 1
            wanted = self._timed.intersection(new) if self._space.memo else self._timed
            reply.rows.append((numbers, self._times(checked, wanted)))
        return reply

    def _times(self, checked: Checked, wanted: Collection[int]) -> dict[int, float]:
        """Trouble is left out, for a measurement to find and to report."""
        variant, plans, inputs = checked
        workloads, times = self._space.workloads, {}
        for index in wanted:
            tiling = Tiling(plans[index], *inputs[index])
            try:
                time = self._backend.time_of(variant, tiling, workloads[index])
            except (InputError, ArithmeticError):
                continue
            if time is not None and 1 / FARTHEST_US < time < FARTHEST_US:
                times[index] = float(time)
        return times


class Reader:
    """Takes every reply of one sweeper, in order."""

    def __init__(self) -> None:
        self._plans: list[tuple[Any, ...]] = []

    def read(self, reply: Reply) -> list[Swept]:
        self._plans += reply.new_plans
        plan = self._plans.__getitem__
        return [
            Swept(row if isinstance(row, Failure) else tuple(map(plan, row)), times)
            for row, times in reply.rows
        ]
