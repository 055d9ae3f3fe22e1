"""Whether the last nights of a series of times lie on another level than those before."""

from collections.abc import Sequence
from math import ceil, exp, log, log1p, sqrt
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.noise import noise_of, typical

Series = NDArray[np.float64]

_MIN_EXACT = log1p(0.01)
_MIN_OF_MEAN = log1p(0.03)
_MIN_OF_WORKLOAD = log1p(0.05)
_USUAL_NOISE = 0.02  # between nights, until the history has shown it
_BORROWED_NIGHTS = 6
_ERRORS = 3.5
_ERRORS_LEFT = 1.8
_OUTLIERS = 0.05  # the share of a workload's nights that may be far off by accident
_FALSE_ALARMS = 0.01


class ChangePoint(NamedTuple):
    start: int  # the first night on the new level
    ratio: float  # time after / time before
    workloads: tuple[int, ...]  # those that it shows in, or none if it shows in their mean
    lasting: bool = True  # if not, it is the last night's alone, and may be an accident


class _Threshold(NamedTuple):
    """What a step in noisy times has to show."""

    least: float
    errors: float
    nights: int


def find_change_point(
    times: Sequence[Sequence[float]], exact: bool, since: int = 0
) -> ChangePoint | None:
    """Find a change in `times[night][workload]`. Nights before `since` only show the noise."""
    logs = np.log(np.asarray(times, dtype=float))
    if len(logs) - since < 2:
        return None
    count = logs.shape[1]
    # Among many workloads some are outliers two nights running, so one alone needs more nights.
    nights = ceil(log(_FALSE_ALARMS / count) / log(_OUTLIERS))
    alone = _Threshold(_MIN_OF_WORKLOAD, sqrt(_ERRORS**2 + 4 * log(count)), nights)

    def shift(series: Series, threshold: _Threshold) -> ChangePoint | None:
        return _exact(series, since) if exact else _noisy(series, since, threshold)

    of_mean = shift(logs.mean(axis=1), _Threshold(_MIN_OF_MEAN, _ERRORS, 2))
    each = [shift(column, alone) for column in logs.T] if count > 1 else []
    own = {index: found for index, found in enumerate(each) if found and found.lasting}
    if (of_mean and of_mean.lasting) or not own:
        return of_mean
    largest = max(own.values(), key=lambda found: abs(log(found.ratio)))
    alike = [
        index
        for index, found in own.items()
        if found.start == largest.start and (found.ratio > 1) == (largest.ratio > 1)
    ]
    ratio = geometric_mean(own[index].ratio for index in alike)
    return ChangePoint(largest.start, ratio, tuple(alike))


def _exact(series: Series, since: int) -> ChangePoint | None:
    """Small moves add up, and the step began with the largest."""
    level = series[since:]
    if abs(move := level[-1] - level[0]) < _MIN_EXACT:
        return None
    return ChangePoint(since + 1 + int(np.argmax(np.diff(level) * move)), exp(move), ())


def _noisy(series: Series, since: int, threshold: _Threshold) -> ChangePoint | None:
    """Of the splits that hold, the one that explains the most. It may be the last night's."""
    found, most, last = None, 0.0, len(series) - 1
    for start in range(since + 1, last + 1):
        before, after = series[since:start], series[start:]
        apart = after.mean() - before.mean()
        explained = abs(apart) / _error(before, after)
        if 1 < len(after) < threshold.nights or abs(apart) < threshold.least or explained <= most:
            continue
        noise = _noise(series[:since], before, after)
        move = typical(list(after)) - typical(list(before))
        holds = abs(move) > max(threshold.errors * noise * _error(before, after), threshold.least)
        if start == last:
            found = ChangePoint(start, exp(move), (), lasting=False) if holds else None
        elif holds and _is_no_accident(before, after, noise, threshold.nights - 1):
            found, most = ChangePoint(start, exp(move), ()), explained
    return found


def _is_no_accident(before: Series, after: Series, noise: float, spared: int) -> bool:
    """Accidents only slow a night, so the slower side has to stand without its slowest."""
    fast, slow = sorted([before, after], key=np.mean)
    if not len(rest := np.sort(slow)[:-spared]):
        return False
    return typical(list(rest)) - typical(list(fast)) > _ERRORS_LEFT * noise * _error(fast, rest)


def _error(before: Series, after: Series) -> float:
    """The standard error of the difference of two levels, in units of the noise."""
    return sqrt(1 / len(before) + 1 / len(after))


def _noise(*levels: Series) -> float:
    seen, steps = noise_of(list(values) for values in levels)
    squares = steps * seen**2 + _BORROWED_NIGHTS * _USUAL_NOISE**2
    return sqrt(squares / (steps + _BORROWED_NIGHTS))
