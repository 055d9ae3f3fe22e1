"""What one worker does, and how it is called, whether it runs here or in a Ray actor."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

from tuner.backends.protocol import Backend, BuildRequest
from tuner.records import Device, Failure, Measurement, Timing

P = ParamSpec("P")
T = TypeVar("T")

_MAX_TIME_US = 1e30  # ratios of times beyond it could overflow


class Build(NamedTuple):
    product: Any  # the back end's own record
    scarce: bool  # whether it holds something that the next build could use


class Task(NamedTuple):
    """One candidate's measurements, with the build that they run."""

    build: Build
    request: BuildRequest
    workloads: Sequence[int]


class Worker:
    """Calls a back end to build and to measure, on one device or none."""

    def __init__(self, backend: Backend[Any], device: str | None = None) -> None:
        self._backend, self._device = backend, device

    def ping(self) -> None:
        """Return once the worker has been set up."""

    def build(self, request: BuildRequest) -> Build | Failure:
        if isinstance(product := self._backend.build(request), Failure):
            return product
        return Build(product, self._backend.is_scarce(product))

    def run(self, tasks: Sequence[Task]) -> list[Measurement]:
        """The measurements end at the first failure."""
        measurements, first = list[Measurement](), time.monotonic()
        for build, request, workloads in tasks:
            started = time.monotonic()
            request = request._replace(seconds=request.seconds - (started - first))
            outcomes = self._backend.measure_many(build.product, request, workloads, self._device)
            for index, outcome in zip(workloads, map(_validated, outcomes), strict=True):
                seconds, started = time.monotonic() - started, time.monotonic()
                measurements.append(
                    Measurement(request.candidate, index, self._device, outcome, seconds)
                )
                if isinstance(outcome, Failure):
                    return measurements
        return measurements

    def test(self, build: Build, request: BuildRequest) -> Failure | None:
        return self._backend.test(build.product, request, self._device)

    def cases(self, build: Build, request: BuildRequest) -> Mapping[str, str | None] | Failure:
        return self._backend.cases(build.product, request, self._device)

    def discard(self, build: Build) -> None:
        self._backend.discard(build.product)


class WorkerLost(Exception):
    """The worker died, and its work in flight with it."""


class WorkerHandle(Protocol):
    """The way to call a `Worker`, wherever it runs."""

    @property
    def name(self) -> str: ...

    def call(
        self, method: Callable[Concatenate[Worker, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Raises `WorkerLost`."""

    def restart(self) -> bool:
        """Whether a new worker took its place. None can if its machine is gone."""


@dataclass(eq=False)
class LocalHandle:
    """The `WorkerHandle` of a worker in this process."""

    worker: Worker
    name: str

    def call(
        self, method: Callable[Concatenate[Worker, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        return method(self.worker, *arguments, **keywords)

    def restart(self) -> bool:
        return False


@dataclass(eq=False)
class Machine:
    """The devices that can run what one builder makes."""

    builder: WorkerHandle
    devices: list[WorkerHandle]
    soc: str | None = None  # it then takes only the workloads on that SoC


def by_machine(devices: Iterable[Device]) -> list[list[Device]]:
    """A build may be for one SoC alone, so a node with two is two machines."""
    groups: dict[object, list[Device]] = {}
    for device in devices:
        groups.setdefault((device.node, device.soc), []).append(device)
    return list(groups.values())


def _validated(outcome: Timing | Failure) -> Timing | Failure:
    if isinstance(outcome, Failure):
        return outcome
    every = [timing.samples_us for timing in (outcome, *outcome.others.values())]
    causes = map(_impossible, chain(*every)) if all(every) else ["there is no sample"]
    cause = next(filter(None, causes), None)
    return Failure("bad_time", cause, output=outcome.output) if cause else outcome


def _impossible(sample: float) -> str | None:
    if not 0 < sample < math.inf:
        return f"{sample} is not a positive, finite time"
    if not 1 / _MAX_TIME_US < sample < _MAX_TIME_US:
        return f"{sample:g} us is no possible time"
    return None
