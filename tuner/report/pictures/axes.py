"""Scales, ticks and interval bars. Ticks are few, as they are most of what a picture costs."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import ceil, floor, log10

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Transform

from tuner.records import Interval
from tuner.report.pictures.canvas import Keys, legend_key
from tuner.report.pictures.style import GREY
from tuner.score import Floats

_MAX_POWER = 307  # power of ten that a float holds


def count_text(value: float) -> str:
    for power, suffix in ((12, "T"), (9, "G"), (6, "M"), (3, "k")):
        if 10**power <= value < 1e15:
            return f"{value / 10**power:.6g}{suffix}"
    return f"{value:.6g}"


def time_text(value: float) -> str:
    return f"{value:,.7g}" if value < 100_000 else count_text(value)


def _ratio_text(value: float) -> str:
    return f"{value:.5g}x"


def scale(
    axis: Axis,
    values: Iterable[float],
    text: Callable[[float], str],
    *,
    log_from: float = 10,
    max_ticks: int = 5,
    whole: bool = False,
) -> None:
    """Show all of `values`, on a log scale if the largest is `log_from` times the smallest."""
    ordered = sorted(set(values))
    low, high = ordered[0], ordered[-1]
    min_positive = next((value for value in ordered if value > 0), 0)
    if low >= 0 and min_positive and high >= log_from * min_positive:
        margin = log10(high / min_positive) * 0.05
        limits = min_positive / 10**margin, 10 ** min(log10(high) + margin, _MAX_POWER)
        ticks = _log_ticks(*limits, max_ticks)
        if low == 0:  # an empty tensor has a place too
            edge = 10.0 ** floor(log10(min_positive))
            frame(axis, (-edge / 3, limits[1]), "symlog", linthresh=edge, linscale=1 + margin)
            ticks = [0, *(tick for tick in ticks if tick >= edge)]
        else:
            frame(axis, limits, "log")
    else:
        margin = max((high - low) * 0.06, abs(high) * 0.002, 0.5 if whole else 0) or 0.5
        frame(axis, (low - margin, high + margin))
        locator = MaxNLocator(max_ticks, steps=(1, 2, 5, 10), integer=whole, min_n_ticks=1)
        ticks = [tick + 0.0 for tick in locator.tick_values(low - margin, high + margin)]
        ticks = [tick for tick in ticks if low - margin <= tick <= high + margin]
        ticks = [low] if whole and low == high else ticks
    set_ticks(axis, ticks, [*map(text, ticks)])


def ratio_scale(axis: Axis, ratios: Iterable[float], max_ticks: int = 5) -> None:
    """1x is always in view, and a negligible gain never fills the panel."""
    scale(axis, [0.995, 1.01, *ratios], _ratio_text, log_from=4, max_ticks=max_ticks)


def set_ticks(axis: Axis, ticks: Sequence[float], labels: Sequence[str]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(FixedFormatter(labels))
    axis.set_minor_locator(NullLocator())


def hide_labels(axis: Axis) -> None:
    axis.set_major_formatter(FixedFormatter([]))


def evenly_spaced(count: int, limit: int) -> range:
    """At most `limit` indices below `count`."""
    return range(0, count, ceil(count / limit))


def thinned(onto: Transform, xs: Floats, ys: Floats, max_dots: int) -> tuple[Floats, Floats]:
    """One mark stands for all that it would cover, which keeps an SVG small.

    `onto` maps the points to shares of their panel.
    """
    places = onto.transform(np.column_stack([xs, ys]))
    inside = np.flatnonzero(places[:, 1] >= 0)
    for cells in (100, 60, 40, 25, 15):
        cell = np.round(places[inside] * cells) @ (1, cells + 1)
        if len(kept := inside[np.unique(cell, return_index=True)[1]]) <= max_dots:
            break
    return xs[kept], ys[kept]


def frame(axis: Axis, limits: tuple[float, float], kind: str = "", **options: float) -> None:
    axes, across = axis.axes, isinstance(axis, XAxis)
    (axes.set_xlim if across else axes.set_ylim)(limits)
    if kind:
        (axes.set_xscale if across else axes.set_yscale)(kind, **options)


def _log_ticks(low: float, high: float, max_ticks: int) -> list[float]:
    powers = range(floor(log10(low)), min(ceil(log10(high)), _MAX_POWER) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [t for p in powers for step in steps if low <= (t := step * 10.0**p) <= high]
        if len(ticks) <= max_ticks + 2 and all(
            b / a > (high / low) ** 0.08 for a, b in pairwise(ticks)
        ):
            return ticks
    return [ticks[n] for n in evenly_spaced(len(ticks), max_ticks + 2)]


def bounds(intervals: Iterable[Interval]) -> list[float]:
    return [bound for interval in intervals for bound in interval if bound and np.isfinite(bound)]


def interval_keys(intervals: Sequence[Interval], label: str) -> Keys:
    keys = {}
    if any(low and high and low != high for low, high in intervals):
        keys[label] = legend_key(GREY, "|", ms=10, mew=1.5)
    if any(len(bounds([interval])) < 2 for interval in intervals):
        keys["no bound yet"] = legend_key(GREY, line=":")
    return keys


def draw_intervals(
    axes: Axes, rows: Iterable[tuple[float, float, Interval]], colour: str, weight: float = 1.5
) -> None:
    """A row is a place, a speedup and its interval. Set the panel's limits first."""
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
