"""Each trial's speedup against its worst loss in each metric."""

from math import ceil, log10
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tuner.records import Metric
from tuner.report.metrics import evidence_of, limit_text, worst_text
from tuner.report.pictures.axes import frame, ratio_scale, scale, set_ticks, thinned
from tuner.report.pictures.canvas import ROOM, Canvas, NothingToDrawError, ellipsize, legend_key
from tuner.report.pictures.runs import (
    SCORE_LABEL,
    choices_of,
    search_canvas,
    summary_of,
)
from tuner.report.pictures.style import DARK, GREY, ORANGE, RED, SKY
from tuner.score import Floats
from tuner.store.results import StoredRun
from tuner.store.summary import MAX_LOSS
from tuner.store.trials import TrialRow

_MAX_PANELS = 8
_GAP, _TITLE = 0.8, 0.15
_MAX_DOTS = 600  # of one mark in one panel
_MAX_LINEAR = 1
_FOOT = 0.03  # of a panel's height
_UNTIMED = "ruled out before it ran"
_MARKS: dict[str, dict[str, Any]] = {
    "within the limits": {"color": SKY, "marker": "o", "ms": 6, "mew": 0, "zorder": 4},
    "over a limit": {"color": ORANGE, "marker": "^", "ms": 5, "mfc": "none", "zorder": 3},
    "pruned early": {"color": "#B4B4B4", "marker": "o", "ms": 3.5, "mew": 0, "zorder": 2},
    "pruned early, over a limit": {"color": "#EFCB85", "marker": "^", "ms": 4, "mew": 0},
    _UNTIMED: {"color": DARK, "marker": "|", "ms": 6},
}


class Panel(NamedTuple):
    metric: Metric
    points: dict[str, tuple[Floats, Floats]]  # losses and speedups, by their keys in _MARKS
    chosen_loss: float | None  # the verdict's


def tradeoff_data(run: StoredRun) -> list[Panel]:
    verdict = run.verdict
    if not verdict.guarded_metrics:
        raise NothingToDrawError("the space has no metrics")
    chosen = {w.name: float(np.clip(w.loss, -MAX_LOSS, MAX_LOSS)) for w in verdict.metrics}
    panels = [Panel(m, _points(run, m.name), chosen.get(m.name)) for m in verdict.guarded_metrics]
    if not any(panel.points for panel in panels):
        raise NothingToDrawError("no trial of the run has a figure for a metric")
    return panels


def tradeoff(run: StoredRun) -> Canvas:
    verdict, panels = run.verdict, tradeoff_data(run)
    shown, height = panels[:_MAX_PANELS], 3 if len(panels) == 1 else 2
    canvas = _canvas(run, shown, _TITLE + len(shown) * (height + _GAP) - _GAP, len(panels))
    titles = {w.name: f"{w.name}: {worst_text(verdict, w)}" for w in verdict.metrics}
    speedups = [y for p in shown for _, ys in p.points.values() for y in ys[~np.isnan(ys)]]
    low, high = min([1, *speedups]), max([verdict.speedup, *speedups])
    for row, panel in enumerate(shown):
        name = panel.metric.name
        label = f"worst loss in {evidence_of(verdict, name)} {name}: {limit_text(panel.metric)}"
        axes = canvas.panel(_TITLE + row * (height + _GAP), height, x=label, y=SCORE_LABEL)
        axes.set_title(ellipsize(titles.get(name, name), ROOM, 8), size=8, color=DARK, pad=6)
        ratio_scale(axes.yaxis, [low / (high / low) ** 0.03, high], max_ticks=6)
        _draw(axes, run, panel)
    return canvas


def _points(run: StoredRun, metric: str) -> dict[str, tuple[Floats, Floats]]:
    marks = dict(enumerate(map(_mark, run.trials)))
    found: dict[str, list[tuple[float, float]]] = {mark: [] for mark in _MARKS}
    for trial in summary_of(run).tradeoffs:
        if metric in trial.losses and trial.trial in marks:
            mark = marks[trial.trial] if trial.speedup else _UNTIMED
            found[mark].append((trial.losses[metric], trial.speedup or np.nan))
    return {mark: tuple(np.transpose(points)) for mark, points in found.items() if points}


