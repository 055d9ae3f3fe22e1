"""One stage's times and metrics. Candidates that give a workload the same plan share them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from statistics import median, median_low

from tuner.records import Candidate, Planned, Request

Key = tuple[int, Hashable]
"""A workload, with a plan or else a candidate."""


class TimingCache:
    """The times of one stage, by workload and by plan or candidate."""

    def __init__(
        self,
        by_plan: bool,
        by_printed_plan: bool,
        planned_metrics: Callable[[Candidate, int], Mapping[str, float]] = lambda *_: {},
    ) -> None:
        """An op's plan is known before a measurement, and a printed one only after the first."""
        self.by_plan, self._by_printed_plan = by_plan, by_printed_plan
        self.history: list[Request] = []
        self.counts: list[int] = []  # the stage's measurements so far, at each entry of `history`
        self._times: dict[int, dict[Hashable, list[float]]] = defaultdict(dict)  # by a key's parts
        self._first_to_print: dict[tuple[int, str], Key] = {}
        self._owners: dict[Key, Key] = {}
        self._planned_metrics = planned_metrics
        self._metric_runs: dict[Key, dict[str, list[float]]] = {}  # always by candidate
        self._first_runs: dict[Key, dict[str, list[float]]] = {}  # of each plan's first candidate
        self.stale: set[Key] = set()  # whose next time replaces those so far

    @property
    def has_printed_plans(self) -> bool:
        return bool(self._first_to_print)

    def key(self, planned: Planned, workload: int) -> Key:
        """The key of a candidate's times on a workload. Unlike `owner`, it never changes."""
        if self.by_plan and planned.plans is not None:
            return workload, planned.plans[workload]
        return workload, planned.candidate

    def owner(self, planned: Planned, workload: int) -> Hashable:
        """The key that first had this plan, as far as is known by now."""
        key = self.key(planned, workload)
        return self._owners.get(key, key)

    def __contains__(self, key: Key) -> bool:
        return key[1] in self._times[key[0]]

    def times(self, planned: Planned, workload: int) -> Sequence[float]:
        """A time for each measurement so far."""
        return self._times[workload].get(self.key(planned, workload)[1], ())

    def time(self, planned: Planned, workload: int) -> float | None:
        """The median time. Of two it is the lower, as a disturbed run is mostly slow."""
        times = self.times(planned, workload)
        return None if not times else times[0] if len(times) == 1 else median_low(times)

    def known(self, planned: Planned, workloads: Sequence[int]) -> list[float | None]:
        return [self.time(planned, workload) for workload in workloads]

    def metric_runs(self, planned: Planned, workload: int) -> Mapping[str, Sequence[float]]:
        """Each metric's value in each of the candidate's own runs."""
        return self._metric_runs.get((workload, planned.candidate), {})

    def metrics(self, planned: Planned, workload: int) -> Mapping[str, float]:
        """Typical values. Until a candidate has run, one with its plan stands in for it."""
        runs = self.metric_runs(planned, workload)
        runs = runs or self._first_runs.get(self.key(planned, workload), {})
        typical = {name: median(values) for name, values in runs.items()}
        return {**self._planned_metrics(planned.candidate, workload), **typical}

    def add_metrics(self, request: Request, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            runs = self._metric_runs.setdefault((request.workload, request.planned.candidate), {})
            runs.setdefault(name, []).append(value)
            self._first_runs.setdefault(self.key(*request), runs)

    def add(self, request: Request, time: float, count: int, printed_plan: str | None) -> None:
        workload, subject = key = self.key(*request)
        table = self._times[workload]
        if printed_plan and self._by_printed_plan and subject not in table:
            owner = self._first_to_print.setdefault((workload, printed_plan), key)
            self._owners[key], table[subject] = owner, table.get(owner[1], [])
        if key in self.stale:
            self.stale.remove(key)
            table.get(subject, []).clear()
        table.setdefault(subject, []).append(time)
        self.history.append(request)
        self.counts.append(count)
