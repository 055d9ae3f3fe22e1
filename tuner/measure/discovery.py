"""Find devices, and choose those of a run. Different SoCs are never pooled."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from tuner.ascend.devices import discover_npus
from tuner.errors import TunerError
from tuner.records import Device, Node
from tuner.store.locks import DeviceBusy, is_device_locked

_log = logging.getLogger(__name__)


class DiscoveredDevice(NamedTuple):
    device: Device
    skipped: str | None = None  # why it cannot be used


def npus_here(environment: Mapping[str, str], node: Node | None = None) -> list[DiscoveredDevice]:
    npus = discover_npus(environment)
    return [DiscoveredDevice(Device(str(npu.id), npu.soc, node), npu.skipped) for npu in npus]


def usable(found: Sequence[DiscoveredDevice]) -> list[Device]:
    """The devices that work, or that only another tuner command holds. Raises if none.

    It warns of the others each time, as every space's run keeps its own warnings.
    """
    skipped = {device: why for device, why in found if why and not _is_locked(device)}
    if len(skipped) == len(found):
        causes = "".join(f"\n  device {device.name}: {why}" for device, why in skipped.items())
        raise TunerError(f"no NPU can be used{causes}")
    for device, why in skipped.items():
        _log.warning("device %s is skipped: %s", device.name, why)
    return [device for device, _ in found if device not in skipped]


def commonest_soc(devices: Sequence[Device], preferred: Sequence[str]) -> str | None:
    counts = Counter(device.soc for device in devices)
    return max(counts, key=lambda soc: (soc in preferred, soc is not None, counts[soc]))


def choose(
    devices: Sequence[Device], socs: Sequence[str | None], limit: int | None
) -> tuple[Device, ...]:
    """The free devices of these SoCs. Raises `DeviceBusy` if a SoC has none."""
    for soc in dict.fromkeys(device.soc for device in devices if device.soc not in socs):
        names = ", ".join(device.name for device in devices if device.soc == soc)
        wanted = ", ".join(map(str, socs))
        _log.warning("skipped, being %s and not %s: %s", soc or "unnamed", wanted, names)
    groups = []
    for soc in socs:
        own = [device for device in devices if device.soc == soc]
        if not (free := [device for device in own if not _is_locked(device)]):
            raise DeviceBusy([device.id for device in own])
        if locked := [device.id for device in own if device not in free]:
            _log.warning("%s, so that is skipped", DeviceBusy(locked))
        groups.append(free)
    # Each SoC in turn, so that a limit leaves none out.
    return tuple(filter(None, chain(*zip_longest(*groups))))[:limit]


def _is_locked(device: Device) -> bool:
    """A cluster's devices are reserved through Ray instead."""
    return device.node is None and is_device_locked(device.id)
