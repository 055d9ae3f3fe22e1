"""The builds on all machines, and the choice of the machine that a job goes to."""

import time
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Lock
from typing import Any

from tuner.backends.protocol import Backend, BuildRequest
from tuner.errors import TunerError
from tuner.pool.devices import Devices
from tuner.pool.seats import Lost, Machine, Seat
from tuner.pool.shelf import Shelf
from tuner.pool.workers import Handling
from tuner.records import Candidate, Failure


class Builds:
    def __init__(
        self, backend: Backend[Any], machines: Sequence[Machine], devices: Devices
    ) -> None:
        self._space, self._devices = backend.space, devices
        spare = {each: min(backend.spare_builds, len(each.devices)) for each in machines}
        self._shelves = {m: Shelf(m.builder, spare[m] or len(m.devices)) for m in machines}
        self.spare = sum(spare.values())  # how many may go on while every device is busy
        self._ever_built: set[Hashable] = set()
        self._jobs_on: Counter[Machine] = Counter()
        self._lock = Lock()

    @property
    def slowest_seconds(self) -> float:
        return max(shelf.slowest for shelf in self._shelves.values())

    def key(self, candidate: Candidate, handling: Handling) -> Hashable:
        """Candidates with one key share a build."""
        values = zip(self._space.keys, candidate, strict=True)
        return tuple(None if key in handling.loose else value for key, value in values)

    def keep(self, candidates: Collection[Candidate], handling: Handling) -> None:
        for shelf in self._shelves.values():
            shelf.clear({self.key(candidate, handling) for candidate in candidates})

    def is_at_hand(self, candidate: Candidate, handling: Handling) -> bool:
        key = self.key(candidate, handling)
        return key not in self._ever_built or any(key in s for s in self._shelves.values())

    def discard(self) -> None:
        for shelf in self._shelves.values():
            shelf.clear(most_idle=0)
        self._ever_built.clear()

    @contextmanager
    def visit(
        self,
        candidates: Sequence[Candidate],
        handling: Handling,
        sticky: bool = False,
        but: Collection[Seat] = (),
    ) -> Iterator[tuple[Machine, dict[Candidate, Any]]]:
        """A machine, and the builds there. There are none if its builder died meanwhile."""
        with self._lock:
            machine = self._machine(self.key(candidates[0], handling), sticky, but)
            self._jobs_on[machine] += 1
        with ExitStack() as stack:
            stack.callback(self._leave, machine)
            builds: dict[Candidate, Any] = {}
            try:
                for candidate in dict.fromkeys(candidates):
                    self._ever_built.add(key := self.key(candidate, handling))
                    order = partial(order_of, handling, candidate)
                    made = stack.enter_context(self._shelves[machine].holding(key, order))
                    builds[candidate] = made if isinstance(made, Failure) else made.build
            except Lost:
                builds.clear()
                self._devices.replace(machine, machine.builder)
            yield machine, builds

    def _leave(self, machine: Machine) -> None:
        with self._lock:
            self._jobs_on[machine] -= 1

    def _machine(self, key: Hashable, sticky: bool, but: Collection[Seat]) -> Machine:
        sizes = {m: size for m in self._shelves if (size := len(self._devices.on(m, but)))}
        if not sizes:
            raise TunerError(f"{self._space.file}: no device is left to measure on")

        def cost(machine: Machine) -> tuple[float, ...]:
            unbuilt = key not in self._shelves[machine]
            return sticky and unbuilt, self._jobs_on[machine] // sizes[machine], unbuilt

        return min(sizes, key=cost)


def order_of(handling: Handling, candidate: Candidate) -> BuildRequest:
    seconds = handling.deadline - time.monotonic()
    return BuildRequest(candidate, handling.loose, not handling.searching, seconds)
