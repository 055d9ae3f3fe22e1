"""An Optuna sampler that proposes only valid candidates, and none twice."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from tuner.records import Candidate
from tuner.space.candidates import Candidates
from tuner.space.space import Constant, Space


class ValidSampler(BaseSampler):
    """Takes the adviser's proposal if it is valid and new, and otherwise the next in `order`."""

    def __init__(
        self,
        space: Space,
        valid: Candidates,
        order: Iterator[Candidate],
        adviser: BaseSampler | None = None,
    ) -> None:
        self._space, self._valid, self._order, self._adviser = space, valid, order, adviser
        self._seen = {space.current}
        self._next: Candidate | None = space.current
        self.distributions = {each.key: _distribution(each) for each in space.constants}

    def upcoming(self) -> Candidate | None:
        """The next unseen candidate in order; None once the space is used up."""
        while self._next in self._seen:
            self._next = next(self._order, None)
        return self._next

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        candidate = self._advice(study, trial)
        if candidate is None or candidate in self._seen or candidate not in self._valid:
            candidate = self.upcoming()
        assert candidate is not None, "asked after the space was used up"
        self._seen.add(candidate)
        return self._space.named(candidate)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise KeyError(f"{param_name} is not a constant of this space")

    def _advice(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        if self._adviser is None:
            return None
        free = {key: each for key, each in self.distributions.items() if not each.single()}
        proposal = self._adviser.sample_relative(study, trial, free)
        if not proposal:  # it has too few trials to learn from
            return None
        constants = self._space.constants
        return tuple(_nearest(c.values, proposal.get(c.key, c.current)) for c in constants)


def _distribution(constant: Constant) -> BaseDistribution:
    """It spans the current value too, which is a trial even when it lies outside the range."""
    values = constant.values
    low, high = min(values[0], constant.current), max(values[-1], constant.current)
    # A list such as 128, 256, ... 8192 is spread evenly on a log scale.
    geometric = low > 0 and values[len(values) // 2] < (low + high) / 4
    return IntDistribution(low, high, log=geometric)


def _nearest(values: Sequence[int], wanted: int) -> int:
    above = bisect_left(values, wanted)
    return min(values[max(above - 1, 0) : above + 1], key=lambda value: abs(value - wanted))
