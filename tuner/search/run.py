"""The search stage: time the current constants, and try candidates until a budget is used up."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from tuner.errors import OutOfTime
from tuner.measure.baseline import choose_runtime_constants, measure_baseline
from tuner.measure.cache import TimingCache
from tuner.measure.checks import OTHER_VALUES, CurrentFails
from tuner.measure.evaluator import Evaluator
from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned, Trial
from tuner.score import Baseline
from tuner.search.racing import Racing
from tuner.search.rules.ends import time_at_the_ends
from tuner.search.rules.strategy import RuleEvaluation, sound_trials
from tuner.search.strategy import FullEvaluation, Ranking, SearchOptions, Strategy

_BY_VALUES = ("unsafe", "build", "crash")

Progress = Callable[[int, Candidate], None]
"""Takes the number of trials so far, and the incumbent."""


@dataclass(frozen=True)
class SearchResult:
    """What a search found. Its times flatter the best candidates, so they confirm nothing."""

    cache: TimingCache
    measurements: int
    baseline: Baseline | None = None  # None if the time ran out first
    original_works_on: Sequence[int] = ()  # where the values from before the first tuning ran
    trials: Sequence[Trial] = ()
    ranking: Ranking = ()
    whole_space: bool = False
    noise: float = 0  # the standard deviation of one log time
    wanted_more: bool = False  # whether its budget of trials allowed any but the current one
    sound: Sequence[Planned] = ()  # with a rule, the trials that may have a part in it


def run_search(
    problem: Problem, evaluator: Evaluator, options: SearchOptions, progress: Progress
) -> SearchResult:
    if options.live:
        options.live.begin(problem.space.current)
    try:
        choose_runtime_constants(evaluator)
        base, working = measure_baseline(evaluator, problem.searched_workloads)
    except OutOfTime:
        return SearchResult(evaluator.cache, evaluator.count)
    except CurrentFails as error:
        if error.failure.kind in _BY_VALUES and not problem.space.reference:
            error.args = (f"{error}\n  {OTHER_VALUES}",)
        raise
    # The surrogate's matrices are small: more threads only fight the workers for the cores.
    with threadpool_limits(1):
        strategy = _strategy_for(problem)(evaluator, base, options)
        with suppress(OutOfTime):
            for trials_so_far, incumbent in strategy.steps():
                progress(trials_so_far, incumbent)
                if options.is_spent and options.is_spent(trials_so_far):
                    break
        trials, ranking = strategy.finish()
    if not (problem.space.rule or problem.space.reference):
        with suppress(OutOfTime):
            time_at_the_ends(evaluator, trials, strategy.noise)
    return SearchResult(
        cache=evaluator.cache,
        measurements=evaluator.count,
        baseline=base,
        original_works_on=working,
        trials=trials,
        ranking=ranking,
        whole_space=strategy.whole_space,
        noise=strategy.noise,
        wanted_more=options.max_trials > 1,
        sound=sound_trials(evaluator, trials) if problem.space.rule else (),
    )


def _strategy_for(problem: Problem) -> Callable[[Evaluator, Baseline, SearchOptions], Strategy]:
    """Where a measurement costs no device time, or one decides a trial, there is none to save."""
    if problem.space.rule:
        return RuleEvaluation
    backend, single = problem.backend, len(problem.searched_workloads) == 1
    one_decides = backend.exact and single and problem.space.op is None
    return FullEvaluation if one_decides or not backend.devices() else Racing