def _mark(trial: TrialRow) -> str:
    if trial.status == "outside_guard":
        return "over a limit" if trial.speedup else "pruned early, over a limit"
    return "within the limits" if trial.speedup else "pruned early"


def _draw(axes: Axes, run: StoredRun, panel: Panel) -> None:
    limit = panel.metric.max_loss
    losses = [loss for own, _ in panel.points.values() for loss in own]
    _loss_scale(axes, np.array([*losses, limit, panel.chosen_loss or 0]))
    axes.axhline(1, color=GREY, lw=0.8, zorder=1.7)
    axes.axvspan(limit, axes.get_xlim()[1], color=RED, alpha=0.06, lw=0, zorder=1)
    axes.axvline(limit, color=RED, ls="--", lw=1, zorder=2)
    for mark, (xs, ys) in panel.points.items():
        on = axes.get_xaxis_transform() if mark == _UNTIMED else axes.transData
        xs, ys = thinned(on - axes.transAxes, xs, np.nan_to_num(ys, nan=_FOOT), _MAX_DOTS)
        axes.plot(xs, ys, ls="", transform=on, **_MARKS[mark])
    places = (0, 1), (panel.chosen_loss, run.verdict.speedup)
    for (loss, speedup), (_, style) in zip(places, choices_of(run.verdict).values(), strict=False):
        if loss is not None:
            axes.plot(loss, speedup, ls="", zorder=5, **style)


def _loss_scale(axes: Axes, losses: Floats) -> None:
    """Beside a loss of several times, only a log scale shows a limit of a few percent."""
    low, high = min(losses.min(), -0.005), max(losses.max(), 0.01)
    if max(-low, high) <= _MAX_LINEAR:
        scale(axes.xaxis, [low, high], _loss_text, max_ticks=8)
        return
    frame(axes.xaxis, (1.5 * min(low, -0.02), 1.5 * max(high, 0.02)), "symlog", linthresh=0.1)
    steps = [10.0**power for power in range(-1, ceil(log10(MAX_LOSS)) + 1)]
    low, high = axes.get_xlim()
    ticks = sorted(t for t in (0, *steps, *(-step for step in steps)) if low <= t <= high)
    set_ticks(axes.xaxis, ticks, [*map(_loss_text, ticks)])


def _loss_text(loss: float) -> str:
    return f"{round(100 * loss, 6):+,g}%" if round(loss, 8) else "0%"


def _canvas(run: StoredRun, panels: list[Panel], height: float, count: int) -> Canvas:
    verdict = run.verdict
    keys: dict[str, Artist] = {
        label: Line2D([], [], ls="", **style) for label, (_, style) in choices_of(verdict).items()
    }
    keys["the metric's limit"] = legend_key(RED, line="--", lw=1)
    keys |= {
        mark: Line2D([], [], ls="", **style)
        for mark, style in _MARKS.items()
        if any(mark in panel.points for panel in panels)
    }
    note = "Up is faster, and left is better. A loss is that of the trial's worst workload."
    if any(mark.startswith("pruned") for mark in keys):
        note += " A pruned trial has the figures of only the workloads that it ran."
    if verdict.chosen != verdict.current:
        note += " The star and the titles have the verdict's figures."
    if any(np.abs(xs).max() >= MAX_LOSS for p in panels for xs, _ in p.points.values()):
        note += f" A change from 0, or of over {MAX_LOSS:,.0%}, is drawn as that much."
    if count > len(panels):
        note += f" Only the first {len(panels)} of {count:,} metrics are shown."
    return search_canvas(
        run,
        height,
        title="speedup against each metric",
        caption=f"The search's unconfirmed speedup of each trial of {verdict.space} against its "
        f"worst loss in {', '.join(panel.metric.name for panel in panels)}, {verdict.basis}.",
        keys=keys,
        note=note,
    )
