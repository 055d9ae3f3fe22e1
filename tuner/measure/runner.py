"""Run one job on one device, with the controls that tell its faults from a candidate's."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from math import inf
from operator import itemgetter
from time import sleep
from typing import NamedTuple

from tuner.measure.builds import Builds, StageConfig
from tuner.measure.faults import FaultHistory, symptom
from tuner.measure.timeouts import RunTimeouts
from tuner.measure.worker import Build, Task, Worker, WorkerHandle
from tuner.records import OUT_OF_TIME, Candidate, Failure, Job, JobResult, Measurement, Timing
from tuner.space.space import Space

_PAUSES = (0.0, 1.0, 2.0, 4.0)  # in seconds, before each new try of the current candidate
_MAX_HANGS = 3  # of those tries, as each is a long pause itself
_MAX_ATTEMPTS = 6  # at one job
_MAX_INQUIRY = {"search": 20, "confirmation": 60}  # controls; a finalist is worth more
_INQUIRY_SHARE = 0.25  # of those that the budget allows


class Shared(NamedTuple):
    """What all jobs of a run have in common."""

    space: Space
    faults: FaultHistory
    timeouts: RunTimeouts
    checked: Callable[[Measurement], Measurement]


class _Ended(Exception):
    """The job cannot go on here. Its last measurement says why."""


class JobRunner:
    """Repeats a job as long as its failures are the device's.

    Only the last attempt is what was asked for. All other runs count as controls.
    """

    def __init__(
        self,
        shared: Shared,
        device: WorkerHandle,
        builds: Builds,
        config: StageConfig,
        build: Hashable,
        alone: bool,
    ) -> None:
        """`build` identifies the current candidate's. If `alone`, no device can take over."""
        self._space, self._faults, self._timeouts, self._checked = shared
        self._device, self._builds, self._config = device, builds, config
        self._build, self._alone, self._current = build, alone, shared.space.current
        self._taken: JobResult = []
        self._asked = range(0)  # the positions of the last attempt
        self._limits: dict[Candidate, float] = {}  # of each one's last run

    @property
    def has_room(self) -> bool:
        return self._room >= 1

    def run(self, job: Job, control_first: bool = False) -> JobResult:
        with suppress(_Ended):
            # A device that was never repaired must not count against a suspect.
            suspect = any(self._faults.is_suspect(candidate) for candidate, _ in job)
            if control_first or (suspect and self._faults.worked_on(self._current)):
                self._control(job[0][1])
            for attempt in range(1, _MAX_ATTEMPTS + 1):
                start = len(self._taken)
                last = self._run(job)
                self._asked = range(start, len(self._taken))
                if not (last.fault and self._may_repeat(last, last.fault, attempt)):
                    break
        return self._result()

    def add_control(self, workload: int) -> JobResult:
        with suppress(_Ended):
            self._control(workload)
        return self._result()

    @property
    def _room(self) -> float:
        return self._config.max_controls - (len(self._taken) - len(self._asked))

    def _result(self) -> JobResult:
        return [replace(m, control=n not in self._asked) for n, m in enumerate(self._taken)]

    def _may_repeat(self, last: Measurement, fault: Failure, attempt: int) -> bool:
        candidate, index, faults = last.candidate, last.workload, self._faults
        if candidate == self._current:
            if attempt >= (_MAX_ATTEMPTS if index in faults.worked_on(candidate) else 2):
                return False
            self._recover(last)
            faults.flaked(self._device.name, fault)
            return True
        if not self.has_room:
            return False
        limit = self._limits[candidate]
        stopped = not self._control(index, after_failure=True)
        if fault.kind == "wrong" or attempt == _MAX_ATTEMPTS:
            return False
        if faults.is_flake(candidate, fault):
            return self.has_room
        if stopped:
            faults.strike(candidate)
            return not faults.is_blamed(candidate)
        if fault.kind == "timeout" and self._timeouts.excuses(self._taken[-1], limit):
            return self.has_room  # the machine is loaded, or this stage's builds start slowly
        return self._device_has_it_too(last, fault)

    def _device_has_it_too(self, failed: Measurement, fault: Failure) -> bool:
        """A failure that comes and goes may be a flake that no control has yet met."""
        candidate, index, faults = failed.candidate, failed.workload, self._faults
        untried = index not in faults.worked_on(candidate)
        controls = int(min(_MAX_INQUIRY[self._config.stage], self._room * _INQUIRY_SHARE))
        if not controls or (untried and fault.kind == "timeout"):
            return False
        if not faults.may_inquire(self._config.stage, fault):
            return False
        if untried:
            again = self._run(((candidate, index),))
            self._control(index, after_failure=bool(again.fault))
            if again.fault:
                return False
        for _ in range(controls):
            if faults.is_flake(candidate, fault):
                break
            self._control(index)
        return self.has_room and faults.is_flake(candidate, fault)

    def _control(self, index: int, after_failure: bool = False) -> bool:
        """Whether it worked at once. If it does not work in the end, the job ends."""
        last = self._run(((self._current, self._control_workload(index)),))
        if not last.was_taken:
            if after_failure and (fault := self._taken[-2].fault) and fault.kind == "timeout":
                self._taken.pop()
                self._cut(fault)  # with no control, the device may have hung
            raise _Ended
        if last.fault:
            self._recover(last)
            if not after_failure:  # or else that candidate may be the cause
                self._faults.flaked(self._device.name, last.fault)
        return not last.fault

    def _cut(self, fault: Failure) -> None:
        """The time ran out before the last failure could be explained."""
        cut = replace(OUT_OF_TIME, output=fault.output)
        self._taken[-1] = replace(self._taken[-1], outcome=cut)

    def _control_workload(self, index: int) -> int:
        """This one, unless current has so far worked only on others."""
        worked = self._worked_beside(index)
        return worked[0] if worked and index not in worked else index

    def _worked_beside(self, index: int) -> list[int]:
        """Where current has worked on this workload's SoC. A device cannot run another's."""
        every, worked = self._space.workloads, self._faults.worked_on(self._current)
        return [other for other in worked if every[other].soc == every[index].soc]

    def _recover(self, failed: Measurement) -> None:
        """The current candidate has failed. Returns once it works again, or else ends the job."""
        config, faults = self._config, self._faults
        # Such a build may itself be the cause, and the caller has another to fall back on.
        padded = config.layout and not faults.padding_works
        altered = padded or config.runtime_constants or config.probe
        unproven = self._build not in faults.proven
        trusted = bool(self._worked_beside(failed.workload)) and not (altered and unproven)
        if self._works_again(failed, _PAUSES if trusted and self._alone else _PAUSES[:1]):
            return
        last = self._taken[-1]
        if trusted and last.fault:
            late = config.request(self._current).seconds <= 0
            once = sum(bool(measurement.fault) for measurement in self._taken) == 1
            if late and once and last.fault.kind != "wrong":
                self._cut(last.fault)  # one failure shows no dead device
            else:
                self._taken[-1] = self._stopped(last, last.fault, unproven)
        # No failure is logged of a candidate that may be innocent.
        self._asked = range(0)
        self._taken = [
            m
            for m in self._taken
            if not m.fault or m.candidate == self._current or faults.is_blamed(m.candidate)
        ]
        raise _Ended

    def _works_again(self, failed: Measurement, pauses: Sequence[float]) -> bool:
        """If not, the last measurement is the last failure."""
        fault, hangs = failed.fault, 0
        for pause in pauses:
            if fault is None or fault.kind == "wrong":
                break
            if fault.kind == "timeout":
                hangs += 1 if self._alone and self._limits[self._current] < inf else _MAX_HANGS
            if hangs >= _MAX_HANGS or pause >= self._config.request(self._current).seconds:
                break
            sleep(pause)
            again = self._run(((self._current, self._control_workload(failed.workload)),))
            if isinstance(again.outcome, Timing):
                return True
            if not (fault := again.fault):
                self._taken.pop()
        return False

    def _stopped(self, last: Measurement, fault: Failure, unproven: bool) -> Measurement:
        """The last control of a device that no longer works, with those who ran as it stopped."""
        faults, wrong = self._faults, fault.kind == "wrong"
        # Where other devices go on, one outage of them all must not count twice.
        recent = [m for m in faults.stopped(self._device.name) if self._alone or m.fault]
        suspects = tuple(dict.fromkeys(m.candidate for m in recent))
        # A failure unlike the stopped device's began while the device still worked.
        own = [m.candidate for m in recent[-1:] if m.fault and symptom(m.fault) != symptom(fault)]
        for candidate in suspects:
            first_run = not faults.worked_on(candidate)
            faults.strike(candidate, blame=first_run and candidate in own and not wrong)
        if self._alone and not wrong and last.workload in faults.worked_on(self._current):
            fault = replace(fault, cause=self._why_stopped(fault, unproven))
        return replace(last, outcome=fault, suspects=suspects)

    def _why_stopped(self, fault: Failure, unproven: bool) -> str:
        space, name = self._space, self._device.name
        suspects = self._faults.last_suspects(name)
        after = " and then ".join(space.text_of(candidate) for candidate in suspects)
        blamed = " and ".join(space.text_of(c) for c in suspects if self._faults.is_blamed(c))
        return (
            f"{fault.cause}; device {name} stopped working"
            + (f" after {after}" if after else "")
            + (", unless this new build of them is at fault" if unproven else "")
            + "; once it is repaired, `--resume` goes on"
            + (f" without {blamed}" if blamed else "")
        )

    def _run(self, job: Job) -> Measurement:
        """The last measurement, which is the first to fail if any does."""
        faults, name = self._faults, self._device.name
        tasks = []
        for task in tasks_of(self._builds, self._config, job):
            candidate = task.request.candidate
            limit = max(map(self._timeouts.limit, task.workloads))
            ran = all((self._build, name, index) in faults.proven for index in task.workloads)
            # A build's first run may compile, and it is what tells how long that takes.
            self._limits[candidate] = limit if ran or candidate != self._current else inf
            request = task.request._replace(timeout=self._limits[candidate])
            tasks.append(task._replace(request=request))
        for measurement in run_tasks(self._device, tasks):
            limit = self._limits[measurement.candidate]
            last = self._timeouts.explained(self._checked(measurement), limit)
            self._taken.append(last)
            self._timeouts.add([last])
            faults.add([last])
            if not isinstance(last.outcome, Timing):
                break
            if last.candidate == self._current:
                faults.padding_works |= bool(self._config.layout)
                faults.proven.update([self._build, (self._build, name, last.workload)])
        return self._taken[-1]


def tasks_of(builds: Builds, config: StageConfig, job: Job) -> list[Task]:
    tasks = []
    for candidate, pairs in groupby(job, key=itemgetter(0)):
        build = builds[candidate]
        assert isinstance(build, Build)
        tasks.append(Task(build, config.request(candidate), [index for _, index in pairs]))
    return tasks


def run_tasks(device: WorkerHandle, tasks: Sequence[Task]) -> JobResult:
    """On a cluster, a device's name tells its node too."""
    taken = device.call(Worker.run, tasks)
    return [replace(m, device=device.name) for m in taken] if device.name else taken
