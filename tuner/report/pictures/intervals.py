"""Draw speedups' intervals, some of which lack a bound."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes

from tuner.records import Interval
from tuner.report.pictures.canvas import Keys, key
from tuner.report.style import GREY


def bounds(intervals: Iterable[Interval]) -> list[float]:
    return [bound for each in intervals for bound in each if bound and np.isfinite(bound)]


def interval_keys(intervals: Sequence[Interval], label: str) -> Keys:
    keys = {}
    if any(low and high and low != high for low, high in intervals):
        keys[label] = key(GREY, "|", ms=10, mew=1.5)
    if any(len(bounds([each])) < 2 for each in intervals):
        keys["no bound yet"] = key(GREY, line=":")
    return keys


def draw_intervals(
    axes: Axes, rows: Iterable[tuple[float, float, Interval]], colour: str, weight: float = 1.5
) -> None:
    """A row is a place, a speedup and its interval. The panel has its limits already."""
    closed: list[tuple[float, float]] = []
    endless: list[tuple[float, float]] = []
    for x, speedup, interval in rows:
        for bound, edge in zip(interval, axes.get_ylim(), strict=True):
            if bound != speedup:
                known = bounds([(bound, None)])
                points = closed if known else endless
                points += [(x, speedup), (x, known[0] if known else edge), (np.nan, np.nan)]
    for points, line in ((closed, "-"), (endless, ":")):
        if points:
            xs, ys = np.array(points).T
            axes.plot(xs, ys, line, color=colour, lw=weight, alpha=0.5, solid_capstyle="butt")
