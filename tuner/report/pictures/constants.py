"""The score along each constant."""

from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tuner.report.pictures import along
from tuner.report.pictures.canvas import LEFT, ROOM, Canvas, key
from tuner.report.pictures.lettering import fitted
from tuner.report.pictures.scales import ratio_scale, unlabel, value_scale
from tuner.report.pictures.scores import scores_of
from tuner.report.pictures.wording import SCORE, caveat, failing, noisy, search_text, why
from tuner.report.style import BLACK, DARK, GREEN
from tuner.store.stored import StoredRun

_GAP_ACROSS, _GAP_DOWN, _TITLE = 0.3, 0.75, 0.15
_MAX_DOTS = 1_200
_WORST_SHOWN = 0.8  # unless gains are as large


def constants(run: StoredRun) -> Canvas:
    scores, verdict, names = scores_of(run), run.verdict, [*run.verdict.current]
    ranges = [run.survey.axes.get(name) if run.survey else None for name in names]
    chosen = np.array([verdict.chosen[name] for name in names], dtype=float)
    # The slowest trials would squeeze the ones that matter into a line.
    high = np.nanmax([1, *scores.score])
    floor = min(_WORST_SHOWN, 1 / high)
    points = [along.points(scores, place, chosen, floor) for place in range(len(names))]
    lines = np.concatenate([each[m][1] for each in points for m in ("best", "outside", "alone")])
    low = max(np.nanmin([1, *lines]), floor)
    spans = [along.spans(scores, place, axis) for place, axis in enumerate(ranges)]
    tied = [along.tied(scores, n, chosen, own) for n, own in enumerate(spans)]
    for own, is_tied in zip(spans, tied, strict=True):
        own[:] = [each for each in own if not (is_tied and each[0] == "paired")]
    used = {mark for each in points for mark, (xs, _) in each.items() if len(xs)}
    used |= {mark for each in spans for mark, *_ in each}

    columns = len(names) if len(names) <= 3 else 2 if len(names) == 4 else 3
    rows, across = ceil(len(names) / columns), (ROOM + _GAP_ACROSS) / columns - _GAP_ACROSS
    height = 3 if rows == 1 else 2 if rows == 2 else 1.4
    canvas = _canvas(run, _TITLE + rows * (height + _GAP_DOWN) - _GAP_DOWN, used)
    label = SCORE if rows <= 2 else "unconfirmed score"
    bottom = low / (high / low) ** 0.05 if high >= 4 * low else low - 0.05 * (high - low)
    for place, (name, axis) in enumerate(zip(names, ranges, strict=True)):
        row, column = divmod(place, columns)
        top, left = _TITLE + row * (height + _GAP_DOWN), LEFT + column * (across + _GAP_ACROSS)
        axes = canvas.panel(top, height, left, across, x=name, y="" if column else label)
        ends = [axis.low, axis.high, *(v for span in axis.invalid for v in span)] if axis else []
        known = np.unique([*np.unique(scores.values[:, place]), *ends, verdict.current[name]])
        value_scale(axes.xaxis, known, across)
        ratio_scale(axes.yaxis, [bottom, high], most=6 if rows == 1 else 4)
        if column:
            unlabel(axes.yaxis)
        along.draw_points(axes, points[place], _MAX_DOTS // len(names))
        along.draw_spans(axes, spans[place], known, axis.count if axis else len(known))
        _draw_choice(axes, run, name, tied[place], across)
    return canvas


def _draw_choice(axes: Axes, run: StoredRun, name: str, tied: bool, room: float) -> None:
    verdict = run.verdict
    old, new = verdict.current[name], verdict.chosen[name]
    if verdict.chosen != verdict.current:
        axes.axvline(new, color=GREEN, lw=2, zorder=2.5)
    axes.axvline(old, color=BLACK, ls="--", lw=1, zorder=2.6)
    words = [f"stays {old}" if old == new else f"{old} → {new}"]
    axis = run.survey.axes.get(name) if run.survey else None
    if tied:
        words.append("moves only with others")
    elif axis and axis.no_difference == "time" and noisy(run):
        words.append("no effect beyond noise")
    elif axis and axis.no_difference:
        words.append(f"changes no {axis.no_difference}")
    axes.set_title(fitted("; ".join(words), room, 8), size=8, color=DARK, pad=4)


def _canvas(run: StoredRun, height: float, used: set[str]) -> Canvas:
    verdict = run.verdict
    changed = verdict.chosen != verdict.current
    keys: dict[str, Artist] = {
        "current" if changed else "current, which is also chosen": key(BLACK, line="--", lw=1)
    }
    if changed:
        keys["chosen"] = key(GREEN, line="-", lw=2)
    return Canvas(
        height,
        space=verdict.space,
        title="the score along each constant",
        subtitle=search_text(run),
        evidence=verdict.evidence,
        caption=f"The search's unconfirmed score of {verdict.space} along each constant, "
        f"{verdict.basis}.",
        keys=keys | along.keys(used, alone=len(verdict.current) == 1),
        notes=[failing(verdict), caveat(run), why(verdict)],
    )
