"""A stage's first steps: find a build that serves many candidates, and time the references."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from tuner.errors import InputError
from tuner.measure.checks import CurrentFails, current_fails
from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard
from tuner.records import Failure, Planned, Request
from tuner.score import Baseline, baseline

_log = logging.getLogger(__name__)


def measure_baseline(
    evaluator: Evaluator, workloads: Sequence[int], warn: bool = True
) -> tuple[Baseline, list[int]]:
    """Time the current values, and those from before the first tuning.

    Also returns the workloads on which the latter still work. Elsewhere only current is the limit.
    """
    problem, space, cache = evaluator.problem, evaluator.problem.space, evaluator.cache
    if isinstance(current := evaluator.times(problem.current, workloads), Failure):
        raise current_fails(space, current)
    original = problem.plans.get(problem.original)
    outcome = evaluator.times(original, workloads) if isinstance(original, Planned) else original
    if current is None or outcome is None:
        retuned = problem.original != space.current
        also = " and those from before the first tuning" if retuned else ""
        raise InputError(
            f"{space.file}: the budget of measurements does not cover the current constants"
            f"{also}; allow {problem.runs_for(len(workloads)) * (1 + retuned)} or more"
        )
    if isinstance(outcome, Failure):
        if warn:
            _log.warning(
                "%s: where the values from before the first tuning now fail, the slowdown limit "
                "holds against the current ones alone: %s",
                space.name,
                outcome,
            )
        if (
            isinstance(original, Planned)
            and outcome.kind != "build"
            and not problem.backend.times_all
        ):
            _, *rest = (index for index in workloads if not cache.times(original, index))
            affordable = rest[: int(min(evaluator.remaining, len(rest)))]
            evaluator.measure([[Request(original, index)] for index in affordable])

    if workloads == problem.searched_workloads:
        MetricGuard(problem, cache).refuse_unreported(workloads)
    known = [cache.time(original, n) if isinstance(original, Planned) else None for n in workloads]
    before = [time or now for time, now in zip(known, current, strict=True)]
    weights = [space.workloads[index].weight for index in workloads]
    working = [index for index, time in zip(workloads, known, strict=True) if time]
    return baseline(weights, current, before, space.max_slowdown), working


def choose_runtime_constants(evaluator: Evaluator) -> None:
    """Read at start-up as many `rebuild = false` constants as compile and run so."""
    problem = evaluator.problem
    if not (keys := _that_build(evaluator, problem.backend.runtime_constants)):
        return
    try:
        evaluator.times(problem.current, problem.searched_workloads)
    except CurrentFails as error:
        # Another file's start-up code may have come first, or `run` cleared the environment.
        evaluator.set_runtime_constants(())
        evaluator.times(problem.current, problem.searched_workloads)
        _log.warning(
            "%s: the current constants fail with %s read at start-up, so each candidate is "
            "built in spite of `rebuild = false`: %s",
            problem.space.name,
            ", ".join(keys),
            error.failure,
        )


def _that_build(evaluator: Evaluator, wanted: Sequence[str]) -> Sequence[str]:
    space = evaluator.problem.space

    def attempt(*keys: str) -> Failure | None:
        evaluator.set_runtime_constants(keys)
        return evaluator.build(space.current)

    if not wanted or not (together := attempt(*wanted)):
        return wanted
    if broken := attempt():
        raise current_fails(space, broken)
    good: list[str] = []
    for key in wanted:
        if failure := together if len(good) + 1 == len(wanted) else attempt(*good, key):
            _log.warning(
                "%s: %s %s read at start-up, so each of its values is built in spite of "
                "`rebuild = false`: %s",
                space.name,
                key,
                "does not compile as a value" if failure.kind == "build" else "cannot be",
                replace(failure, kind="build"),
            )
        else:
            good.append(key)
    if tuple(good) != evaluator.runtime_constants:
        evaluator.set_runtime_constants(good)
    return good
