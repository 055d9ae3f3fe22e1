"""A seat is a worker that can be called and, if it dies, be replaced."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from tuner.pool.worker import Worker
from tuner.records import Device


class Lost(Exception):
    """The worker died, and its work in flight with it."""


class Seat(Protocol):
    name: str

    def call(self, method: str, *arguments: object) -> Any: ...

    def revive(self) -> bool:
        """Whether a new worker took its place. None can if its machine is gone."""


@dataclass(eq=False)
class LocalSeat:
    worker: Worker
    name: str

    def call(self, method: str, *arguments: object) -> Any:
        return getattr(self.worker, method)(*arguments)

    def revive(self) -> bool:
        return False


@dataclass(eq=False)
class Machine:
    """The devices that can run what one builder makes."""

    builder: Seat
    devices: list[Seat]
    soc: str | None = None  # it then takes only the workloads on that SoC


def by_machine(devices: Iterable[Device]) -> list[list[Device]]:
    """A build may be for one SoC alone, so a node with two is two machines."""
    groups: dict[object, list[Device]] = {}
    for each in devices:
        groups.setdefault((each.node, each.soc), []).append(each)
    return list(groups.values())
