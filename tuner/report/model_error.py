"""The cost model's error beside a run's own times, in the words that every format shares."""

from tuner.report.text import calibration_text, counted
from tuner.verdict import Verdict
from tuner.verdict.workloads import Comparison

_STATES = {
    "cold": "timed with a cold L2, cleared before each launch",
    "warm": "timed with a warm L2, in launches back to back",
    "copied": "timed with the L2 as it is after the inputs were copied from the host",
}


def model_rows(verdict: Verdict) -> list[tuple[str, str]]:
    rows = [("cache", _STATES[verdict.l2])] if verdict.l2 else []
    if not (error := verdict.model_error):
        return rows
    text = (
        f"modelled times are off by {error.median:.1%} in the median and {error.worst:.1%} at "
        f"worst, against {counted(error.timings, f'{verdict.evidence} timing')}"
    )
    if error.modelled_speedup:
        text += (
            f"; the speedup is {error.modelled_speedup:.3f}x modelled and "
            f"{verdict.speedup:.3f}x {verdict.evidence}"
        )
    rows.append(("model error", text))
    for source in error.calibrations:
        other = verdict.l2 and not source.l2 and verdict.l2 != "cold"
        note = "; it assumes a cold L2" if other else ""
        rows.append(("model before this run", calibration_text(source) + note))
    return rows


def modelled_cell(verdict: Verdict, row: Comparison) -> str:
    """The current constants' modelled time on a workload, with its error."""
    times = verdict.model_error and verdict.model_error.modelled_us.get(row.workload.label)
    if not times:
        return ""
    return f"{times.current_us:,.2f} ({times.current_us / row.current_us - 1:+.0%})"
