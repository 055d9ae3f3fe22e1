"""The score along each constant."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from tuner.piecewise import each_value
from tuner.report.pictures.axes import hide_labels, ratio_scale, thinned
from tuner.report.pictures.canvas import LEFT, ROOM, Canvas, ellipsize, legend_key
from tuner.report.pictures.constants_data import STRIP, Panel, Span, constants_data
from tuner.report.pictures.runs import (
    SCORE_LABEL,
    is_noisy,
    limits_text,
    search_canvas,
)
from tuner.report.pictures.style import BLACK, DARK, GREEN, GREY, ORANGE, RED, SKY
from tuner.report.text import value_text
from tuner.store.results import StoredRun

_GAP_ACROSS, _GAP_DOWN, _TITLE = 0.3, 0.75, 0.15
_MAX_DOTS = 1_200

_RULE_NOTE = (
    "A rule has a line for each of its values. Each trial here has one value for all sizes, "
    'and "as chosen" is as for the largest.'
)
_IN_STRIP = ("below", "dropped", "failed")
_MARKS: dict[str, dict[str, Any]] = {
    "best": {"color": SKY, "marker": "o", "ms": 6, "mew": 0, "lw": 2.5, "zorder": 4},
    "outside": {"color": ORANGE, "marker": "^", "ms": 5, "ls": "", "mfc": "none", "zorder": 3},
    "alone": {"color": BLACK, "marker": ".", "ms": 2.5, "lw": 0.7, "zorder": 5},
    "other": {"color": "#C4C4C4", "marker": "s", "ms": 2, "mew": 0, "ls": "", "zorder": 2},
    "below": {"color": GREY, "marker": "v", "ms": 4, "mew": 0, "ls": ""},
    "dropped": {"color": DARK, "marker": "|", "ms": 5, "ls": ""},
    "failed": {"color": RED, "marker": "x", "ms": 4, "ls": ""},
}
_SPANS: dict[str, dict[str, Any]] = {
    "invalid": {"facecolor": "#F1F1F1", "edgecolor": "#C8C8C8", "hatch": "///", "lw": 0},
    "paired": {"facecolor": "#CFCFCF", "lw": 0},
}
_LABELS = {
    "best": "best trial within {limits}",
    "outside": "best trial, but over {limits}",
    "alone": "with the others as chosen",
    "other": "other trials",
    "below": "slower than the scale shows",
    "dropped": "pruned early",
    "failed": "every trial failed",
    "invalid": "invalid with the others as chosen",
    "paired": "valid only if others change too",
}


def constants(run: StoredRun) -> Canvas:
    panels, low, high = constants_data(run)
    used = {mark for panel in panels for mark, (xs, _) in panel.points.items() if len(xs)}
    used |= {mark for panel in panels for mark, *_ in panel.spans}
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    rows, across = ceil(len(panels) / columns), (ROOM + _GAP_ACROSS) / columns - _GAP_ACROSS
    height = 3 if rows == 1 else 2 if rows == 2 else 1.4
    slants = [panel.axis.slant(panel.values.tolist(), across) for panel in panels]
    pitches = [height + _GAP_DOWN + max(slants[n * columns :][:columns]) for n in range(rows)]
    canvas = _canvas(run, _TITLE + sum(pitches) - _GAP_DOWN, used)
    label = SCORE_LABEL if rows <= 2 else "unconfirmed speedup"
    bottom = low / (high / low) ** 0.05 if high >= 4 * low else low - 0.05 * (high - low)
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        top, left = _TITLE + sum(pitches[:row]), LEFT + column * (across + _GAP_ACROSS)
        y = "" if column else label
        axes = canvas.panel(top, height, left, across, x=panel.name, y=y, slant=slants[place])
        panel.axis.lay_out(axes.xaxis, panel.values, across)
        ratio_scale(axes.yaxis, [bottom, high], max_ticks=6 if rows == 1 else 4)
        if column:
            hide_labels(axes.yaxis)
        _draw_points(axes, panel, _MAX_DOTS // len(panels))
        _draw_spans(axes, panel.spans, panel.values, panel.range_size)
        _draw_choice(axes, run, panel, across)
    return canvas


def _draw_choice(axes: Axes, run: StoredRun, panel: Panel, room: float) -> None:
    verdict, name = run.verdict, panel.name
    old, new = verdict.current[name], verdict.chosen[name]
    for value in each_value(new) if verdict.chosen != verdict.current else ():
        axes.axvline(panel.axis.place(value), color=GREEN, lw=2, zorder=2.5)
    for value in each_value(old):
        axes.axvline(panel.axis.place(value), color=BLACK, ls="--", lw=1, zorder=2.6)
    words = [
        f"stays {value_text(old)}" if old == new else f"{value_text(old)} → {value_text(new)}"
    ]
    axis = run.summary.axes.get(name) if run.summary else None
    if panel.tied:
        words.append("moves only with others")
    elif axis and axis.no_difference == "time" and is_noisy(run):
        words.append("no effect beyond noise")
    elif axis and axis.no_difference:
        words.append(f"changes no {axis.no_difference}")
    axes.set_title(ellipsize("; ".join(words), room, 8), size=8, color=DARK, pad=4)


def _canvas(run: StoredRun, height: float, used: set[str]) -> Canvas:
    verdict = run.verdict
    changed = verdict.chosen != verdict.current
    keys: dict[str, Artist] = {
        "current" if changed else "current, which is also chosen": legend_key(
            BLACK, line="--", lw=1
        )
    }
    if changed:
        keys["chosen"] = legend_key(GREEN, line="-", lw=2)
    return search_canvas(
        run,
        height,
        title="the speedup along each constant",
        caption=f"The search's unconfirmed speedup of {verdict.space} along each constant, "
        f"{verdict.basis}.",
        keys=keys | _keys(used, limits_text(verdict), alone=len(verdict.current) == 1),
        note=_RULE_NOTE if verdict.rule else "",
    )


def _draw_points(axes: Axes, panel: Panel, max_dots: int) -> None:
    axes.axhline(1, color=GREY, lw=0.8, zorder=1.7)
    for mark, (xs, ys) in panel.points.items():
        if not len(xs):
            continue
        on = axes.get_xaxis_transform() if mark in _IN_STRIP else axes.transData
        # No value lies between two choices, so no line joins them.
        style: dict[str, Any] = _MARKS[mark] | ({} if panel.axis.ordered else {"ls": ""})
        if style.get("ls") == "":
            xs, ys = thinned(on - axes.transAxes, xs, ys, max_dots)
        elif len(xs) > 100:
            style = style | {"marker": "", "lw": style["lw"] / 1.5}
        axes.plot(xs, ys, transform=on, **style)


def _draw_spans(axes: Axes, spans: Sequence[Span], known: NDArray[np.float64], count: int) -> None:
    """A span reaches half a step past its ends, so that a single value shows."""
    along = axes.xaxis.get_transform()
    places = along.transform(known)
    step = (places[-1] - places[0]) / max(count - 1, 1) or 1
    pads = np.minimum(np.diff(places, prepend=-np.inf, append=np.inf), step) / 2
    for mark, style in _SPANS.items():
        if own := [np.searchsorted(known, ends) for kind, *ends in spans if kind == mark]:
            first, last = np.array(own).T
            starts = along.inverted().transform(places[first] - pads[first])
            stops = along.inverted().transform(places[last] + pads[last + 1])
            axes.broken_barh(
                [*zip(starts, stops - starts, strict=True)],
                (0, 1 if mark == "invalid" else STRIP / 2),
                transform=axes.get_xaxis_transform(),
                zorder=1,
                **style,
            )


def _keys(used: set[str], limits: str, alone: bool) -> dict[str, Artist]:
    """With a constant `alone`, each value has one trial."""
    labels = _LABELS
    if alone:
        labels = labels | {
            "best": "within {limits}",
            "outside": "over {limits}",
        }
        labels |= {"invalid": "invalid", "failed": "failed"}
    return {
        label.format(limits=limits): Patch(**_SPANS[mark])
        if mark in _SPANS
        else Line2D([], [], **_MARKS[mark])
        for mark, label in labels.items()
        if mark in used
    }
