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

from tuner.report.pictures.canvas import LEFT, ROOM, Canvas, key
from tuner.report.pictures.scales import ratio_scale, unlabel, value_scale
from tuner.report.pictures.scores import SCORE, Scores, best_of, caveat, scores_of, search_text
from tuner.report.style import BLACK, BLUE, DARK, GREEN, GREY, ORANGE, RED
from tuner.store.stored import StoredRun
from tuner.store.survey import Axis

_STRIP = 0.06  # of a panel's height, under the scores
_GAP_ACROSS, _GAP_DOWN = 0.25, 0.6
_MOST_DOTS = 1_200
_MARKS: dict[str, dict[str, Any]] = {
    "best": {"color": BLUE, "marker": "o", "ms": 3.5, "mew": 0, "lw": 1.3, "zorder": 4},
    "outside": {"color": ORANGE, "marker": "^", "ms": 4, "ls": "", "mfc": "none", "zorder": 3},
    "alone": {"color": BLACK, "marker": ".", "ms": 2.5, "lw": 0.7, "zorder": 5},
    "other": {"color": "#C4C4C4", "marker": "s", "ms": 2, "mew": 0, "ls": "", "zorder": 2},
    "dropped": {"color": DARK, "marker": "|", "ms": 5, "ls": ""},
    "failed": {"color": RED, "marker": "x", "ms": 4, "ls": ""},
}
_SPANS: dict[str, dict[str, Any]] = {
    "invalid": {"facecolor": "#F1F1F1", "edgecolor": "#C8C8C8", "hatch": "///", "lw": 0},
    "paired": {"facecolor": "#CFCFCF", "lw": 0},
}
_LABELS = {
    "best": "best trial inside the guard",
    "outside": "better, but outside the guard",
    "alone": "with the others as chosen",
    "other": "other trials",
    "dropped": "dropped with no score",
    "failed": "every trial failed",
    "invalid": "invalid with the others as chosen",
    "paired": "valid only if others change too",
}
Points = dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]


