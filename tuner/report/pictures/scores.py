"""A search's scores as arrays, and what its pictures must say of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.report.pictures.canvas import NothingToDrawError
from tuner.report.summary import counted
from tuner.store.stored import StoredRun

SCORE = "score (speedup over current)"


class Scores(NamedTuple):
    """A row for each trial."""

    values: NDArray[np.float64]  # a column for each constant
    score: NDArray[np.float64]  # NaN where there is none
    inside: NDArray[np.bool_]  # has a score, and keeps the guard
    outside: NDArray[np.bool_]  # breaks the guard, with a score or without
    failed: NDArray[np.bool_]

    @property
    def scored(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.score)


def scores_of(run: StoredRun) -> Scores:
    if not any(each.speedup for each in run.trials):
        raise NothingToDrawError("no trial of the run has a score")
    status = np.array([each.status for each in run.trials])
    score = np.array([each.speedup or np.nan for each in run.trials])
    values = np.array([each.candidate for each in run.trials], dtype=float)
    inside = (status == "ok") & ~np.isnan(score)
    return Scores(values, score, inside, status == "outside_guard", status == "failed")


def best_of(
    groups: NDArray[np.intp], count: int, scores: Scores, among: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """The best score in each group, or NaN."""
    best = np.full(count, np.nan)
    np.fmax.at(best, groups[among], scores.score[among])
    return best


def search_text(run: StoredRun) -> str:
    verdict = run.verdict
    whole = " (the whole space)" * verdict.whole_space
    return f"{verdict.verdict}; {counted(verdict.trials, 'trial')}{whole}, {verdict.basis}"


def caveat(run: StoredRun) -> str:
    subject = run.origin.subject
    if subject.exact if subject else run.verdict.evidence == "modelled":
        return "The search's scores are unconfirmed, and leave out any held-out workloads."
    return (
        "The search's scores are unconfirmed: times are noisy, which flatters the best. "
        "Only the verdict's speedup is confirmed."
    )
