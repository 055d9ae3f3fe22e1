"""Run jobs on devices. A job waits for its builds first, and only then for a device.

With several devices, a job brings controls: runs of the current candidate that show how fast its
device is, and whether a failure is the device's fault.
"""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from tuner.backends.protocol import Backend
from tuner.measure.builds import Builders, Builds, StageConfig
from tuner.measure.devices import DeviceBaselines, DevicePool
from tuner.measure.worker import Build, Machine, Task, Worker, WorkerHandle, WorkerLost
from tuner.records import Candidate, Failure, Job, JobResult, Measurement, Timing

MAX_RUNS = 3  # for one request: a control, the candidate and, if that fails, another control
_MAX_DEATHS = 4  # under one job, which is then taken to be what kills the workers


class DeviceScheduler:
    """Builds for each job, runs it on a free device, and retries if a worker is lost."""

    def __init__(
        self,
        backend: Backend[Any],
        machines: Sequence[Machine],
        threads: ThreadPoolExecutor | None = None,
    ) -> None:
        """Without `threads`, a job runs when it is submitted."""
        self._space, self._machines, self._threads = backend.space, machines, threads
        self._pool, self.baselines = DevicePool(machines), DeviceBaselines()
        self.builders = Builders(backend, machines, self._pool)
        self._devices = [device for machine in machines for device in machine.devices]
        self.device_count = len(self._devices)
        self.slots = self.device_count + self.builders.spare if threads else 1  # jobs at once

    def submit(self, job: Job, config: StageConfig) -> Future[JobResult]:
        if self._threads:
            return self._threads.submit(self._measure, job, config)
        future: Future[JobResult] = Future()
        future.set_result(self._measure(job, config))
        return future

    def build(self, candidate: Candidate, config: StageConfig) -> Failure | None:
        """Build ahead of any measurement."""
        tried: list[WorkerHandle] = []  # one machine's toolchain may be at fault
        while True:
            with self.builders.built([candidate], config, excluded=tried) as (machine, builds):
                if not builds:
                    continue
                if not isinstance(build := builds[candidate], Failure):
                    return None
                tried += machine.devices
                if not (build.is_fault and self._pool.has_any(tried)):
                    return build

    def test(self, candidate: Candidate, config: StageConfig) -> Failure | None:
        """Run the space's own test."""
        for _ in range(_MAX_DEATHS):
            with self.builders.built([candidate], config, sticky=True) as (machine, builds):
                if isinstance(build := builds.get(candidate), Failure):
                    return build
                with self._device(machine, (), None) as device:
                    if device and build:
                        return device.call(Worker.test, build, config.request(candidate))
        return Failure("crash", f"its worker died {_MAX_DEATHS} times", transient=True)

    def close(self) -> None:
        """Let no waiting job have a device."""
        for device in self._devices:
            self._pool.retire(device, None)

    def _measure(self, job: Job, config: StageConfig) -> JobResult:
        current, several = self._space.current, self.device_count > 1
        first, index = job[0]
        wanted = [candidate for candidate, _ in job] + ([current] if several else [])
        # In the search a candidate stays where it was built. Pairs are spread over all machines.
        own_build = self.builders.key(first, config) != self.builders.key(current, config)
        sticky = config.stage == "search" and own_build
        soc = self._space.workloads[index].soc
        foreign = [d for m in self._machines if m.soc not in (None, soc) for d in m.devices]
        suspects: dict[WorkerHandle, Measurement] = {}  # where the current candidate failed
        for _ in range(_MAX_DEATHS + self.device_count):
            excluded = [*foreign, *suspects]
            unknown = [d for d in self._devices if not self.baselines.has(d.name, index)]
            if bare := config.skip_controls and self._pool.has_any([*excluded, *unknown]):
                excluded += unknown
            with self.builders.built(wanted, config, sticky, excluded) as (machine, builds):
                if unbuilt := _failed_build(builds, current, index):
                    if self._is_final(machine.devices, unbuilt, suspects, foreign):
                        return [unbuilt]
                    continue
                with self._device(machine, excluded, index) as device:
                    if not (device and builds):
                        continue
                    if not several:
                        return _run(device, [*_tasks(builds, config, job)])
                    taken = self._run_among_others(device, job, builds, config, not bare)
                    if self._is_final([device], taken[-1], suspects, foreign):
                        controls = {id(failed): failed for failed in suspects.values()}.values()
                        return [*(replace(failed, control=True) for failed in controls), *taken]
        lost = Failure("crash", "its workers kept dying", transient=True)
        return [Measurement(first, index, None, lost)]

    def _run_among_others(
        self, device: WorkerHandle, job: Job, builds: Builds, config: StageConfig, controls: bool
    ) -> JobResult:
        """The search's times are scaled to one device. Pairs bring their own reference."""
        current, baselines = self._space.current, self.baselines
        searching = config.stage == "search"
        tasks = []
        for candidate, index in job:
            first_ever = candidate == current and index not in baselines
            known = first_ever or baselines.is_reliable(device.name, index)
            if controls and searching and not known:
                tasks.append(_task(builds, config, current, index, control=True))
            tasks.append(_task(builds, config, candidate, index))
        taken = _run(device, tasks)
        if controls and (last := taken[-1]).fault and last.candidate != current:
            taken += _run(device, [_task(builds, config, current, last.workload, control=True)])
        if not searching:
            return taken
        baselines.add(taken, current)
        return [
            replace(measurement, scale=baselines.scale(device.name, measurement.workload))
            if isinstance(measurement.outcome, Timing)
            else measurement
            for measurement in taken
        ]

    def _is_final(
        self,
        devices: Sequence[WorkerHandle],
        last: Measurement,
        suspects: dict[WorkerHandle, Measurement],
        foreign: Collection[WorkerHandle],
    ) -> bool:
        """Where the current candidate fails, another device has to show whose fault that is."""
        if last.candidate == self._space.current and last.fault:
            if not self._pool.has_any([*foreign, *suspects, *devices]):
                return True
            suspects.update(dict.fromkeys(devices, last))
            return False
        if last.device is not None and last.was_taken:  # or else nothing ran to its end
            self._pool.worked(devices[0])
            for suspect, measurement in suspects.items():
                self._pool.failed(suspect, str(measurement.outcome))
        return True

    @contextmanager
    def _device(
        self, machine: Machine, excluded: Collection[WorkerHandle], workload: int | None
    ) -> Iterator[WorkerHandle | None]:
        """Borrow a device. If its worker dies, the block ends and the worker restarts."""

        def needs_no_control(device: WorkerHandle) -> bool:
            return workload is not None and self.baselines.is_reliable(device.name, workload)

        with self._pool.acquire(machine, excluded, needs_no_control) as device:
            try:
                yield device
            except WorkerLost:
                assert device is not None
                self._pool.restart(machine, device)


def _tasks(builds: Builds, config: StageConfig, job: Job) -> Iterator[Task]:
    for candidate, pairs in groupby(job, key=itemgetter(0)):
        yield _task(builds, config, candidate, *(index for _, index in pairs))


def _task(
    builds: Builds,
    config: StageConfig,
    candidate: Candidate,
    *workloads: int,
    control: bool = False,
) -> Task:
    build = builds[candidate]
    assert isinstance(build, Build)
    return Task(build, config.request(candidate), workloads, control)


def _run(device: WorkerHandle, tasks: Sequence[Task]) -> JobResult:
    """On a cluster, a device's name tells its node too."""
    taken = device.call(Worker.run, tasks)
    return [replace(m, device=device.name) for m in taken] if device.name else taken


def _failed_build(builds: Builds, current: Candidate, index: int) -> Measurement | None:
    """The current candidate's failure comes first, as it says that the machine may be at fault."""
    for candidate in sorted(builds, key=current.__ne__):
        if isinstance(build := builds[candidate], Failure):
            return Measurement(candidate, index, None, build)
    return None
