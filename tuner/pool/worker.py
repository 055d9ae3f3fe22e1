"""What one worker does, wherever it runs."""

import math
from collections.abc import Sequence
from typing import Any

from tuner.backends.protocol import Backend
from tuner.errors import InputError
from tuner.op.variant import as_failure
from tuner.records import Candidate, Failure, Job, Measurement, Timing
from tuner.space.space import Space

PlanKey = tuple[Any, ...]
Plans = tuple[PlanKey, ...]
"""A candidate's plan for each workload, as plain tuples that compare across processes."""


class Worker:
    def __init__(self, space: Space, backend: Backend[Any], device: str | None) -> None:
        self._space, self._backend, self._device = space, backend, device

    def plan(self, candidates: Sequence[Candidate]) -> list[Plans | Failure]:
        # Most plans repeat. Sharing one object for each makes the reply small to send.
        shared: dict[PlanKey, PlanKey] = {}
        every = (checked_plans(self._space, candidate) for candidate in candidates)
        return [
            plans if isinstance(plans, Failure) else tuple(map(shared.setdefault, plans, plans))
            for plans in every
        ]

    def measure(self, jobs: Sequence[Job]) -> list[list[Measurement]]:
        """Each job's measurements, which end at its first failure."""
        return [self._run(job) for job in jobs]

    def _run(self, job: Job) -> list[Measurement]:
        build = self._backend.build(job.candidate)
        if isinstance(build, Failure):
            return [Measurement(job.candidate, job.workloads[0], None, build)]
        measurements = []
        try:
            for index in job.workloads:
                workload = self._space.workloads[index]
                outcome = _checked(self._backend.measure(build, workload, self._device))
                measurements.append(Measurement(job.candidate, index, self._device, outcome))
                if isinstance(outcome, Failure):
                    break
        finally:
            self._backend.discard(build)
        return measurements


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
    return outcome
