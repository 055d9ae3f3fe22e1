"""What one constant's panel shows: the trials at each value, and the values that are invalid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from tuner.report.pictures.scores import Scores, best_of
from tuner.report.style import BLACK, DARK, GREY, ORANGE, RED, SKY
from tuner.store.summary import Axis

_STRIP = 0.06  # of a panel's height, under the scores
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
    "best": "best trial inside the guard",
    "outside": "best trial, but outside the guard",
    "alone": "with the others as chosen",
    "other": "other trials",
    "below": "slower than the scale shows",
    "dropped": "dropped with no score",
    "failed": "every trial failed",
    "invalid": "invalid with the others as chosen",
    "paired": "valid only if others change too",
}
Span = tuple[str, int, int]
Points = dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]


def points(scores: Scores, place: int, chosen: NDArray[np.float64], floor: float) -> Points:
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
        "outside": (outside, outside >= floor),
        "below": (strip, np.fmax(best, outside) < floor),
        "alone": (alone, ~np.isnan(alone) & apart),
        "dropped": (strip, unscored & ran),
        "failed": (strip, ~ran),
    }
    found = {mark: (values[which], ys[which]) for mark, (ys, which) in marks.items()}
    return found | {"other": (column[other], scores.score[other])}


def spans(scores: Scores, place: int, axis: Axis | None) -> list[Span]:
    """A span in which trials ran is not invalid in itself: its values need other partners."""
    ran = scores.values[~scores.failed, place]
    several = scores.values.shape[1] > 1
    return [
        ("paired" if several and np.any((low <= ran) & (ran <= high)) else "invalid", low, high)
        for low, high in (axis.invalid if axis else ())
    ]


def tied(scores: Scores, place: int, chosen: NDArray[np.float64], own: Sequence[Span]) -> bool:
    """Whether every other value that ran is invalid unless another constant changes too."""
    others = np.setdiff1d(scores.values[~scores.failed, place], chosen[place])
    return len(others) > 1 and all(any(a <= v <= b for _, a, b in own) for v in others)


def draw_points(axes: Axes, points: Points, most: int) -> None:
    axes.axhline(1, color=GREY, lw=0.8, zorder=1.7)
    for mark, (xs, ys) in points.items():
        if not len(xs):
            continue
        on = axes.get_xaxis_transform() if mark in _IN_STRIP else axes.transData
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
            style = style | {"marker": "", "lw": style["lw"] / 1.5}
        axes.plot(xs, ys, transform=on, **style)


def draw_spans(axes: Axes, spans: Sequence[Span], known: NDArray[np.float64], count: int) -> None:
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


def keys(used: set[str], alone: bool) -> dict[str, Artist]:
    """With a constant `alone`, each value has one trial."""
    labels = _LABELS
    if alone:
        labels = labels | {"best": "inside the guard", "outside": "outside the guard"}
        labels |= {"invalid": "invalid", "failed": "failed"}
    return {
        label: Patch(**_SPANS[mark]) if mark in _SPANS else Line2D([], [], **_MARKS[mark])
        for mark, label in labels.items()
        if mark in used
    }
