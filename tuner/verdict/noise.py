"""What repeated times say of their centre, their noise and their timer."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from math import gcd, pi, sqrt

import numpy as np

_WILDEST = 4  # median steps
_UNITS_PER_US = 10**6


def typical(values: Sequence[float]) -> float:
    """Hodges and Lehmann's centre: nearly as sharp as the mean, and deaf to outliers."""
    array = np.asarray(values)
    first, second = np.triu_indices(len(array))
    return float(np.median(array[first] + array[second])) / 2


def noise_of(series: Iterable[Sequence[float]]) -> tuple[float, int]:
    """The standard deviation within the series, and the number of steps that it rests on.

    Steps between neighbours are blind to a slow drift, and a wild one counts for less.
    """
    steps = np.abs([b - a for each in series for a, b in pairwise(each)])
    if not steps.any():
        return 0.0, len(steps)
    tamed = np.minimum(steps, _WILDEST * np.median(steps[steps > 0]))
    return float(tamed.mean()) * sqrt(pi) / 2, len(steps)


class Timer:
    """Finds the timer's tick from its samples."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, set[int]] = defaultdict(set)
        self._step, self._gap = 0, 0

    def see(self, subject: Hashable, samples_us: Iterable[float]) -> None:
        for sample in samples_us:
            units, seen = round(min(sample, 1e15) * _UNITS_PER_US), self._seen[subject]
            self._step = gcd(self._step, units)
            if units - self._step in seen or units + self._step in seen:
                self._gap = self._step
            seen.add(units)

    @property
    def tick_us(self) -> float:
        """Times of 80 and 100 do not show a tick of 20, unless one subject took both."""
        if self._gap == self._step:
            return self._step / _UNITS_PER_US
        last_digit = max(10**n for n in range(7) if self._step % 10**n == 0)
        return float(last_digit / _UNITS_PER_US)
