"""What pictures take from a run: its scores as arrays, and the notes that qualify them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.piecewise import each_value, is_rule
from tuner.report.pictures.canvas import Canvas, Keys, NothingToDrawError
from tuner.report.pictures.style import BLACK
from tuner.report.pictures.value_axis import ValueAxis
from tuner.report.text import counted, search_text, speedup_text, values_text
from tuner.store.results import StoredRun
from tuner.store.summary import SearchSummary
from tuner.values import Values
from tuner.verdict import Verdict
from tuner.verdict.candidates import Finalist

SCORE_LABEL = "speedup (unconfirmed)"

_CURRENT: dict[str, Any] = {"marker": "o", "color": "white", "mec": BLACK, "mew": 1.2, "ms": 10}
_CHOSEN: dict[str, Any] = {"marker": "*", "color": "#F0E442", "mec": BLACK, "mew": 0.8, "ms": 14}


class Scores(NamedTuple):
    """A row for each trial."""

    values: NDArray[np.float64]  # a column for each constant: the places on its axis
    score: NDArray[np.float64]  # NaN where there is none
    inside: NDArray[np.bool_]  # has a score, and keeps the guard
    outside: NDArray[np.bool_]  # breaks the guard, with a score or without
    failed: NDArray[np.bool_]
    axes: dict[str, ValueAxis]  # by constant

    @property
    def scored(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.score)


def scores_of(run: StoredRun) -> Scores:
    """A rule has no one place on an axis, so its trial is left out."""
    trials = [trial for trial in run.trials if not any(map(is_rule, trial.candidate))]
    if not any(trial.speedup for trial in trials):
        raise NothingToDrawError("no trial of the run has a score")
    status = np.array([trial.status for trial in trials])
    score = np.array([trial.speedup or np.nan for trial in trials])
    columns = [*zip(*(trial.candidate for trial in trials), strict=True)]
    verdict, known = run.verdict, run.summary.axes if run.summary else {}
    axes, places = {}, []
    for (name, current), column in zip(verdict.current.items(), columns, strict=True):
        listed = known[name].unordered if name in known else ()
        marked = *each_value(current), *each_value(verdict.chosen[name])
        axes[name] = axis = ValueAxis([*listed, *marked, *column])
        places.append([*map(axis.place, column)])
    inside = (status == "ok") & ~np.isnan(score)
    outside, failed = status == "outside_guard", status == "failed"
    return Scores(np.array(places).T, score, inside, outside, failed, axes)


def best_of(
    groups: NDArray[np.intp], count: int, scores: Scores, among: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """The best score in each group, or NaN."""
    best = np.full(count, np.nan)
    np.fmax.at(best, groups[among], scores.score[among])
    return best


def choices_of(verdict: Verdict) -> dict[str, tuple[Values, dict[str, Any]]]:
    """The candidates to mark, with their styles, by label."""
    if verdict.chosen == verdict.current:
        return {"current, which is also chosen": (verdict.current, _CURRENT)}
    return {"current": (verdict.current, _CURRENT), "chosen": (verdict.chosen, _CHOSEN)}


def limits_text(verdict: Verdict) -> str:
    """What a trial that keeps the guard is within."""
    return "the limits" if verdict.guarded_metrics else "the slowdown limit"


def summary_of(run: StoredRun) -> SearchSummary:
    if not run.summary:
        raise NothingToDrawError("the run has no summary of its search")
    return run.summary


def is_noisy(run: StoredRun) -> bool:
    return not run.info.subject.exact


def search_canvas(
    run: StoredRun, height: float, *, title: str, caption: str, keys: Keys, note: str = ""
) -> Canvas:
    """For a picture of the search's trials, with the notes that qualify them."""
    verdict = run.verdict
    return Canvas(
        height,
        space=verdict.space,
        title=title,
        subtitle=f"{verdict.verdict}; {search_text(verdict)}, {verdict.basis}",
        evidence=verdict.evidence,
        caption=caption,
        keys=keys,
        notes=[failed_test_note(verdict), search_note(run), note, reason_note(verdict)],
    )


def search_note(run: StoredRun) -> str:
    note = "The search's figures are unconfirmed"
    if held_out := sum(comparison.workload.holdout for comparison in run.verdict.comparisons):
        note += f", and leave out {counted(held_out, 'held-out workload')}"
    if is_noisy(run):
        note += ". Its times are noisy, so the best of them is partly luck"
    return f"{note}."


def failed_test_note(verdict: Verdict) -> str:
    return "The winner FAILS the space's test." if verdict.test_failure else ""


def reason_note(verdict: Verdict) -> str:
    """Why the search's best was not chosen, or nothing if it was."""
    if verdict.verdict != "improved":
        return f"Why {verdict.verdict}: {verdict.reason}"
    if verdict.set_aside:
        return f"The model's best candidate is too risky: it {verdict.set_aside.reason}"
    for finalist in verdict.finalists:
        if finalist.values == verdict.best and finalist.outcome != "passed":
            return f"The best candidate was not chosen: it {finalist.reason}"
    return ""


def undecided_finalist(verdict: Verdict) -> Finalist | None:
    """The finalist that makes a verdict inconclusive, if it has a speedup yet."""
    if verdict.verdict == "inconclusive":
        for finalist in verdict.finalists:
            if finalist.outcome == "unsettled" and finalist.speedup:
                return finalist
    return None


def undecided_note(verdict: Verdict) -> str:
    if not ((finalist := undecided_finalist(verdict)) and finalist.speedup):
        return ""
    gain = speedup_text(finalist.speedup, finalist.interval)
    return f"The undecided finalist has {gain}, unconfirmed: {values_text(finalist.values)}"
