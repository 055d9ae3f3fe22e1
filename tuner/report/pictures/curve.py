"""Time and speedup against size, for the current and the chosen constants."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from tuner.report.pictures.canvas import Canvas, NothingToDrawError, key
from tuner.report.pictures.intervals import bounds, draw_intervals, interval_keys
from tuner.report.pictures.scales import ratio_scale, scale, time_text
from tuner.report.pictures.sizes import Series, Sizes
from tuner.report.pictures.wording import failing, unsettled_text, why
from tuner.report.style import DARK, GREY, styled
from tuner.report.summary import counted, speedup_text
from tuner.verdict import Verdict

_LOG_FROM = 8
_TITLE = "time and speedup by workload"


def draw_curve(verdict: Verdict) -> None:
    """Write a run's own `curve.png`. The verdict names it, so every run has one."""
    with styled():
        canvas = curve(verdict) if verdict.comparisons else _untimed(verdict)
        verdict.curve.write_bytes(canvas.encoded("png", dpi=110)[0])


def curve(verdict: Verdict) -> Canvas:
    if not (comparisons := verdict.comparisons):
        raise NothingToDrawError("the run timed no workload")
    sizes, changed = Sizes([each.workload for each in comparisons]), verdict.verdict == "improved"
    current, chosen = np.array([(each.current_us, each.chosen_us) for each in comparisons]).T
    intervals = [each.interval for each in comparisons]
    canvas = _canvas(verdict, sizes)
    times = canvas.panel(0, 2.7, y=f"{verdict.evidence} time (µs)")
    speedups = canvas.panel(
        2.9, 1.6 if changed else 0.7, x=sizes.label, y="speedup" + " over current" * changed
    )
    sizes.lay_out(times, speedups)
    _time_scale(times, np.concatenate([current, chosen]))
    ratio_scale(speedups.yaxis, [*current / chosen, *bounds(intervals)], most=4 if changed else 2)
    speedups.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    if not changed:
        speedups.text(0.5, 0.7, "nothing changes", ha="center", transform=speedups.transAxes)
    for series in sizes.series:
        own, size = series.members, sizes.marker_size
        xs, ratios = sizes.places[own], current[own] / chosen[own]
        if changed:
            _line(times, sizes, series, current, "--")
            _line(speedups, sizes, series, current / chosen, "-")
            style: dict[str, Any] = {"mfc": "none", "mew": size / 6, "ms": 1.7 * size}
            times.plot(xs, current[own], series.marker, color=series.colour, **style)
        _line(times, sizes, series, chosen, "-")
        times.plot(xs, chosen[own], series.marker, color=series.colour, ms=size, mew=0)
        rows = zip(xs, ratios, (intervals[n] for n in own), strict=True)
        draw_intervals(speedups, rows, series.colour, weight=size / 3)
        speedups.plot(xs, ratios, series.marker, color=series.colour, ms=size, mew=0)
    return canvas


def _canvas(verdict: Verdict, sizes: Sizes) -> Canvas:
    over = counted(len(verdict.comparisons), "workload")
    outcome = f"{verdict.verdict}, {speedup_text(verdict.speedup, verdict.interval)}"
    if verdict.verdict == "improved":
        meaning = "range over plausible calibrations" if verdict.doubt else "95% interval"
        keys = {
            "current": key(DARK, "o", "--", mfc="none", ms=7, lw=1),
            "chosen": key(DARK, "o", "-", ms=4, lw=1),
            **interval_keys([each.interval for each in verdict.comparisons], meaning),
        }
        note = "Current → chosen: " + ", ".join(
            f"{name} {old} → {new}"
            for name, old in verdict.current.items()
            if (new := verdict.chosen[name]) != old
        )
    else:
        keys = {"current, which is also chosen": key(DARK, "o", "-", ms=4, lw=1)}
        note = why(verdict)
    return Canvas(
        4.5 if verdict.verdict == "improved" else 3.6,
        space=verdict.space,
        title=_TITLE,
        subtitle=f"{outcome} over {over}, {verdict.basis}",
        evidence=verdict.evidence,
        caption=f"The time and speedup of {verdict.space} on {over} with the current and the "
        f"chosen constants, {verdict.basis}.",
        keys={**keys, **sizes.keys},
        notes=[
            failing(verdict),
            note,
            unsettled_text(verdict),
            "Where workloads share a size, the line takes their geometric mean." * sizes.repeat,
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
        notes=[why(verdict)],
    )


def _time_scale(axes: Axes, times: NDArray[np.float64]) -> None:
    """A linear one starts at zero, or a small gain would look like a large one."""
    if times.max() >= _LOG_FROM * times.min():
        scale(axes.yaxis, times, time_text, log_from=_LOG_FROM)
    else:
        scale(axes.yaxis, [0, times.max()], time_text, log_from=np.inf)
        axes.set_ylim(bottom=0)


def _line(axes: Axes, sizes: Sizes, series: Series, times: NDArray[np.float64], line: str) -> None:
    """Faint, and through the mean at each size, as other fields also move the time."""
    if sizes.sized and series.colour != GREY:
        places, logs = sizes.places[series.members], np.log(times[series.members])
        xs = np.unique(places)
        means = np.exp([logs[places == x].mean() for x in xs])
        faint = 0.5 if len(xs) <= 50 else 0.2
        axes.plot(xs, means, line, color=series.colour, lw=sizes.marker_size / 4, alpha=faint)
