"""Ask an Optuna study for candidates, and tell it their scores."""

from math import log

import optuna
from optuna.trial import TrialState

from tuner.records import Candidate, Score, Trial
from tuner.search.sampler import ValidSampler


class Search:
    """The first candidate asked is the current one."""

    def __init__(self, sampler: ValidSampler) -> None:
        self.sampler = sampler
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # it announces each new study
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        self._asked: dict[Candidate, optuna.Trial] = {}

    def ask(self, count: int) -> list[Candidate]:
        """Up to `count` candidates; fewer once the space runs out."""
        batch: list[Candidate] = []
        while len(batch) < count and not self.sampler.used_up():
            trial = self.study.ask(self.sampler.distributions)
            params = trial.params
            batch.append(tuple(params[key] for key in self.sampler.distributions))
            self._asked[batch[-1]] = trial
        return batch

    def ask_in_order(self, count: int) -> list[Candidate]:
        """For a sampler that learns nothing. Suggesting each value would treble a trial's cost."""
        batch = self.sampler.take(count)
        self._asked.update((candidate, self.study.ask()) for candidate in batch)
        return batch

    def tell(self, trial: Trial) -> None:
        """Only a candidate's first outcome is told."""
        if (asked := self._asked.pop(trial.candidate, None)) is None:
            return
        if not isinstance(outcome := trial.outcome, Score):
            # TPE steers away from a pruned trial, but would learn nothing from a failed one.
            self.study.tell(asked, state=TrialState.PRUNED)
        elif outcome.guarded:
            self.study.tell(asked, log(outcome.speedup))
        else:
            # Below current, and the lower the further it is outside the guard.
            self.study.tell(asked, min(log(outcome.speedup), 0) - log(outcome.excess))
