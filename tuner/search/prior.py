"""What the cost model expects of candidates, before any of them is measured."""

import time
from collections.abc import Sequence

import numpy as np

from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned
from tuner.score import Baseline, distance
from tuner.search.features import FeatureTable
from tuner.search.pool import CandidatePool

# Each new plan may cost a count of its kernel, so a large space is climbed and not walked.
_CELLS_AT_ONCE, _MIN_AT_ONCE = 6000, 24
_MAX_STEPS = 6
_CLIMBERS = 2
_BATCH = 24  # between two looks at the clock


def in_model_order(
    problem: Problem, cells: FeatureTable, base: Baseline, seed: int, seconds: float
) -> list[Candidate]:
    """The candidates that the model expects a gain of, the best first.

    Those that it expects to break the guard come after the others. With no model there are none.
    Those that were not planned within the `seconds` are left out.
    """
    if not cells.has_model:
        return []
    current, valid, end = problem.space.current, problem.candidates, time.monotonic() + seconds
    weights, limits = np.array(base.weights), np.log(np.divide(base.limits, base.times))
    at_once = max(_CELLS_AT_ONCE // len(weights), _MIN_AT_ONCE)
    # By candidate: how far it breaks the guard, its loss, and the size of its diff.
    ranks: dict[Candidate, tuple[float, float, tuple[int, float]]] = {}

    def rank(some: Sequence[Candidate]) -> list[Candidate]:
        for number, candidate in enumerate(some):
            if number % _BATCH == 0:
                if time.monotonic() > end:
                    break
                problem.plans.prefetch(some[number : number + _BATCH])
            if isinstance(planned := problem.plans.get(candidate), Planned):
                ratios = cells.modelled(planned)
                ranks[candidate] = (
                    round(max((ratios - limits).max(), 0), 9),
                    round(ratios @ weights, 9),
                    distance(candidate, current),
                )
        return sorted(ranks, key=ranks.__getitem__)

    if valid.listed is not None and len(valid.listed) <= at_once:
        order = rank(valid.listed)
    else:
        pool = CandidatePool(problem.space.constants, valid, seed, at_once // 2)
        start = problem.space.pieces(current)[-1]
        order = rank([start, *pool.draw([start], at_once // 4, at_once // 2, ())])
        for _ in range(_MAX_STEPS):
            best = order[:_CLIMBERS]
            if (order := rank(pool.draw(best, at_once // 2, 0, ranks)))[:1] == best[:1]:
                break
    return [candidate for candidate in order if ranks[candidate][1] < 0 and candidate in valid]
