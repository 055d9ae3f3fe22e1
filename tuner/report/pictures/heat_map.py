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
from tuner.piecewise import thresholds, values_at
from tuner.report.pictures.axes import evenly_spaced, set_ticks
from tuner.report.pictures.canvas import LEFT, ROOM, Canvas, NothingToDrawError
from tuner.report.pictures.runs import (
    SCORE_LABEL,
    Scores,
    best_of,
    choices_of,
    limits_text,
    scores_of,
    search_canvas,
)
from tuner.report.pictures.style import BLACK, DARK
from tuner.report.pictures.value_axis import ValueAxis
from tuner.store.results import StoredRun
from tuner.values import Value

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
_OVER_LIMIT = "over {limits}"
_MARKS: dict[str, dict[str, Any]] = {
    _OVER_LIMIT: {"marker": "o", "color": BLACK, "mew": 0, "ms": 3.5},
    "pruned early": {"marker": "|", "color": DARK, "ms": 5},
    "failed": {"marker": "x", "color": DARK, "ms": 4},
}


class Side(NamedTuple):
    """The cells along one constant. Where values are many, neighbours share one."""

    starts: NDArray[np.float64]
    shared: bool
    axis: ValueAxis

    def cells(self, values: NDArray[np.float64] | float) -> NDArray[np.intp]:
        return np.maximum(np.searchsorted(self.starts, np.atleast_1d(values), "right") - 1, 0)

    def cell_of(self, value: Value) -> int:
        return int(self.cells(self.axis.place(value))[0])

    def slant(self, room: float) -> float:
        return self.axis.slant(self.starts.tolist(), room)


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
    across, up = _side(xs, scores.axes[x], _MAX_CELLS), _side(ys, scores.axes[y], _MAX_CELLS)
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
    left = max(_LEFT, data.up.axis.widest(data.up.starts) + 0.55)
    across = _LEFT + _ACROSS - left
    slant = data.across.slant(across)
    canvas, (rows, columns) = _canvas(run, data, _HEIGHT + slant), data.shape
    axes = canvas.panel(0, _HEIGHT, left, across, x=data.x, y=data.y, slant=slant)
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
    for values, style in choices_of(run.verdict).values():
        for size in [*thresholds([*values.values()]), np.inf]:  # each piece of a rule
            own = values_at(values, size)
            place = data.across.cell_of(own[data.x]), data.up.cell_of(own[data.y])
            axes.plot(*place, ls="", clip_on=False, zorder=5, **style)
    chosen = values_at(run.verdict.chosen, np.inf)
    _ticks(axes.xaxis, data.across, chosen[data.x], across)
    _ticks(axes.yaxis, data.up, chosen[data.y], _HEIGHT)

    bar = canvas.panel(0, _HEIGHT, _LEFT + _ACROSS + 0.15, 0.16)
    canvas.figure.colorbar(mesh, cax=bar, label=SCORE_LABEL)
    levels = [low, low / 2, 0, high / 2, high]
    set_ticks(bar.yaxis, levels, [f"{np.exp(level):#.4g}x" for level in levels])
    bar.yaxis.set_label_coords(5.2, 0.5)
    return canvas


def _canvas(run: StoredRun, data: HeatMapData, height: float) -> Canvas:
    verdict, limits = run.verdict, limits_text(run.verdict)
    keys: dict[str, Artist] = {
        label: Line2D([], [], ls="", **style) for label, (_, style) in choices_of(verdict).items()
    }
    if data.outlined:
        keys[f"within {limits}"] = Patch(fill=False, **_OUTLINE)
    keys |= {
        mark.format(limits=limits): Line2D([], [], ls="", **_MARKS[mark]) for mark in data.marks
    }
    if data.unscored.any():
        keys["tried, but no score"] = Patch(color=_UNSCORED)
    if not data.tried.all():
        keys["invalid" if verdict.whole_space else "not tried, or invalid"] = Patch(**_UNTRIED)
    note = "Gains and losses each have a scale of their own."
    if len(verdict.current) > 2:
        note += f" A cell shows its best trial, within {limits} if it has one,"
        note += " whatever the other constants are."
    if verdict.rule:
        note += " A rule has a mark for each piece; a cell has one pair of values for all sizes."
    if data.across.shared or data.up.shared:
        note += " Neighbouring values share a cell, which has their best."
    return search_canvas(
        run,
        height,
        title="the speedup over two constants",
        caption=f"The search's unconfirmed speedup of {verdict.space} over {data.x} and {data.y}, "
        f"{verdict.basis}.",
        keys=keys,
        note=note,
    )


def _ticks(axis: Axis, side: Side, chosen: Value, room: float) -> None:
    """Evenly spaced ticks, of which one is at the chosen value."""
    count, gap = len(side.starts), side.axis.tick_gap(axis, side.starts.tolist(), room)
    step = evenly_spaced(count, int(room // gap) if gap else count).step
    ticks = range(side.cell_of(chosen) % step, count, step)
    side.axis.label(axis, ticks, side.starts[ticks], slanted=bool(side.slant(room)))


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


def _side(values: NDArray[np.float64], axis: ValueAxis, max_cells: int) -> Side:
    """Choices have no neighbours to share a cell with."""
    distinct = np.unique(values)
    starts = distinct[evenly_spaced(len(distinct), max_cells)] if axis.ordered else distinct
    return Side(starts, len(starts) < len(distinct), axis)


def _most_important(run: StoredRun, scores: Scores) -> tuple[str, str]:
    """The two constants whose values explain the most of the scores' variance."""
    logs = np.log(scores.score[scores.scored])
    weights = {}
    for name, values in zip(run.verdict.current, scores.values[scores.scored].T, strict=True):
        groups = _side(values, scores.axes[name], max_cells=8).cells(values)
        members = (logs[groups == group] for group in np.unique(groups))
        explained = sum(len(member) * (member.mean() - logs.mean()) ** 2 for member in members)
        axis = run.summary.axes.get(name) if run.summary else None
        matters = not (axis and axis.no_difference)
        weights[name] = groups.max() > 0, matters, round(explained, 9)
    first, second, *_ = sorted(weights, key=weights.__getitem__, reverse=True)
    return first, second
