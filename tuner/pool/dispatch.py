"""Workers with devices. A job waits for its builds first, and only then for a device."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from tuner.backends.protocol import Backend
from tuner.pool.builds import Builds, order_of
from tuner.pool.devices import Devices
from tuner.pool.errand import Errand, is_fault
from tuner.pool.levels import Levels
from tuner.pool.seats import Lost, Machine, Seat
from tuner.pool.worker import Worker
from tuner.pool.workers import Handling, Workers
from tuner.records import Candidate, Failure, Job, Measurement, Plans, Timing

_MAX_DEATHS = 4  # under one job, which is then taken to be what kills them


class Dispatcher(Workers):
    has_devices = True

    def __init__(
        self, backend: Backend[Any], machines: Sequence[Machine], threads: Executor | None = None
    ) -> None:
        """Without `threads`, a job runs when it is started."""
        self._space, self._planner, self._threads = backend.space, Worker(backend), threads
        self._devices, self._levels = Devices(machines), Levels()
        self._machines, self._builds = machines, Builds(backend, machines, self._devices)
        self._seats = [seat for each in machines for seat in each.devices]
        self.devices = len(self._devices)
        self.lanes = self.devices + self._builds.spare if threads else 1

    @property
    def build_seconds(self) -> float:  # type: ignore[override]
        return self._builds.slowest_seconds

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

    def recall(self, reply: Sequence[Measurement], handling: Handling) -> None:
        if handling.searching:
            self._levels.learn(reply, self._space.current)

    def build(self, candidate: Candidate, handling: Handling) -> Failure | None:
        tried: list[Seat] = []  # one machine's toolchain may be at fault
        while True:
            with self._builds.visit([candidate], handling, but=tried) as (machine, builds):
                if not builds:
                    continue
                if not isinstance(build := builds[candidate], Failure):
                    return None
                tried += machine.devices
                if not (build.is_fault and self._devices.has_any(but=tried)):
                    return build

    def test(self, candidate: Candidate, handling: Handling) -> Failure | None:
        for _ in range(_MAX_DEATHS):
            with self._builds.visit([candidate], handling, sticky=True) as (machine, builds):
                if isinstance(build := builds.get(candidate), Failure):
                    return build
                with self._device(machine, (), None) as seat:
                    if seat and builds:
                        order = order_of(handling, candidate)
                        failure: Failure | None = seat.call("test", build, order)
                        return failure
        return Failure("crash", f"its worker died {_MAX_DEATHS} times")

    def keep(self, candidates: Collection[Candidate], handling: Handling) -> None:
        self._builds.keep(candidates, handling)

    def is_at_hand(self, candidate: Candidate, handling: Handling) -> bool:
        return self._builds.is_at_hand(candidate, handling)

    def discard(self) -> None:
        self._builds.discard()

    def close(self) -> None:
        """Let no waiting job have a device."""
        for seat in self._seats:
            self._devices.retire(seat, None)

    def _measure(self, job: Job, handling: Handling) -> list[Measurement]:
        current, several = self._space.current, self.devices > 1
        own = [candidate for candidate, _ in job]
        # In the search a candidate stays where it was built. Pairs are spread over all machines.
        key = partial(self._builds.key, handling=handling)
        sticky = handling.searching and key(own[0]) != key(current)
        index, failed = job[0][1], dict[Seat, Measurement]()
        soc = self._space.workloads[index].soc
        foreign = [s for m in self._machines if m.soc not in (None, soc) for s in m.devices]
        for _ in range(_MAX_DEATHS + self.devices):
            wanted, but = [*own, current] if several else own, [*foreign, *failed]
            strangers = [s for s in self._seats if not self._levels.has(s.name, index)]
            if frugal := handling.frugal and self._devices.has_any(but=[*but, *strangers]):
                but += strangers
            with self._builds.visit(wanted, handling, sticky, but) as (machine, builds):
                if unbuilt := _unbuilt(builds, current, index):
                    if self._is_settled(machine.devices, unbuilt, failed, foreign):
                        return [unbuilt]
                    continue
                errand = Errand(job, builds, partial(order_of, handling), current)
                with self._device(machine, but, index) as seat:
                    if not (seat and builds):
                        continue
                    if not several:
                        return errand.alone(seat)
                    if frugal:
                        taken = errand.frugally(seat, self._levels)
                    else:
                        levels = self._levels if handling.searching else None
                        taken = errand.among_others(seat, levels)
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
            if not self._devices.has_any(but=[*foreign, *failed, *seats]):
                return True
            failed.update(dict.fromkeys(seats, last))
            return False
        if last.device is None or (not isinstance(last.outcome, Timing) and not is_fault(last)):
            return True  # nothing ran to its end
        self._devices.worked(seats[0])
        for other, measurement in failed.items():
            self._devices.failed(other, str(measurement.outcome))
        return True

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
                self._devices.replace(machine, seat)


def _unbuilt(builds: dict[Candidate, Any], current: Candidate, index: int) -> Measurement | None:
    """The current candidate's failure comes first, as it says that the machine may be at fault."""
    for candidate in sorted(builds, key=lambda each: each != current):
        if isinstance(build := builds[candidate], Failure):
            return Measurement(candidate, index, None, build)
    return None
