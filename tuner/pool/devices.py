"""Lend each device to one job at a time, and retire those that do not work."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from threading import Condition

from tuner.pool.seats import Machine, Seat

_MAX_STRIKES = 2

_log = logging.getLogger(__name__)


class Devices:
    def __init__(self, machines: Sequence[Machine]) -> None:
        self._working = {each: list(each.devices) for each in machines}
        self._free = [seat for each in machines for seat in each.devices]  # the longest is first
        self._strikes: Counter[Seat] = Counter()
        self._changed = Condition()

    def __len__(self) -> int:
        return sum(map(len, self._working.values()))

    def on(self, machine: Machine, but: Collection[Seat] = ()) -> list[Seat]:
        return [seat for seat in self._working[machine] if seat not in but]

    def has_any(self, but: Collection[Seat]) -> bool:
        return any(self.on(machine, but) for machine in self._working)

    @contextmanager
    def taken(
        self, machine: Machine, but: Collection[Seat], liked: Callable[[Seat], bool]
    ) -> Iterator[Seat | None]:
        """Waits for one to be free. None if the machine has none left to wait for."""
        with self._changed:
            while (usable := self.on(machine, but)) and not set(usable).intersection(self._free):
                self._changed.wait()
            seat = max((each for each in self._free if each in usable), key=liked, default=None)
            if seat:
                self._free.remove(seat)
        try:
            yield seat
        finally:
            with self._changed:
                self._free += [seat] if seat else []
                self._changed.notify_all()

    def worked(self, seat: Seat) -> None:
        self._strikes[seat] = 0

    def failed(self, seat: Seat, cause: str) -> None:
        """It failed on the current constants, where another device did not."""
        with self._changed:
            self._strikes[seat] += 1
            if self._strikes[seat] >= _MAX_STRIKES and len(self) > 1:
                self.retire(seat, f"it keeps failing on the current constants ({cause})")

    def replace(self, machine: Machine, seat: Seat) -> None:
        """Its worker has died."""
        if not self.on(machine):
            return
        if seat.revive():
            _log.warning("the worker of %s died, and its work is done again", seat.name)
            return
        for each in machine.devices:
            self.retire(each, "its machine is lost, and its work is done again")

    def retire(self, seat: Seat, why: str | None) -> None:
        with self._changed:
            for seats in self._working.values():
                if seat in seats:
                    seats.remove(seat)
                    if why:
                        _log.warning("device %s is retired: %s", seat.name, why)
            self._changed.notify_all()
