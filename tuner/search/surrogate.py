"""The default sampler, which asks a surrogate model what each candidate might gain."""

from collections.abc import Callable, Sequence
from math import inf, log
from typing import Protocol

import numpy as np
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from tuner.records import Candidate, Plans
from tuner.score import Floats
from tuner.search.pool import CandidatePool
from tuner.search.samplers import GUARD, OrderedSampler
from tuner.space.candidates import Candidates
from tuner.space.space import Space

_GUMBEL_SCALE = 0.5  # of log improvement, between the proposals made from one set of results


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
