"""The current candidate's time on each device. A search's times count only against that."""

from collections import defaultdict
from collections.abc import Iterable
from math import log
from statistics import median, median_low

from tuner.records import Candidate, Measurement, Timing

_ALIKE = 0.05  # of log time
_MAX_CONTROLS = 3


class Levels:
    def __init__(self) -> None:
        self._times: dict[int, dict[str, list[float]]] = defaultdict(dict)  # the first is home

    def __contains__(self, workload: int) -> bool:
        return bool(self._times[workload])

    def learn(self, taken: Iterable[Measurement], current: Candidate) -> None:
        for each in taken:
            if each.candidate == current and each.device and isinstance(each.outcome, Timing):
                times = self._times[each.workload].setdefault(each.device, [])
                times.append(median(each.outcome.samples_us))

    def has(self, device: str, workload: int) -> bool:
        return device in self._times[workload]

    def knows(self, device: str, workload: int) -> bool:
        """A time that no other bears out may be a hiccup, which would flatter all candidates."""
        levels = self._times[workload]
        if not (times := levels.get(device)):
            return False
        level = median_low(times)
        near = sum(abs(log(t / level)) < _ALIKE for each in levels.values() for t in each)
        return near > 1 or len(times) >= _MAX_CONTROLS

    def scale(self, device: str, workload: int) -> float:
        """What makes a time there comparable with those on the workload's first device."""
        levels = self._times[workload]
        return median_low(next(iter(levels.values()))) / median_low(levels[device])
