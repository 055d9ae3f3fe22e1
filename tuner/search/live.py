"""The study that a user watches, in a storage or from callbacks.

It is a copy of the search's own, so a storage neither steers a search nor can end one.
"""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Self

import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from tuner.measure.problem import Problem
from tuner.records import Candidate, Failure, Score, Trial
from tuner.search.distributions import axis_of
from tuner.search.samplers import GUARD, blamed_on
from tuner.search.storage import Storage, StudyWriter, opened, trouble
from tuner.store.timeline import Span
from tuner.verdict import Verdict

Callback = Callable[[optuna.Study, FrozenTrial], object]

_MAX_VIOLATION = 1e9  # JSON has no infinity

_log = logging.getLogger(__name__)


def evidence_attributes(evidence: str, backend: str) -> dict[str, object]:
    note = (
        f"A trial's value is the search's speedup, on {evidence} times. The best trial is "
        "unconfirmed, and luck flatters it. The run's result is `verdict`, `chosen` and `speedup`."
    )
    return {"evidence": evidence, "backend": backend, "note": note}


def verdict_attributes(verdict: Verdict) -> dict[str, object]:
    names = "reason", "current", "best", "chosen", "speedup", "verdict"
    return {name: getattr(verdict, name) for name in names}


class LiveStudy:
    """With no storage and no callback, it only notes when each trial began and ended."""

    def __init__(self, problem: Problem, callbacks: Sequence[Callback] = ()) -> None:
        self.stopped = False  # by a callback or a sampler: no more trials begin
        self._problem, self._callbacks = problem, callbacks
        self.running: dict[Candidate, datetime] = {}  # since when
        self.spans: dict[Candidate, Span] = {}  # of the finished trials
        self._writers: dict[StudyWriter, Storage | None] = {}  # callbacks get the last one's
        self._held = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """As in Optuna, an interrupt fails the trials that are running."""
        with self._held:
            failed = partial(self._trial, state=TrialState.FAIL)
            self._write(lambda writer: [*map(writer.finish, map(failed, self.running))])

    def open(self, name: str, storage: Storage | None, sampler: BaseSampler | None) -> None:
        if self._callbacks:
            self._writers[StudyWriter(name, InMemoryStorage(), sampler)] = None
        if storage is not None:
            with self._surviving(storage):
                usable = self._held.enter_context(opened(storage))
                self._writers[StudyWriter(name, usable, sampler)] = storage

    def describe(self, attributes: Mapping[str, object]) -> None:
        self._write(lambda writer: writer.describe(attributes))

    def begin(self, candidate: Candidate) -> None:
        self.running.setdefault(candidate, datetime.now(UTC))
        if self._problem.backend.devices():  # or else it ends at once, and one write will do
            self._write(lambda writer: writer.begin(self._trial(candidate, TrialState.RUNNING)))

    def finish(self, trial: Trial) -> None:
        """Optuna takes one outcome for a trial, so a later one is ignored."""
        if trial.candidate not in self.running:
            return
        ended = datetime.now(UTC)
        stored: dict[StudyWriter, FrozenTrial] = {}
        self._write(lambda writer: stored.update({writer: writer.finish(self._finished(trial))}))
        self.spans[trial.candidate] = self.running.pop(trial.candidate), ended
        for callback in self._callbacks:
            writer, frozen = [*stored.items()][-1]
            with blamed_on(f"{self._problem.space.file}: a callback"):
                callback(writer.study, frozen)
            self.stopped |= writer.study.stopped

    def stop(self) -> None:
        self.stopped = True

    def _write(self, write: Callable[[StudyWriter], object]) -> None:
        for writer, storage in [*self._writers.items()]:
            with self._surviving(storage):
                write(writer)

    @contextmanager
    def _surviving(self, storage: Storage | None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if storage is None:
                raise
            self._writers = {w: where for w, where in self._writers.items() if where is None}
            cause = trouble(storage, error)
            _log.warning("%s: the run goes on without its %s", self._problem.space.name, cause)

    @cached_property
    def _axes(self) -> dict[str, BaseDistribution]:
        return {c.key: axis_of(c.values, c.current_values) for c in self._problem.space.constants}

    def _finished(self, trial: Trial) -> FrozenTrial:
        candidate, outcome = trial.candidate, trial.outcome
        if isinstance(outcome, Failure):
            frozen = self._trial(candidate, TrialState.FAIL)
            frozen.user_attrs |= {"status": "failed", "cause": str(outcome)}
            return frozen
        if isinstance(outcome, Score):
            frozen = self._trial(candidate, TrialState.COMPLETE, outcome)
            status = "ok" if outcome.guarded else "outside_guard"
        else:
            frozen = self._trial(candidate, TrialState.PRUNED)
            status = "outside_guard" if outcome.outside_guard else "dropped"
        frozen.user_attrs |= {"status": status, "worst_ratio": outcome.worst_ratio}
        return frozen

    def _trial(
        self, candidate: Candidate, state: TrialState, score: Score | None = None
    ) -> FrozenTrial:
        space, evidence = self._problem.space, self._problem.backend.evidence
        frozen = create_trial(
            state=state,
            value=score.speedup if score else None,
            params=space.named(space.pieces(candidate)[-1]),
            distributions={**self._axes},
            user_attrs={"evidence": evidence, "current": candidate == space.current},
            constraints={GUARD: min(score.excess - 1, _MAX_VIOLATION)} if score else None,
        )
        if score:  # optuna-dashboard reads only this older form
            frozen.system_attrs["constraints"] = [*frozen.constraints.values()]
        frozen.datetime_start = local_time(self.running[candidate])
        return frozen


def local_time(moment: datetime) -> datetime:
    """As Optuna keeps its times."""
    return moment.astimezone().replace(tzinfo=None)
