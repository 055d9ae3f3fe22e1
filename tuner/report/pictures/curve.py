"""Time and speedup against size, for current, chosen and each workload's own best."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from tuner.piecewise import thresholds
from tuner.records import Interval
from tuner.report.pictures.axes import (
    bounds,
    draw_intervals,
    interval_keys,
    ratio_scale,
    scale,
    time_text,
)
from tuner.report.pictures.canvas import Canvas, NothingToDrawError, legend_key
from tuner.report.pictures.runs import failed_test_note, reason_note, undecided_note
from tuner.report.pictures.series import Series, SizeAxis
from tuner.report.pictures.style import BLACK, DARK, GREY, styled, warn_of_boxes
from tuner.report.text import counted, headroom_text, speedup_text, value_text
from tuner.verdict import Verdict

_LOG_FROM = 8
_TITLE = "time and speedup by workload"
_REPEATS_NOTE = "Where workloads share a size, the line takes their geometric mean."


class CurveData(NamedTuple):
    """An entry for each workload."""

    sizes: SizeAxis
    current_us: NDArray[np.float64]
    chosen_us: NDArray[np.float64]
    intervals: list[Interval]
    best_us: NDArray[np.float64] | None  # None if there is no headroom; NaN where held out

    @property
    def speedups(self) -> NDArray[np.float64]:
        return self.current_us / self.chosen_us


def curve_data(verdict: Verdict) -> CurveData:
    if not (rows := verdict.comparisons):
        raise NothingToDrawError("the run timed no workload")
    has_headroom = headroom_text(verdict) and any(row.best_us for row in rows)
    return CurveData(
        SizeAxis([row.workload for row in rows], verdict.by),
        np.array([row.current_us for row in rows]),
        np.array([row.chosen_us for row in rows]),
        [row.interval for row in rows],
        np.array([row.best_us or np.nan for row in rows]) if has_headroom else None,
    )


def draw_curve(verdict: Verdict) -> None:
    """Write a run's own `curve.png`. The verdict names that file, so every run has one."""
    with styled():
        canvas = curve(verdict) if verdict.comparisons else _untimed(verdict)
        verdict.curve.write_bytes(canvas.encoded("png", dpi=110)[0])
        warn_of_boxes(canvas.missing_glyphs())


def curve(verdict: Verdict) -> Canvas:
    data, changed = curve_data(verdict), verdict.verdict == "improved"
    canvas = _canvas(verdict, data)
    times = canvas.panel(0, 2.7, y=f"{verdict.evidence} time (µs)")
    tall = _is_tall(verdict, data)
    height, label, max_ticks = (1.6, "speedup over current", 4) if tall else (0.7, "speedup", 2)
    speedups = canvas.panel(2.9, height, x=data.sizes.label, y=label)
    data.sizes.lay_out(times, speedups)
    fastest = data.chosen_us if data.best_us is None else np.fmin(data.best_us, data.chosen_us)
    _time_scale(times, np.concatenate([data.current_us, data.chosen_us, fastest]))
    ratios = [*data.speedups, *data.current_us / fastest, *bounds(data.intervals)]
    ratio_scale(speedups.yaxis, ratios, max_ticks)
    speedups.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    if not changed:
        why = "none is claimed" if verdict.verdict == "repaired" else "nothing changes"
        speedups.text(0.5, 1.0 if tall else 0.7, why, ha="center", transform=speedups.transAxes)
    for series in data.sizes.series:
        _draw_times(times, data, series, changed)
        if verdict.verdict != "repaired":
            _draw_speedups(speedups, data, series, changed)
        if data.best_us is not None:
            _draw_headroom(times, data.sizes, series, data.best_us)
            _draw_headroom(speedups, data.sizes, series, data.current_us / data.best_us)
    _draw_thresholds(times, speedups, data, thresholds([*verdict.chosen.values()]))
    return canvas


def _is_tall(verdict: Verdict, data: CurveData) -> bool:
    """Whether the panel of speedups has anything to show."""
    return verdict.verdict == "improved" or data.best_us is not None


def _draw_headroom(axes: Axes, sizes: SizeAxis, series: Series, ys: NDArray[np.float64]) -> None:
    series = series._replace(members=[n for n in series.members if not np.isnan(ys[n])])
    _line(axes, sizes, series, ys, ":")
    xs, size = sizes.places[series.members], sizes.marker_size
    axes.plot(xs, ys[series.members], "+", color=series.colour, ms=1.3 * size, mew=size / 6)


def _draw_thresholds(times: Axes, speedups: Axes, data: CurveData, ends: Sequence[int]) -> None:
    """One beyond the workloads is only in the note."""
    left, right = times.get_xlim()
    for end in (end for end in ends if left <= end <= right):
        for axes in (times, speedups):
            axes.axvline(end, color=BLACK, ls="-.", lw=0.8, zorder=1.5)
        nearest = data.current_us[np.abs(np.log1p(data.sizes.places) - np.log1p(end)).argmin()]
        is_high = (times.transScale + times.transLimits).transform((end, nearest))[1] > 0.5
        y, edge = (0.01, "bottom") if is_high else (0.99, "top")  # away from the curves
        style: dict[str, Any] = {"rotation": 90, "ha": "right", "va": edge, "size": 8}
        times.text(end, y, f"{end:,}", transform=times.get_xaxis_transform(), **style)


