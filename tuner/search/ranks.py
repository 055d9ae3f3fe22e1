"""A surrogate of whole trials' scores. Only their ranks count, so outliers cannot mislead."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from tuner.records import Candidate
from tuner.score import Floats
from tuner.search.encoding import ConstantFeatures
from tuner.search.gaussian_process import (
    MAX_OBSERVED,
    GaussianProcess,
    Observed,
    expected_improvement,
)
from tuner.space.space import Constant

_FIRST_AT_RANDOM = 10
_TRIALS_PER_SKIPPED_UPDATE = 1000  # in a long search, one more score changes little
# Most of the variance is in broad trends. So a region that is good as a whole stays worth trying,
# beside the rough ground around the best trial.
_SCALES = (0.7, 0.25), (0.3, 1)
# Aligned sizes are favoured by up to a factor of e after this many trials, and ever less later.
_ALIGNED_TRIALS = 64


class RankSurrogate:
    """A Gaussian process over the constants, fitted to the ranks of the trials' scores."""

    near, anywhere, reservoir = 300, 1200, 500_000

    def __init__(self, constants: Sequence[Constant]) -> None:
        self._features = ConstantFeatures(constants)
        self._process = GaussianProcess(replace(self._features.columns, scales=_SCALES))
        self._utilities: dict[Candidate, float] = {}

    def observe(self, candidate: Candidate, utility: float) -> bool:
        self._utilities[candidate] = utility
        return (
            len(self._utilities) % max(len(self._utilities) // _TRIALS_PER_SKIPPED_UPDATE, 1) == 0
        )

    def incumbents(self) -> Sequence[Candidate]:
        if len(self._utilities) < _FIRST_AT_RANDOM:
            return []
        return [max(self._utilities, key=self._utilities.__getitem__)]

    def expected_improvement(self, candidates: Sequence[Candidate]) -> Floats:
        tried, utilities = list(self._utilities), np.array(list(self._utilities.values()))
        kept = _training_set(utilities)
        values = _normal_scores(utilities[kept])
        points = self._features.points([tried[index] for index in kept])
        observed = Observed(points, values, np.zeros((len(kept), len(kept))))
        posterior = self._process.learn(observed, len(tried))
        points = self._features.points(candidates)
        means, variances = posterior.predict(points)
        favour = np.exp(-_ALIGNED_TRIALS / len(tried) * self._features.misalignment(points))
        return favour * expected_improvement(means - values.max(), np.sqrt(variances))


def _training_set(utilities: Floats) -> list[int]:
    """All trials, or else the latest, the best and a spread of all."""
    every, third = list(range(len(utilities))), MAX_OBSERVED // 3
    if len(every) <= MAX_OBSERVED:
        return every
    best = np.argsort(-utilities, kind="stable")[:third].tolist()
    return sorted({*every[-third:], *best, *every[:: len(every) // third + 1]})


def _normal_scores(utilities: Floats) -> Floats:
    ordered = np.sort(utilities)
    ranks = (
        np.searchsorted(ordered, utilities) + np.searchsorted(ordered, utilities, "right")
    ) / 2
    scores = ndtri(ranks / len(utilities))
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))
