"""Choose the devices of a run, and put its space on their SoCs."""

from collections.abc import Sequence
from dataclasses import replace

from tuner.backends.registry import capabilities_of, fit_to
from tuner.errors import InputError, OtherChips, TunerError
from tuner.measure.discovery import choose, commonest_soc
from tuner.measure.executor import Executor
from tuner.records import Device, socs_of
from tuner.session.settings import Settings
from tuner.socs import is_host
from tuner.space.dictionary import source_of
from tuner.space.load import load_space
from tuner.space.space import Space


def on_devices(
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
    socs = _socs(space, found, bool(settings.socs), limit)
    measured = load_space(source_of(space), socs, settings.op_seconds)
    if not settings.socs and len(named) > 1:
        measured = _with_absent(measured, [soc for soc in named if soc not in socs])
    return measured, choose(found, socs, limit)


def _socs(
    space: Space, found: Sequence[Device], is_chosen: bool, limit: int | None
) -> Sequence[str]:
    """A space's one SoC is only a default, but one choice has to suit all of a list."""
    named, where = socs_of(space.workloads), f"{space.file}: soc"
    present = [*dict.fromkeys(device.soc for device in found if device.soc)]
    if not present:
        raise TunerError("npu-smi does not name the SoC of any usable device; give it with --soc")
    is_list = space.lists_socs and len(named) > 1
    if not (is_chosen or (is_list and (space.npu is None or space.npu.require_all_socs))):
        if is_list and (at_hand := [s for s in named if s in present and not _foreign(space, s)]):
            return at_hand[:limit]
        if usable := [each for each in found if each.soc and not _foreign(space, each.soc)]:
            return [str(commonest_soc(usable, named))]
        raise OtherChips(f"{where}: {_foreign(space, present[0])}")

    for soc in named:
        if cause := _foreign(space, soc):
            raise InputError(f"{where}: {cause}")
    if absent := [soc for soc in named if soc not in present]:
        raise TunerError(
            f"{where}: no usable device is {absent[0]}; "
            f"there is {', '.join(present)}, and --soc picks among those"
        )
    if limit is not None and limit < len(named):
        raise InputError(f"{where}: {len(named)} SoCs need {len(named)} workers or more")
    return named


def _foreign(space: Space, soc: str) -> str | None:
    """Why a device of this SoC cannot run the space's own operator."""
    return space.op.op_of({}).unregistered(soc) if space.op else None


def _with_absent(space: Space, absent: Sequence[str]) -> Space:
    if not absent:
        return space
    measured = ", ".join(socs_of(space.workloads))
    if space.lists_socs:
        cause = f"this run measures {measured}, and leaves {', '.join(absent)} unmeasured"
        space = replace(space, absent_socs=tuple(absent))
    else:
        cause = f"only {measured} is measured; list in `soc` all that one choice must suit"
    return replace(space, warnings=(*space.warnings, f"{space.file}: soc: {cause}"))
