"""Everything that can be checked about a run before any worker starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tuner.backends.protocol import Backend, Options
from tuner.backends.registry import create_backend
from tuner.backends.replay.backend import ReplayBackend
from tuner.errors import InputError
from tuner.pool.worker import checked_plans
from tuner.records import Candidate, Failure
from tuner.run.apply import refuse_sourceless
from tuner.run.settings import Settings
from tuner.search.study import Search
from tuner.space.candidates import Candidates
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.store.accepted import original_values, read_accepted


@dataclass(frozen=True)
class Prepared:
    space: Space
    backend: Backend[Any]
    search: Search
    most_trials: int
    original: Candidate


def prepare(file: Path, settings: Settings) -> Prepared:
    space = load_space(file, settings.socs)
    if settings.apply:
        refuse_sourceless(space)
    if space.op:
        plans = checked_plans(space, space.current)
        if isinstance(plans, Failure) and plans.kind != "unsafe":
            raise InputError(f"{file}: workloads: {plans.cause}")

    name = "replay" if settings.replay else settings.backend
    backend = create_backend(space, name, Options(settings.seed, settings.replay))
    coverer = f"the {backend.name} back end"
    if isinstance(backend, ReplayBackend):
        space, coverer = backend.space, str(backend.file)
    for constant in space.constants:
        if not constant.current_given:
            raise InputError(f"{file}: constants.{constant.key}: it needs a `file` or `current`")

    candidates = Candidates(space, backend.covers, backend.listed(), coverer)
    size = candidates.count
    trials = settings.trial_limit(size, modelled=backend.evidence == "modelled")
    search = Search(space, candidates, settings.sampler_for(size, trials), settings.seed)
    if size is not None:
        trials = min(trials, size + (space.current not in candidates))

    record = read_accepted(settings.results, space.name)
    original = original_values(record, space.named(space.current))
    return Prepared(space, backend, search, trials, tuple(original.values()))
