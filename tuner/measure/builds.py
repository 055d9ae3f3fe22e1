"""Cache the builds on each machine, and choose the machine that a job goes to."""

import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Lock, Semaphore
from typing import Any, NamedTuple

from tuner.backends.protocol import Backend, BuildRequest
from tuner.errors import TunerError
from tuner.measure.devices import DevicePool
from tuner.measure.worker import Build, Machine, Worker, WorkerHandle, WorkerLost
from tuner.piecewise import is_rule
from tuner.records import Candidate, Failure, Stage, Workload

_MAX_IDLE = 32  # a search comes back to its best candidates

Builds = Mapping[Candidate, Build | Failure]


class StageConfig(NamedTuple):
    """How a stage's jobs are built and run."""

    stage: Stage = "search"
    runtime_constants: tuple[str, ...] = ()
    deadline: float = math.inf  # on the monotonic clock
    max_controls: float = math.inf  # that the budget has room for beside the job
    build: int = 0  # jobs with different numbers share no build
    layout: int = 0
    probe: str | None = None
    controlled: bool = True  # whether the current candidate can be run to show a device's state
    workloads: tuple[Workload, ...] = ()  # unlisted ones, which take the place of the space's

    def request(self, candidate: Candidate) -> BuildRequest:
        clean, seconds = self.stage == "confirmation", self.deadline - time.monotonic()
        return BuildRequest(
            candidate,
            self.runtime_constants,
            clean,
            seconds,
            self.layout,
            probe=self.probe,
            workloads=self.workloads,
        )


@dataclass
class _Slot:
    build: Build | Failure | None = None
    users: int = 0
    lock: Lock = field(default_factory=Lock)

    @property
    def is_scarce(self) -> bool:
        return isinstance(self.build, Build) and self.build.scarce


class BuildCache:
    """One machine's builds. Each is made once, however many jobs want it at a time."""

    def __init__(self, builder: WorkerHandle, at_once: int) -> None:
        self.slowest_seconds = 0.0
        self.durations: list[float] = []  # of every build, in seconds
        self._builder, self._building, self._lock = builder, Semaphore(at_once), Lock()
        self._slots: dict[Hashable, _Slot] = {}  # the last used is last

    def __contains__(self, key: Hashable) -> bool:
        return key in self._slots

    @contextmanager
    def use(self, key: Hashable, request: Callable[[], BuildRequest]) -> Iterator[Build | Failure]:
        """`request` is asked for when the build starts, as its time runs from then."""
        with self._lock:
            slot = self._slots[key] = self._slots.pop(key, _Slot())
            slot.users += 1
        try:
            with slot.lock:
                build = slot.build or self._build(request)
                slot.build = None if isinstance(build, Failure) and not build.is_fault else build
            yield build
        finally:
            with self._lock:
                slot.users -= 1

    def evict(self, kept: Collection[Hashable] = (), max_idle: int = _MAX_IDLE) -> None:
        """Builds that are in use or `kept` stay, and so do some that cost nothing to keep."""
        with self._lock:
            idle = [key for key, slot in self._slots.items() if not slot.users and key not in kept]
            cheap = [key for key in idle if not self._slots[key].is_scarce]
            spared = set(cheap[::-1][:max_idle])
            evicted = [self._slots.pop(key).build for key in idle if key not in spared]
        for build in evicted:
            if isinstance(build, Build):
                with suppress(WorkerLost):  # the next build will find that out
                    self._builder.call(Worker.discard, build)

    def forget_failure(self, key: Hashable) -> None:
        if (slot := self._slots.get(key)) and isinstance(slot.build, Failure):
            slot.build = None

    def _build(self, request: Callable[[], BuildRequest]) -> Build | Failure:
        with self._building:
            started = time.monotonic()
            build = self._builder.call(Worker.build, request())
        self.durations.append(time.monotonic() - started)
        if isinstance(build, Build):
            self.slowest_seconds = max(self.slowest_seconds, time.monotonic() - started)
        return build


