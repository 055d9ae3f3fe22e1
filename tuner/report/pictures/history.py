"""A space's nights: the time of the current constants, and each verdict."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tuner.records import Step
from tuner.report.pictures.canvas import Canvas, NothingToDrawError, key
from tuner.report.pictures.intervals import bounds, draw_intervals, interval_keys
from tuner.report.pictures.lettering import fitted
from tuner.report.pictures.scales import mark, ratio_scale, scale, spread, time_text, unlabel
from tuner.report.style import BLACK, BLUE, DARK, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from tuner.report.summary import counted, night_text, step_text
from tuner.store.history import Night

_EVIDENCE = {"measured": (BLUE, "o"), "replayed": (SKY, "s"), "modelled": (PURPLE, "D")}
_VERDICTS = {"improved": (GREEN, "^"), "kept": (GREY, "o"), "inconclusive": (ORANGE, "s")}
_MOST_STEPS_TOLD = 2


def history(space: str, nights: Sequence[Night]) -> Canvas:
    if not nights:
        raise NothingToDrawError("it has no nights; `tuner nightly` records them")
    means = {n: mean for n, night in enumerate(nights) if (mean := night.mean_us)}
    stretches = [
        [*places]
        for _, places in groupby(means, lambda n: (nights[n].setting, set(nights[n].current_us)))
    ]
    kinds = [kind for kind in _EVIDENCE if any(night.evidence == kind for night in nights)]
    steps = [*{night.step.night: night.step for night in nights if night.step}.values()]
    canvas = _canvas(space, nights, kinds, steps, broken=len(stretches) > 1)
    label = f"{kinds[0]} time (µs)" if len(kinds) == 1 else "time (µs)"
    times = canvas.panel(0.15, 2.25, y=label)
    speedups = canvas.panel(2.6, 1.2, x="night (UTC)", y="speedup")
    _lay_out(nights, times, speedups)
    size = float(np.interp(len(nights), (40, 200), (4.5, 2)))

    if means:
        least, most = min(means.values()), max(means.values())
        # A steady time must look steady.
        scale(
            times.yaxis, [least, most, min(least, most / 1.05), max(most, least * 1.05)], time_text
        )
    else:
        mark(times.yaxis, [], [])
        times.text(0.5, 0.5, "no night has a time", ha="center", transform=times.transAxes)
    for kind, (colour, marker) in _EVIDENCE.items():
        own = [each for each in stretches if nights[each[0]].evidence == kind]
        if xs := [n for stretch in own for n in (*stretch, -1)]:
            ys = [means.get(n, np.nan) for n in xs]  # the line breaks after each stretch
            times.plot(xs, ys, color=colour, marker=marker, ms=size, mew=0, lw=1)
    _rules(times, [each[0] - 0.5 for each in stretches[1:]], GREY, ":")
    _draw_steps(times, nights, steps)
    _draw_verdicts(speedups, nights, size)
    return canvas


def _canvas(
    space: str, nights: Sequence[Night], kinds: Sequence[str], steps: Sequence[Step], broken: bool
) -> Canvas:
    verdicts = [night.verdict for night in nights]
    tally = {kind: count for kind in _VERDICTS if (count := verdicts.count(kind))}  # type: ignore[arg-type]
    keys: dict[str, Artist] = {f"{kind} time": key(*_EVIDENCE[kind], "-", lw=1) for kind in kinds}
    if broken:
        keys["other back end, SoC or workloads"] = key(GREY, line=":")
    if steps:
        keys["a step began"] = key(BLACK, line="--", lw=1)
    keys |= {f"{kind} ({count:,})": key(*_VERDICTS[kind]) for kind, count in tally.items()}
    if failed := sum(map(_failed, nights)):
        keys[f"failed ({failed:,})"] = key(RED, "x", mew=1.5)
    meaning = "range over calibrations" if [*kinds] == ["modelled"] else "interval"
    keys |= interval_keys(
        [each.interval for each in nights if each.verdict == "improved"], meaning
    )
    evidence = " + ".join(kinds) or "no times"
    over = counted(len(nights), "night")
    span = " to ".join(dict.fromkeys(night_text(nights[n].started) for n in (0, -1)))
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
            "Time is that of each night's current constants: the geometric mean over workloads."
            + " It does not compare across a break." * broken,
            *(f"Step: {step_text(step)}." for step in steps[-_MOST_STEPS_TOLD:]),
        ],
    )


def _failed(night: Night) -> bool:
    return night.verdict is None or night.error is not None


def _lay_out(nights: Sequence[Night], times: Axes, speedups: Axes) -> None:
    """Each night has a place of its own, as several may fall on one day."""
    ticks = spread(len(nights), 6)
    labels = [nights[n].started[:10] for n in ticks]
    if len(set(labels)) < len(labels):
        labels = [nights[n].started[5:16].replace("T", " ") for n in ticks]
    margin = max(0.5, len(nights) * 0.02)
    for axes in (times, speedups):
        axes.set_xlim(-margin, len(nights) - 1 + margin)
        mark(axes.xaxis, ticks, [fitted(each, 1.1) for each in labels])
    unlabel(times.xaxis)


def _draw_steps(axes: Axes, nights: Sequence[Night], steps: Sequence[Step]) -> None:
    starts = [night.started for night in nights]
    places = {min(bisect_left(starts, each.night), len(starts) - 1): each for each in steps}
    _rules(axes, [*places], BLACK, "--")
    free = -np.inf
    for place in sorted(places):
        if place >= free:
            text, on = f"{places[place].ratio - 1:+.1%}", axes.get_xaxis_transform()
            axes.text(place, 1.02, text, transform=on, ha="center", size=8, color=DARK)
            free = place + len(nights) / 13


def _draw_verdicts(axes: Axes, nights: Sequence[Night], size: float) -> None:
    gains = [(n, e.speedup, e.interval) for n, e in enumerate(nights) if e.verdict == "improved"]
    shown = [1, *(each[1] for each in gains), *bounds(each[2] for each in gains)]
    # Nights that failed have a row of their own, under the speedups.
    ratio_scale(axes.yaxis, [*shown, min(shown) / (max(shown) / min(shown)) ** 0.2], most=3)
    draw_intervals(axes, gains, GREEN)
    for kind, (colour, marker) in _VERDICTS.items():
        if own := [n for n, night in enumerate(nights) if night.verdict == kind]:
            ys, large = [nights[n].speedup for n in own], size if kind == "kept" else size + 2
            axes.plot(own, ys, marker, color=colour, ms=large, mew=0, zorder=2 + (kind != "kept"))
    if failed := [n for n, night in enumerate(nights) if _failed(night)]:
        on = axes.get_xaxis_transform()
        axes.plot(failed, [0.07] * len(failed), "x", color=RED, ms=5, mew=1.5, transform=on)


def _rules(axes: Axes, places: Sequence[float], colour: str, line: str) -> None:
    if places:
        xs, ys = np.repeat(places, 3), np.tile([0, 1, np.nan], len(places))
        axes.plot(xs, ys, line, color=colour, lw=1, transform=axes.get_xaxis_transform())
