"""The best score so far, against the measurements that it took."""

from tuner.report.pictures.canvas import Canvas, NothingToDrawError, key
from tuner.report.pictures.intervals import bounds, draw_intervals, interval_keys
from tuner.report.pictures.scales import count_text, ratio_scale, scale
from tuner.report.pictures.wording import SCORE, caveat, failing, search_text, unsettled, why
from tuner.report.style import BLUE, DARK, GREEN, GREY, ORANGE
from tuner.report.summary import counted, speedup_text
from tuner.store.stored import StoredRun


def progress(run: StoredRun) -> Canvas:
    if not run.survey:
        raise NothingToDrawError("the run has no survey of its search")
    if not run.survey.progress:
        raise NothingToDrawError("no trial of the run has a score inside the guard")
    verdict = run.verdict
    counts, scores = zip(*run.survey.progress, strict=True)
    end = max(verdict.measurements, counts[-1])
    after = counted(counts[-1], "measurement")
    best = f"best inside the guard, unconfirmed: {scores[-1]:.3f}x after {after}"
    name, speedup, interval = f"verdict: {verdict.verdict},", verdict.speedup, verdict.interval
    colour = GREEN if verdict.verdict == "improved" else DARK
    if (waiting := unsettled(verdict)) and waiting.speedup:
        name, speedup, interval = "unsettled finalist:", waiting.speedup, waiting.interval
        colour = ORANGE
    meaning = "range over plausible calibrations" if verdict.doubt else "interval"
    canvas = Canvas(
        2.6,
        space=verdict.space,
        title="the best score so far",
        subtitle=search_text(run),
        evidence=verdict.evidence,
        caption=f"The search's best unconfirmed score of {verdict.space} so far against its "
        f"measurements, {verdict.basis}.",
        keys={
            best: key(BLUE, "o", "-", ms=4),
            f"{name} {speedup_text(speedup, interval)}": key(colour, "D", ms=6),
            **interval_keys([interval], meaning),
        },
        notes=[failing(verdict), caveat(run), why(verdict)],
    )
    axes = canvas.panel(0, 2.6, x="measurements in the search", y=SCORE)
    start = counts[0] if end >= 100 * counts[0] else 0
    scale(axes.xaxis, [start, end], count_text, log_from=100, most=8, whole=True)
    ratio_scale(axes.yaxis, [*scores, speedup, *bounds([interval])])
    axes.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    axes.step([*counts, end], [*scores, scores[-1]], where="post", color=BLUE)
    axes.plot(counts, scores, "o", color=BLUE, ms=4)
    draw_intervals(axes, [(end, speedup, interval)], colour, weight=2.5)
    axes.plot(end, speedup, "D", color=colour, ms=6)
    return canvas
