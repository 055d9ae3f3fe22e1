"""The devices of one machine, each with why it cannot be used, if it cannot."""

from collections.abc import Mapping
from typing import NamedTuple

from tuner.ascend.devices import discover_npus
from tuner.records import Device, Node


class Found(NamedTuple):
    device: Device
    skipped: str | None = None


def find_npus(environment: Mapping[str, str], node: Node | None = None) -> list[Found]:
    return [Found(Device(str(n.id), n.soc, node), n.skipped) for n in discover_npus(environment)]
