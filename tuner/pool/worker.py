"""What one worker does, wherever it runs."""

import math
from collections.abc import Sequence
from typing import Any

from tuner.backends.protocol import Backend
from tuner.errors import InputError
from tuner.op.variant import as_failure
from tuner.records import Candidate, Failure, Job, Measurement, Plans, Timing
from tuner.space.space import Space

_FARTHEST_US = 1e30  # ratios of times beyond it could overflow
_MOST_BUILDS = 8  # a search comes back to its best few candidates


class Worker:
    lanes = 1

    def __init__(self, space: Space, backend: Backend[Any], device: str | None) -> None:
        self._space, self._backend, self._device = space, backend, device
        self._builds: dict[Candidate, Any] = {}  # the last used is last

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        # Most plans repeat. Sharing one object for each makes the reply small to send.
        shared: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        every = (checked_plans(self._space, candidate) for candidate in candidates)
        return [
            plans if isinstance(plans, Failure) else tuple(map(shared.setdefault, plans, plans))
            for plans in every
        ]

    def measure(self, jobs: Sequence[Job]) -> list[list[Measurement]]:
        """Each job's measurements, which end at its first failure."""
        return [self._run(job) for job in jobs]

    def discard(self) -> None:
        """Free every build, so that whatever is measured next is built afresh."""
        while self._builds:
            self._backend.discard(self._builds.popitem()[1])

    def _run(self, job: Job) -> list[Measurement]:
        measurements: list[Measurement] = []
        for candidate, index in job:
            build, device = self._build(candidate), self._device
            if isinstance(build, Failure):
                return [*measurements, Measurement(candidate, index, None, build)]
            outcome = _checked(self._backend.measure(build, self._space.workloads[index], device))
            measurements.append(Measurement(candidate, index, device, outcome))
            if isinstance(outcome, Failure):
                break
        return measurements

    def _build(self, candidate: Candidate) -> Any:
        builds = self._builds
        build = builds.pop(candidate) if candidate in builds else self._backend.build(candidate)
        if not isinstance(build, Failure):
            builds[candidate] = build
            if len(builds) > _MOST_BUILDS:
                self._backend.discard(builds.pop(next(iter(builds))))
        return build


def checked_plans(space: Space, candidate: Candidate) -> Plans | Failure:
    """A candidate fails if it is refused or unsafe on any workload, held out or not."""
    plans, where = [], ""
    try:
        variant = space.variant(candidate)
        for workload in space.workloads:
            where = f"{workload.label}: "
            tiling = variant.tile(workload.fields, workload.platform)
            if cause := variant.unsafe(tiling):
                return Failure("unsafe", where + cause)
            plans.append(tuple(tiling.plan))
    except InputError as error:
        return as_failure(error, where)
    return tuple(plans)


def _checked(outcome: Timing | Failure) -> Timing | Failure:
    if isinstance(outcome, Timing):
        if not outcome.samples_us:
            return Failure("bad_time", "there is no sample")
        for sample in outcome.samples_us:
            if not 0 < sample < math.inf:
                return Failure("bad_time", f"{sample} is not a positive, finite time")
            if not 1 / _FARTHEST_US < sample < _FARTHEST_US:
                return Failure("bad_time", f"{sample:g} us is no possible time")
    return outcome
