"""A search's scores as arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.report.pictures.canvas import NothingToDrawError
from tuner.store.stored import StoredRun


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
