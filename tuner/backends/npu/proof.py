"""Compare the plan that ran on the device with the host's plan for the candidate."""

from dataclasses import replace
from typing import NamedTuple

from tuner.backends.protocol import BuildRequest
from tuner.errors import InputError
from tuner.plan.planner import as_failure, require
from tuner.records import Failure, Timing
from tuner.space.space import Space


class DevicePlan(NamedTuple):
    """What a run showed of its plan. Any part may be missing."""

    block_dim: int | None = None
    tiling_key: int | None = None
    tiling_data: bytes | None = None

    def __str__(self) -> str:
        data = None if self.tiling_data is None else self.tiling_data.hex()
        parts = zip(self._fields, (self.block_dim, self.tiling_key, data), strict=True)
        return " ".join(f"{name}={part}" for name, part in parts if part is not None)


def proven(
    space: Space, request: BuildRequest, workload: int, timing: Timing, seen: DevicePlan
) -> Timing | Failure:
    """The timing with its `plan`, if that is the candidate's."""
    if space.op and seen.block_dim is not None:
        space = replace(space, workloads=request.workloads) if request.workloads else space
        try:
            tiling = require(space.tilings(request.candidate, [workload])[0])
        except InputError as error:
            return as_failure(error)
        if (planned := tiling.fields.get("block_dim", seen.block_dim)) != seen.block_dim:
            cause = f"it ran on {seen.block_dim} blocks, and its plan has {planned}"
            return Failure("wrong", cause, output=timing.output)
    return replace(timing, plan=str(seen) or None)
