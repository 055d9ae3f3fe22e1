"""End a stage whose candidates' plans did not run on the device, and say whose fault that is."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice

from tuner.measure.checks import CurrentFails
from tuner.measure.evaluator import Evaluator
from tuner.measure.mismatches import culprit, mismatch_error
from tuner.measure.problem import Problem
from tuner.measure.reference import alternatives
from tuner.plan.planner import Tiling
from tuner.records import Candidate, Failure, PlanCheck, Planned, Timing

Run = Callable[[Candidate, int], Timing | Failure]
"""Builds a candidate, and runs it once on a workload."""

_MAX_PLANNED, _MAX_COMPARED, _MAX_RUN = 500, 30, 2

_log = logging.getLogger(__name__)


@contextmanager
def proving(evaluator: Evaluator) -> Iterator[None]:
    space = evaluator.problem.space
    try:
        yield
    except CurrentFails as error:
        if not error.failure.plan_check:
            raise
        failure = diagnosed(error.failure, evaluator.problem, evaluator.try_once)
        raise mismatch_error(space, "the current constants", failure) from None
    evaluator.mismatches.refuse_unproven()


def warn_if_unproven(search: Evaluator, confirmation: Evaluator) -> None:
    problem, proven = search.problem, any(e.mismatches.is_proven for e in (search, confirmation))
    checked = problem.backend.capabilities.npus and problem.space.op
    if checked and search.mismatches.has_others and not proven:
        _log.warning(
            "%s: nothing proves that the candidates' builds ran, as no run showed a plan that "
            "was checked and is not current's",
            problem.space.name,
        )


def diagnosed(failure: Failure, problem: Problem, run: Run) -> Failure:
    """A failure of the current constants, with whose fault it is if another plan ran."""
    if not failure.plan_check:
        return failure
    why = _diagnosis(failure.plan_check, problem, run)
    return replace(failure, cause=f"{failure.cause}: {why}")


def _diagnosis(check: PlanCheck, problem: Problem, run: Run) -> str:
    """Current's plan alone cannot tell, so a candidate with another is run."""
    space = problem.space
    if (workload := check.workload) is None:
        return culprit(space, built_in=check.as_current)
    for candidate in _telling(problem, workload)[:_MAX_RUN]:
        other = run(candidate, workload).plan_check
        # Where one run times all, it fails at its first mismatch. Current passed the earlier ones.
        if not other or other.workload is None or other.workload > workload:
            continue
        stayed = other.seen == check.seen if other.workload == workload else other.as_current
        if not stayed:
            return f"the device's plan follows the constants, so {culprit(space, False)}"
        if other.changed:
            return f"other constants left the device's plan as it is, so {culprit(space, True)}"
    return f"{culprit(space, False)}; no other candidate could show whether this build ran at all"


def _telling(problem: Problem, workload: int) -> list[Candidate]:
    """Those with another plan. Some runs show only the block count, so that goes first."""
    space, now = problem.space, problem.current.plans

    def differs(candidate: Candidate) -> bool:
        own = problem.plans.get(candidate)
        plans = own.plans if isinstance(own, Planned) else None
        return bool(plans and now and plans[workload] != now[workload])

    def blocks(candidate: Candidate) -> object:
        [tiling] = space.tilings(candidate, [workload])
        return isinstance(tiling, Tiling) and tiling.fields.get("block_dim")

    others = chain([problem.original], islice(alternatives(problem, 0), _MAX_PLANNED))
    usual = blocks(space.current)
    return sorted(islice(filter(differs, others), _MAX_COMPARED), key=lambda c: blocks(c) == usual)
