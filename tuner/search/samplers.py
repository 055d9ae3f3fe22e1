"""Optuna samplers that propose only valid candidates, and none twice."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from math import gcd, inf, log
from threading import RLock
from typing import Any, Protocol

import numpy as np
from optuna import Study, TrialPruned
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from tuner.records import Candidate, Plans
from tuner.score import Floats
from tuner.search.pool import CandidatePool
from tuner.space.candidates import Candidates
from tuner.space.space import Space

GUARD = "guard"  # the constraint of each scored trial: above 0, a workload is over its limit

MAX_EXACT = 2**53  # Optuna holds an integer as a double
_GUMBEL_SCALE = 0.5  # of log improvement, between the proposals made from one set of results


def distribution_of(values: Sequence[int], also: Collection[int]) -> BaseDistribution:
    """A constant's values, widened to hold others, such as a current value that lies outside."""
    if not isinstance(values, range):
        return CategoricalDistribution(sorted({*values, *also}))
    some = {*values[:2], values[-1], *also}
    low, high = min(some), max(some)
    if max(-low, high, high - low) > MAX_EXACT:
        return IntDistribution(min(low, int(float(low))), max(high, int(float(high))))
    return IntDistribution(low, high, step=gcd(*(value - low for value in some)) or 1)


class OrderedSampler(BaseSampler):
    """Proposes the candidates in `order`, but for those that were enqueued."""

    def __init__(self, space: Space, valid: Candidates, order: Iterator[Candidate]) -> None:
        self.space, self.valid, self._order = space, valid, order
        self.distributions = {
            c.key: distribution_of(c.values, [c.current]) for c in space.constants
        }
        self._proposed: set[Candidate] = set()
        self._next = next(order, None)
        self._lock = RLock()  # Optuna's own workers are threads

    @property
    def exhausted(self) -> bool:
        with self._lock:
            return self._next_in_order() is None

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        if enqueued := trial.system_attrs.get("fixed_params"):
            with self._lock:
                self._proposed.add(tuple(enqueued[key] for key in self.space.keys))

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            if (candidate := self._suggest(study, trial) or self._next_in_order()) is None:
                raise TrialPruned("the space is used up")
            self._proposed.add(candidate)
        return self.space.named(candidate)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise KeyError(f"{param_name} is not a constant of this space")

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self.exhausted:
            with suppress(RuntimeError):  # with ask and tell there is no loop to stop
                study.stop()

    def _suggest(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        """A valid and new candidate that should come before the next in order."""
        return None

    def _next_in_order(self) -> Candidate | None:
        while self._next in self._proposed:
            self._next = next(self._order, None)
        return self._next


class ValidTpeSampler(OrderedSampler):
    """Takes TPE's proposal where it is valid and new, and otherwise one at random."""

    def __init__(self, space: Space, valid: Candidates, seed: int) -> None:
        super().__init__(space, valid, valid.in_random_order(seed))
        self._tpe = TPESampler(seed=seed, multivariate=True)

    def _suggest(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        varying = {key: kind for key, kind in self.distributions.items() if not kind.single()}
        if not (proposal := self._tpe.sample_relative(study, trial, varying)):
            return None  # it has too few trials to learn from
        # A distribution may have been widened for the current value.
        candidate = tuple(
            _nearest(constant.values, proposal.get(constant.key, constant.current))
            for constant in self.space.constants
        )
        return candidate if candidate not in self._proposed and candidate in self.valid else None


class Surrogate(Protocol):
    """A model of the results so far."""

    # How many candidates it can score at once, near its incumbents and from anywhere; and from how
    # many in all the latter should come.
    near: int
    anywhere: int
    reservoir: int

    def observe(self, candidate: Candidate, utility: float) -> bool:
        """Take in a trial's result. Returns whether the predictions have changed."""

    def incumbents(self) -> Sequence[Candidate]:
        """The candidates to search near. Empty while there are too few results."""

    def expected_improvement(self, candidates: Sequence[Candidate]) -> Floats: ...


class SurrogateSampler(OrderedSampler):
    """The default: of a pool of candidates, the one with the most expected improvement."""

    def __init__(
        self,
        space: Space,
        valid: Candidates,
        seed: int,
        surrogate: Surrogate,
        plans: Callable[[Candidate], Plans | None] = lambda _: None,
    ) -> None:
        """`plans` gives a candidate's, where equal plans mean equal times."""
        super().__init__(space, valid, valid.in_random_order(seed))
        self.surrogate, self._plans, self._rng = surrogate, plans, np.random.default_rng(seed)
        self._pool = CandidatePool(space.constants, valid, seed, surrogate.reservoir)
        self._ranked: list[tuple[Candidate, float]] = []  # the next is last

    def invalidate(self) -> None:
        """The surrogate's predictions have changed."""
        self._ranked = []

    def next_improvement(self) -> float:
        """The expected improvement of the next proposal."""
        with self._lock:
            return ranked[-1][1] if (ranked := self._ranking()) else 0

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if trial.params.keys() == self.distributions.keys():
            candidate = tuple(trial.params[key] for key in self.space.keys)
            utility = _utility(values[0], trial.constraints.get(GUARD, 0)) if values else -inf
            with self._lock:
                if self.surrogate.observe(candidate, utility):
                    self.invalidate()
        super().after_trial(study, trial, state, values)

    def _suggest(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        candidate = ranked.pop()[0] if (ranked := self._ranking()) else self._next_in_order()
        return candidate and self._simplest(candidate)

    def _ranking(self) -> list[tuple[Candidate, float]]:
        while self._ranked and self._ranked[-1][0] in self._proposed:
            self._ranked.pop()
        surrogate = self.surrogate
        if not self._ranked and (incumbents := surrogate.incumbents()):
            some = self._pool.draw(incumbents, surrogate.near, surrogate.anywhere, self._proposed)
            improvements = surrogate.expected_improvement(some) if some else np.empty(0)
            # Workers that ask at once would otherwise all get neighbours of one candidate.
            scattered = improvements * np.exp(_GUMBEL_SCALE * self._rng.gumbel(size=len(some)))
            scattered[improvements == improvements.max(initial=0)] = inf
            order = np.argsort(scattered, kind="stable").tolist()
            self._ranked = [(some[index], improvements[index]) for index in order]
        return self._ranked

    def _simplest(self, candidate: Candidate) -> Candidate:
        """Leave a constant as it is where that gives the same plans, for a shorter diff."""
        if (plans := self._plans(candidate)) is None:
            return candidate
        simplest = candidate
        for column, value in enumerate(self.space.current):
            other = (*candidate[:column], value, *candidate[column + 1 :])
            if other != candidate and other in self.valid and self._plans(other) == plans:
                candidate = other
                simplest = simplest if other in self._proposed else other
        return simplest


def _utility(speedup: float, violation: float) -> float:
    """A trial's log score. Outside the guard it is negative, and lower the further out."""
    return log(speedup) if violation <= 0 else min(log(speedup), 0) - log(1 + violation)


def _nearest(values: Sequence[int], wanted: int) -> int:
    above = bisect_left(values, wanted)
    return min(values[max(above - 1, 0) : above + 1], key=lambda value: abs(value - wanted))
