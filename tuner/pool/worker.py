"""What one worker does, wherever it runs."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from tuner.backends.protocol import FARTHEST_US, Backend, BuildRequest, Host
from tuner.pool.planner import Checked, Planner
from tuner.pool.sweep import Reply, Sweeper
from tuner.records import Candidate, Failure, Job, Measurement, Plans, Timing
from tuner.space.space import Space


class Made(NamedTuple):
    build: Any
    scarce: bool


class Task(NamedTuple):
    build: Any
    order: BuildRequest
    workload: int
    control: bool = False


class Worker:
    def __init__(self, backend: Backend[Any], device: str | None = None) -> None:
        self._space, self._backend, self._device = backend.space, backend, device
        self._planner = Planner(backend.space)

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        # Most plans repeat. Sharing one object for each makes the reply small to send.
        shared: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        every = (_plain(self._planner.check(candidate)) for candidate in candidates)
        return [
            plans if isinstance(plans, Failure) else tuple(map(shared.setdefault, plans, plans))
            for plans in every
        ]

    def start_sweep(self, timed: Sequence[int]) -> None:
        self._sweeper = Sweeper(self._backend, timed)

    def sweep(self, candidates: Sequence[Candidate]) -> Reply:
        return self._sweeper.sweep(candidates)

    def measure(self, jobs: Sequence[Job]) -> list[list[Measurement]]:
        """For a back end with no device, whose builds hold nothing but memory."""
        built = cache(lambda candidate: self._backend.build(BuildRequest(candidate)))
        return [
            self.run([Task(built(each), BuildRequest(each), n) for each, n in job]) for job in jobs
        ]

    def settle(self, place: Host) -> None:
        self._backend.settle(place)

    def build(self, order: BuildRequest) -> Made | Failure:
        build = self._backend.build(order)
        return build if isinstance(build, Failure) else Made(build, self._backend.is_scarce(build))

    def run(self, tasks: Sequence[Task]) -> list[Measurement]:
        """The measurements end at the first failure."""
        measurements, first = list[Measurement](), time.monotonic()
        for build, order, index, control in tasks:
            if isinstance(build, Failure):
                return [*measurements, Measurement(order.candidate, index, None, build)]
            started, workload = time.monotonic(), self._space.workloads[index]
            if order.seconds < math.inf:
                order = order._replace(seconds=order.seconds - (started - first))
            outcome = _checked(self._backend.measure(build, order, workload, self._device))
            seconds = time.monotonic() - started
            measurements.append(
                Measurement(order.candidate, index, self._device, outcome, seconds, 1, control)
            )
            if isinstance(outcome, Failure):
                break
        return measurements

    def test(self, build: Any, order: BuildRequest) -> Failure | None:
        return self._backend.test(build, order, self._device)

    def discard(self, build: Any) -> None:
        self._backend.discard(build)


def checked_plans(space: Space, candidate: Candidate) -> Plans | Failure:
    """A candidate fails if it is refused or unsafe on any workload, held out or not."""
    return _plain(Planner(space).check(candidate))


def _plain(checked: Checked | Failure) -> Plans | Failure:
    return checked if isinstance(checked, Failure) else checked.plain


def _checked(outcome: Timing | Failure) -> Timing | Failure:
    if isinstance(outcome, Failure):
        return outcome
    impossible = Failure("bad_time", "there is no sample", output=outcome.output)
    for sample in outcome.samples_us:
        if not 0 < sample < math.inf:
            return replace(impossible, cause=f"{sample} is not a positive, finite time")
        if not 1 / FARTHEST_US < sample < FARTHEST_US:
            return replace(impossible, cause=f"{sample:g} us is no possible time")
    return outcome if outcome.samples_us else impossible
