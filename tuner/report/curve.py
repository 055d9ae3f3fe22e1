"""A run's curve: time against size, before and after."""

import textwrap
import warnings

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from tuner.records import Comparison, Verdict, Workload
from tuner.report.style import COLOURS, MARKERS

Points = list[tuple[float, Comparison]]


def draw_curve(verdict: Verdict) -> None:
    sized = all(each.workload.size is not None for each in verdict.comparisons)
    points = [
        (each.workload.size or 0 if sized else number, each)
        for number, each in enumerate(verdict.comparisons, start=1)
    ]
    # A `$` in a user's text is not mathematics, and a glyph that the font lacks is no news.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(8.5, 6.5))
        # Fixed margins: a layout engine would draw everything twice.
        figure.subplots_adjust(left=0.13, right=0.97, bottom=0.08, top=0.92, hspace=0.07)
        times, speedups = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        if sized:
            speedups.set_xscale("symlog", linthresh=1)  # so that an empty tensor has a place too
        times.set_yscale("log")
        series = _series(points, several_socs=len(verdict.socs) > 1)
        for (label, each), colour, marker in zip(series.items(), COLOURS, MARKERS, strict=False):
            _draw(times, speedups, each, label if len(series) > 1 else "", colour, marker)
        _label(times, speedups, verdict, sized)
        figure.savefig(verdict.curve, dpi=110)


def _series(points: Points, several_socs: bool) -> dict[str, Points]:
    """One for each kind of workload, or a single one if there are too many to tell apart."""
    series: dict[str, Points] = {}
    ordered = sorted(points, key=lambda point: point[0])
    for point in ordered:
        series.setdefault(_kind(point[1].workload, several_socs), []).append(point)
    return dict(sorted(series.items())) if len(series) <= len(COLOURS) else {"": ordered}


def _kind(workload: Workload, several_socs: bool) -> str:
    """What sets a workload apart besides its numbers, such as its dtype."""
    words = [
        name if value is True else f"{name}={value:.30}"
        for name, value in workload.fields.items()
        if value is True or isinstance(value, str)
    ]
    return " ".join([*words, str(workload.soc)] if several_socs else words) or "other"


def _draw(
    times: Axes,
    speedups: Axes,
    points: Points,
    label: str,
    colour: str,
    marker: str,
) -> None:
    sizes, before, after = np.array([(x, c.current_us, c.chosen_us) for x, c in points]).T
    # Lines are faint, as fields other than the size also move the time between two points.
    times.plot(sizes, before, "--", color=colour, linewidth=1, alpha=0.3)
    times.plot(sizes, after, color=colour, linewidth=1, alpha=0.4)
    times.plot(sizes, before, marker, color=colour, markersize=8, mfc="none", alpha=0.7)
    times.plot(sizes, after, marker, color=colour, markersize=4, label=label)
    speedups.vlines(sizes, 1, before / after, color=colour, linewidth=1, alpha=0.5)
    speedups.plot(sizes, before / after, marker, color=colour, markersize=4)


def _label(times: Axes, speedups: Axes, verdict: Verdict, sized: bool) -> None:
    title = f"{verdict.space}: {verdict.verdict}, {verdict.speedup:.3f}x, {verdict.basis}"
    times.set_title(textwrap.fill(title, 80))
    times.set_ylabel(f"{verdict.evidence} time (µs)")
    times.plot([], [], "o--", color="grey", mfc="none", markersize=8, label="before")
    times.plot([], [], "o-", color="grey", markersize=4, label="after")
    times.legend(fontsize="small")
    low, high = times.get_ylim()
    times.yaxis.set_major_formatter("{x:,.10g}")
    times.yaxis.set_minor_formatter(NullFormatter())
    if high < 100 * low:
        times.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))

    speedups.axhline(1, color="grey", linewidth=0.8, zorder=0)
    speedups.set_xlabel("workload size (elements)" if sized else "workload, in the space's order")
    speedups.set_ylabel("speedup (before / after)")
    speedups.xaxis.set_major_formatter(EngFormatter(sep=""))
    for axes in (times, speedups):
        axes.grid(alpha=0.25)
