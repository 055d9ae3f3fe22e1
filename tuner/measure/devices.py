"""A run's devices: lend each to one job at a time, and learn how fast each is."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import log
from statistics import median, median_low
from threading import Condition

from tuner.measure.worker import Machine, WorkerHandle
from tuner.records import Candidate, Measurement, Timing

_MAX_STRIKES = 2
_SAME_LOG_TIME = 0.05
_MAX_CONTROLS = 3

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


class DeviceBaselines:
    """The current candidate's time on each device. A search's times count only against that."""

    def __init__(self) -> None:
        self._times: dict[int, dict[str, list[float]]] = defaultdict(dict)  # by workload, device

    def __contains__(self, workload: int) -> bool:
        return bool(self._times[workload])

    def add(self, measurements: Iterable[Measurement], current: Candidate) -> None:
        for taken in measurements:
            if taken.candidate == current and taken.device and isinstance(taken.outcome, Timing):
                times = self._times[taken.workload].setdefault(taken.device, [])
                times.append(median(taken.outcome.samples_us))

    def has(self, device: str, workload: int) -> bool:
        return device in self._times[workload]

    def is_reliable(self, device: str, workload: int) -> bool:
        """A time that no other bears out may be an outlier, which would flatter all candidates."""
        by_device = self._times[workload]
        if not (own := by_device.get(device)):
            return False
        typical, every = median_low(own), (t for times in by_device.values() for t in times)
        near = sum(abs(log(time / typical)) < _SAME_LOG_TIME for time in every)
        return near > 1 or len(own) >= _MAX_CONTROLS

    def scale(self, device: str, workload: int) -> float:
        """What makes a time there comparable with those on the workload's first device."""
        by_device = self._times[workload]
        return median_low(next(iter(by_device.values()))) / median_low(by_device[device])
