"""Optuna samplers that propose only valid candidates, and none twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import RLock
from typing import Any

from optuna import Study, TrialPruned
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from tuner.errors import TunerError
from tuner.records import Candidate
from tuner.search.distributions import distribution_of
from tuner.space.candidates import Candidates
from tuner.space.space import Space
from tuner.values import Values

GUARD = "guard"  # the constraint of each scored trial: above 0, a workload is over its limit


@contextmanager
def blamed_on(users_code: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise TunerError(f"{users_code} raised {error!r}") from error


class OrderedSampler(BaseSampler):
    """Proposes the candidates in `order`, but for those that were enqueued."""

    def __init__(self, space: Space, valid: Candidates, order: Iterator[Candidate]) -> None:
        self.space, self.valid, self._order = space, valid, order
        self.distributions = {
            c.key: distribution_of(c.values, c.current_values) for c in space.constants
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
            if (candidate := self._propose(study, trial)) is None:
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

    def _propose(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        return self._suggest(study, trial) or self._next_in_order()

    def _suggest(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        """A valid and new candidate that should come before the next in order."""
        return None

    def _next_in_order(self) -> Candidate | None:
        while self._next in self._proposed:
            self._next = next(self._order, None)
        return self._next

    def _nearest(self, proposal: Values) -> Candidate:
        """A distribution may have been widened for the current value."""
        return tuple(
            c.domain.nearest(proposal.get(c.key, c.current_values[-1]))
            for c in self.space.constants
        )


class ValidTpeSampler(OrderedSampler):
    """Takes TPE's proposal where it is valid and new, and otherwise one at random."""

    def __init__(self, space: Space, valid: Candidates, seed: int) -> None:
        super().__init__(space, valid, valid.in_random_order(seed))
        self._tpe = TPESampler(seed=seed, multivariate=True)

    def _suggest(self, study: Study, trial: FrozenTrial) -> Candidate | None:
        varying = {key: kind for key, kind in self.distributions.items() if not kind.single()}
        if not (proposal := self._tpe.sample_relative(study, trial, varying)):
            return None  # it has too few trials to learn from
        candidate = self._nearest(proposal)
        return candidate if candidate not in self._proposed and candidate in self.valid else None
