"""A run's devices: lend each to one job at a time, and retire those that fail."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from threading import Condition

from tuner.measure.worker import Machine, WorkerHandle

_MAX_STRIKES = 2

_log = logging.getLogger(__name__)


class DevicePool:
    """Lends devices to jobs, and retires those that keep failing."""

    def __init__(self, machines: Sequence[Machine]) -> None:
        self._working = {machine: list(machine.devices) for machine in machines}
        self._free = [device for m in machines for device in m.devices]  # the longest idle first
        self._strikes: Counter[WorkerHandle] = Counter()
        self._changed = Condition()

    def __len__(self) -> int:
        return sum(map(len, self._working.values()))

    def on(self, machine: Machine, excluded: Collection[WorkerHandle] = ()) -> list[WorkerHandle]:
        return [device for device in self._working[machine] if device not in excluded]

    def has_any(self, excluded: Collection[WorkerHandle]) -> bool:
        return any(self.on(machine, excluded) for machine in self._working)

    @contextmanager
    def acquire(
        self,
        machine: Machine,
        excluded: Collection[WorkerHandle],
        preferred: Callable[[WorkerHandle], bool],
    ) -> Iterator[WorkerHandle | None]:
        """Waits for a device to be free. None if the machine has none left to wait for."""
        with self._changed:
            while (usable := self.on(machine, excluded)) and set(usable).isdisjoint(self._free):
                self._changed.wait()
            device = max(
                (free for free in self._free if free in usable), key=preferred, default=None
            )
            if device:
                self._free.remove(device)
        try:
            yield device
        finally:
            with self._changed:
                self._free += [device] if device else []
                self._changed.notify_all()

    def worked(self, device: WorkerHandle) -> None:
        self._strikes[device] = 0

    def failed(self, device: WorkerHandle, cause: str) -> None:
        """The device failed on the current constants, where another did not."""
        with self._changed:
            self._strikes[device] += 1
            if self._strikes[device] >= _MAX_STRIKES and len(self) > 1:
                self.retire(device, f"it keeps failing on the current constants ({cause})")

    def restart(self, machine: Machine, dead: WorkerHandle) -> None:
        if not self.on(machine):
            return
        if dead.restart():
            _log.warning("the worker of %s died, and its work is done again", dead.name)
            return
        for device in machine.devices:
            self.retire(device, "its machine is lost, and its work is done again")

    def retire(self, device: WorkerHandle, why: str | None) -> None:
        with self._changed:
            for devices in self._working.values():
                if device in devices:
                    devices.remove(device)
                    if why:
                        _log.warning("device %s is retired: %s", device.name, why)
            self._changed.notify_all()
