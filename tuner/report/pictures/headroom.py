"""Each workload tuned alone, beside the shared values: where a rule by shape would pay."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from tuner.piecewise import each_value, thresholds, values_at
from tuner.records import Workload
from tuner.report.pictures.axes import ratio_scale
from tuner.report.pictures.canvas import (
    LEFT,
    RIGHT,
    WIDTH,
    Canvas,
    NothingToDrawError,
    ellipsize,
    legend_key,
)
from tuner.report.pictures.runs import failed_test_note, search_note, summary_of
from tuner.report.pictures.series import SizeAxis
from tuner.report.pictures.style import DARK, GREY
from tuner.report.pictures.value_axis import ValueAxis
from tuner.report.text import counted, values_text
from tuner.store.results import StoredRun
from tuner.store.summary import Headroom, identity
from tuner.values import Value, Values

_MAX_CONSTANTS = 2
_HEIGHT, _STRIP, _GAP = 2.4, 0.9, 0.36


class HeadroomData(NamedTuple):
    """An entry for each workload. The speedups are over the current constants."""

    workloads: list[Workload]
    shared: NDArray[np.float64]  # with the chosen values
    alone: NDArray[np.float64]  # with the best values for that workload
    best_values: list[Values]
    constants: list[str]  # those that a rule would gain most from


def headroom_data(run: StoredRun) -> HeadroomData:
    verdict = run.verdict
    speedups = {identity(row.workload): 1 / row.ratio for row in verdict.comparisons}
    known = {
        index: workload
        for index, workload in enumerate(run.info.subject.workloads)
        if identity(workload) in speedups
    }
    if not (rows := [row for row in summary_of(run).headroom if row.workload in known]):
        raise NothingToDrawError("the search timed no workload with the current constants")
    workloads = [known[row.workload] for row in rows]
    shared = np.array([speedups[identity(workload)] for workload in workloads])
    chosen = [values_at(verdict.chosen, workload.size) for workload in workloads]
    rows = [*map(_at_least, rows, shared, chosen, workloads)]
    alone = np.array([row.current_us / row.best_us for row in rows])
    names = _rule_constants(rows, np.log(alone / shared).clip(0).tolist(), chosen)
    return HeadroomData(workloads, shared, alone, [row.values for row in rows], names)


def headroom(run: StoredRun) -> Canvas:
    verdict, data = run.verdict, headroom_data(run)
    workloads, shared, alone, best_values, names = data
    sizes = SizeAxis(workloads, verdict.by)
    canvas = _canvas(run, data, sizes)
    strips = {
        name: ValueAxis([*each_value(verdict.chosen[name]), *(best[name] for best in best_values)])
        for name in names
    }
    left = max([LEFT, *(axis.widest(axis.row) + 0.25 for axis in strips.values() if axis.row)])
    across = WIDTH - left - RIGHT
    top = canvas.panel(0, _HEIGHT, left, across, y="speedup over current")
    ratio_scale(top.yaxis, [*alone, *shared])
    top.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    panels, heights = [top], [alone]
    for number, (name, axis) in enumerate(strips.items()):
        axes = canvas.panel(_HEIGHT + _GAP + number * (_STRIP + _GAP), _STRIP, left, across)
        axes.set_title(
            f"the best {ellipsize(name, 5)} for each workload", loc="left", size=8, pad=6
        )
        places = [axis.place(best[name]) for best in best_values]
        chosen = [*map(axis.place, each_value(verdict.chosen[name]))]
        axis.lay_out(axes.yaxis, [*places, *chosen], _STRIP)
        panels.append(axes)
        heights.append(np.array(places))
    sizes.lay_out(*panels)
    for axes, (name, axis) in zip(panels[1:], strips.items(), strict=True):
        _draw_shared(axes, axis, verdict.chosen[name])
    panels[-1].set_xlabel(sizes.label)
    for series in sizes.series:
        members, colour, size = series.members, series.colour, sizes.marker_size
        xs = sizes.places[members]
        ends = np.column_stack([shared[members], alone[members], np.full(len(xs), np.nan)])
        top.plot(np.repeat(xs, 3), ends.ravel(), color=colour, lw=size / 4, alpha=0.4)
        top.plot(xs, shared[members], series.marker, color=colour, ms=size, mew=0)
        for axes, ys in zip(panels, heights, strict=True):
            hollow: dict[str, Any] = {"mfc": "none", "mew": size / 5}
            hollow["ms"] = size * (1.7 if axes is top else 1.2)
            axes.plot(xs, ys[members], series.marker, color=colour, clip_on=False, **hollow)
    return canvas


def _draw_shared(axes: Axes, axis: ValueAxis, value: Value) -> None:
    """A rule has a step at each threshold."""
    left, right = axes.get_xlim()
    edges = np.clip([left, *thresholds([value]), right], left, right).astype(float)
    heights = [*map(axis.place, each_value(value))]
    axes.stairs(heights, edges, baseline=None, color=DARK, ls="--", linewidth=1, zorder=1)


def _canvas(run: StoredRun, data: HeadroomData, sizes: SizeAxis) -> Canvas:
    verdict, weights = run.verdict, [workload.weight for workload in data.workloads]
    alone, shared = np.exp(np.average(np.log([data.alone, data.shared]), axis=1, weights=weights))
    keys = {
        "tuned alone, unconfirmed": legend_key(DARK, "o", mfc="none", ms=7),
        "with the shared values": legend_key(DARK, "o", ms=4),
    }
    if data.constants:
        keys["the shared value"] = legend_key(DARK, line="--", lw=1)
    return Canvas(
        _HEIGHT + len(data.constants) * (_STRIP + _GAP),
        space=verdict.space,
        title="headroom for a rule by shape",
        subtitle=f"each tuned alone {alone:.3f}x (unconfirmed), shared {shared:.3f}x; "
        f"{counted(len(data.workloads), 'workload')}, {verdict.basis}",
        evidence=verdict.evidence,
        caption=f"The unconfirmed speedup of each workload of {verdict.space} if tuned alone, "
        f"beside its speedup with the shared values, {verdict.basis}.",
        keys={**keys, **sizes.keys},
        notes=[failed_test_note(verdict), search_note(run), _gap_note(data, verdict.chosen)],
    )


def _gap_note(data: HeadroomData, chosen: Values) -> str:
    if not data.constants:
        return "No trial ran any workload faster than the shared values do."
    widest = int(np.argmax(data.alone / data.shared))
    chosen = values_at(chosen, data.workloads[widest].size)
    others = {
        name: value for name, value in data.best_values[widest].items() if value != chosen[name]
    }
    return (
        f"The widest gap is on {ellipsize(data.workloads[widest].label, 4.5)}: "
        f"{data.alone[widest]:.3f}x with {values_text(others)}, "
        f"against {data.shared[widest]:.3f}x."
    )


def _at_least(row: Headroom, shared: float, chosen: Values, workload: Workload) -> Headroom:
    """The search and confirmation each time the chosen values; the difference is only noise."""
    row = replace(row, values=values_at(row.values, workload.size))
    shared_us = row.current_us / shared
    if row.values == chosen or row.best_us >= shared_us:
        return replace(row, values=chosen, best_us=shared_us)
    return row


def _rule_constants(
    rows: Sequence[Headroom], gaps: Sequence[float], chosen: Sequence[Values]
) -> list[str]:
    """The constants that the workloads with the most to gain would change."""
    gains = {
        name: sum(
            gap
            for row, gap, own in zip(rows, gaps, chosen, strict=True)
            if row.values[name] != own[name]
        )
        for name in chosen[0]
    }
    ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    return [name for name in ranked if gains[name] > 1e-9][:_MAX_CONSTANTS]