class Builders:
    """The build caches of all machines."""

    def __init__(self, backend: Backend[Any], machines: Sequence[Machine], pool: DevicePool):
        self._space, self._pool, self._run_constants = backend.space, pool, backend.run_constants
        spare = {m: min(backend.spare_builds, len(m.devices)) for m in machines}
        self._caches = {m: BuildCache(m.builder, spare[m] or len(m.devices)) for m in machines}
        self.spare = sum(spare.values())  # how many builds may go on while every device is busy
        self._ever_built: set[Hashable] = set()
        self._jobs_on: Counter[Machine] = Counter()
        self._lock = Lock()

    @property
    def slowest_seconds(self) -> float:
        return max(cache.slowest_seconds for cache in self._caches.values())

    @property
    def durations(self) -> list[float]:
        return [seconds for cache in self._caches.values() for seconds in cache.durations]

    def key(self, candidate: Candidate, config: StageConfig) -> Hashable:
        """Candidates with one key share a build."""
        values = zip(self._space.keys, candidate, strict=True)
        unbuilt = *config.runtime_constants, *self._run_constants
        built = tuple(
            None if key in unbuilt and not is_rule(value) else value for key, value in values
        )
        return built, config.build, config.probe

    def keep(self, candidates: Collection[Candidate], config: StageConfig) -> None:
        """Keep the builds of these candidates, and let the others be evicted."""
        for cache in self._caches.values():
            cache.evict({self.key(candidate, config) for candidate in candidates})

    def forget_failure(self, machine: Machine, candidate: Candidate, config: StageConfig) -> None:
        """Let a build that failed be tried again."""
        self._caches[machine].forget_failure(self.key(candidate, config))

    def was_evicted(self, candidate: Candidate, config: StageConfig) -> bool:
        """Whether measuring it would take a second build."""
        key = self.key(candidate, config)
        return key in self._ever_built and not any(key in c for c in self._caches.values())

    def clear(self) -> None:
        """Whatever is measured next is built anew."""
        for cache in self._caches.values():
            cache.evict(max_idle=0)
        self._ever_built.clear()

    @contextmanager
    def built(
        self,
        candidates: Sequence[Candidate],
        config: StageConfig,
        sticky: bool = False,
        excluded: Collection[WorkerHandle] = (),
    ) -> Iterator[tuple[Machine, Builds]]:
        """A machine, and the builds there. There are none if its builder died meanwhile.

        A `sticky` job goes where its first candidate is built already, however busy that is.
        """
        with self._lock:
            machine = self._choose(self.key(candidates[0], config), sticky, excluded)
            self._jobs_on[machine] += 1
        with ExitStack() as stack:
            stack.callback(self._leave, machine)
            builds: dict[Candidate, Build | Failure] = {}
            try:
                for candidate in dict.fromkeys(candidates):
                    self._ever_built.add(key := self.key(candidate, config))
                    using = self._caches[machine].use(key, partial(config.request, candidate))
                    builds[candidate] = stack.enter_context(using)
            except WorkerLost:
                builds.clear()
                self._pool.restart(machine, machine.builder)
            yield machine, builds

    def _leave(self, machine: Machine) -> None:
        with self._lock:
            self._jobs_on[machine] -= 1

    def _choose(self, key: Hashable, sticky: bool, excluded: Collection[WorkerHandle]) -> Machine:
        sizes = {m: size for m in self._caches if (size := len(self._pool.on(m, excluded)))}
        if not sizes:
            raise TunerError(f"{self._space.file}: no device is left to measure on")

        def cost(machine: Machine) -> tuple[float, ...]:
            unbuilt = key not in self._caches[machine]
            return sticky and unbuilt, self._jobs_on[machine] // sizes[machine], unbuilt

        return min(sizes, key=cost)
