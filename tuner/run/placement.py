"""Choose a run's devices, and give its space their SoC. Different SoCs are never pooled."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from tuner.errors import InputError, TunerError
from tuner.pool.pool import Pool
from tuner.records import Device, socs_of
from tuner.session.settings import Settings
from tuner.socs import is_host
from tuner.space.fit import fit
from tuner.space.load import load_space
from tuner.space.space import Space

_log = logging.getLogger(__name__)


def on_devices(
    space: Space, backend: str, settings: Settings, pool: Pool
) -> tuple[Space, tuple[Device, ...]]:
    """No devices are returned for a back end that brings its own, or needs none."""
    named = socs_of(space.workloads)
    if backend == "cpu":
        if settings.address is not None:
            raise InputError("the cpu back end times this machine, so it takes no address")
        hosted = not settings.socs and any(map(is_host, named))
        return load_space(space.file, ["host"]) if hosted else space, ()
    if backend != "npu" and (backend != "command" or settings.address is None):
        return space, ()

    fit(space, backend)  # the user's own mistakes come first
    if backend == "command":
        assert space.command is not None
        limited = "devices" in space.command.model_fields_set
        found = pool.devices(surveyed=False)
        devices = _of_socs(found, [_commonest(found, named)], settings.workers)
        devices = devices[: space.command.devices if limited else None]
        return space, tuple(each._replace(soc=None) for each in devices)

    if any(map(is_host, named)):
        raise InputError(f"{space.file}: soc: it is a host's, so the npu back end cannot run it")
    found = pool.devices(surveyed=True)
    if len(settings.socs) == 1:  # where npu-smi does not name the SoC, the user may
        found = [each._replace(soc=each.soc or named[0]) for each in found]
    socs = _socs(space, found, named, insisted=bool(settings.socs) or len(named) > 1)
    if settings.workers is not None and max(settings.workers, 1) < len(socs):
        raise InputError(f"{space.file}: soc: {len(socs)} SoCs need {len(socs)} workers or more")
    return load_space(space.file, socs), _of_socs(found, socs, settings.workers)


def _socs(
    space: Space, found: Sequence[Device], named: Sequence[str], insisted: bool
) -> Sequence[str]:
    """A space's one SoC is only a default, but one choice has to suit all of a list."""
    present = dict.fromkeys(each.soc for each in found if each.soc)
    if not present:
        raise TunerError("npu-smi does not name the SoC of any usable device; give it with --soc")
    if not insisted:
        return [str(_commonest(found, named))]
    if absent := [soc for soc in named if soc not in present]:
        raise TunerError(
            f"{space.file}: soc: no usable device is {absent[0]}; "
            f"there is {', '.join(present)}, and --soc picks among those"
        )
    return named


def _commonest(found: Sequence[Device], preferred: Sequence[str]) -> str | None:
    counts = Counter(each.soc for each in found)
    return max(counts, key=lambda soc: (soc in preferred, soc is not None, counts[soc]))


def _of_socs(
    found: Sequence[Device], socs: Sequence[str | None], workers: int | None
) -> tuple[Device, ...]:
    for soc in dict.fromkeys(each.soc for each in found if each.soc not in socs):
        names = ", ".join(each.name for each in found if each.soc == soc)
        wanted = ", ".join(map(str, socs))
        _log.warning("skipped, being %s and not %s: %s", soc or "unnamed", wanted, names)
    # Each SoC in turn, so that a limit leaves none out.
    turns = zip_longest(*([each for each in found if each.soc == soc] for soc in socs))
    return tuple(filter(None, chain(*turns)))[: None if workers is None else max(workers, 1)]
