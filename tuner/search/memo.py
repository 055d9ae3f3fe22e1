"""One stage's times. Candidates that give a workload the same plan share them."""

from collections.abc import Hashable, Sequence
from statistics import median_low

from tuner.records import Planned, Request


class Memo:
    def __init__(self, by_plan: bool) -> None:
        self.by_plan = by_plan
        self.history: list[Request] = []
        self._times: dict[Hashable, list[float]] = {}

    def key(self, planned: Planned, workload: int) -> Hashable:
        if self.by_plan and planned.plans is not None:
            return workload, planned.plans[workload]
        return workload, planned.candidate

    def __contains__(self, key: Hashable) -> bool:
        return key in self._times

    def times(self, planned: Planned, workload: int) -> Sequence[float]:
        """One for each measurement."""
        return self._times.get(self.key(planned, workload), ())

    def time(self, planned: Planned, workload: int) -> float | None:
        """The typical one. Of two it is the lower, as a disturbed run is mostly a slow one."""
        times = self._times.get(self.key(planned, workload))
        return None if times is None else times[0] if len(times) == 1 else median_low(times)

    def add(self, request: Request, time: float) -> None:
        self._times.setdefault(self.key(*request), []).append(time)
        self.history.append(request)
