"""Ask an Optuna study for candidates, and tell it their scores."""

from math import log
from typing import Literal

import optuna
from optuna.trial import TrialState

from tuner.records import Candidate, Failure, Trial
from tuner.search.sampler import ValidSampler
from tuner.space.candidates import Candidates
from tuner.space.space import Space

Sampler = Literal["tpe", "random", "grid"]


class Search:
    """The first candidate asked is the current one."""

    def __init__(self, space: Space, candidates: Candidates, sampler: Sampler, seed: int) -> None:
        # A batch's size never depends on the workers, so a seed gives one search. TPE learns
        # between batches and wants small ones; the others only need to keep the workers busy.
        self.batch_size = 4 if sampler == "tpe" else 256
        self._keys = space.keys
        self._sampler = ValidSampler(
            space,
            candidates,
            candidates.in_grid_order() if sampler == "grid" else candidates.in_random_order(seed),
            optuna.samplers.TPESampler(seed=seed, multivariate=True) if sampler == "tpe" else None,
        )
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # it announces each new study
        self.study = optuna.create_study(direction="maximize", sampler=self._sampler)
        optuna.logging.set_verbosity(verbosity)
        self.study.enqueue_trial(space.named(space.current))
        self._started = False
        self._asked: dict[Candidate, optuna.Trial] = {}

    @property
    def exhausted(self) -> bool:
        """Whether every valid candidate has been asked for and told."""
        return self._started and not self._asked and self._sampler.upcoming() is None

    def ask(self, count: int) -> list[Candidate]:
        """Up to `count` candidates; fewer once the space runs out."""
        batch: list[Candidate] = []
        while len(batch) < count and (not self._started or self._sampler.upcoming() is not None):
            self._started = True
            trial = self.study.ask(self._sampler.distributions)
            params = trial.params
            batch.append(tuple(params[key] for key in self._keys))
            self._asked[batch[-1]] = trial
        return batch

    def tell(self, trial: Trial) -> None:
        asked, outcome = self._asked.pop(trial.candidate), trial.outcome
        if isinstance(outcome, Failure):
            # TPE steers away from a pruned trial, but would learn nothing from a failed one.
            self.study.tell(asked, state=TrialState.PRUNED)
        elif outcome.guarded:
            self.study.tell(asked, log(outcome.speedup))
        else:
            # Below current, and the lower the further it is outside the guard.
            self.study.tell(asked, min(log(outcome.speedup), 0) - log(outcome.excess))
