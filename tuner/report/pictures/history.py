"""A space's nights: the time of the current constants, and each verdict."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tuner.report.pictures.axes import (
    bounds,
    draw_intervals,
    hide_labels,
    interval_keys,
    ratio_scale,
    scale,
    set_ticks,
    time_text,
)
from tuner.report.pictures.canvas import Canvas, NothingToDrawError, ellipsize, legend_key
from tuner.report.pictures.style import BLACK, BLUE, DARK, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from tuner.report.text import counted, step_text
from tuner.store.history import Night, Step
from tuner.verdict import HOSTED

_EVIDENCE = {"measured": (BLUE, "o"), "replayed": (SKY, "s"), "modelled": (PURPLE, "D")}
_VERDICTS = {
    "improved": (GREEN, "^"),
    "kept": (GREY, "o"),
    "inconclusive": (ORANGE, "s"),
    "repaired": (BLACK, "P"),
}
_MAX_STEP_NOTES = 2


class HistoryData(NamedTuple):
    nights: Sequence[Night]
    days: list[int]  # each night's place on the x axis
    mean_us: dict[int, float]  # by index, for the nights that have times
    stretches: list[list[int]]  # runs of nights whose times can be compared
    evidence: list[str]  # the kinds that occur
    steps: dict[int, Step]  # by the day on which each began
    model_only: list[bool]  # a modelled gain among nights with other evidence


def history_data(nights: Sequence[Night]) -> HistoryData:
    if not nights:
        raise NothingToDrawError("it has no nights; `tuner nightly` records them")
    gaps = (max(1, _days(before.started, after.started)) for before, after in pairwise(nights))
    days = [0, *accumulate(gaps)]  # several nights on one day each get a place
    means = {n: mean for n, night in enumerate(nights) if (mean := night.mean_us)}
    comparable = groupby(means, lambda n: (nights[n].setting, set(nights[n].current_us)))
    starts = [night.started for night in nights]
    mixed = any(night.evidence not in (None, "modelled") for night in nights)
    return HistoryData(
        nights,
        days,
        means,
        stretches=[[*group] for _, group in comparable],
        evidence=[kind for kind in _EVIDENCE if any(night.evidence == kind for night in nights)],
        steps={
            days[min(bisect_left(starts, night.step.night), len(nights) - 1)]: night.step
            for night in nights
            if night.step
        },
        model_only=[
            mixed and (night.evidence, night.verdict) == ("modelled", "improved")
            for night in nights
        ],
    )


def history(space: str, nights: Sequence[Night]) -> Canvas:
    data = history_data(nights)
    places, means, stretches, kinds = data.days, data.mean_us, data.stretches, data.evidence
    canvas = _canvas(space, data)
    label = f"{kinds[0]} time (µs)" if len(kinds) == 1 else "time (µs)"
    times = canvas.panel(0.15, 2.25, y=label)
    speedups = canvas.panel(2.6, 1.2, x="night (UTC)", y="speedup")
    _lay_out(nights, places, times, speedups)
    size = float(np.interp(places[-1], (40, 200), (4.5, 2)))

    if means:
        low, high = min(means.values()), max(means.values())
        # A steady time must look steady.
        scale(times.yaxis, [low, high, min(low, high / 1.05), max(high, low * 1.05)], time_text)
    else:
        set_ticks(times.yaxis, [], [])
        times.text(0.5, 0.5, "no night has a time", ha="center", transform=times.transAxes)
    for kind, (colour, marker) in _EVIDENCE.items():
        own = [stretch for stretch in stretches if nights[stretch[0]].evidence == kind]
        if order := [n for stretch in own for n in (*stretch, -1)]:
            # The line breaks after each stretch.
            xs, ys = [places[n] for n in order], [means.get(n, np.nan) for n in order]
            times.plot(xs, ys, color=colour, marker=marker, ms=size, mew=0, lw=1)
    _vertical_lines(times, [places[stretch[0]] - 0.5 for stretch in stretches[1:]], GREY, ":")
    _draw_steps(times, data)
    _draw_verdicts(speedups, data, size)
    return canvas


def _canvas(space: str, data: HistoryData) -> Canvas:
    nights, kinds, steps = data.nights, data.evidence, [*data.steps.values()]
    broken = len(data.stretches) > 1
    counts = Counter[str | None](night.verdict for night in nights)
    tally = {kind: counts[kind] for kind in _VERDICTS if counts[kind]}
    keys: dict[str, Artist] = {
        f"{kind} time": legend_key(*_EVIDENCE[kind], "-", lw=1) for kind in kinds
    }
    if broken:
        keys["other back end, SoC or workloads"] = legend_key(GREY, line=":")
    if steps:
        keys["performance changed"] = legend_key(BLACK, line="--", lw=1)
    keys |= {f"{kind} ({count:,})": legend_key(*_VERDICTS[kind]) for kind, count in tally.items()}
    if any(data.model_only):
        keys["improved, on the model only"] = legend_key(*_VERDICTS["improved"], mfc="none")
    if failed := sum(map(_failed, nights)):
        keys[f"failed ({failed:,})"] = legend_key(RED, "x", mew=1.5)
    meaning = "model uncertainty" if kinds == ["modelled"] else "interval"
    keys |= interval_keys(
        [night.interval for night in nights if night.verdict == "improved"], meaning
    )
    evidence = " + ".join(kinds) or "no times"
    over = counted(len(nights), "night")
    span = " to ".join(dict.fromkeys(nights[n].started[:10] for n in (0, -1)))
    last = next((night for night in reversed(nights) if night.evidence), None)
    if last and last.backend:
        span += f"; {'lately ' if broken else ''}back end {last.backend}"
        if last.socs and last.backend not in HOSTED:
            span += f" on {', '.join(last.socs)}"
    note = "Time is that of each night's current constants: the geometric mean over workloads."
    if broken:
        note += " Times do not compare across a break."
    return Canvas(
        3.8,
        space=space,
        title="history by night",
        subtitle=f"{over}, {span}",
        evidence=evidence,
        caption=f"The time of the current constants of {space}, and the verdicts, over {over} "
        f"({evidence}).",
        keys=keys,
        notes=[
            note,
            *(f"Change: {step_text(step)}." for step in steps[-_MAX_STEP_NOTES:]),
        ],
    )


def _failed(night: Night) -> bool:
    return night.verdict is None or night.error is not None


def _days(before: str, after: str) -> int:
    try:
        gap = datetime.fromisoformat(after) - datetime.fromisoformat(before)
    except (ValueError, TypeError):
        return 1
    return round(gap.total_seconds() / 86_400)


def _lay_out(nights: Sequence[Night], places: Sequence[int], times: Axes, speedups: Axes) -> None:
    ticks = [len(nights) - 1]
    for n in reversed(range(len(nights) - 1)):
        if places[ticks[0]] - places[n] >= places[-1] / 6:
            ticks.insert(0, n)
    labels = [nights[n].started[:10] for n in ticks]
    if len(set(labels)) < len(labels):
        labels = [nights[n].started[5:16].replace("T", " ") for n in ticks]
    margin = max(0.5, places[-1] * 0.02)
    for axes in (times, speedups):
        axes.set_xlim(-margin, places[-1] + margin)
        set_ticks(
            axes.xaxis, [places[n] for n in ticks], [ellipsize(label, 1.1) for label in labels]
        )
    hide_labels(times.xaxis)


def _draw_steps(axes: Axes, data: HistoryData) -> None:
    began, places = data.steps, data.days
    _vertical_lines(axes, [*began], BLACK, "--")
    free = -np.inf
    for place in sorted(began):
        if place >= free:
            text, on = f"{began[place].ratio - 1:+.1%}", axes.get_xaxis_transform()
            axes.text(place, 1.02, text, transform=on, ha="center", size=8, color=DARK)
            free = place + places[-1] / 13


def _draw_verdicts(axes: Axes, data: HistoryData, size: float) -> None:
    rows = [*zip(data.days, data.nights, data.model_only, strict=True)]
    gains = [
        (x, night.speedup, night.interval) for x, night, _ in rows if night.verdict == "improved"
    ]
    shown = [1, *(speedup for _, speedup, _ in gains), *bounds(interval for *_, interval in gains)]
    # Nights that failed have a row of their own, under the speedups.
    ratio_scale(axes.yaxis, [*shown, min(shown) / (max(shown) / min(shown)) ** 0.2], max_ticks=3)
    draw_intervals(axes, gains, GREEN)
    for kind, hollow in [*((kind, False) for kind in _VERDICTS), ("improved", True)]:
        if own := [
            (x, night.speedup)
            for x, night, model_only in rows
            if (night.verdict, model_only) == (kind, hollow)
        ]:
            colour, marker = _VERDICTS[kind]
            large = {"kept": size, "inconclusive": size + 1}.get(kind, 7)
            style: dict[str, Any] = {"mfc": "white"} if hollow else {"mew": 0}
            style["zorder"] = 2 if kind == "kept" else 3
            axes.plot(*np.array(own).T, marker, color=colour, ms=large, **style)
    if failed := [x for x, night, _ in rows if _failed(night)]:
        on = axes.get_xaxis_transform()
        axes.plot(failed, [0.07] * len(failed), "x", color=RED, ms=5, mew=1.5, transform=on)


def _vertical_lines(axes: Axes, places: Sequence[float], colour: str, line: str) -> None:
    if places:
        xs, ys = np.repeat(places, 3), np.tile([0, 1, np.nan], len(places))
        axes.plot(xs, ys, line, color=colour, lw=1, transform=axes.get_xaxis_transform())
