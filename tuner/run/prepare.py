"""Everything that can be checked about a run before any worker starts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tuner.backends.model import ModelBackend, models_of
from tuner.backends.protocol import Backend, Options
from tuner.backends.registry import create_backend
from tuner.backends.replay.backend import ReplayBackend
from tuner.cost.calibration import Calibrated
from tuner.errors import InputError
from tuner.pool.pool import Pool
from tuner.pool.worker import checked_plans
from tuner.records import Candidate, Failure
from tuner.run.measuring.recall import Recall
from tuner.run.placement import on_devices
from tuner.session.settings import Sampler, Settings
from tuner.space.candidates import Candidates
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.store.accepted import original_values, read_accepted
from tuner.store.finds import earlier_finds
from tuner.writeback.apply import refuse_sourceless


@dataclass(frozen=True)
class Prepared:
    space: Space
    backend: Backend[Any]
    candidates: Candidates
    sampler: Sampler
    seed: int
    starts: Sequence[Candidate]
    most_trials: int
    whole_trials: int | None  # those of the whole space, if it could be counted
    original: Candidate
    models: Mapping[str | None, Calibrated]  # by SoC; none where the model cannot time the space
    attempt: int = 1  # counts the nights that judged finalists against these current values
    since: str | None = ""  # a finished run is resumed only if it started since then, if ever
    recall: Recall | None = None  # the measurements of the run that it resumes
    confirming: Sequence[Candidate] | None = None  # the finalists, if that run's search had ended

    @property
    def doubted(self) -> bool:
        """A replay of the model's times is as much in doubt as the model."""
        return self.backend.evidence == "modelled" and self.backend.exact and bool(self.models)


def prepare(
    file: Path, settings: Settings, pool: Pool | None = None, records: Path | None = None
) -> Prepared:
    """By default, devices are looked for on this machine, and `records` lie with the results."""
    space = load_space(file, settings.socs)
    name = settings.backend_or(space.backend)
    if settings.apply:
        refuse_sourceless(space)
    space, devices = on_devices(space, name, settings, pool or Pool())
    options = Options(settings.seed, settings.replay, settings.results, devices)
    backend = create_backend(space, name, options)
    space = backend.space
    if space.op:
        plans = checked_plans(space, space.current)
        if isinstance(plans, Failure) and plans.kind != "unsafe":
            raise InputError(f"{file}: workloads: {plans.cause}")

    coverer = str(backend.file) if isinstance(backend, ReplayBackend) else f"the {name} back end"
    for constant in space.constants:
        if not constant.current_given:
            raise InputError(f"{file}: constants.{constant.key}: it needs a `file` or `current`")

    candidates = Candidates(space, backend.covers, backend.listed(), coverer)
    size = candidates.count
    trials = settings.trial_limit(size, modelled=backend.evidence == "modelled")
    whole = None if size is None else size + (space.current not in candidates)
    sampler = settings.sampler_for(whole, trials, costly=bool(backend.devices()))
    if sampler == "grid":
        candidates.in_grid_order()  # refused now, if it is too large
    # Elsewhere a seed must give one verdict, whatever the results folder holds.
    warm = backend.evidence == "measured" if settings.warm_start is None else settings.warm_start
    starts = (
        earlier_finds(settings.results / space.name, space.keys, space.current) if warm else []
    )

    record = read_accepted(records or settings.results, space.name)
    original = original_values(record, space.named(space.current))
    if space.tree:
        original |= {each.key: each.current for each in space.constants if each.unwritable}
    return Prepared(
        space=space,
        backend=backend,
        candidates=candidates,
        sampler=sampler,
        seed=settings.seed,
        starts=starts,
        most_trials=min(trials, whole or trials),
        whole_trials=whole,
        original=tuple(original.values()),
        models=_models(backend),
    )


def _models(backend: Backend[Any]) -> Mapping[str | None, Calibrated]:
    if isinstance(backend, ModelBackend):
        return backend.models
    with suppress(InputError):  # for any other back end they are only a hint
        return models_of(backend.space) if backend.space.op else {}
    return {}
