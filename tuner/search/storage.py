"""An Optuna study that is written trial by trial, in a storage of the user's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import optuna
from optuna.samplers import BaseSampler, RandomSampler
from optuna.storages import BaseStorage, RDBStorage
from optuna.trial import FrozenTrial, TrialState

from tuner.errors import InputError
from tuner.io.urls import without_password

Storage = str | BaseStorage
"""A database's URL, or any of Optuna's storages."""


class StoppableStudy(optuna.Study):
    """Optuna's own refuses `stop` outside its loop."""

    stopped = False

    def stop(self) -> None:
        self.stopped = True


def create_study(**options: Any) -> optuna.Study:
    """An Optuna study that maximises the speedup, made without Optuna's log line."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(direction="maximize", **options)
    finally:
        optuna.logging.set_verbosity(verbosity)


def stoppable_study(
    name: str, storage: BaseStorage, sampler: BaseSampler | None = None
) -> StoppableStudy:
    sampler = sampler or RandomSampler()
    create_study(study_name=name, storage=storage, sampler=sampler, load_if_exists=True)
    return StoppableStudy(name, storage, sampler)


@contextmanager
def opened(storage: Storage) -> Iterator[BaseStorage]:
    if not isinstance(storage, str):
        yield storage
        return
    database = RDBStorage(storage)
    try:
        yield database
    finally:
        database.remove_session()
        database.engine.dispose()


def check_storage(storage: Storage) -> None:
    """Raises `InputError` unless a study can be written to it."""
    if not isinstance(storage, str | BaseStorage):
        raise InputError(f"storage must be a URL or an Optuna storage, not {type(storage)}")
    if isinstance(storage, str) and "://" not in storage:
        shown = without_password(storage, storage)
        raise InputError(f"storage {shown!r}: it is no URL, such as sqlite:///tuner.db")
    try:
        with opened(storage) as usable:
            name = f"tuner-{uuid4()}"
            stoppable_study(name, usable)
            with suppress(Exception):  # an account that may only add will do
                usable.delete_study(usable.get_study_id_from_name(name))
    except Exception as error:
        raise InputError(trouble(storage, error)) from None


def trouble(storage: Storage, error: BaseException) -> str:
    """The driver's own words, which Optuna and SQLAlchemy wrap in theirs."""
    while error.__cause__:
        error = error.__cause__
    cause = (str(error).strip() or type(error).__name__).splitlines()[0]
    if isinstance(error, ImportError):
        cause = f"its driver is not installed: {cause}"
    return f"storage {_shown(storage)}: {without_password(cause, _url(storage))}"


def files_of(storage: Storage | None) -> list[Path]:
    """Those of an SQLite database. They change during a run, and no build reads them."""
    scheme, _, path = _url(storage).partition("?")[0].partition(":///")
    ends = ("", "-journal", "-wal", "-shm") if scheme.startswith("sqlite") and path else ()
    return [Path(path + end) for end in ends]


def _url(storage: Storage | None) -> str:
    return storage if isinstance(storage, str) else str(getattr(storage, "url", ""))


def _shown(storage: Storage) -> str:
    url = _url(storage)
    return without_password(url, url) if url else type(storage).__name__


class StudyWriter:
    """Has one trial for each candidate. A resumed run finds its own again."""

    def __init__(self, name: str, storage: BaseStorage, sampler: BaseSampler | None) -> None:
        self.study, self._storage = stoppable_study(name, storage, sampler), storage
        self._id = storage.get_study_id_from_name(name)
        # One that an interrupt left with no outcome is tried anew.
        self._trials = {
            _key(trial): storage.get_trial_id_from_study_id_trial_number(self._id, trial.number)
            for trial in self.study.get_trials(deepcopy=False)
            if trial.state == TrialState.RUNNING or "status" in trial.user_attrs
        }

    def describe(self, attributes: Mapping[str, object]) -> None:
        for name, value in attributes.items():
            self.study.set_user_attr(name, value)

    def begin(self, trial: FrozenTrial) -> None:
        if _key(trial) not in self._trials:
            self._trials[_key(trial)] = self._storage.create_new_trial(self._id, trial)

    def finish(self, trial: FrozenTrial) -> FrozenTrial:
        """Returns it as the study has it."""
        self.begin(trial)
        storage, number = self._storage, self._trials[_key(trial)]
        if not (stored := storage.get_trial(number)).state.is_finished():
            for name in trial.user_attrs.keys() - stored.user_attrs.keys():
                storage.set_trial_user_attr(number, name, trial.user_attrs[name])
            for name, value in trial.system_attrs.items():
                storage.set_trial_system_attr(number, name, value)
            storage.set_trial_state_values(number, trial.state, trial.values)
            return storage.get_trial(number)
        return stored


def _key(trial: FrozenTrial) -> frozenset[tuple[str, Any]]:
    return frozenset(trial.params.items())
