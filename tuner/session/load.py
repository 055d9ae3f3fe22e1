"""From a space's file to a problem: choose its devices, and check all that can be checked."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tuner.backends.model import models_for
from tuner.backends.protocol import BackendOptions
from tuner.backends.registry import capabilities_of, create_backend
from tuner.errors import InputError
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.measure.wrong import WrongCandidates
from tuner.records import Failure
from tuner.search.storage import files_of
from tuner.session.placement import on_devices
from tuner.session.settings import Settings
from tuner.space.candidates import Candidates
from tuner.space.dictionary import SpaceSource, SpaceText
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.store.accepted import original_values, read_accepted
from tuner.store.runs import values_before
from tuner.store.wrong import wrong_file
from tuner.writeback.apply import refuse_sourceless
from tuner.writeback.record import unset_warnings


def load_problem(
    source: SpaceSource,
    settings: Settings,
    executor: Executor,
    deadline: float = math.inf,
    records: Path | None = None,
    outputs: Sequence[Path] = (),
) -> Problem:
    """By default, the accepted `records` lie with the results. `outputs` are the command's own."""
    space = load_space(source, settings.socs, settings.op_seconds)
    file, name = space.file, settings.backend_or(space.backend)
    if isinstance(source, SpaceText) and capabilities_of(name).analytic and not space.op:
        ways = "pass `measure=`, or give it `command`, `op` or `replay`"
        raise InputError(f"{file}: nothing gives its times; {ways}")
    if settings.apply:
        refuse_sourceless(replace(space, backend=name))
    space, devices = on_devices(space, name, settings, executor)
    if space.op:
        space = replace(space, op=space.op.with_timeout(space.workloads, deadline))
    written = settings.results, *files_of(settings.storage), *outputs
    options = BackendOptions(settings.seed, settings.replay, written, devices, settings.results)
    backend = create_backend(space, name, options, settings.measure)
    space = backend.space
    plans = space.plans(space.current)
    if isinstance(plans, Failure) and not (
        plans.kind == "unsafe" or settings.allow_failing_current
    ):
        raise InputError(f"{file}: workloads: {plans.cause}")
    if space.op and (found := _kernel_warnings(space)):
        space = replace(space, warnings=(*space.warnings, *found))
    for constant in space.constants:
        if not constant.current_given:
            raise InputError(f"{file}: constants.{constant.key}: it needs a `file` or `current`")

    candidates = Candidates(space, backend.covers, backend.listed(), str(backend))
    if settings.sampler == "grid":
        candidates.in_grid_order()  # refused now, if it is too large
    record = read_accepted(records or settings.results, space.name)
    space = replace(space, warnings=(*space.warnings, *unset_warnings(space, record)))
    original = original_values(record, space.named(space.current))
    if space.tree:
        earlier = values_before(settings.results / space.name, original)
        original = original_values(record, {key: earlier[key] for key in space.keys})
        original |= {c.key: c.current for c in space.constants if c.unwritable}
    first, memory = tuple(original.values()), wrong_file(settings.results, space.name)
    wrong = WrongCandidates(backend, memory, first, None if isinstance(plans, Failure) else plans)
    if warnings := wrong.warnings():
        space = replace(space, warnings=(*space.warnings, *warnings))
    return Problem(space, backend, candidates, first, models_for(backend, settings.results), wrong)


def _kernel_warnings(space: Space) -> list[str]:
    """The first of each kind, about what the kernel does under the current plans."""
    found: dict[str, str] = {}
    for workload, tiling in space.current_tilings():
        where = f"{space.file}: {workload.label}"
        if cause := tiling.uncounted:
            found.setdefault("uncounted", f"{where}: no plan is checked for safety, as {cause}")
        if tiling.warning:
            found.setdefault("warning", f"{where}: {tiling.warning}")
    return [*found.values()]
