"""A heat map of the score over two constants."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap, TwoSlopeNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from tuner.errors import InputError, unknown
from tuner.report.pictures.axes import evenly_spaced, set_ticks, value_text
from tuner.report.pictures.canvas import LEFT, ROOM, Canvas, NothingToDrawError, width
from tuner.report.pictures.runs import (
    SCORE_LABEL,
    Scores,
    best_of,
    scores_of,
    search_canvas,
)
from tuner.report.pictures.style import BLACK, DARK
from tuner.store.results import StoredRun
from tuner.values import Values
from tuner.verdict import Verdict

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
_OVER_LIMIT = "over the slowdown limit"
_MARKS: dict[str, dict[str, Any]] = {
    _OVER_LIMIT: {"marker": "o", "color": BLACK, "mew": 0, "ms": 3.5},
    "pruned early": {"marker": "|", "color": DARK, "ms": 5},
    "failed": {"marker": "x", "color": DARK, "ms": 4},
}
_CURRENT: dict[str, Any] = {"marker": "o", "color": "white", "mec": BLACK, "mew": 1.2, "ms": 10}
_CHOSEN: dict[str, Any] = {"marker": "*", "color": "#F0E442", "mec": BLACK, "mew": 0.8, "ms": 14}


class Side(NamedTuple):
    """The cells along one constant. Where values are many, neighbours share one."""

    starts: NDArray[np.float64]
    shared: bool

    def cells(self, values: NDArray[np.float64] | float) -> NDArray[np.intp]:
        return np.maximum(np.searchsorted(self.starts, np.atleast_1d(values), "right") - 1, 0)


class HeatMapData(NamedTuple):
    """The arrays have a cell for each pair of values, row by row."""

    x: str
    y: str
    across: Side
    up: Side
    best: NDArray[np.float64]  # NaN where no trial has a score
    within_limit: NDArray[np.bool_]
    tried: NDArray[np.bool_]
    marks: dict[str, NDArray[np.bool_]]  # by their keys in _MARKS; only those that occur

    @property
    def unscored(self) -> NDArray[np.bool_]:
        return self.tried & np.isnan(self.best)

    @property
    def outlined(self) -> bool:
        """Whether the cells within the slowdown limit need telling from the rest."""
        return _OVER_LIMIT in self.marks or not self.tried.all()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.up.starts), len(self.across.starts)


def heat_map_data(run: StoredRun, names: tuple[str, str] | None = None) -> HeatMapData:
    known = [*run.verdict.current]
    for name in names or ():
        if name not in known:
            raise InputError(unknown("constant", name, known))
    if len(known) < 2:
        raise NothingToDrawError("it has only one constant")
    scores = scores_of(run)
    x, y = names or _most_important(run, scores)
    xs, ys = (scores.values[:, known.index(name)] for name in (x, y))
    across, up = _side(xs, _MAX_CELLS), _side(ys, _MAX_CELLS)
    columns, rows = len(across.starts), len(up.starts)
    cells, count = up.cells(ys) * columns + across.cells(xs), rows * columns
    inside, outside = (best_of(cells, count, scores, c) for c in (scores.inside, scores.outside))
    best = np.where(np.isnan(inside), outside, inside)
    tried, ran, broke = (
        np.isin(np.arange(count), subset)
        for subset in (cells, cells[~scores.failed], cells[scores.outside])
    )
    masks = broke & np.isnan(inside), ran & ~broke & np.isnan(best), tried & ~ran
    marks = {label: mask for label, mask in zip(_MARKS, masks, strict=True) if mask.any()}
    return HeatMapData(x, y, across, up, best, ~np.isnan(inside), tried, marks)


def heat_map(run: StoredRun, names: tuple[str, str] | None) -> Canvas:
    data = heat_map_data(run, names)
    canvas, (rows, columns) = _canvas(run, data), data.shape
    axes = canvas.panel(0, _HEIGHT, _LEFT, _ACROSS, x=data.x, y=data.y)
    axes.patch.set(**_UNTRIED)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(-0.5, rows - 0.5))
    axes.grid(False)
    # Gains and losses each get a whole half of the colours, as gains are often far smaller.
    logs = np.log(data.best).reshape(data.shape)
    low, high = min(np.nanmin(logs), -0.01), max(np.nanmax(logs), 0.01)
    colours: dict[str, Any] = {"cmap": colormaps["RdBu"], "norm": TwoSlopeNorm(0, low, high)}
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    mesh = axes.pcolormesh(*edges, logs, rasterized=True, **colours)
    if data.unscored.any():
        grey = np.where(data.unscored, 0, np.nan).reshape(data.shape)
        axes.pcolormesh(*edges, grey, rasterized=True, cmap=ListedColormap([_UNSCORED]))
    _draw_marks(axes, data.marks, (logs < _DEEP * low) | (logs > _DEEP * high))
    if data.outlined:
        _outline(axes, data.within_limit.reshape(data.shape))
    for values, style in _choices(run.verdict).values():
        place = data.across.cells(values[data.x]), data.up.cells(values[data.y])
        axes.plot(*place, ls="", clip_on=False, zorder=5, **style)
    room = max(width(value_text(value)) for value in data.across.starts) + 0.2
    _ticks(axes.xaxis, data.across, run.verdict.chosen[data.x], int(min(_ACROSS // room, 16)))
    _ticks(axes.yaxis, data.up, run.verdict.chosen[data.y], 14)

    bar = canvas.panel(0, _HEIGHT, _LEFT + _ACROSS + 0.15, 0.16)
    canvas.figure.colorbar(mesh, cax=bar, label=SCORE_LABEL)
    levels = [low, low / 2, 0, high / 2, high]
    set_ticks(bar.yaxis, levels, [f"{np.exp(level):#.4g}x" for level in levels])
    bar.yaxis.set_label_coords(5.2, 0.5)
    return canvas


def _canvas(run: StoredRun, data: HeatMapData) -> Canvas:
    verdict = run.verdict
    keys: dict[str, Artist] = {
        label: Line2D([], [], ls="", **style) for label, (_, style) in _choices(verdict).items()
    }
    if data.outlined:
        keys["within the slowdown limit"] = Patch(fill=False, **_OUTLINE)
    keys |= {label: Line2D([], [], ls="", **_MARKS[label]) for label in data.marks}
    if data.unscored.any():
        keys["tried, but no score"] = Patch(color=_UNSCORED)
    if not data.tried.all():
        keys["invalid" if verdict.whole_space else "not tried, or invalid"] = Patch(**_UNTRIED)
    note = "Gains and losses each have a scale of their own."
    if len(verdict.current) > 2:
        note += " A cell shows its best trial, within the slowdown limit if it has one,"
        note += " whatever the other constants are."
    if data.across.shared or data.up.shared:
        note += " Neighbouring values share a cell, which has their best."
    return search_canvas(
        run,
        _HEIGHT,
        title="the speedup over two constants",
        caption=f"The search's unconfirmed speedup of {verdict.space} over {data.x} and {data.y}, "
        f"{verdict.basis}.",
        keys=keys,
        note=note,
    )


def _choices(verdict: Verdict) -> dict[str, tuple[Values, dict[str, Any]]]:
    """The candidates to mark, with their styles, by label."""
    if verdict.chosen == verdict.current:
        return {"current, which is also chosen": (verdict.current, _CURRENT)}
    return {"current": (verdict.current, _CURRENT), "chosen": (verdict.chosen, _CHOSEN)}


def _ticks(axis: Axis, side: Side, chosen: int, max_ticks: int) -> None:
    """Evenly spaced ticks, of which one is at the chosen value."""
    step = evenly_spaced(len(side.starts), max_ticks).step
    ticks = range(side.cells(chosen)[0] % step, len(side.starts), step)
    set_ticks(axis, ticks, [value_text(side.starts[n]) for n in ticks])


def _draw_marks(axes: Axes, marks: dict[str, NDArray[np.bool_]], deep: NDArray[np.bool_]) -> None:
    for label, mask in marks.items():
        style: dict[str, Any] = _MARKS[label] | ({"ms": 2.2} if deep.size > 200 else {})
        for cells, colour in ((~deep, style["color"]), (deep, "white")):
            row, column = np.nonzero(mask.reshape(deep.shape) & cells)
            axes.plot(column, row, ls="", mfc=colour, mec=colour, **style)


def _outline(axes: Axes, region: NDArray[np.bool_]) -> None:
    """Draw the edges between the region's cells and the others."""
    padded, corners = np.pad(region, 1), []
    for row, column in np.argwhere(np.diff(padded, axis=1)[1:-1]):
        corners += [(column, row), (column, row + 1), (np.nan, np.nan)]
    for row, column in np.argwhere(np.diff(padded, axis=0)[:, 1:-1]):
        corners += [(column, row), (column + 1, row), (np.nan, np.nan)]
    xs, ys = np.reshape(corners, (-1, 2)).T - 0.5
    halo = [withStroke(linewidth=2.8, foreground="white")]
    axes.plot(xs, ys, path_effects=halo, clip_on=False, zorder=4, **_OUTLINE)


def _side(values: NDArray[np.float64], max_cells: int) -> Side:
    distinct = np.unique(values)
    return Side(distinct[evenly_spaced(len(distinct), max_cells)], len(distinct) > max_cells)


def _most_important(run: StoredRun, scores: Scores) -> tuple[str, str]:
    """The two constants whose values explain the most of the scores' variance."""
    logs = np.log(scores.score[scores.scored])
    weights = {}
    for name, values in zip(run.verdict.current, scores.values[scores.scored].T, strict=True):
        groups = _side(values, max_cells=8).cells(values)
        members = (logs[groups == group] for group in np.unique(groups))
        explained = sum(len(member) * (member.mean() - logs.mean()) ** 2 for member in members)
        axis = run.summary.axes.get(name) if run.summary else None
        matters = not (axis and axis.no_difference)
        weights[name] = groups.max() > 0, matters, round(explained, 9)
    first, second, *_ = sorted(weights, key=weights.__getitem__, reverse=True)
    return first, second
