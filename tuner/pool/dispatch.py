"""Workers with devices. A job waits for its builds first, and only then for a device."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

from tuner.backends.protocol import Backend, Order
from tuner.errors import TunerError
from tuner.pool.devices import Devices
from tuner.pool.errand import Errand, is_fault
from tuner.pool.levels import Levels
from tuner.pool.seats import Lost, Machine, Seat
from tuner.pool.shelf import Shelf
from tuner.pool.worker import Worker
from tuner.pool.workers import Handling, Workers
from tuner.records import Candidate, Failure, Job, Measurement, Plans, Timing

_MOST_DEATHS = 4  # under one job, which is then taken to be what kills them

_log = logging.getLogger(__name__)


class Dispatcher(Workers):
    def __init__(
        self, backend: Backend[Any], machines: Sequence[Machine], threads: Executor | None = None
    ) -> None:
        """Without `threads`, a job runs when it is started."""
        self._space, self._planner, self._threads = backend.space, Worker(backend), threads
        self._devices, self._levels = Devices(machines), Levels()
        spare = {each: min(backend.spare_builds, len(each.devices)) for each in machines}
        self._shelves = {m: Shelf(m.builder, spare[m] or len(m.devices)) for m in machines}
        self.devices = len(self._devices)
        self.lanes = self.devices + sum(spare.values()) if threads else 1
        self._ever_built: set[Hashable] = set()
        self._jobs_on: Counter[Machine] = Counter()
        self._lock = Lock()

    @property
    def build_seconds(self) -> float:  # type: ignore[override]
        return max(shelf.slowest for shelf in self._shelves.values())

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        return self._planner.plan(candidates)

    def measure(self, jobs: Sequence[Job], handling: Handling) -> list[list[Measurement]]:
        return [future.result() for future in [self.start(job, handling) for job in jobs]]

    def start(self, job: Job, handling: Handling) -> Future[list[Measurement]]:
        if self._threads:
            return self._threads.submit(self._measure, job, handling)
        future: Future[list[Measurement]] = Future()
        future.set_result(self._measure(job, handling))
        return future

    def build(self, candidate: Candidate, handling: Handling) -> Failure | None:
        tried: list[Seat] = []  # one machine's toolchain may be at fault
        while True:
            with self._visit([candidate], handling, but=tried) as (machine, builds):
                if not builds:
                    continue
                if not isinstance(build := builds[candidate], Failure):
                    return None
                tried += machine.devices
                if not (build.is_fault and self._has_device(but=tried)):
                    return build

    def test(self, candidate: Candidate, handling: Handling) -> Failure | None:
        for _ in range(_MOST_DEATHS):
            with self._visit([candidate], handling, sticky=True) as (machine, builds):
                if isinstance(build := builds.get(candidate), Failure):
                    return build
                with self._device(machine, (), None) as seat:
                    if seat and builds:
                        order = self._order(handling, candidate)
                        failure: Failure | None = seat.call("test", build, order)
                        return failure
        return Failure("crash", f"its worker died {_MOST_DEATHS} times")

    def keep(self, candidates: Collection[Candidate], handling: Handling) -> None:
        for shelf in self._shelves.values():
            shelf.clear({self._key(candidate, handling) for candidate in candidates})

    def is_at_hand(self, candidate: Candidate, handling: Handling) -> bool:
        key = self._key(candidate, handling)
        return key not in self._ever_built or any(key in s for s in self._shelves.values())

    def discard(self) -> None:
        for shelf in self._shelves.values():
            shelf.clear(most_idle=0)
        self._ever_built.clear()

    def close(self) -> None:
        """Let no waiting job have a device."""
        for machine in self._shelves:
            for seat in machine.devices:
                self._devices.retire(seat, None)

    def _measure(self, job: Job, handling: Handling) -> list[Measurement]:
        current, several = self._space.current, self.devices > 1
        own = [candidate for candidate, _ in job]
        # In the search a candidate stays where it was built. Pairs are spread over all machines.
        sticky = handling.searching and self._key(own[0], handling) != self._key(current, handling)
        index, failed = job[0][1], dict[Seat, Measurement]()
        soc = self._space.workloads[index].soc
        foreign = [s for m in self._shelves if m.soc not in (None, soc) for s in m.devices]
        for _ in range(_MOST_DEATHS + self.devices):
            wanted, but = [*own, current] if several else own, [*foreign, *failed]
            with self._visit(wanted, handling, sticky, but) as (machine, builds):
                if unbuilt := _unbuilt(builds, current, index):
                    if self._is_settled(machine.devices, unbuilt, failed, foreign):
                        return [unbuilt]
                    continue
                errand = Errand(job, builds, partial(self._order, handling), current)
                with self._device(machine, but, index) as seat:
                    if not (seat and builds):
                        continue
                    if not several:
                        return errand.alone(seat)
                    taken = errand.among_others(seat, self._levels if handling.searching else None)
                    if self._is_settled([seat], taken[-1], failed, foreign):
                        controls = {id(each): each for each in failed.values()}.values()
                        return [*(replace(each, control=True) for each in controls), *taken]
        lost = Failure("crash", "its workers kept dying")
        return [Measurement(own[0], index, None, lost)]

    def _is_settled(
        self,
        seats: Sequence[Seat],
        last: Measurement,
        failed: dict[Seat, Measurement],
        foreign: Collection[Seat],
    ) -> bool:
        """Where the current candidate fails, another device has to show whose fault that is."""
        if last.candidate == self._space.current and is_fault(last):
            if not self._has_device(but=[*foreign, *failed, *seats]):
                return True
            failed.update(dict.fromkeys(seats, last))
            return False
        if last.device is None or (not isinstance(last.outcome, Timing) and not is_fault(last)):
            return True  # nothing ran to its end
        self._devices.worked(seats[0])
        for other, measurement in failed.items():
            self._devices.failed(other, str(measurement.outcome))
        return True

    def _has_device(self, but: Collection[Seat]) -> bool:
        return any(self._devices.on(machine, but) for machine in self._shelves)

    @contextmanager
    def _visit(
        self,
        candidates: Sequence[Candidate],
        handling: Handling,
        sticky: bool = False,
        but: Collection[Seat] = (),
    ) -> Iterator[tuple[Machine, dict[Candidate, Any]]]:
        """A machine, and the builds there. There are none if its builder died meanwhile."""
        with self._lock:
            machine = self._machine(self._key(candidates[0], handling), sticky, but)
            self._jobs_on[machine] += 1
        with ExitStack() as stack:
            stack.callback(self._leave, machine)
            builds: dict[Candidate, Any] = {}
            try:
                for candidate in dict.fromkeys(candidates):
                    self._ever_built.add(key := self._key(candidate, handling))
                    order = partial(self._order, handling, candidate)
                    made = stack.enter_context(self._shelves[machine].holding(key, order))
                    builds[candidate] = made if isinstance(made, Failure) else made.build
            except Lost:
                builds.clear()
                self._replace(machine, machine.builder)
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

    @contextmanager
    def _device(
        self, machine: Machine, but: Collection[Seat], workload: int | None
    ) -> Iterator[Seat | None]:
        """The death of its worker ends the block, and no more."""

        def liked(seat: Seat) -> bool:
            return workload is not None and self._levels.knows(seat.name, workload)

        with self._devices.taken(machine, but, liked) as seat:
            try:
                yield seat
            except Lost:
                assert seat is not None
                self._replace(machine, seat)

    def _replace(self, machine: Machine, seat: Seat) -> None:
        if not self._devices.on(machine):
            return
        if seat.revive():
            _log.warning("the worker of %s died, and its work is done again", seat.name)
            return
        for each in machine.devices:
            self._devices.retire(each, "its machine is lost, and its work is done again")

    def _order(self, handling: Handling, candidate: Candidate) -> Order:
        seconds = handling.deadline - time.monotonic()
        return Order(candidate, handling.loose, not handling.searching, seconds)

    def _key(self, candidate: Candidate, handling: Handling) -> Hashable:
        """Candidates with one key share a build."""
        values = zip(self._space.keys, candidate, strict=True)
        return tuple(None if key in handling.loose else value for key, value in values)


def _unbuilt(builds: dict[Candidate, Any], current: Candidate, index: int) -> Measurement | None:
    """The current candidate's failure comes first, as it says that the machine may be at fault."""
    for candidate in sorted(builds, key=lambda each: each != current):
        if isinstance(build := builds[candidate], Failure):
            return Measurement(candidate, index, None, build)
    return None
