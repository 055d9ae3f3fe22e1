"""Noise may make a rule's piece seem to gain. It stays only if fresh pairs show that it does."""

from collections.abc import Callable
from dataclasses import replace
from math import fsum, inf, log, log1p

from tuner.confirm.finalists import Confirmer, FinalistResult
from tuner.confirm.rules.proposals import RuleProposals
from tuner.errors import OutOfTime
from tuner.measure.evaluator import Evaluator
from tuner.piecewise import rule_of, thresholds
from tuner.records import Candidate, Planned
from tuner.search.rules.table import CHANGE_SHARE
from tuner.space.space import Space


def with_fewest_pieces(
    evaluator: Evaluator,
    confirmer: Confirmer,
    proposals: RuleProposals,
    winner: FinalistResult,
    confirm: Callable[[Planned], FinalistResult],
) -> FinalistResult:
    """The winner, or a simpler one that passes and that it cannot be shown to beat."""
    space, plans = evaluator.problem.space, evaluator.problem.plans
    while thresholds(whole := winner.finalist.candidate):
        planned, simpler = plans.get(whole), plans.get(_idle_put_back(space, whole, winner))
        if not (isinstance(planned, Planned) and isinstance(simpler, Planned)):
            break
        if simpler == planned:
            try:
                fewer = proposals.simpler(whole)
                found = fewer and confirmer.contribution(planned, fewer)
            except OutOfTime:
                return _warned(winner, "the time ran out before a simpler rule was tested")
            if not (fewer and found) or (found.needed and found.ratio >= 1 + space.min_gain):
                break
            simpler = fewer
        if not (again := confirm(simpler)).passed:
            cause = (
                "a piece of the rule could not be shown to gain enough, but without it the rest"
            )
            return _warned(winner, f"{cause} {again.finalist.reason}")
        winner = again
    return winner


def _idle_put_back(space: Space, whole: Candidate, winner: FinalistResult) -> Candidate:
    """With current's values in the piece that gained least, if that is too little."""
    assert space.rule is not None
    ends, weights = thresholds(whole), fsum(workload.weight for workload in space.workloads)
    rows = [*zip(space.workloads, winner.before, winner.after, strict=True)]
    least, simplest = log1p(space.min_gain) * CHANGE_SHARE, whole
    for low, high in zip([-1, *ends], [*ends, inf], strict=True):
        own = ((w, now / new) for w, now, new in rows if low < (w.size or 0) <= high and new)
        gain = fsum(workload.weight * log(ratio) for workload, ratio in own) / weights
        other = rule_of(
            (up_to, space.at(space.current if low < size <= high else whole, size))
            for up_to in (*thresholds([*whole, *space.current]), None)
            for size in [inf if up_to is None else up_to]
        )
        fixed = (n for n, key in enumerate(space.keys) if key not in space.rule.keys)
        is_simpler = other not in (whole, space.current) and len(thresholds(other)) <= len(ends)
        if gain < least and is_simpler and all(other[n] == whole[n] for n in fixed):
            least, simplest = gain, other
    return simplest


def _warned(result: FinalistResult, warning: str) -> FinalistResult:
    return replace(result, warnings=[*result.warnings, warning])
