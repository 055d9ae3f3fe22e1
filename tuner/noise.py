"""What repeated times say of their centre, their noise and their timer."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from math import gcd, pi, sqrt
from statistics import fmean

import numpy as np

_WILDEST = 4  # median steps
_UNITS_PER_US = 10**6
_MAX_PAIRED, _NEIGHBOURS = 200, 24


def typical(values: Sequence[float]) -> float:
    """Hodges and Lehmann's centre: nearly as sharp as the mean, and deaf to outliers."""
    array = np.asarray(values)
    first, second = np.triu_indices(min(len(array), _MAX_PAIRED))
    if len(array) > _MAX_PAIRED:  # each with its next few, as all pairs would be too many
        first = np.tile(np.arange(len(array)), _NEIGHBOURS)
        second = (first + np.arange(_NEIGHBOURS).repeat(len(array))) % len(array)
    return float(np.median(array[first] + array[second])) / 2


def noise_of(series: Iterable[Sequence[float]]) -> tuple[float, int]:
    """The standard deviation within the series, and the number of steps that it rests on.

    Steps between neighbours are blind to a slow drift, and a wild one counts for less.
    """
    steps = np.abs([b - a for values in series for a, b in pairwise(values)])
    if not steps.any():
        return 0.0, len(steps)
    tamed = np.minimum(steps, _WILDEST * np.median(steps[steps > 0]))
    return float(tamed.mean()) * sqrt(pi) / 2, len(steps)


def untamed_noise_of(series: Iterable[Sequence[float]]) -> float:
    """The standard deviation as in `noise_of`, with every step counted in full."""
    return sqrt(fmean((b - a) ** 2 for values in series for a, b in pairwise(values)) / 2)


class TimerResolution:
    """Finds the timer's tick from its samples."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, set[int]] = defaultdict(set)
        # For each workload, and under None for all: the samples' common divisor, and the last such
        # divisor by which two samples of one subject were seen to differ.
        self._steps: dict[int | None, int] = defaultdict(int)
        self._shown: dict[int | None, int] = defaultdict(int)
        self._stated: dict[int, float] = {}

    def state(self, workload: int, tick_us: float) -> None:
        """Take a tick that a reader knows from the digits printed, as of a rate."""
        self._stated[workload] = min(tick_us, self._stated.get(workload, tick_us))

    def see(self, workload: int, subject: Hashable, samples_us: Iterable[float]) -> None:
        for sample in samples_us:
            units, seen = round(sample * _UNITS_PER_US), self._seen[subject]
            for scope in (workload, None):
                step = self._steps[scope] = gcd(self._steps[scope], units)
                if units - step in seen or units + step in seen:
                    self._shown[scope] = step
            seen.add(units)

    def tick_us(self, workload: int) -> float:
        """Times of 80 and 100 do not show a tick of 20, unless one subject took both.

        A workload can have a coarser one of its own, as where few digits are printed.
        """
        last_digit = max(10**n for n in range(7) if self._steps[None] % 10**n == 0)
        shown = (self._shown[s] for s in (workload, None) if self._shown[s] == self._steps[s])
        return max(max([last_digit, *shown]) / _UNITS_PER_US, self._stated.get(workload, 0))
