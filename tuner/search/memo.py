"""One stage's times. Candidates that give a workload the same plan share them."""

from collections.abc import Hashable, Sequence
from statistics import median_low

from tuner.records import Planned, Request


class Memo:
    def __init__(self, by_plan: bool, by_printed_plan: bool) -> None:
        """An op's plan is known before a measurement, and a printed one only after the first."""
        self.by_plan, self._by_printed_plan = by_plan, by_printed_plan
        self.history: list[Request] = []
        self._times: dict[Hashable, list[float]] = {}
        self._first_to_print: dict[tuple[int, str], Hashable] = {}
        self._owners: dict[Hashable, Hashable] = {}

    @property
    def has_printed_plans(self) -> bool:
        return bool(self._first_to_print)

    def key(self, planned: Planned, workload: int) -> Hashable:
        """It never changes."""
        if self.by_plan and planned.plans is not None:
            return workload, planned.plans[workload]
        return workload, planned.candidate

    def owner(self, planned: Planned, workload: int) -> Hashable:
        """The key that first had this plan, as far as is known by now."""
        key = self.key(planned, workload)
        return self._owners.get(key, key)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._times

    def times(self, planned: Planned, workload: int) -> Sequence[float]:
        """One for each measurement."""
        return self._times.get(self.key(planned, workload), ())

    def time(self, planned: Planned, workload: int) -> float | None:
        """The typical one. Of two it is the lower, as a disturbed run is mostly a slow one."""
        times = self._times.get(self.key(planned, workload))
        return None if times is None else times[0] if len(times) == 1 else median_low(times)

    def add(self, request: Request, time: float, printed_plan: str | None = None) -> None:
        key = self.key(*request)
        if key not in self._times and printed_plan and self._by_printed_plan:
            owner = self._first_to_print.setdefault((request.workload, printed_plan), key)
            self._owners[key], self._times[key] = owner, self._times.get(owner, [])
        self._times.setdefault(key, []).append(time)
        self.history.append(request)
