"""Run jobs on devices. A job waits for its builds first, and only then for a device.

A job may bring controls: runs of the current candidate that show how fast its device is, and
whether a failure is the device's fault.
"""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, Self

from tuner.backends.protocol import Backend
from tuner.measure.builds import Builders, Builds, StageConfig
from tuner.measure.devices import DevicePool
from tuner.measure.drift import DeviceBaselines
from tuner.measure.faults import FaultHistory
from tuner.measure.runner import JobRunner, Shared, run_tasks, tasks_of
from tuner.measure.timeouts import RunTimeouts
from tuner.measure.worker import Build, Machine, Worker, WorkerHandle, WorkerLost
from tuner.records import Candidate, Failure, Job, JobResult, Measurement, Timing, Workload
from tuner.space.space import Space

_CONTROLS = 2  # that a job usually needs at most: one before it, and one if it fails
_MAX_DEATHS = 4  # under one job, which is then taken to be what kills the workers

_log = logging.getLogger(__name__)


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
        self._pool = DevicePool(machines)
        self.builders = Builders(backend, machines, self._pool)
        self._devices = [device for machine in machines for device in machine.devices]
        self.device_count = len(self._devices)
        self.slots = self.device_count + self.builders.spare if threads else 1  # jobs at once
        # A model or a table has no device that could change, fail or hang.
        self._live = backend.evidence == "measured" and not backend.exact
        self._controlled = self._live or self.device_count > 1
        self.baselines = DeviceBaselines(self.device_count == 1, self._space.max_slowdown)
        self.timeouts, self.faults = RunTimeouts(self._space), FaultHistory(self._space)
        self._checked: Callable[[Measurement], Measurement] = lambda measurement: measurement
        self._unlisted: tuple[Workload, ...] = ()

    def on(self, space: Space) -> Self:
        """The same devices and builds, for the space with other workloads."""
        other = copy(self)
        other._space, other._unlisted = space, space.workloads
        other.timeouts, other.faults = RunTimeouts(space), FaultHistory(space)
        other.faults.padding_works = self.faults.padding_works
        return other

    def begin(
        self, checked: Callable[[Measurement], Measurement], history: Sequence[JobResult]
    ) -> None:
        """Take the check of results, and all that the run logged before it was resumed."""
        self._checked = checked
        self.faults.recall(history)
        self.timeouts.add(measurement for result in history for measurement in result)

    def control_due(self, last: bool) -> int | None:
        """A workload on which the search should time the current candidate now, if any."""
        devices = (d for machine in self._machines for d in self._pool.on(machine) if self._live)
        due = (self.baselines.due(device.name, last) for device in devices)
        return next((workload for workload in due if workload is not None), None)

    def submit(self, job: Job, config: StageConfig) -> Future[JobResult]:
        config = config._replace(workloads=self._unlisted)
        if self._threads:
            return self._threads.submit(self._measure, job, config)
        future: Future[JobResult] = Future()
        future.set_result(self._measure(job, config))
        return future

    def build(self, candidate: Candidate, config: StageConfig) -> Failure | None:
        """Build ahead of any measurement."""
        tried: list[WorkerHandle] = []  # one machine's toolchain may be at fault
        while True:
            with self._built([candidate], config, excluded=tried) as (machine, builds):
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
        current, (first, index) = self._space.current, job[0]
        wanted = [candidate for candidate, _ in job]
        if self._has_controls(config):
            wanted.append(current)
        # In the search a candidate stays where it was built. Pairs are spread over all machines.
        own_build = self.builders.key(first, config) != self.builders.key(current, config)
        sticky = config.stage == "search" and own_build
        soc = self._space.workloads[index].soc
        foreign = [d for m in self._machines if m.soc not in (None, soc) for d in m.devices]
        failing: dict[WorkerHandle, Measurement] = {}  # where the current candidate failed
        controls: JobResult = []  # all that ran there
        for _ in range(_MAX_DEATHS + self.device_count):
            if blamed := self.faults.blamed(job):
                return [*controls, blamed]
            excluded = [*foreign, *failing]
            excluded += self._less_suited(job, config, excluded)
            with self._built(wanted, config, sticky, excluded) as (machine, builds):
                if unbuilt := _failed_build(builds, current, index):
                    devices, taken = machine.devices, [unbuilt]
                else:
                    taken = []
                    with self._device(machine, excluded, index) as device:
                        if device and builds:
                            alone = not self._pool.has_any([*foreign, *failing, device])
                            devices = [device]
                            taken = self._run(device, job, builds, config, alone)
            if not taken:  # a worker died
                continue
            if self._is_final(devices, taken[-1], failing, foreign):
                self._warn_if_cut(taken[-1])
                return [*controls, *taken]
            controls += [replace(measurement, control=True) for measurement in taken]
        lost = Failure("crash", "its workers kept dying", transient=True)
        return [*controls, Measurement(first, index, None, lost)]

    def _has_controls(self, config: StageConfig) -> bool:
        return self._controlled and config.controlled

    def _less_suited(
        self, job: Job, config: StageConfig, excluded: Sequence[WorkerHandle]
    ) -> list[WorkerHandle]:
        """The devices that a job of the search avoids, as long as there are others."""
        (candidate, index), baselines = job[0], self.baselines
        if config.stage != "search" or self.device_count == 1:
            return []
        choices = []
        if candidate == self._space.current:
            choices += [
                [d for d in self._devices if baselines.due(d.name, last) != index]
                for last in (False, True)
            ]
        if config.max_controls < _CONTROLS:
            choices.append([d for d in self._devices if not baselines.has(d.name, index)])
        return next((some for some in choices if self._pool.has_any([*excluded, *some])), [])

    @contextmanager
    def _built(
        self,
        wanted: Sequence[Candidate],
        config: StageConfig,
        sticky: bool = False,
        excluded: Collection[WorkerHandle] = (),
    ) -> Iterator[tuple[Machine, Builds]]:
        """The current candidate's build gets a second try, unless it hung or may well fail."""
        current, command, started = self._space.current, self._space.command, time.monotonic()
        with self.builders.built(wanted, config, sticky, excluded) as (machine, builds):
            failure = builds.get(current)
            hung = time.monotonic() - started >= (command.build_timeout if command else math.inf)
            retry = self._live and not (hung or config.probe or config.runtime_constants)
            if not (retry and isinstance(failure, Failure) and failure.is_fault):
                yield machine, builds
                return
        self.builders.forget_failure(machine, current, config)
        others = [d for d in self._devices if d not in machine.devices and self._pool.on(machine)]
        with self.builders.built(wanted, config, sticky, [*excluded, *others]) as built:
            if isinstance(built[1].get(current), Build):
                _log.warning(
                    "%s: the current constants were built only at the second try: %s",
                    self._space.name,
                    failure.cause,
                )
            yield built

    def _run(
        self, device: WorkerHandle, job: Job, builds: Builds, config: StageConfig, alone: bool
    ) -> JobResult:
        """The search's times are scaled to one speed. Pairs bring their own reference."""
        if not self._has_controls(config):
            return run_tasks(device, tasks_of(builds, config, job))
        current, baselines, (candidate, index) = self._space.current, self.baselines, job[0]
        shared = Shared(self._space, self.faults, self.timeouts, self._checked)
        build = config.stage, config.layout, self.builders.key(current, config)
        runner = JobRunner(shared, device, builds, config, build, alone)
        if config.stage != "search":
            return runner.run(job)
        first_ever = candidate == current and index not in baselines
        known = first_ever or baselines.is_reliable(device.name, index)
        spare = config.max_controls >= _CONTROLS or not baselines.has(device.name, index)
        taken = runner.run(job, control_first=spare and not known)
        while (
            runner.has_room
            and isinstance(taken[-1].outcome, Timing)
            and (doubted := baselines.in_doubt(taken, current)) is not None
        ):
            taken = runner.add_control(doubted)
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
        failing: dict[WorkerHandle, Measurement],
        foreign: Collection[WorkerHandle],
    ) -> bool:
        """Where the current candidate fails, another device has to show whose fault that is."""
        if last.candidate == self._space.current and last.fault:
            has_another = self._pool.has_any([*foreign, *failing, *devices])
            if last.fault.kind == "wrong" or not has_another:
                return True
            failing.update(dict.fromkeys(devices, last))
            return False
        if last.device is not None and last.was_taken:  # or else nothing ran to its end
            self._pool.worked(devices[0])
            for device, measurement in failing.items():
                self._pool.failed(device, str(measurement.outcome))
        return True

    def _warn_if_cut(self, last: Measurement) -> None:
        """A command that never started has no output, not even its own text."""
        cut, space = last.outcome, self._space
        if not (isinstance(cut, Failure) and cut.kind == "cut" and cut.output):
            return
        if last.candidate != space.current:
            label = space.workloads[last.workload].label
            ran = f"had run on {label} for {last.seconds:.1f} s" if last.device else "was building"
            values = space.text_of(last.candidate)
            _log.warning("%s: %s %s when --time cut it short", space.name, values, ran)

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


def _failed_build(builds: Builds, current: Candidate, index: int) -> Measurement | None:
    """The current candidate's failure comes first, as it says that the machine may be at fault."""
    for candidate in sorted(builds, key=current.__ne__):
        if isinstance(build := builds[candidate], Failure):
            return Measurement(candidate, index, None, build)
    return None
