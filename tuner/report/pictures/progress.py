"""The best score so far, against the measurements that it took."""

from typing import NamedTuple

from tuner.records import Interval
from tuner.report.pictures.axes import (
    bounds,
    count_text,
    draw_intervals,
    interval_keys,
    ratio_scale,
    scale,
)
from tuner.report.pictures.canvas import Canvas, NothingToDrawError, legend_key
from tuner.report.pictures.runs import (
    SCORE_LABEL,
    limits_text,
    search_canvas,
    summary_of,
    undecided_finalist,
)
from tuner.report.pictures.style import BLUE, DARK, GREEN, GREY, ORANGE
from tuner.report.text import counted, speedup_text
from tuner.store.results import StoredRun


class ProgressData(NamedTuple):
    measurements: tuple[int, ...]  # at each new best score
    scores: tuple[float, ...]
    end: int  # all the search's measurements
    # The verdict's, or the undecided finalist's.
    speedup: float
    interval: Interval
    undecided: bool


def progress_data(run: StoredRun) -> ProgressData:
    if not (bests := summary_of(run).progress):
        raise NothingToDrawError(
            f"no trial of the run has a score within {limits_text(run.verdict)}"
        )
    verdict = run.verdict
    counts, scores = zip(*bests, strict=True)
    end = max(verdict.measurements, counts[-1])
    if (finalist := undecided_finalist(verdict)) and finalist.speedup:
        return ProgressData(counts, scores, end, finalist.speedup, finalist.interval, True)
    return ProgressData(counts, scores, end, verdict.speedup, verdict.interval, False)


def progress(run: StoredRun) -> Canvas:
    verdict = run.verdict
    counts, scores, end, speedup, interval, undecided = progress_data(run)
    after = counted(counts[-1], "measurement")
    best = f"best within {limits_text(verdict)}, unconfirmed: {scores[-1]:.3f}x after {after}"
    if undecided:
        name, colour = "undecided finalist:", ORANGE
    else:
        name = f"verdict: {verdict.verdict},"
        colour = GREEN if verdict.verdict == "improved" else DARK
    meaning = "model uncertainty" if verdict.doubt else "interval"
    canvas = search_canvas(
        run,
        2.6,
        title="the best speedup so far",
        caption=f"The search's best unconfirmed speedup of {verdict.space} so far against its "
        f"measurements, {verdict.basis}.",
        keys={
            best: legend_key(BLUE, "o", "-", ms=4),
            f"{name} {speedup_text(speedup, interval)}": legend_key(colour, "D", ms=6),
            **interval_keys([interval], meaning),
        },
    )
    axes = canvas.panel(0, 2.6, x="measurements in the search", y=SCORE_LABEL)
    start = counts[0] if end >= 100 * counts[0] else 0
    scale(axes.xaxis, [start, end], count_text, log_from=100, max_ticks=8, whole=True)
    ratio_scale(axes.yaxis, [*scores, speedup, *bounds([interval])])
    axes.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    axes.step([*counts, end], [*scores, scores[-1]], where="post", color=BLUE)
    axes.plot(counts, scores, "o", color=BLUE, ms=4)
    draw_intervals(axes, [(end, speedup, interval)], colour, weight=2.5)
    axes.plot(end, speedup, "D", color=colour, ms=6)
    return canvas
