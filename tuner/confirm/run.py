"""The confirmation stage: measure the finalists afresh on every workload. Only this decides."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf, log, log1p
from typing import Literal

from tuner.confirm.finalists import (
    Confirmer,
    ExactConfirmer,
    FinalistResult,
    gains_too_little,
)
from tuner.confirm.hypotheses import Requirements
from tuner.confirm.paired import PairedConfirmer
from tuner.confirm.robustness import RobustnessCheck
from tuner.confirm.rules.probes import Probes
from tuner.confirm.rules.proposals import RuleProposals
from tuner.confirm.rules.thresholds import ThresholdCheck
from tuner.confirm.selection import Selection, out_of_time
from tuner.confirm.socs import soc_bests
from tuner.confirm.unlisted.guard import UnlistedGuard
from tuner.errors import OutOfTime
from tuner.measure.baseline import measure_baseline
from tuner.measure.cache import TimingCache
from tuner.measure.evaluator import Evaluator
from tuner.measure.problem import Problem
from tuner.noise import typical
from tuner.records import Candidate, Failure, Planned
from tuner.search.run import SearchResult
from tuner.search.strategy import Ranking
from tuner.store.pairs import OpenFinalists
from tuner.verdict.candidates import Finalist, SocBest

_AGAIN_ALPHA = 0.025
_CLEARLY_MORE = 0.1


@dataclass(frozen=True)
class ConfirmOptions:
    """The budget and the seed of one confirmation."""

    max_pairs: int
    seed: int
    attempt: int = 1  # counts the nights that tested finalists against these current values
    carried: OpenFinalists = field(default_factory=dict)  # the pairs that earlier runs left open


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
    ruled_out: int = 0  # candidates that failed at unlisted sizes, and used up no finalist
    gave_up: bool = False  # whether those were too many to go on
    rules_cut_short: bool = False  # whether the time ran out while a rule was looked for

    @property
    def winner(self) -> FinalistResult | None:
        return self.finalists[-1] if self.finalists and self.finalists[-1].passed else None

    def left_open(self, earlier: OpenFinalists) -> OpenFinalists:
        """The pairs for the next run to go on from, with `earlier` ones that were not touched."""
        own = {r.finalist.candidate: r.open_pairs for r in self.finalists}
        every = own | {key: pairs for key, pairs in earlier.items() if key not in own}
        return {candidate: pairs for candidate, pairs in every.items() if pairs}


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
        search = replace(
            search, ranking=_with_carried_first(problem, search.ranking, options.carried)
        )
        selection = _selection(evaluator, search, confirmer, robustness, options)
        finalists = [*selection.in_turn(search)]
        if selection.proposals:
            selection.proposals.warn_of_pieces()
        result = replace(
            result,
            ruled_out=selection.ruled_out,
            gave_up=selection.gave_up,
            rules_cut_short=selection.rules_cut_short,
        )
    except OutOfTime:
        result = replace(result, rules_cut_short=bool(problem.space.rule))
        finalists = [out_of_time(problem.space.named(best)) for best, _ in search.ranking[:1]]
    result = _with_test(replace(result, finalists=finalists), evaluator)
    if robustness and finalists and search.ranking:
        with suppress(OutOfTime):
            tested = [outcome.finalist for outcome in finalists]
            result = replace(
                result, passed_over=robustness.passed_over(search.ranking[0][0], tested)
            )
    evaluator.devices.builders.clear()
    return replace(result, measurements=evaluator.count)


def confirm_again(evaluator: Evaluator, chosen: Planned, options: ConfirmOptions) -> Finalist:
    """Build and time both sides afresh, to see whether a stored verdict still holds.

    No search has flattered this one candidate, so a laxer test will do: that it is still faster.
    """
    problem = evaluator.problem
    space, unsearched = problem.space, TimingCache(by_plan=False, by_printed_plan=False)
    weights, pairs = [workload.weight for workload in space.workloads], 2 * options.max_pairs
    requirements = Requirements(
        weights,
        0,
        space.max_slowdown,
        pairs,
        alpha=_AGAIN_ALPHA,
        same_run=problem.backend.times_all,
    )
    try:
        base, working = measure_baseline(evaluator, problem.all_workloads, warn=False)
        confirmer: Confirmer = ExactConfirmer(evaluator, base)
        if not problem.backend.exact:
            known = evaluator.cache if evaluator.cache.has_printed_plans else unsearched
            seed = f"{options.seed} again"
            confirmer = PairedConfirmer(
                evaluator, requirements, base.times, working, seed, known, {}
            )
        finalist = Selection(evaluator, confirmer).confirm(chosen).finalist
    except OutOfTime:
        return out_of_time(space.named(chosen.candidate)).finalist
    finally:
        evaluator.devices.builders.clear()
    if finalist.outcome == "passed" and (finalist.interval[1] or inf) < 1 + space.min_gain:
        reason = gains_too_little(finalist.speedup or 1, space.min_gain)
        return replace(finalist, outcome="failed", reason=reason)
    return finalist


def _selection(
    evaluator: Evaluator,
    search: SearchResult,
    confirmer: Confirmer,
    robustness: RobustnessCheck | None,
    options: ConfirmOptions,
) -> Selection:
    problem, seed = evaluator.problem, options.seed
    space, requirements = problem.space, _requirements(problem, search, options)
    unlisted = UnlistedGuard(evaluator, requirements, seed) if space.op else None
    selection = Selection(evaluator, confirmer, robustness, unlisted)
    if space.rule and not space.reference:
        probes = Probes(evaluator, search.noise)
        selection.proposals = RuleProposals(problem, search, robustness, probes)
        selection.thresholds = ThresholdCheck(evaluator, requirements, seed, probes)
    return selection


def _confirmer(evaluator: Evaluator, search: SearchResult, options: ConfirmOptions) -> Confirmer:
    problem = evaluator.problem
    every = problem.all_workloads
    warn = len(search.original_works_on) == len(problem.searched_workloads)  # or the search has
    if problem.backend.exact:
        return ExactConfirmer(evaluator, measure_baseline(evaluator, every, warn)[0])

    # These times are only shown, for workloads that keep their plan. The pairs decide.
    searched = search.cache.known(problem.current, every)
    _, working = measure_baseline(evaluator, [n for n in every if searched[n] is None], warn)
    held_out = evaluator.cache.known(problem.current, every)
    shown = tuple(one or other or 0 for one, other in zip(searched, held_out, strict=True))
    requirements = _requirements(problem, search, options)
    works_on = {*search.original_works_on, *working}
    # Pairs that go on from an earlier run's must not repeat its layouts.
    more = sum(len(pairs) for _, pairs in options.carried.values())
    seed = f"{options.seed} {more}" if more else options.seed
    return PairedConfirmer(
        evaluator, requirements, shown, works_on, seed, search.cache, options.carried
    )


def _requirements(problem: Problem, search: SearchResult, options: ConfirmOptions) -> Requirements:
    space = problem.space
    return Requirements(
        [workload.weight for workload in space.workloads],
        space.min_gain,
        space.max_slowdown,
        options.max_pairs,
        search.noise,
        options.attempt,
        same_run=problem.backend.times_all,
    )


def _with_carried_first(problem: Problem, ranking: Ranking, carried: OpenFinalists) -> Ranking:
    """A finalist that an earlier run left open goes first while its pairs show a gain."""
    gains = {
        candidate: typical([log(pair.current_us / pair.finalist_us) for pair in pairs])
        for candidate, (_, pairs) in carried.items()
        if pairs and _is_valid(problem, candidate)
    }
    best = max(gains, key=gains.__getitem__, default=None)
    if best is None or gains[best] < log1p(problem.space.min_gain) / 2:
        return ranking
    # One that the search clearly prefers must not be passed over for a slight gain.
    ahead = [entry for entry in ranking[:1] if entry[1] > gains[best] + _CLEARLY_MORE]
    return [*ahead, (best, inf), *ranking[len(ahead) :]]


def _is_valid(problem: Problem, candidate: Candidate) -> bool:
    """A rule's piece may keep current's values, wherever those lie."""
    space = problem.space
    kept = space.pieces(space.current) if len(pieces := space.pieces(candidate)) > 1 else []
    return all(piece in kept or piece in problem.candidates for piece in pieces)


def _with_test(result: ConfirmationResult, evaluator: Evaluator) -> ConfirmationResult:
    """Run the space's own test on the winner."""
    space, winner = evaluator.problem.space, result.winner
    if not (winner and space.has_test):
        return result
    evaluator.use_build(0, 0)  # with no padding, as the patch would leave it
    evaluator.keep_builds([])
    try:
        failure = evaluator.test(winner.finalist.candidate)
    except OutOfTime:
        reason = "could not be confirmed: the time ran out in the space's test"
        untested = FinalistResult(replace(winner.finalist, outcome="unsettled", reason=reason))
        return replace(result, finalists=[*result.finalists[:-1], untested])
    return replace(result, test="failed" if failure else "passed", test_failure=failure)
