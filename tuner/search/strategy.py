"""What a search is asked to do, and the strategy that measures each trial whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import log
from typing import Literal, Protocol

from optuna.samplers import BaseSampler

from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard
from tuner.measure.problem import Problem
from tuner.records import Candidate, Failure, Planned, Plans, Score, Trial
from tuner.score import Baseline, better_than_current, score
from tuner.search.coordinate import CoordinateSampler
from tuner.search.delegating import DelegatingSampler
from tuner.search.live import LiveStudy
from tuner.search.prior import in_model_order, lead_count
from tuner.search.ranks import RankSurrogate
from tuner.search.samplers import OrderedSampler, ValidTpeSampler
from tuner.search.study import SearchStopped, SearchStudy
from tuner.search.surrogate import Surrogate, SurrogateSampler

SamplerName = Literal["gp", "tpe", "random", "grid"]
Ranking = Sequence[tuple[Candidate, float]]
"""The best first, each with its expected log score."""

_TRIALS_PER_BATCH_SLOT = 150  # a sampler is asked for more at once only when it knows much
_PAIRS_PER_WORKLOAD, _CONFIRMATION_BUILDS = 30, 14


@dataclass(frozen=True)
class SearchOptions:
    """The sampler, seed and budgets of one search."""

    sampler: SamplerName | Literal["coordinate"] | BaseSampler
    seed: int
    max_trials: int
    max_measurements: int | None = None
    warm_starts: Sequence[Candidate] = ()
    # Those of a resumed run whose search had ended. Their pairs are waiting, so they come first.
    resumed_finalists: Sequence[Candidate] | None = None
    live: LiveStudy | None = None
    is_spent: Callable[[int], bool] | None = None  # a further budget; it takes the trials so far
    model_first: bool = False  # whether the cost model orders the first candidates


class Strategy(Protocol):
    """How the study's trials are measured."""

    @property
    def whole_space(self) -> bool: ...

    @property
    def noise(self) -> float:
        """The standard deviation of one log time."""

    def steps(self) -> Iterator[tuple[int, Candidate]]:
        """Run until a budget or the space is used up. Yields the trials so far, and the best."""

    def finish(self) -> tuple[Sequence[Trial], Ranking]:
        """The trials, and those that may be worth confirming."""


def new_study(problem: Problem, options: SearchOptions, surrogate: Surrogate) -> SearchStudy:
    """A study with the sampler that `options` name. Only `gp` uses the `surrogate`."""
    space, valid, seed = problem.space, problem.candidates, options.seed

    def plans(candidate: Candidate) -> Plans | None:
        planned = problem.plans.get(candidate)
        return planned.plans if space.use_cache and isinstance(planned, Planned) else None

    sampler: OrderedSampler
    live = options.live or LiveStudy(problem)
    if isinstance(options.sampler, BaseSampler):
        sampler = DelegatingSampler(space, valid, options.sampler, live.stop)
    elif options.sampler == "gp":
        sampler = SurrogateSampler(space, valid, seed, surrogate, plans)
    elif options.sampler == "coordinate":
        sampler = CoordinateSampler(space, valid, seed)
    elif options.sampler == "tpe":
        sampler = ValidTpeSampler(space, valid, seed)
    else:
        order = valid.in_grid_order() if options.sampler == "grid" else valid.in_random_order(seed)
        sampler = OrderedSampler(space, valid, order)
    return SearchStudy(sampler, options.warm_starts, live)


def enqueue_modelled(
    study: SearchStudy, evaluator: Evaluator, base: Baseline, options: SearchOptions
) -> None:
    """Where times cost a device. A surrogate takes over after the model's best."""
    problem = evaluator.problem
    if options.model_first and options.max_trials > 1 and problem.backend.devices():
        order = in_model_order(problem, base, options.seed, evaluator.time.seconds)
        study.enqueue(order[: lead_count(problem)] if options.sampler == "gp" else order)


def confirmation_seconds(evaluator: Evaluator) -> float:
    """What confirmation is expected to take, over all finalists."""
    problem = evaluator.problem
    runs = problem.runs_for(len(problem.space.workloads))
    pairs = 0 if problem.backend.exact else runs * _PAIRS_PER_WORKLOAD
    return evaluator.log.seconds_for(2 * pairs, _CONFIRMATION_BUILDS) + problem.unlisted_seconds


class FullEvaluation:
    """The `Strategy` that measures each trial on every workload, for cheap exact times."""

    def __init__(self, evaluator: Evaluator, base: Baseline, options: SearchOptions) -> None:
        self._evaluator, self._problem, self._base = evaluator, evaluator.problem, base
        self._study = new_study(
            self._problem, options, RankSurrogate(self._problem.space.constants)
        )
        self._guard = MetricGuard(self._problem, evaluator.cache)
        self._options, self._trials = options, list[Trial]()

    @property
    def whole_space(self) -> bool:
        return len(self._trials) == self._problem.size

    @property
    def noise(self) -> float:
        return 0

    def steps(self) -> Iterator[tuple[int, Candidate]]:
        current, best = self._problem.space.current, list[Trial]()
        while batch := self._ask():
            self._problem.plans.prefetch(batch)
            for candidate in batch:
                if (trial := self._evaluate(candidate)) is None:
                    return
                self._study.tell(trial, self._score_to_learn(trial))
                self._trials.append(trial)
                if ranked := better_than_current([*best, trial], current):
                    best = [trial] if ranked[0][0] == candidate else best
                yield len(self._trials), best[0].candidate if best else current
                if self._is_over():
                    return

    def finish(self) -> tuple[Sequence[Trial], Ranking]:
        self._study.close()
        ranked = better_than_current(self._trials, self._problem.space.current)
        return self._trials, [(candidate, log(speedup)) for candidate, speedup in ranked]

    def _is_over(self) -> bool:
        return self._evaluator.time.search_is_over(self._problem.unlisted_seconds)

    def _score_to_learn(self, trial: Trial) -> Score | None:
        """What the sampler is told in place of the trial's outcome."""
        return None

    def _ask(self) -> list[Candidate]:
        done, batch = len(self._trials), list[Candidate]()
        size = min(1 + done // _TRIALS_PER_BATCH_SLOT, self._options.max_trials - done)
        with suppress(SearchStopped):
            while len(batch) < size and not self._study.exhausted:
                batch.append(self._study.ask())
        return batch

    def _evaluate(self, candidate: Candidate) -> Trial | None:
        """None if the budget of measurements does not cover it."""
        if isinstance(planned := self._problem.plans.get(candidate), Failure):
            return Trial(candidate, planned)
        if (times := self._evaluator.times(planned, self._problem.searched_workloads)) is None:
            return None
        if isinstance(times, Failure):
            return Trial(candidate, times)
        scored = score(self._base, times)
        return Trial(
            candidate, self._guard.applied(scored, planned, self._problem.searched_workloads)
        )