def constants(run: StoredRun) -> Canvas:
    scores = scores_of(run)
    verdict, names = run.verdict, [*run.verdict.current]
    ranges = [run.survey.axes.get(name) if run.survey else None for name in names]
    chosen = np.array([verdict.chosen[name] for name in names], dtype=float)
    points = [_points(scores, place, chosen) for place in range(len(names))]
    spans = [_spans(scores, place, axis) for place, axis in enumerate(ranges)]
    # The slowest trials would squeeze the ones that matter into a line.
    shown = np.concatenate([each[m][1] for each in points for m in ("best", "outside", "alone")])
    low, high = np.nanmin([1, *shown]), np.nanmax([1, *shown])
    below = int(np.sum(scores.score < low))
    used = {mark for each in points for mark, (xs, _) in each.items() if len(xs)}
    used |= {mark for each in spans for mark, *_ in each}

    columns = len(names) if len(names) <= 3 else 2 if len(names) == 4 else 3
    rows, across = ceil(len(names) / columns), (ROOM + _GAP_ACROSS) / columns - _GAP_ACROSS
    height = 3 if rows == 1 else 1.9 if rows == 2 else 1.4
    canvas = Canvas(
        rows * (height + _GAP_DOWN) - _GAP_DOWN,
        space=verdict.space,
        title="the score along each constant",
        subtitle=search_text(run),
        evidence=verdict.evidence,
        caption=f"The search's unconfirmed score of {verdict.space} along each constant, "
        f"{verdict.basis}.",
        keys=_keys(used, changed=verdict.chosen != verdict.current, alone=len(names) == 1),
        notes=[caveat(run), f"The slowest trials ({below:,}) may lie below." * bool(below)],
    )
    for place, (name, axis) in enumerate(zip(names, ranges, strict=True)):
        row, column = divmod(place, columns)
        top, left = row * (height + _GAP_DOWN), LEFT + column * (across + _GAP_ACROSS)
        label = "" if column else SCORE if rows <= 2 else "score"
        axes = canvas.panel(top, height, left, across, x=name, y=label)
        ends = [axis.low, axis.high, *(v for span in axis.invalid for v in span)] if axis else []
        known = np.unique([*np.unique(scores.values[:, place]), *ends, verdict.current[name]])
        value_scale(axes.xaxis, known, across)
        floor = low / (high / low) ** 0.05 if high >= 4 * low else low - 0.05 * (high - low)
        ratio_scale(axes.yaxis, [floor, high], most=5 if rows == 1 else 3)
        if column:
            unlabel(axes.yaxis)
        _draw_points(axes, points[place], _MOST_DOTS // len(names))
        _draw_spans(axes, spans[place], known, axis.count if axis else len(known))
        if verdict.chosen != verdict.current:
            axes.axvline(verdict.chosen[name], color=GREEN, lw=2, zorder=1.8)
        axes.axvline(verdict.current[name], color=BLACK, ls="--", lw=1, zorder=1.9)
        if axis and axis.no_difference:
            same = f"changes no {axis.no_difference}"
            axes.text(1, 1.02, same, transform=axes.transAxes, ha="right", size=8, color=DARK)
    return canvas


def _points(scores: Scores, place: int, chosen: NDArray[np.float64]) -> Points:
    column = scores.values[:, place]
    values, groups = np.unique(column, return_inverse=True)
    as_chosen = np.delete(scores.values == chosen, place, axis=1).all(axis=1)
    best, outside, alone = (
        best_of(groups, len(values), scores, among)
        for among in (scores.inside, scores.outside, as_chosen)
    )
    unscored = np.isnan(best) & np.isnan(outside)
    ran = np.isin(values, column[~scores.failed])
    outside[outside <= best] = np.nan
    other = scores.scored & (scores.score != best[groups]) & (scores.score != outside[groups])
    strip = np.full(len(values), _STRIP / 2)
    apart = len(chosen) > 1 and np.sum(~np.isnan(alone)) > 1
    marks = {
        "best": (best, ~np.isnan(best)),
        "outside": (outside, ~np.isnan(outside)),
        "alone": (alone, ~np.isnan(alone) & apart),
        "dropped": (strip, unscored & ran),
        "failed": (strip, ~ran),
    }
    points = {mark: (values[which], ys[which]) for mark, (ys, which) in marks.items()}
    return points | {"other": (column[other], scores.score[other])}


def _spans(scores: Scores, place: int, axis: Axis | None) -> list[tuple[str, int, int]]:
    """A span in which trials ran is not invalid in itself: its values need other partners."""
    ran = scores.values[~scores.failed, place]
    several = scores.values.shape[1] > 1
    return [
        ("paired" if several and np.any((low <= ran) & (ran <= high)) else "invalid", low, high)
        for low, high in (axis.invalid if axis else ())
    ]


def _draw_points(axes: Axes, points: Points, most: int) -> None:
    axes.axhline(1, color=GREY, lw=0.8, zorder=1.7)
    for mark, (xs, ys) in points.items():
        if not len(xs):
            continue
        on = axes.get_xaxis_transform() if mark in ("dropped", "failed") else axes.transData
        style = _MARKS[mark]
        if style.get("ls") == "":
            # One mark stands for all that it would cover, which keeps an SVG small.
            places = (on - axes.transAxes).transform(np.column_stack([xs, ys]))
            inside = np.flatnonzero(places[:, 1] >= 0)
            for cells in (100, 60, 40, 25, 15):
                cell = np.round(places[inside] * cells) @ (1, cells + 1)
                if len(kept := inside[np.unique(cell, return_index=True)[1]]) <= most:
                    break
            xs, ys = xs[kept], ys[kept]
        elif len(xs) > 100:
            style = style | {"marker": "", "lw": 0.7}
        axes.plot(xs, ys, transform=on, **style)


def _draw_spans(
    axes: Axes, spans: Sequence[tuple[str, int, int]], known: NDArray[np.float64], count: int
) -> None:
    """Each reaches half a step past its ends, so that a single value shows."""
    along = axes.xaxis.get_transform()
    places = along.transform(known)
    step = (places[-1] - places[0]) / max(count - 1, 1) or 1
    pads = np.minimum(np.diff(places, prepend=-np.inf, append=np.inf), step) / 2
    for mark, style in _SPANS.items():
        if own := [np.searchsorted(known, ends) for each, *ends in spans if each == mark]:
            first, last = np.array(own).T
            starts = along.inverted().transform(places[first] - pads[first])
            stops = along.inverted().transform(places[last] + pads[last + 1])
            axes.broken_barh(
                [*zip(starts, stops - starts, strict=True)],
                (0, 1 if mark == "invalid" else _STRIP / 2),
                transform=axes.get_xaxis_transform(),
                zorder=1,
                **style,
            )


def _keys(used: set[str], changed: bool, alone: bool) -> dict[str, Artist]:
    labels = _LABELS
    if alone:
        labels = labels | {"best": "inside the guard", "outside": "outside the guard"}
        labels |= {"invalid": "invalid", "failed": "failed"}
    keys: dict[str, Artist] = {
        "current" if changed else "current, which is also chosen": key(BLACK, line="--", lw=1)
    }
    if changed:
        keys["chosen"] = key(GREEN, line="-", lw=2)
    for mark, label in labels.items():
        if mark in used:
            keys[label] = (
                Patch(**_SPANS[mark]) if mark in _SPANS else Line2D([], [], **_MARKS[mark])
            )
    return keys
