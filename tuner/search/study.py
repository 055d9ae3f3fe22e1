"""The Optuna study of a search. Each trial is asked for, and told its score and its guard."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence

import optuna
from optuna.trial import TrialState

from tuner.records import Candidate, Failure, Pruned, Score, Trial
from tuner.search.live import LiveStudy
from tuner.search.samplers import GUARD, OrderedSampler
from tuner.search.storage import create_study


class SearchStopped(Exception):
    """A user's callback or sampler wants no more trials."""


class SearchStudy:
    """Ask and tell in terms of candidates. The current one is first, then `warm_starts`."""

    def __init__(
        self,
        sampler: OrderedSampler,
        warm_starts: Iterable[Candidate] = (),
        live: LiveStudy | None = None,
    ) -> None:
        self.sampler, self._space, self._live = sampler, sampler.space, live
        self.study = create_study(study_name=self._space.name, sampler=sampler)
        starts = (self._space.current, *warm_starts)
        pieces = (piece for start in starts for piece in self._space.pieces(start))
        valid = filter(sampler.valid.__contains__, pieces)
        # Each goes to Optuna only when its turn comes, so that others can be put before it.
        self._queue = deque(dict.fromkeys([self._space.current, *valid]))
        self._running: dict[Candidate, optuna.Trial] = {}

    @property
    def has_enqueued(self) -> bool:
        return bool(self._queue)

    @property
    def asked_for_all(self) -> bool:
        return not self._queue and self.sampler.exhausted

    @property
    def exhausted(self) -> bool:
        return self._stopped or self.asked_for_all

    def enqueue_first(self, candidates: Sequence[Candidate]) -> None:
        """Put valid candidates that were not yet asked for at the front of the queue."""
        self._queue = deque(dict.fromkeys([*candidates, *self._queue]))

    def enqueue(self, candidates: Iterable[Candidate]) -> None:
        """Put valid candidates that were not yet asked for at the end of the queue."""
        self._queue = deque(dict.fromkeys([*self._queue, *candidates]))

    def ask(self) -> Candidate:
        """The study must not be exhausted. Raises `SearchStopped` if it turns out to be."""
        if self._stopped:
            raise SearchStopped
        if self._queue and len(self._space.pieces(self._queue[0])) > 1:
            return self._queue.popleft()  # current is a rule, which no distribution holds
        if self._queue:
            self.study.enqueue_trial(self._space.named(self._queue.popleft()))
        try:
            trial = self.study.ask(self.sampler.distributions)
        except optuna.TrialPruned:
            raise SearchStopped from None
        candidate = tuple(map(trial.params.__getitem__, self._space.keys))
        self._running[candidate] = trial
        if self._live:
            self._live.begin(candidate)
        return candidate

    def tell(self, trial: Trial, to_learn: Score | None = None) -> None:
        """The first outcome of a trial counts. The sampler may be told another score."""
        if (running := self._running.pop(trial.candidate, None)) is None:
            pass
        elif isinstance(outcome := to_learn or trial.outcome, Score):
            running.set_constraint(GUARD, outcome.excess - 1)
            self.study.tell(running, outcome.speedup)
        else:
            state = TrialState.FAIL if isinstance(outcome, Failure) else TrialState.PRUNED
            self.study.tell(running, state=state)
        if self._live:
            self._live.finish(trial)

    def set_aside(self, but: Collection[Candidate], outcome: Callable[[Candidate], Trial]) -> None:
        """The race does not expect to come back to the others, so a user sees them end."""
        if self._live:
            for candidate in [each for each in self._live.running if each not in but]:
                self._live.finish(outcome(candidate))

    def close(self) -> None:
        """Prune the trials that the budget left unmeasured."""
        while self._running:
            self.tell(Trial(next(iter(self._running)), Pruned(0, None, False)))

    @property
    def _stopped(self) -> bool:
        return bool(self._live and self._live.stopped)
