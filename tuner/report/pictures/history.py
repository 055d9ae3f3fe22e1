"""A space's nights: the time of the current constants, and each verdict."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tuner.report.pictures.canvas import Canvas, NothingToDrawError, key
from tuner.report.pictures.intervals import bounds, draw_intervals, interval_keys
from tuner.report.pictures.lettering import fitted
from tuner.report.pictures.scales import mark, ratio_scale, scale, time_text, unlabel
from tuner.report.style import BLACK, BLUE, DARK, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from tuner.report.summary import counted, step_text
from tuner.store.history import Night, Step

_EVIDENCE = {"measured": (BLUE, "o"), "replayed": (SKY, "s"), "modelled": (PURPLE, "D")}
_VERDICTS = {"improved": (GREEN, "^"), "kept": (GREY, "o"), "inconclusive": (ORANGE, "s")}
_HOSTED = ("command", "cpu")  # a SoC only feeds their plans
_MAX_STEPS_TOLD = 2


def history(space: str, nights: Sequence[Night]) -> Canvas:
    if not nights:
        raise NothingToDrawError("it has no nights; `tuner nightly` records them")
    means = {n: mean for n, night in enumerate(nights) if (mean := night.mean_us)}
    stretches = [
        [*group]
        for _, group in groupby(means, lambda n: (nights[n].setting, set(nights[n].current_us)))
    ]
    kinds = [kind for kind in _EVIDENCE if any(night.evidence == kind for night in nights)]
    steps = [*{night.step.night: night.step for night in nights if night.step}.values()]
    canvas = _canvas(space, nights, kinds, steps, broken=len(stretches) > 1)
    label = f"{kinds[0]} time (µs)" if len(kinds) == 1 else "time (µs)"
    times = canvas.panel(0.15, 2.25, y=label)
    speedups = canvas.panel(2.6, 1.2, x="night (UTC)", y="speedup")
    places = _places(nights)
    _lay_out(nights, places, times, speedups)
    size = float(np.interp(places[-1], (40, 200), (4.5, 2)))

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
        if order := [n for stretch in own for n in (*stretch, -1)]:
            # The line breaks after each stretch.
            xs, ys = [places[n] for n in order], [means.get(n, np.nan) for n in order]
            times.plot(xs, ys, color=colour, marker=marker, ms=size, mew=0, lw=1)
    _rules(times, [places[each[0]] - 0.5 for each in stretches[1:]], GREY, ":")
    _draw_steps(times, nights, places, steps)
    _draw_verdicts(speedups, nights, places, size)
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
    if any(_apart(nights)):
        keys["improved, on the model only"] = key(*_VERDICTS["improved"], mfc="none")
    if failed := sum(map(_failed, nights)):
        keys[f"failed ({failed:,})"] = key(RED, "x", mew=1.5)
    meaning = "range over calibrations" if [*kinds] == ["modelled"] else "interval"
    keys |= interval_keys(
        [each.interval for each in nights if each.verdict == "improved"], meaning
    )
    evidence = " + ".join(kinds) or "no times"
    over = counted(len(nights), "night")
    span = " to ".join(dict.fromkeys(nights[n].started[:10] for n in (0, -1)))
    last = next((each for each in reversed(nights) if each.evidence), None)
    if last and last.backend:
        on = f" on {', '.join(last.socs)}" * (bool(last.socs) and last.backend not in _HOSTED)
        span += f"; {'lately ' * broken}back end {last.backend}{on}"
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
            *(f"Step: {step_text(step)}." for step in steps[-_MAX_STEPS_TOLD:]),
        ],
    )


def _failed(night: Night) -> bool:
    return night.verdict is None or night.error is not None


def _apart(nights: Sequence[Night]) -> list[bool]:
    """The gains that are modelled, where other nights are not."""
    mixed = any(each.evidence not in (None, "modelled") for each in nights)
    return [mixed and (each.evidence, each.verdict) == ("modelled", "improved") for each in nights]


def _places(nights: Sequence[Night]) -> list[int]:
    """Days with no night leave a gap, and several nights on one day each get a place."""
    return [0, *accumulate(max(1, _days(a.started, b.started)) for a, b in pairwise(nights))]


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
        mark(axes.xaxis, [places[n] for n in ticks], [fitted(each, 1.1) for each in labels])
    unlabel(times.xaxis)


def _draw_steps(
    axes: Axes, nights: Sequence[Night], places: Sequence[int], steps: Sequence[Step]
) -> None:
    starts = [night.started for night in nights]
    began = {places[min(bisect_left(starts, e.night), len(starts) - 1)]: e for e in steps}
    _rules(axes, [*began], BLACK, "--")
    free = -np.inf
    for place in sorted(began):
        if place >= free:
            text, on = f"{began[place].ratio - 1:+.1%}", axes.get_xaxis_transform()
            axes.text(place, 1.02, text, transform=on, ha="center", size=8, color=DARK)
            free = place + places[-1] / 13


def _draw_verdicts(
    axes: Axes, nights: Sequence[Night], places: Sequence[int], size: float
) -> None:
    rows = [*zip(places, nights, _apart(nights), strict=True)]
    gains = [(x, e.speedup, e.interval) for x, e, _ in rows if e.verdict == "improved"]
    shown = [1, *(each[1] for each in gains), *bounds(each[2] for each in gains)]
    # Nights that failed have a row of their own, under the speedups.
    ratio_scale(axes.yaxis, [*shown, min(shown) / (max(shown) / min(shown)) ** 0.2], most=3)
    draw_intervals(axes, gains, GREEN)
    for kind, hollow in [*((kind, False) for kind in _VERDICTS), ("improved", True)]:
        if own := [(x, e.speedup) for x, e, apart in rows if (e.verdict, apart) == (kind, hollow)]:
            colour, marker = _VERDICTS[kind]
            large = {"kept": size, "inconclusive": size + 1, "improved": 7}[kind]
            style: dict[str, Any] = {"mfc": "white"} if hollow else {"mew": 0}
            style["zorder"] = 2 + (kind != "kept")
            axes.plot(*np.array(own).T, marker, color=colour, ms=large, **style)
    if failed := [x for x, night, _ in rows if _failed(night)]:
        on = axes.get_xaxis_transform()
        axes.plot(failed, [0.07] * len(failed), "x", color=RED, ms=5, mew=1.5, transform=on)


def _rules(axes: Axes, places: Sequence[float], colour: str, line: str) -> None:
    if places:
        xs, ys = np.repeat(places, 3), np.tile([0, 1, np.nan], len(places))
        axes.plot(xs, ys, line, color=colour, lw=1, transform=axes.get_xaxis_transform())
