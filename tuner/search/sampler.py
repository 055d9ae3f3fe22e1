"""Optuna samplers that propose only valid candidates, and none twice."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from threading import RLock
from typing import Any

from optuna import Study, TrialPruned
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from tuner.records import Candidate
from tuner.space.candidates import Candidates
from tuner.space.space import Constant, Space


class ValidSampler(BaseSampler):
    """Proposes the current candidate, then `starts`, and then the others in `order`."""

    def __init__(
        self,
        space: Space,
        valid: Candidates,
        order: Iterator[Candidate],
        starts: Sequence[Candidate],
    ) -> None:
        self._space, self._valid, self._order = space, valid, order
        self._starts = list(dict.fromkeys([space.current, *filter(valid.__contains__, starts)]))
        self._proposed: set[Candidate] = set()
        self._next: Candidate | None = space.current
        self._lock = RLock()  # Optuna's own workers are threads
        self.distributions = {each.key: _distribution(each) for each in space.constants}

    @property
    def starting(self) -> bool:
        return len(self._proposed) < len(self._starts)

    def put_first(self, candidates: Sequence[Candidate]) -> None:
        """These are proposed next. They are valid and new."""
        with self._lock:
            self._starts = list(dict.fromkeys([*self._proposed, *candidates, *self._starts]))

    def used_up(self) -> bool:
        with self._lock:
            return self._in_order() is None

    def take(self, count: int) -> list[Candidate]:
        """Up to `count` candidates with no advice."""
        taken: list[Candidate] = []
        with self._lock:
            while len(taken) < count and (candidate := self._in_order()) is not None:
                taken.append(self._starts[len(self._proposed)] if self.starting else candidate)
                self._proposed.add(taken[-1])
        return taken

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            if self.starting:
                candidate: Candidate | None = self._starts[len(self._proposed)]
            else:
                candidate = self._advice(study, trial) or self._in_order()
            if candidate is None:
                raise TrialPruned("the space is used up")
            self._proposed.add(candidate)
        return self._space.named(candidate)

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
        if self.used_up():
            with suppress(RuntimeError):  # with ask and tell there is no loop to stop
                study.stop()

    def _advice(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        """A valid and new candidate that should come before the next in order."""
        return None

    def _in_order(self) -> Candidate | None:
        while self._next in self._proposed:
            self._next = next(self._order, None)
        return self._next


class ValidTpeSampler(ValidSampler):
    """Takes TPE's proposal where it is valid and new, and otherwise one at random."""

    def __init__(
        self, space: Space, valid: Candidates, seed: int, starts: Sequence[Candidate]
    ) -> None:
        super().__init__(space, valid, valid.in_random_order(seed), starts)
        self._tpe = TPESampler(seed=seed, multivariate=True)

    def _advice(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        proposal = self._tpe.sample_relative(study, trial, self.distributions)
        if not proposal:  # it has too few trials to learn from
            return None
        constants = self._space.constants
        candidate = tuple(_nearest(c.values, proposal[c.key]) for c in constants)
        return candidate if candidate not in self._proposed and candidate in self._valid else None


def _distribution(constant: Constant) -> BaseDistribution:
    """It spans the current value too, which is a trial even when it lies outside the range."""
    values = constant.values
    low = min(values[0], constant.current)
    high = max(values[-1], constant.current, low + 1)  # for one value, Optuna asks no sampler
    # A list such as 128, 256, ... 8192 is spread evenly on a log scale.
    geometric = low > 0 and values[len(values) // 2] < (low + high) / 4
    return IntDistribution(low, high, log=geometric)


def _nearest(values: Sequence[int], wanted: int) -> int:
    above = bisect_left(values, wanted)
    return min(values[max(above - 1, 0) : above + 1], key=lambda value: abs(value - wanted))
