"""What the picture of the score along each constant shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.piecewise import each_value, values_at
from tuner.report.pictures.runs import Scores, best_of, scores_of
from tuner.report.pictures.value_axis import ValueAxis
from tuner.store.results import StoredRun
from tuner.store.summary import Axis

_WORST_SHOWN = 0.8  # unless gains are as large
STRIP = 0.06  # of a panel's height, under the scores

Span = tuple[str, float, float]  # invalid or paired, and the first and last value
# The x and y of each mark's points.
Points = dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]


class Panel(NamedTuple):
    """What is shown of one constant."""

    name: str
    axis: ValueAxis
    points: Points
    spans: list[Span]
    tied: bool  # its value can change only together with another constant's
    values: NDArray[np.float64]  # all that its axis must show
    range_size: int  # how many values the space gives it


class ConstantsData(NamedTuple):
    panels: list[Panel]
    # The scores in view.
    low: float
    high: float


def constants_data(run: StoredRun) -> ConstantsData:
    scores, verdict = scores_of(run), run.verdict
    largest = values_at(verdict.chosen, np.inf)  # as the summary's spans take a rule
    chosen = np.array([own.place(largest[name]) for name, own in scores.axes.items()])
    # The slowest trials would squeeze the ones that matter into a line.
    high = np.nanmax([1, *scores.score])
    floor = min(_WORST_SHOWN, 1 / high)
    panels = []
    for place, (name, current) in enumerate(verdict.current.items()):
        axis = run.summary.axes.get(name) if run.summary else None
        spans = _spans(scores, place, axis)
        if tied := _tied(scores, place, chosen, spans):
            spans = [span for span in spans if span[0] != "paired"]
        ends = (
            [axis.low, axis.high, *(end for span in axis.invalid for end in span)] if axis else []
        )
        own = scores.axes[name]
        marked = map(own.place, [*each_value(current), *each_value(verdict.chosen[name])])
        values = np.unique([*scores.values[:, place], *ends, *own.row, *marked])
        points = _points(scores, place, chosen, floor)
        panels.append(
            Panel(name, own, points, spans, tied, values, axis.count if axis else len(values))
        )
    lines = [panel.points[mark][1] for panel in panels for mark in ("best", "outside", "alone")]
    return ConstantsData(panels, max(np.nanmin([1, *np.concatenate(lines)]), floor), high)


def _points(scores: Scores, place: int, chosen: NDArray[np.float64], floor: float) -> Points:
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
    strip = np.full(len(values), STRIP / 2)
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


def _spans(scores: Scores, place: int, axis: Axis | None) -> list[Span]:
    """A span in which trials ran is not invalid in itself: its values need other partners."""
    ran = scores.values[~scores.failed, place]
    several = scores.values.shape[1] > 1
    return [
        ("paired" if several and np.any((low <= ran) & (ran <= high)) else "invalid", low, high)
        for low, high in (axis.invalid if axis else ())
    ]


def _tied(scores: Scores, place: int, chosen: NDArray[np.float64], own: Sequence[Span]) -> bool:
    """Whether every other value that ran is invalid unless another constant changes too."""
    others = np.setdiff1d(scores.values[~scores.failed, place], chosen[place])
    return len(others) > 1 and all(any(a <= v <= b for _, a, b in own) for v in others)
