"""Search with any Optuna sampler, though it knows nothing of constraints or of repeats."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import optuna
from optuna.samplers import BaseSampler, CmaEsSampler, GPSampler, QMCSampler
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial, TrialState

from tuner.records import Candidate
from tuner.search.distributions import axis_of
from tuner.search.samplers import OrderedSampler, blamed_on
from tuner.search.storage import stoppable_study
from tuner.space.candidates import Candidates
from tuner.space.space import Space

_NEED_NUMBERS = CmaEsSampler, GPSampler, QMCSampler  # they would draw from a list at random
_MIN_TRIES, _MAX_TRIES, _TIMES_CHANCE = 100, 1000, 10  # for one trial

_log = logging.getLogger(__name__)


class DelegatingSampler(OrderedSampler):
    """Asks the user's sampler, in a study of its own where the useless proposals are pruned."""

    def __init__(
        self, space: Space, valid: Candidates, sampler: BaseSampler, stop: Callable[[], None]
    ) -> None:
        """`stop` is called once the sampler has no more to propose."""
        super().__init__(space, valid, valid.in_random_order(0))
        self._study, self._stop = stoppable_study(space.name, InMemoryStorage(), sampler), stop
        self._running: dict[Candidate, optuna.Trial] = {}
        self._blamed = partial(blamed_on, f"{space.file}: the sampler {type(sampler).__name__}")
        self._asked_for = self.distributions
        if isinstance(sampler, _NEED_NUMBERS):
            self._asked_for = {c.key: axis_of(c.values, c.current_values) for c in space.constants}

    def before_trial(self, study: optuna.Study, trial: FrozenTrial) -> None:
        super().before_trial(study, trial)
        if enqueued := trial.system_attrs.get("fixed_params"):
            self._study.enqueue_trial(enqueued)
            with self._blamed():
                self._running[tuple(enqueued.values())] = self._study.ask(self._asked_for)

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        running = self._running.pop(tuple(trial.params[key] for key in self.space.keys))
        for name, violation in trial.constraints.items():
            running.set_constraint(name, violation)
        with self._blamed():
            self._study.tell(running, values, state)
        if self._study.stopped:
            self._stop()

    def _propose(self, study: optuna.Study, trial: FrozenTrial) -> Candidate | None:
        for _ in range(tries := self._tries()):
            with self._blamed():
                asked = self._study.ask(self._asked_for)
                candidate = self._nearest(asked.params)
                if candidate not in self._proposed and candidate in self.valid:
                    self._running[candidate] = asked
                    return candidate
                self._study.tell(asked, state=TrialState.PRUNED)
            if self._study.stopped:
                break
        else:
            _log.warning(
                "%s: the search ends, as the sampler proposed nothing valid and new in %d tries",
                self.space.name,
                tries,
            )
        self._stop()
        return None

    def _tries(self) -> int:
        """Many more than chance would take, in the whole space or in the part that it keeps to."""
        if self.valid.count is None:
            return _MAX_TRIES
        done = len(self._proposed)
        by_chance = max(self.space.combinations // max(self.valid.count - done, 1), done)
        return min(max(_TIMES_CHANCE * by_chance, _MIN_TRIES), _MAX_TRIES)