def _draw_times(times: Axes, data: CurveData, series: Series, changed: bool) -> None:
    sizes, members, size = data.sizes, series.members, data.sizes.marker_size
    xs = sizes.places[members]
    if changed:
        _line(times, sizes, series, data.current_us, "--")
        hollow: dict[str, Any] = {"mfc": "none", "mew": size / 6, "ms": 1.7 * size}
        times.plot(xs, data.current_us[members], series.marker, color=series.colour, **hollow)
    _line(times, sizes, series, data.chosen_us, "-")
    times.plot(xs, data.chosen_us[members], series.marker, color=series.colour, ms=size, mew=0)


def _draw_speedups(speedups: Axes, data: CurveData, series: Series, changed: bool) -> None:
    sizes, members, size = data.sizes, series.members, data.sizes.marker_size
    xs, ratios = sizes.places[members], data.speedups[members]
    if changed:
        _line(speedups, sizes, series, data.speedups, "-")
    rows = zip(xs, ratios, (data.intervals[n] for n in members), strict=True)
    draw_intervals(speedups, rows, series.colour, weight=size / 3)
    speedups.plot(xs, ratios, series.marker, color=series.colour, ms=size, mew=0)


def _canvas(verdict: Verdict, data: CurveData) -> Canvas:
    over = counted(len(verdict.comparisons), "workload")
    outcome = f"{verdict.verdict}, {speedup_text(verdict.speedup, verdict.interval)}"
    if verdict.verdict == "improved":
        meaning = "model uncertainty" if verdict.doubt else "95% interval"
        keys = {
            "current": legend_key(DARK, "o", "--", mfc="none", ms=7, lw=1),
            "chosen": legend_key(DARK, "o", "-", ms=4, lw=1),
            **interval_keys(data.intervals, meaning),
        }
        note = "Current → chosen: " + ", ".join(
            f"{name} {value_text(old)} → {value_text(new)}"
            for name, old in verdict.current.items()
            if (new := verdict.chosen[name]) != old
        )
    elif verdict.verdict == "repaired":
        keys, outcome = {"chosen": legend_key(DARK, "o", "-", ms=4, lw=1)}, "repaired"
        note = reason_note(verdict)
    else:
        keys = {"current, which is also chosen": legend_key(DARK, "o", "-", ms=4, lw=1)}
        note = reason_note(verdict)
    if data.best_us is not None:
        keys["headroom, unconfirmed"] = legend_key(DARK, "+", ":", ms=6, lw=1)
    if verdict.rule:
        keys["threshold"] = legend_key(BLACK, line="-.", lw=0.8)
    return Canvas(
        4.5 if _is_tall(verdict, data) else 3.6,
        space=verdict.space,
        title=_TITLE,
        subtitle=f"{outcome} over {over}, {verdict.basis}",
        evidence=verdict.evidence,
        caption=f"The time and speedup of {verdict.space} on {over} with the current and the "
        f"chosen constants, {verdict.basis}.",
        keys={**keys, **data.sizes.keys},
        notes=[
            failed_test_note(verdict),
            note,
            "" if data.best_us is None else f"Headroom: {headroom_text(verdict)}.",
            undecided_note(verdict),
            _REPEATS_NOTE if data.sizes.has_repeats else "",
        ],
    )


def _untimed(verdict: Verdict) -> Canvas:
    return Canvas(
        0,
        space=verdict.space,
        title=_TITLE,
        subtitle=f"{verdict.verdict}; the run timed no workload",
        evidence=verdict.evidence,
        caption="",
        keys={},
        notes=[reason_note(verdict)],
    )


def _time_scale(axes: Axes, times: NDArray[np.float64]) -> None:
    """A linear scale starts at zero, or a small gain would look like a large one."""
    if times.max() >= _LOG_FROM * times.min():
        scale(axes.yaxis, times, time_text, log_from=_LOG_FROM)
    else:
        scale(axes.yaxis, [0, times.max()], time_text, log_from=np.inf)
        axes.set_ylim(bottom=0)


def _line(
    axes: Axes, sizes: SizeAxis, series: Series, times: NDArray[np.float64], line: str
) -> None:
    """A faint line through the mean at each size, as other fields also move the time."""
    if sizes.sized and series.colour != GREY:
        places, logs = sizes.places[series.members], np.log(times[series.members])
        xs = np.unique(places)
        means = np.exp([logs[places == x].mean() for x in xs])
        faint = 0.5 if len(xs) <= 50 else 0.2
        axes.plot(xs, means, line, color=series.colour, lw=sizes.marker_size / 4, alpha=faint)
