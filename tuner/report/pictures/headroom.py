"""Each workload's own best beside the one shared choice: where a rule by shape would pay."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tuner.records import Workload
from tuner.report.pictures.canvas import Canvas, NothingToDrawError, key
from tuner.report.pictures.lettering import fitted
from tuner.report.pictures.scales import ratio_scale, value_scale
from tuner.report.pictures.sizes import Sizes
from tuner.report.pictures.wording import caveat, failing
from tuner.report.style import DARK, GREY
from tuner.report.summary import counted, values_text
from tuner.store.stored import StoredRun
from tuner.store.summary import Headroom

_MAX_CONSTANTS = 2
_HEIGHT, _STRIP, _GAP = 2.4, 0.9, 0.36


def headroom(run: StoredRun) -> Canvas:
    verdict, subject = run.verdict, run.origin.subject
    if not run.survey:
        raise NothingToDrawError("the run has no survey of its search")
    speedups = {_identity(each.workload): 1 / each.ratio for each in verdict.comparisons}
    known = {n: each for n, each in enumerate(subject.workloads) if _identity(each) in speedups}
    if not (rows := [each for each in run.survey.headroom if each.workload in known]):
        raise NothingToDrawError("the search timed no workload with the current constants")
    workloads = [known[each.workload] for each in rows]
    shared = np.array([speedups[_identity(each)] for each in workloads])
    rows = [_at_least(*each, verdict.chosen) for each in zip(rows, shared, strict=True)]
    own = np.array([each.current_us / each.best_us for each in rows])
    sizes, weights = Sizes(workloads), [each.weight for each in workloads]
    own_mean, shared_mean = (np.exp(np.average(np.log(e), weights=weights)) for e in (own, shared))
    names = _wanted(rows, np.log(own / shared).clip(0).tolist(), verdict.chosen)
    widest = int(np.argmax(own / shared))
    others = {k: v for k, v in rows[widest].values.items() if v != verdict.chosen[k]}
    gap = (
        f"The widest gap is on {fitted(workloads[widest].label, 4.5)}: {own[widest]:.3f}x with "
        f"{values_text(others)}, against {shared[widest]:.3f}x."
    )
    canvas = Canvas(
        _HEIGHT + len(names) * (_STRIP + _GAP),
        space=verdict.space,
        title="headroom for a rule by shape",
        subtitle=f"own bests {own_mean:.3f}x (unconfirmed), shared {shared_mean:.3f}x; "
        f"{counted(len(rows), 'workload')}, {verdict.basis}",
        evidence=verdict.evidence,
        caption=f"Each workload's own unconfirmed best beside the one choice that all of "
        f"{verdict.space} shares, {verdict.basis}.",
        keys={
            "its own best trial, unconfirmed": key(DARK, "o", mfc="none", ms=7),
            "the shared choice": key(DARK, "o", ms=4),
            **({"the shared choice's value": key(DARK, line="--", lw=1)} if names else {}),
            **sizes.keys,
        },
        notes=[
            failing(verdict),
            caveat(run),
            gap if names else "No trial ran any workload faster than the shared choice.",
        ],
    )
    top = canvas.panel(0, _HEIGHT, y="speedup over current")
    ratio_scale(top.yaxis, [*own, *shared])
    top.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    panels, heights = [top], [own]
    for number, name in enumerate(names):
        axes = canvas.panel(_HEIGHT + _GAP + number * (_STRIP + _GAP), _STRIP)
        axes.set_title(f"{fitted(name, 5)} in each workload's own best", loc="left", size=8, pad=6)
        values = [each.values[name] for each in rows]
        value_scale(axes.yaxis, [*values, verdict.chosen[name]], _STRIP)
        axes.axhline(verdict.chosen[name], color=DARK, ls="--", linewidth=1, zorder=1)
        panels.append(axes)
        heights.append(np.array(values, dtype=float))
    sizes.lay_out(*panels)
    panels[-1].set_xlabel(sizes.label)
    for series in sizes.series:
        members, colour, size = series.members, series.colour, sizes.marker_size
        xs = sizes.places[members]
        ends = np.column_stack([shared[members], own[members], np.full(len(xs), np.nan)])
        top.plot(np.repeat(xs, 3), ends.ravel(), color=colour, lw=size / 4, alpha=0.4)
        top.plot(xs, shared[members], series.marker, color=colour, ms=size, mew=0)
        for axes, ys in zip(panels, heights, strict=True):
            hollow: dict[str, Any] = {"mfc": "none", "mew": size / 5}
            hollow["ms"] = size * (1.7 if axes is top else 1.2)
            axes.plot(xs, ys[members], series.marker, color=colour, clip_on=False, **hollow)
    return canvas


def _at_least(row: Headroom, shared: float, chosen: Mapping[str, int]) -> Headroom:
    """The search and confirmation time the choice apart, and their difference is no headroom."""
    shared_us = row.current_us / shared
    if row.values == chosen or row.best_us >= shared_us:
        return replace(row, values=chosen, best_us=shared_us)
    return row


def _identity(workload: Workload) -> str:
    """Labels may repeat."""
    return repr((workload.label, workload.soc, workload.fields))


def _wanted(
    rows: Sequence[Headroom], gaps: Sequence[float], chosen: Mapping[str, int]
) -> list[str]:
    """The constants that the workloads with the most to gain would have otherwise."""
    gains = {
        name: sum(gap for row, gap in zip(rows, gaps, strict=True) if row.values[name] != value)
        for name, value in chosen.items()
    }
    ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    return [name for name in ranked if gains[name] > 1e-9][:_MAX_CONSTANTS]
