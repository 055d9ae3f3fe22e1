"""What the cost model expects of candidates, before any of them is measured."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from tuner.backends.model import model_key
from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned
from tuner.score import Baseline, Floats, distance
from tuner.search.pool import CandidatePool

_TIME_SHARE = 0.1  # for planning the candidates
# Each new plan may cost a count of its kernel, so a large space is climbed and not walked.
_CELLS_AT_ONCE, _MIN_AT_ONCE = 6000, 24
_MAX_STEPS = 6
_CLIMBERS = 2
_BATCH = 24  # between two looks at the clock
_DIGITS = 9  # so that the last bits of a sum break no tie

Ratios = Mapping[Candidate, Floats]
"""The model's log(time / current time) on each searched workload; 0 where it has none."""


def in_model_order(problem: Problem, base: Baseline, seed: int, seconds: float) -> list[Candidate]:
    """The candidates that the model expects a gain of, the best first. With no model, none.

    Those that were not planned within a share of the run's `seconds` are left out.
    """
    space, valid, end = problem.space, problem.candidates, time.monotonic() + _TIME_SHARE * seconds
    if not (problem.models and (now := _modelled_times(problem, problem.current)).any()):
        return []
    at_once, ratios = max(_CELLS_AT_ONCE // len(now), _MIN_AT_ONCE), dict[Candidate, Floats]()
    ranked = _by_sizes if space.rule else _by_score

    def rank(some: Sequence[Candidate]) -> list[tuple[Candidate, float]]:
        for number, candidate in enumerate(some):
            if number % _BATCH == 0:
                if time.monotonic() > end:
                    break
                problem.plans.prefetch(some[number : number + _BATCH])
            if isinstance(planned := problem.plans.get(candidate), Planned):
                own = _modelled_times(problem, planned)
                known = (own > 0) & (now > 0)
                ratios[candidate] = np.log(np.divide(own, now, np.ones(len(now)), where=known))
        return ranked(problem, base, ratios)

    if valid.listed is not None and len(valid.listed) <= at_once:
        order = rank(valid.listed)
    else:
        pool = CandidatePool(space.constants, valid, seed, at_once // 2)
        start, leads = space.pieces(space.current)[-1], lead_count(problem)
        order = rank([start, *pool.draw([start], at_once // 4, at_once // 2, ())])
        for _ in range(_MAX_STEPS):
            best = order[: max(_CLIMBERS, leads)]
            near = pool.draw([candidate for candidate, _ in best], at_once // 2, 0, ratios)
            if (order := rank(near))[:leads] == best[:leads]:
                break
    return [candidate for candidate, gain in order if gain > 0 and candidate in valid]


def lead_count(problem: Problem) -> int:
    """How many of that order make up the model's answer."""
    return problem.space.rule.pieces if problem.space.rule else 1


def _by_score(problem: Problem, base: Baseline, ratios: Ratios) -> list[tuple[Candidate, float]]:
    """Each with its gain. Those that break the guard come after the others."""
    weights, limits = np.array(base.weights), np.log(np.divide(base.limits, base.times))
    ranks = {
        candidate: (
            round(max((own - limits).max(), 0), _DIGITS),
            round(own @ weights, _DIGITS),
            distance(candidate, problem.space.current),
        )
        for candidate, own in ratios.items()
    }
    return [
        (candidate, -ranks[candidate][1]) for candidate in sorted(ranks, key=ranks.__getitem__)
    ]


def _by_sizes(problem: Problem, base: Baseline, ratios: Ratios) -> list[tuple[Candidate, float]]:
    """Each with its gain at the sizes that it suits. A lead adds most to those before it."""
    space, limits = problem.space, np.log(np.divide(base.limits, base.times))
    assert space.rule is not None
    sizes = np.array([space.rule.size_of(space.workloads[n]) for n in problem.searched_workloads])
    at_size = sizes[:, None] == np.unique(sizes)
    start = space.pieces(space.current)[-1]
    candidates = sorted(ratios, key=lambda candidate: distance(candidate, start))
    logs = np.reshape([ratios[candidate] for candidate in candidates], (-1, len(sizes)))
    gains = np.maximum(-(logs * base.weights) @ at_size, 0) * ~((logs > limits) @ at_size)
    totals, reached, leads = (
        gains.sum(axis=1).round(_DIGITS),
        np.zeros(gains.shape[1]),
        list[int](),
    )
    for _ in range(space.rule.pieces if candidates else 0):
        added = np.maximum(gains - reached, 0).sum(axis=1).round(_DIGITS)
        if added.max() > 0:
            leads.append(int(added.argmax()))
            reached = np.maximum(reached, gains[leads[-1]])
    rows = dict.fromkeys([*leads, *np.argsort(-totals, kind="stable").tolist()])
    return [(candidates[row], totals[row]) for row in rows]


def _modelled_times(problem: Problem, planned: Planned) -> Floats:
    """On the searched workloads. What cannot be had is 0."""
    indices, models = problem.searched_workloads, problem.models
    times = np.zeros(len(indices))
    works = problem.plans.works(planned.candidate, indices) if planned.plans else ()
    for position, (index, work) in enumerate(zip(indices, works, strict=False)):
        if work and (model := models.get(model_key(models, problem.space.workloads[index]))):
            with suppress(OverflowError):  # a hint is never worth a failure
                times[position] = model.time_us(work)
    return np.nan_to_num(times, posinf=0)
