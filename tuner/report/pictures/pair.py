"""A heat map of the score over two constants."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, TwoSlopeNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from tuner.errors import InputError, unknown
from tuner.report.pictures.canvas import LEFT, ROOM, Canvas, NothingToDrawError
from tuner.report.pictures.lettering import width
from tuner.report.pictures.scales import mark, spread, value_text
from tuner.report.pictures.scores import Scores, best_of, scores_of
from tuner.report.pictures.wording import SCORE, caveat, failing, search_text, why
from tuner.report.style import BLACK, DARK
from tuner.store.stored import StoredRun

_MAX_CELLS = 40  # along one side
_LEFT, _ACROSS, _HEIGHT = LEFT + 0.25, ROOM - 1.15, 3.8
_UNSCORED = "#B4B4B4"
_UNTRIED: dict[str, Any] = {
    "facecolor": "#F1F1F1",
    "edgecolor": "#C8C8C8",
    "hatch": "///",
    "lw": 0,
}
_DEEP = 0.65  # of the way to either end of the colours; black would not show there
_OUTLINE: dict[str, Any] = {"color": BLACK, "lw": 1.4}
_MARKS: dict[str, dict[str, Any]] = {
    "outside the guard": {"marker": "o", "color": BLACK, "mew": 0, "ms": 3.5},
    "dropped with no score": {"marker": "|", "color": DARK, "ms": 5},
    "failed": {"marker": "x", "color": DARK, "ms": 4},
}
_CURRENT: dict[str, Any] = {"marker": "o", "color": "white", "mec": BLACK, "mew": 1.2, "ms": 10}
_CHOSEN: dict[str, Any] = {"marker": "*", "color": "#F0E442", "mec": BLACK, "mew": 0.8, "ms": 14}


class _Side(NamedTuple):
    """The cells along one constant. Where values are many, neighbours share one."""

    starts: NDArray[np.float64]
    shared: bool

    def cells(self, values: NDArray[np.float64] | float) -> NDArray[np.intp]:
        return np.maximum(np.searchsorted(self.starts, np.atleast_1d(values), "right") - 1, 0)


def pair(run: StoredRun, names: tuple[str, str] | None) -> Canvas:
    verdict, known = run.verdict, [*run.verdict.current]
    for name in names or ():
        if name not in known:
            raise InputError(unknown("constant", name, known))
    if len(known) < 2:
        raise NothingToDrawError("it has only one constant")
    scores = scores_of(run)
    x, y = names or _weightiest(run, scores)
    xs, ys = (scores.values[:, known.index(name)] for name in (x, y))
    across, up = _side(xs, _MAX_CELLS), _side(ys, _MAX_CELLS)
    columns, rows = len(across.starts), len(up.starts)
    cells, count = up.cells(ys) * columns + across.cells(xs), rows * columns
    inside, outside = (best_of(cells, count, scores, c) for c in (scores.inside, scores.outside))
    best = np.where(np.isnan(inside), outside, inside)
    tried, ran, broke = (
        np.isin(np.arange(count), each)
        for each in (cells, cells[~scores.failed], cells[scores.outside])
    )
    masks = broke & np.isnan(inside), ran & ~broke & np.isnan(best), tried & ~ran
    marks = {label: mask for label, mask in zip(_MARKS, masks, strict=True) if mask.any()}

    chosen = {"current": (verdict.current, _CURRENT), "chosen": (verdict.chosen, _CHOSEN)}
    if verdict.chosen == verdict.current:
        chosen = {"current, which is also chosen": chosen["current"]}
    keys: dict[str, Artist] = {k: Line2D([], [], ls="", **s) for k, (_, s) in chosen.items()}
    if outlined := "outside the guard" in marks or not tried.all():
        keys["inside the guard"] = Patch(fill=False, **_OUTLINE)
    keys |= {label: Line2D([], [], ls="", **_MARKS[label]) for label in marks}
    if (unscored := tried & np.isnan(best)).any():
        keys["tried, but no score"] = Patch(color=_UNSCORED)
    if not tried.all():
        keys["invalid" if verdict.whole_space else "not tried, or invalid"] = Patch(**_UNTRIED)
    notes = [
        "Gains and losses each have a scale of their own.",
        "A cell has its best trial, inside the guard if it can, whatever the other constants are."
        * (len(known) > 2),
        "Neighbouring values share a cell, which has their best." * (across.shared or up.shared),
    ]
    canvas = Canvas(
        _HEIGHT,
        space=verdict.space,
        title="the score over two constants",
        subtitle=search_text(run),
        evidence=verdict.evidence,
        caption=f"The search's unconfirmed score of {verdict.space} over {x} and {y}, "
        f"{verdict.basis}.",
        keys=keys,
        notes=[failing(verdict), caveat(run), " ".join(filter(None, notes)), why(verdict)],
    )
    axes = canvas.panel(0, _HEIGHT, _LEFT, _ACROSS, x=x, y=y)
    axes.patch.set(**_UNTRIED)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(-0.5, rows - 0.5))
    axes.grid(False)
    # Gains and losses each get a whole half of the colours, as gains are often far smaller.
    logs = np.log(best).reshape(rows, columns)
    low, high = min(np.nanmin(logs), -0.01), max(np.nanmax(logs), 0.01)
    colours: dict[str, Any] = {"cmap": colormaps["RdBu"], "norm": TwoSlopeNorm(0, low, high)}
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    mesh = axes.pcolormesh(*edges, logs, rasterized=True, **colours)
    if unscored.any():
        grey = np.where(unscored, 0, np.nan).reshape(rows, columns)
        axes.pcolormesh(*edges, grey, rasterized=True, cmap=ListedColormap([_UNSCORED]))
    _draw_marks(axes, marks, (logs < _DEEP * low) | (logs > _DEEP * high))
    if outlined:
        _outline(axes, ~np.isnan(inside).reshape(rows, columns))
    for values, style in chosen.values():
        place = across.cells(values[x]), up.cells(values[y])
        axes.plot(*place, ls="", clip_on=False, zorder=5, **style)
    room = max(width(value_text(each)) for each in across.starts) + 0.2
    sides = (axes.xaxis, across, x, min(_ACROSS // room, 16)), (axes.yaxis, up, y, 14)
    for axis, side, name, most in sides:
        step = spread(len(side.starts), int(most)).step
        # They fall so that the chosen value has one.
        ticks = range(side.cells(verdict.chosen[name])[0] % step, len(side.starts), step)
        mark(axis, ticks, [value_text(side.starts[n]) for n in ticks])

    bar = canvas.panel(0, _HEIGHT, _LEFT + _ACROSS + 0.15, 0.16)
    canvas.figure.colorbar(mesh, cax=bar, label=SCORE)
    levels = [low, low / 2, 0, high / 2, high]
    mark(bar.yaxis, levels, [f"{np.exp(each):#.4g}x" for each in levels])
    bar.yaxis.set_label_coords(5.2, 0.5)
    return canvas


def _draw_marks(axes: Axes, marks: dict[str, NDArray[np.bool_]], deep: NDArray[np.bool_]) -> None:
    for label, mask in marks.items():
        style: dict[str, Any] = _MARKS[label] | ({"ms": 2.2} if deep.size > 200 else {})
        for cells, colour in ((~deep, style["color"]), (deep, "white")):
            row, column = np.nonzero(mask.reshape(deep.shape) & cells)
            axes.plot(column, row, ls="", mfc=colour, mec=colour, **style)


def _outline(axes: Axes, region: NDArray[np.bool_]) -> None:
    """Along each edge between a cell in it and one that is not."""
    padded, corners = np.pad(region, 1), []
    for row, column in np.argwhere(np.diff(padded, axis=1)[1:-1]):
        corners += [(column, row), (column, row + 1), (np.nan, np.nan)]
    for row, column in np.argwhere(np.diff(padded, axis=0)[:, 1:-1]):
        corners += [(column, row), (column + 1, row), (np.nan, np.nan)]
    xs, ys = np.reshape(corners, (-1, 2)).T - 0.5
    halo = [withStroke(linewidth=2.8, foreground="white")]
    axes.plot(xs, ys, path_effects=halo, clip_on=False, zorder=4, **_OUTLINE)


def _side(values: NDArray[np.float64], most: int) -> _Side:
    distinct = np.unique(values)
    return _Side(distinct[spread(len(distinct), most)], len(distinct) > most)


def _weightiest(run: StoredRun, scores: Scores) -> tuple[str, str]:
    """The two constants whose values explain the most of the scores' variance."""
    logs = np.log(scores.score[scores.scored])
    weights = {}
    for name, values in zip(run.verdict.current, scores.values[scores.scored].T, strict=True):
        groups = _side(values, most=8).cells(values)
        members = (logs[groups == group] for group in np.unique(groups))
        explained = sum(len(each) * (each.mean() - logs.mean()) ** 2 for each in members)
        axis = run.survey.axes.get(name) if run.survey else None
        matters = not (axis and axis.no_difference)
        weights[name] = groups.max() > 0, matters, round(explained, 9)
    first, second, *_ = sorted(weights, key=weights.__getitem__, reverse=True)
    return first, second
