"""From a space's file to a problem: choose its devices, and check all that can be checked."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tuner.backends.model import models_of
from tuner.backends.protocol import BackendOptions
from tuner.backends.registry import capabilities_of, create_backend, fit_to
from tuner.cost.calibration import Calibrated
from tuner.errors import InputError, TunerError
from tuner.measure.discovery import choose, commonest_soc
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem
from tuner.measure.wrong import WrongCandidates
from tuner.records import Device, Failure, socs_of
from tuner.search.storage import files_of
from tuner.session.settings import Settings
from tuner.socs import is_host
from tuner.space.candidates import Candidates
from tuner.space.dictionary import SpaceSource, SpaceText, source_of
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
    space, devices = _on_devices(space, name, settings, executor)
    if space.op:
        space = replace(space, op=space.op.with_timeout(space.workloads, deadline))
    written = settings.results, *files_of(settings.storage), *outputs
    options = BackendOptions(settings.seed, settings.replay, written, devices)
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
    return Problem(space, backend, candidates, first, _models(space), wrong)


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


def _models(space: Space) -> Mapping[str | None, Calibrated]:
    with suppress(InputError):  # a back end that needs them has said so; here they are a hint
        return models_of(space) if space.op else {}
    return {}


def _on_devices(
    space: Space, backend: str, settings: Settings, executor: Executor
) -> tuple[Space, tuple[Device, ...]]:
    """The space on its devices' SoC. A back end that brings its own devices gets none."""
    kind, named = capabilities_of(backend), socs_of(space.workloads)
    limit = None if settings.workers is None else max(settings.workers, 1)
    if kind.host:
        if settings.address is not None:
            raise InputError(f"the {backend} back end times this machine, so it takes no address")
        hosted = not settings.socs and any(map(is_host, named))
        return load_space(source_of(space), ["host"], settings.op_seconds) if hosted else space, ()
    if not (kind.npus or (kind.builds and settings.address is not None)):
        return space, ()

    fit_to(space, backend)  # the user's own mistakes come first
    if not kind.npus:
        assert space.command is not None
        limited = "devices" in space.command.model_fields_set
        found = executor.usable_devices(need_smi=False)
        devices = choose(found, [commonest_soc(found, named)], limit)
        devices = devices[: space.command.devices if limited else None]
        return space, tuple(device._replace(soc=None) for device in devices)

    if any(map(is_host, named)):
        cause = f"it is a host's, so the {backend} back end cannot run it"
        raise InputError(f"{space.file}: soc: {cause}")
    found = executor.usable_devices()
    if len(settings.socs) == 1:  # where npu-smi does not name the SoC, the user may
        found = [device._replace(soc=device.soc or named[0]) for device in found]
    listed = space.lists_socs and len(named) > 1
    socs = _socs(space, found, named, required=bool(settings.socs) or listed)
    if limit is not None and limit < len(socs):
        raise InputError(f"{space.file}: soc: {len(socs)} SoCs need {len(socs)} workers or more")
    measured = load_space(source_of(space), socs, settings.op_seconds)
    if not (space.lists_socs or settings.socs) and len(named) > 1:
        cause = f"only {socs[0]} is measured; list in `soc` all that one choice must suit"
        measured = replace(measured, warnings=(*measured.warnings, f"{space.file}: soc: {cause}"))
    return measured, choose(found, socs, limit)


def _socs(
    space: Space, found: Sequence[Device], named: Sequence[str], required: bool
) -> Sequence[str]:
    """A space's one SoC is only a default, but one choice has to suit all of a list."""
    present = dict.fromkeys(device.soc for device in found if device.soc)
    if not present:
        raise TunerError("npu-smi does not name the SoC of any usable device; give it with --soc")
    if not required:
        return [str(commonest_soc(found, named))]
    if absent := [soc for soc in named if soc not in present]:
        raise TunerError(
            f"{space.file}: soc: no usable device is {absent[0]}; "
            f"there is {', '.join(present)}, and --soc picks among those"
        )
    return named
