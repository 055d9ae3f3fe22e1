"""The confirmation stage: measure the finalists afresh on every workload. Only this decides."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log1p
from typing import Literal

from tuner.confirm.finalists import Confirmer, ExactConfirmer, FinalistResult, failed, run_untried
from tuner.confirm.paired import PairedConfirmer
from tuner.confirm.robustness import RobustnessCheck
from tuner.confirm.sequential import Requirements
from tuner.confirm.socs import soc_bests
from tuner.errors import OutOfTime
from tuner.measure.baseline import measure_baseline
from tuner.measure.evaluator import Evaluator
from tuner.measure.problem import Problem
from tuner.records import Failure, Planned
from tuner.score import MAX_FINALISTS
from tuner.search.run import SearchResult
from tuner.verdict import Finalist, SocBest


@dataclass(frozen=True)
class ConfirmOptions:
    """The budget and the seed of one confirmation."""

    max_pairs: int
    seed: int
    attempt: int = 1  # counts the nights that tested finalists against these current values


@dataclass(frozen=True)
class ConfirmationResult:
    """How the finalists fared. At most the last one passed."""

    current_times: Sequence[float | None]  # by workload, where there was time for one
    finalists: Sequence[FinalistResult] = ()  # up to the first that passed
    measurements: int = 0
    attempt: int = 1
    test: Literal["passed", "failed"] | None = None  # the space's own, if it ran on a winner
    test_failure: Failure | None = None
    soc_bests: Sequence[SocBest] = ()
    passed_over: Finalist | None = None  # the model's best, if only its uncertainty ruled it out

    @property
    def winner(self) -> FinalistResult | None:
        return self.finalists[-1] if self.finalists and self.finalists[-1].passed else None


def confirm(
    problem: Problem, search: SearchResult, evaluator: Evaluator, options: ConfirmOptions
) -> ConfirmationResult:
    attempt = 1 if problem.backend.exact else options.attempt
    shown = search.cache.known(problem.current, problem.all_workloads)
    result = ConfirmationResult(shown, attempt=attempt)
    if search.baseline is None:
        return result
    robustness = RobustnessCheck(problem, evaluator.time) if problem.is_modelled else None
    try:
        result = replace(result, soc_bests=soc_bests(problem, search, robustness))
        confirmer = _confirmer(evaluator, search, options)
        result = replace(result, current_times=confirmer.current_times)
        finalists = [*_in_turn(evaluator, search, confirmer, robustness)]
    except OutOfTime:
        finalists = [_out_of_time(problem.space.named(best)) for best, _ in search.ranking[:1]]
    result = _with_test(replace(result, finalists=finalists), evaluator)
    if robustness and finalists:
        with suppress(OutOfTime):
            tested = [outcome.finalist for outcome in finalists]
            result = replace(
                result, passed_over=robustness.passed_over(search.ranking[0][0], tested)
            )
    evaluator.devices.builders.clear()
    return replace(result, measurements=evaluator.count)


def confirm_again(evaluator: Evaluator, chosen: Planned, options: ConfirmOptions) -> Finalist:
    """Build and time both sides afresh, to see whether a stored verdict still holds."""
    problem = evaluator.problem
    search = SearchResult(evaluator.cache, 0)
    try:
        return _confirm_one(
            evaluator, _confirmer(evaluator, search, options), None, chosen
        ).finalist
    except OutOfTime:
        return _out_of_time(problem.space.named(chosen.candidate)).finalist
    finally:
        evaluator.devices.builders.clear()


def _confirmer(evaluator: Evaluator, search: SearchResult, options: ConfirmOptions) -> Confirmer:
    problem = evaluator.problem
    space, every = problem.space, problem.all_workloads
    warn = len(search.original_works_on) == len(problem.searched_workloads)  # or the search has
    if problem.backend.exact:
        return ExactConfirmer(evaluator, measure_baseline(evaluator, every, warn)[0])

    # These times are only shown, for workloads that keep their plan. The pairs decide.
    searched = search.cache.known(problem.current, every)
    _, working = measure_baseline(evaluator, [n for n in every if searched[n] is None], warn)
    held_out = evaluator.cache.known(problem.current, every)
    shown = tuple(one or other or 0 for one, other in zip(searched, held_out, strict=True))
    weights = [workload.weight for workload in space.workloads]
    requirements = Requirements(
        weights,
        space.min_gain,
        space.max_slowdown,
        options.max_pairs,
        search.noise,
        options.attempt,
    )
    works_on, prints_plans = {*search.original_works_on, *working}, search.cache.has_printed_plans
    return PairedConfirmer(evaluator, requirements, shown, works_on, options.seed, prints_plans)


def _in_turn(
    evaluator: Evaluator,
    search: SearchResult,
    confirmer: Confirmer,
    robustness: RobustnessCheck | None,
) -> Iterator[FinalistResult]:
    """Confirm finalists until one passes, skipping those whose plans have already failed."""
    problem, count = evaluator.problem, 0
    tested, barred = set[Hashable](), set[Hashable]()
    for candidate, gain in (
        robustness.robust_first(search.ranking) if robustness else search.ranking
    ):
        if not isinstance(planned := problem.plans.get(candidate), Planned):
            continue
        # Neighbours share plans, so one that an earlier finalist has settled is skipped.
        keys = tuple(search.cache.owner(planned, index) for index in problem.all_workloads)
        if keys in tested or barred.intersection(keys):
            continue
        if count and not problem.backend.exact and gain < log1p(problem.space.min_gain):
            continue  # the search flatters, and even it saw too little
        yield (result := _confirm_one(evaluator, confirmer, robustness, planned))
        if result.passed or result.last or (count := count + 1) == MAX_FINALISTS:
            return
        barred.update(keys[index] for index in result.barred)
        if result.finalist.speedup is not None:  # a failed build or run says nothing of its plans
            tested.add(keys)


def _confirm_one(
    evaluator: Evaluator,
    confirmer: Confirmer,
    robustness: RobustnessCheck | None,
    planned: Planned,
) -> FinalistResult:
    values = evaluator.problem.space.named(planned.candidate)
    try:
        result = confirmer.confirm(planned)
        result = robustness.apply(planned.candidate, result) if robustness else result
        # A shared plan vouches for a time, but not that this build runs and is right.
        failure = run_untried(planned, evaluator, cached=False) if result.passed else None
    except OutOfTime:
        return _out_of_time(values)
    return failed(values, failure) if failure else result


def _with_test(result: ConfirmationResult, evaluator: Evaluator) -> ConfirmationResult:
    """Run the space's own test on the winner."""
    space, winner = evaluator.problem.space, result.winner
    if not (winner and space.tree and space.command and space.command.test):
        return result
    try:
        failure = evaluator.test(tuple(winner.finalist.values.values()))
    except OutOfTime:
        reason = "could not be confirmed: the time ran out in the space's test"
        untested = FinalistResult(replace(winner.finalist, outcome="unsettled", reason=reason))
        return replace(result, finalists=[*result.finalists[:-1], untested])
    return replace(result, test="failed" if failure else "passed", test_failure=failure)


def _out_of_time(values: Mapping[str, int]) -> FinalistResult:
    reason = "could not be confirmed: the time ran out"
    return FinalistResult(Finalist(values, "unsettled", reason), last=True)
