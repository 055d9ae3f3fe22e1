"""The default sampler: of a shortlist, it proposes the candidate that promises most."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Protocol

import numpy as np
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from tuner.records import Candidate, Plans
from tuner.search.sampler import ValidSampler
from tuner.search.shortlist import Shortlist
from tuner.search.surrogate import Floats
from tuner.space.candidates import Candidates
from tuner.space.space import Space

_SCATTER = 0.5  # of log promise, between the proposals made from one set of results


class Guide(Protocol):
    # How many candidates it can weigh at once, near its leaders and from anywhere; and from how
    # many in all the latter should come.
    near: int
    anywhere: int
    stock: int

    def told(self, candidate: Candidate, merit: float) -> bool:
        """Returns whether it has learnt from this."""

    def leaders(self) -> Sequence[Candidate]:
        """None while it has too little to go by."""

    def promise(self, candidates: Sequence[Candidate]) -> Floats: ...


class GuidedSampler(ValidSampler):
    def __init__(
        self,
        space: Space,
        valid: Candidates,
        seed: int,
        starts: Sequence[Candidate],
        guide: Guide,
        plans: Callable[[Candidate], Plans | None] = lambda _: None,
    ) -> None:
        """`plans` gives a candidate's, where equal plans mean equal times."""
        super().__init__(space, valid, valid.in_random_order(seed), starts)
        self.guide, self._plans, self._noise = guide, plans, np.random.default_rng(seed)
        self._shortlist = Shortlist(space.constants, valid, seed, guide.stock)
        self._queue: list[tuple[Candidate, float]] | None = None  # the next is last

    def reconsider(self) -> None:
        """The guide has learnt something."""
        self._queue = None

    def most_promise(self) -> float:
        """That of the next proposal."""
        with self._lock:
            return inf if self.starting else queue[-1][1] if (queue := self._weighed()) else 0

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if trial.params.keys() == self.distributions.keys():
            with self._lock:
                candidate = tuple(trial.params[key] for key in self._space.keys)
                complete = state == TrialState.COMPLETE
                if self.guide.told(candidate, values[0] if values and complete else -inf):
                    self.reconsider()
        super().after_trial(study, trial, state, values)

    def _advice(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        candidate = queue.pop()[0] if (queue := self._weighed()) else self._in_order()
        return candidate and self._simplest(candidate)

    def _weighed(self) -> list[tuple[Candidate, float]]:
        while self._queue and self._queue[-1][0] in self._proposed:
            self._queue.pop()
        if not self._queue and (leaders := self.guide.leaders()):
            guide = self.guide
            some = self._shortlist.draw(leaders, guide.near, guide.anywhere, self._proposed)
            promises = guide.promise(some) if some else np.empty(0)
            # Workers that ask at once would otherwise all get neighbours of one candidate.
            scattered = promises * np.exp(_SCATTER * self._noise.gumbel(size=len(some)))
            scattered[promises == promises.max(initial=0)] = inf
            order = np.argsort(scattered, kind="stable").tolist()
            self._queue = [(some[index], promises[index]) for index in order]
        return self._queue or []

    def _simplest(self, candidate: Candidate) -> Candidate:
        """Leave a constant as it is where that gives the same plans, for a shorter diff."""
        if (plans := self._plans(candidate)) is None:
            return candidate
        simplest = candidate
        for place, value in enumerate(self._space.current):
            other = (*candidate[:place], value, *candidate[place + 1 :])
            if other != candidate and other in self._valid and self._plans(other) == plans:
                candidate = other
                simplest = simplest if other in self._proposed else other
        return simplest
