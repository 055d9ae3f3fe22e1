"""Follow how fast each device is, so that the search's times stay comparable.

A device whose speed has changed counts as a new one: its times get their own scale, and those
that it took since its last control are stale.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import exp, inf, log, log1p
from operator import attrgetter, itemgetter
from statistics import median, median_low
from threading import RLock
from typing import NamedTuple

from tuner.records import Candidate, Measurement, Timing

# Two log times differ beyond so many typical steps between repeats, within these bounds.
_STEPS, _SAME_LOG_TIME, _LARGE_CHANGE = 3, 0.05, 0.12
_STEPS_TO_TRUST = 12  # from so many on, the noise alone sets the upper bound
_MAX_CONTROLS = 3  # so many in a row show a change, and fewer may be outliers
_RUNS_PER_CONTROL = 14  # on average, while times differ from the current one
_MAX_SAVED = 2  # controls that were not needed, for when they are
_MIN_GAP, _MAX_GAP = 5, 20  # runs between two controls: just after a change, and at any time


class Stale(NamedTuple):
    measurement: Measurement
    promising: bool  # it gains, if the change came where it most likely did


class _Time(NamedTuple):
    workload: int
    us: float


@dataclass
class _Period:
    """One device, for as long as its speed holds."""

    times: dict[int, list[float]] = field(default_factory=dict)  # the current ones, by workload
    expected: dict[int, float] = field(default_factory=dict)  # from the period before, if any
    trusted: set[int] = field(default_factory=set)  # where that needs no control
    unchecked: list[tuple[float, Measurement]] = field(default_factory=list)  # with log ratios
    checked: list[float] = field(default_factory=list)  # the latest log ratios before those
    latest: dict[int, float] = field(default_factory=dict)  # since the last other candidate
    runs: int = 0
    credit: float = 1  # in controls

    def typical(self, workload: int) -> float | None:
        own = self.times.get(workload)
        return median_low(own) if own else self.expected.get(workload)

    @property
    def best_known(self) -> int:
        return max(self.times, key=lambda workload: len(self.times[workload]))

    def deviations(self, times: Iterable[_Time]) -> list[float]:
        return [log(us / median_low(self.times[n])) for n, us in times if n in self.times]


class DeviceBaselines:
    """The current candidate's time on each device. A search's times count only against that."""

    def __init__(self, one_device: bool, max_slowdown: float) -> None:
        self._one_device, self._guard = one_device, log1p(max_slowdown)
        self._periods: dict[str, _Period] = defaultdict(_Period)  # each device's latest
        self._references: dict[int, list[float]] = {}  # the times of each workload's first period
        self._steps: list[float] = []  # between repeats that no other candidate parted
        self._tolerance = _SAME_LOG_TIME
        self._stale: list[Stale] = []
        self._lock = RLock()

    def __contains__(self, workload: int) -> bool:
        return workload in self._references

    def add(self, measurements: Iterable[Measurement], current: Candidate) -> None:
        """Take in one job's result."""
        with self._lock:
            for device, group in groupby(measurements, attrgetter("device")):
                if device is not None:
                    taken = [*group]
                    self._add_controls(device, _times_of(taken, current))
                    self._add_others(device, [m for m in taken if m.candidate != current])

    def has(self, device: str, workload: int) -> bool:
        with self._lock:
            return self._periods[device].typical(workload) is not None

    def is_reliable(self, device: str, workload: int) -> bool:
        """A time that no other bears out may be an outlier, which would flatter all candidates."""
        with self._lock:
            period = self._periods[device]
            if not (own := period.times.get(workload)):
                return workload in period.trusted
            if workload in period.trusted or (self._one_device and not period.expected):
                return True
            every = [t for other in self._periods.values() for t in other.times.get(workload, ())]
            every += [period.expected[workload]] if workload in period.expected else []
            near = sum(abs(log(time / median_low(own))) < self._tolerance for time in every)
            return near > 1 or len(own) >= _MAX_CONTROLS

    def scale(self, device: str, workload: int) -> float:
        """What makes a time there, now, comparable with the workload's first."""
        with self._lock:
            typical = self._periods[device].typical(workload)
            return median_low(self._references[workload]) / typical if typical else 1

    def due(self, device: str, last: bool) -> int | None:
        """The workload for a control, if the device needs one now. `last` spares none."""
        with self._lock:
            period = self._periods[device]
            gap = min(max(period.runs / 2, _MIN_GAP), _MAX_GAP) if period.expected else _MAX_GAP
            differs = any(abs(ratio) > self._tolerance for ratio, _ in period.unchecked)
            due = len(period.unchecked) >= gap or (differs and (last or period.credit >= 1))
            return period.best_known if due and period.times else None

    def in_doubt(self, taken: Sequence[Measurement], current: Candidate) -> int | None:
        """The workload for one more control, if those of this job may show a change."""
        with self._lock:
            period = self._periods[taken[-1].device or ""]
            deviations = period.deviations(_times_of(taken, current))
            doubt = len(deviations) < _MAX_CONTROLS and self._change(deviations)
            return period.best_known if doubt else None

    def take_stale(self) -> list[Stale]:
        """The times since found stale that may matter, the most promising first."""
        with self._lock:
            stale, self._stale = self._stale, []
            return stale

    def _change(self, deviations: Sequence[float]) -> float:
        """The change in the log time, if the latest controls all show one."""
        latest = deviations[-_MAX_CONTROLS:]
        shown = latest and (min(latest) > self._tolerance or max(latest) < -self._tolerance)
        return median(latest) if shown else 0

    def _add_controls(self, device: str, times: Sequence[_Time]) -> None:
        period = self._periods[device]
        deviations = period.deviations(times)
        if self._change(deviations):
            self._learn_noise(period, times)  # it may explain them
            period.latest.clear()
            if change := self._change(deviations):
                period = self._periods[device] = self._after(device, change)
        else:
            self._learn_noise(period, times)
        if deviations and period.unchecked:
            period.checked = [*period.checked, *(r for r, _ in period.unchecked)][-_MAX_GAP:]
            period.unchecked.clear()
            period.credit = max(period.credit - 1, 0)
        for workload, us in times:
            period.times.setdefault(workload, []).append(us)
            self._references.setdefault(workload, period.times[workload])

    def _learn_noise(self, period: _Period, times: Sequence[_Time]) -> None:
        for workload, us in times:
            if workload in period.latest:
                self._steps.append(abs(log(us / period.latest[workload])))
                noise = _STEPS * median(self._steps)
                most = _LARGE_CHANGE if len(self._steps) < _STEPS_TO_TRUST else inf
                self._tolerance = min(max(noise, _SAME_LOG_TIME), most)
            period.latest[workload] = us

    def _after(self, device: str, change: float) -> _Period:
        """A small change is taken to hold for every workload. A large one is measured on each."""
        old, small = self._periods[device], abs(change) < _LARGE_CHANGE
        # A time may matter if it may be inside the guard. If it is the only one, it has to gain.
        bar = self._guard + self._tolerance if len(self._references) > 1 else -small * abs(change)
        ratios = [ratio for ratio, _ in old.unchecked]
        rows = zip(_corrected(old.checked, ratios, change), old.unchecked, strict=True)
        for likely, (ratio, taken) in sorted(rows, key=itemgetter(0)):
            if min(ratio, ratio - change) < bar:
                self._stale.append(Stale(taken, likely < -self._tolerance / 2))
        expected = {n: us * exp(change) for n in self._references if (us := old.typical(n))}
        trusted = {n for n in expected if small and self.is_reliable(device, n)}
        return _Period(expected=expected, trusted=trusted, credit=_MAX_SAVED)

    def _add_others(self, device: str, taken: Sequence[Measurement]) -> None:
        period = self._periods[device]
        for measurement in taken:
            timing, typical = measurement.outcome, period.typical(measurement.workload)
            if typical and isinstance(timing, Timing) and not measurement.control:
                period.unchecked.append((log(median(timing.samples_us) / typical), measurement))
                period.latest.clear()
                period.runs += 1
                period.credit = min(period.credit + 1 / _RUNS_PER_CONTROL, _MAX_SAVED)


def _corrected(checked: Sequence[float], ratios: Sequence[float], change: float) -> list[float]:
    """The log ratios without the change, from the point on that makes them most alike."""

    def spread(some: Sequence[float]) -> float:
        centre = median(every := [0, *checked, *some])
        return sum(abs(ratio - centre) for ratio in every)

    starts = range(len(ratios) + 1)
    return min(([*ratios[:n], *(r - change for r in ratios[n:])] for n in starts), key=spread)


def _times_of(taken: Iterable[Measurement], candidate: Candidate) -> list[_Time]:
    return [
        _Time(measurement.workload, median(measurement.outcome.samples_us))
        for measurement in taken
        if measurement.candidate == candidate and isinstance(measurement.outcome, Timing)
    ]
