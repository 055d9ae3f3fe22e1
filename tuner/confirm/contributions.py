"""Test each changed constant of a winner alone, and put back those that add nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import cast

from tuner.confirm.finalists import Confirmer, Contribution, FinalistResult
from tuner.errors import OutOfTime
from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard
from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned


def simplified(
    evaluator: Evaluator,
    confirmer: Confirmer,
    winner: FinalistResult,
    confirm: Callable[[Planned], FinalistResult],
) -> FinalistResult:
    """The winner with each constant's contribution, or the part of it that passes on its own."""
    problem = evaluator.problem
    space, whole = problem.space, winner.finalist.candidate
    changed = _changed(problem, whole)
    part, ratios = whole, dict[str, float | None]()
    with suppress(OutOfTime):
        for key in changed if len(changed) > 1 else ():
            without = tuple((space.named(part) | {key: space.named(space.current)[key]}).values())
            found = _contribution(evaluator, confirmer, part, without)
            ratios[key] = found.ratio if found else None
            if found and not (found.needed or _holds_a_guard(found, winner, space.max_slowdown)):
                part = without
    warnings = [*winner.warnings]
    if len(changed) > 1 and (untested := [key for key in changed if key not in ratios]):
        warnings.append(f"the time ran out before {', '.join(untested)} could be tested alone")
    if part != whole:
        put_back = {k: new for k, new in space.named(whole).items() if new != space.named(part)[k]}
        if (again := confirm(cast(Planned, problem.plans.get(part)))).passed:
            winner, warnings = replace(again, put_back=put_back), [*again.warnings]
        else:
            warnings.append(
                f"{', '.join(put_back)} could not be shown to add anything alone, but without "
                f"that the change {again.finalist.reason}"
            )
    left = _changed(problem, winner.finalist.candidate)
    shares = {key: ratios.get(key) if len(left) > 1 else winner.finalist.speedup for key in left}
    return replace(winner, contributions=shares, warnings=warnings)


def _changed(problem: Problem, candidate: Candidate) -> list[str]:
    rows = zip(problem.space.keys, candidate, problem.space.current, strict=True)
    return [key for key, new, old in rows if new != old]


def _contribution(
    evaluator: Evaluator, confirmer: Confirmer, candidate: Candidate, without: Candidate
) -> Contribution | None:
    """None if `without` is no candidate to compare with."""
    problem, space = evaluator.problem, evaluator.problem.space
    valid = without != space.current and space.allows(without) and problem.backend.covers(without)
    if not (valid and isinstance(other := problem.plans.get(without), Planned)):
        return None
    found = confirmer.contribution(cast(Planned, problem.plans.get(candidate)), other)
    holds_a_metric = MetricGuard(problem, evaluator.cache).is_broken(other, problem.all_workloads)
    return found._replace(needed=True) if found and holds_a_metric else found


def _holds_a_guard(found: Contribution, winner: FinalistResult, max_slowdown: float) -> bool:
    """A constant may add nothing to the score, and yet keep a workload from slowing down."""
    rows = ((winner.before[n], winner.after[n] * ratio) for n, ratio in found.slowdowns.items())
    return any(after > before * (1 + max_slowdown) for before, after in rows)
