"""Guide a search by whole trials' scores. Only their order counts, so outliers cannot mislead."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from tuner.records import Candidate
from tuner.search.features import ConstantFeatures
from tuner.search.surrogate import MAX_OBSERVED, Floats, Observed, Surrogate, expected_gain
from tuner.space.space import Constant

_FIRST_AT_RANDOM = 10
_TRIALS_FOR_EACH_UNHEEDED = 1000  # in a long search, one more score changes little


class RankGuide:
    near, anywhere, stock = 300, 1200, 500_000

    def __init__(self, constants: Sequence[Constant]) -> None:
        self._features = ConstantFeatures(constants)
        self._surrogate = Surrogate(self._features.columns)
        self._merits: dict[Candidate, float] = {}

    def told(self, candidate: Candidate, merit: float) -> bool:
        self._merits[candidate] = merit
        return len(self._merits) % max(len(self._merits) // _TRIALS_FOR_EACH_UNHEEDED, 1) == 0

    def leaders(self) -> Sequence[Candidate]:
        if len(self._merits) < _FIRST_AT_RANDOM:
            return []
        return [max(self._merits, key=self._merits.__getitem__)]

    def promise(self, candidates: Sequence[Candidate]) -> Floats:
        tried, merits = list(self._merits), np.array(list(self._merits.values()))
        kept = _telling(merits)
        values = _normal_scores(merits[kept])
        points = self._features.points(np.array([tried[index] for index in kept]))
        observed = Observed(points, values, np.zeros((len(kept), len(kept))))
        posterior = self._surrogate.learn(observed, len(tried))
        means, variances = posterior.predict(self._features.points(np.array(candidates)))
        return expected_gain(means - values.max(), np.sqrt(variances))


def _telling(merits: Floats) -> list[int]:
    """All trials, or else the latest, the best and a spread of all."""
    every, third = list(range(len(merits))), MAX_OBSERVED // 3
    if len(every) <= MAX_OBSERVED:
        return every
    best = np.argsort(-merits, kind="stable")[:third].tolist()
    return sorted({*every[-third:], *best, *every[:: len(every) // third + 1]})


def _normal_scores(merits: Floats) -> Floats:
    ordered = np.sort(merits)
    ranks = (np.searchsorted(ordered, merits) + np.searchsorted(ordered, merits, "right")) / 2
    scores = ndtri(ranks / len(merits))
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))
