"""The Optuna study of a search. Each trial is asked for, and told its score and its guard."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import optuna
from optuna.trial import TrialState

from tuner.records import Candidate, Failure, Score, Trial
from tuner.search.samplers import GUARD, OrderedSampler


def create_study(**options: Any) -> optuna.Study:
    """An Optuna study that maximises the speedup, made without Optuna's log line."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(direction="maximize", **options)
    finally:
        optuna.logging.set_verbosity(verbosity)


class SearchStudy:
    """Ask and tell in terms of candidates. The current one is first, then `warm_starts`."""

    def __init__(self, sampler: OrderedSampler, warm_starts: Iterable[Candidate] = ()) -> None:
        self.sampler, self._space = sampler, sampler.space
        self.study = create_study(study_name=self._space.name, sampler=sampler)
        valid = filter(sampler.valid.__contains__, warm_starts)
        # Each goes to Optuna only when its turn comes, so that others can be put before it.
        self._queue = deque(dict.fromkeys([self._space.current, *valid]))
        self._running: dict[Candidate, optuna.Trial] = {}

    @property
    def has_enqueued(self) -> bool:
        return bool(self._queue)

    @property
    def exhausted(self) -> bool:
        return not self._queue and self.sampler.exhausted

    def enqueue_first(self, candidates: Sequence[Candidate]) -> None:
        """Put valid candidates that were not yet asked for at the front of the queue."""
        self._queue = deque(dict.fromkeys([*candidates, *self._queue]))

    def ask(self) -> Candidate:
        """The study must not be exhausted."""
        if self._queue:
            self.study.enqueue_trial(self._space.named(self._queue.popleft()))
        trial = self.study.ask(self.sampler.distributions)
        candidate = tuple(map(trial.params.__getitem__, self._space.keys))
        self._running[candidate] = trial
        return candidate

    def tell(self, trial: Trial) -> None:
        """Optuna takes one outcome for a trial, so a later one is ignored."""
        if (running := self._running.pop(trial.candidate, None)) is None:
            return
        if isinstance(outcome := trial.outcome, Score):
            running.set_constraint(GUARD, outcome.excess - 1)
            self.study.tell(running, outcome.speedup)
        else:
            state = TrialState.FAIL if isinstance(outcome, Failure) else TrialState.PRUNED
            self.study.tell(running, state=state)

    def close(self) -> None:
        """Prune the trials that the budget left unmeasured."""
        while self._running:
            self.study.tell(self._running.popitem()[1], state=TrialState.PRUNED)
