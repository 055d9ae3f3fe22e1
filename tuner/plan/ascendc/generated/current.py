"""What an operator makes of workloads on one platform, under the current constants."""

from collections.abc import Sequence
from typing import NamedTuple

from tuner.errors import InputError
from tuner.plan.ascendc.builds import Builds, Counted, Launch
from tuner.plan.ascendc.calls import packed_values
from tuner.plan.ascendc.defaults import Defaults
from tuner.plan.ascendc.dtypes import bytes_in
from tuner.plan.ascendc.records import Call, Definition, HostPlan, Platform
from tuner.plan.ascendc.workloads import WorkloadFields
from tuner.records import Fields

# Of CPU, for one workload. A search plans and counts each again for every candidate.
_PLAN_SECONDS, _COUNT_SECONDS = 0.5, 0.5


class Accepted(NamedTuple):
    """A workload for which the tiling gave a plan."""

    fields: Fields
    call: Call
    plan: HostPlan

    @property
    def bytes(self) -> int:
        return bytes_in(self.call.inputs + self.plan.outputs)

    @property
    def dtypes(self) -> tuple[str | None, ...]:
        return tuple(own[0].dtype if own else None for own in self.call.inputs + self.plan.outputs)


class Current:
    def __init__(
        self, definition: Definition, builds: Builds, defaults: Defaults, platform: Platform
    ) -> None:
        self.definition, self.platform = definition, platform
        self.config = definition.configs[platform.chip]
        self._builds, self._defaults = builds, defaults
        self._signature = WorkloadFields(definition)

    def checked(self, fields: Fields) -> Fields | None:
        """None if a space could not hold them."""
        try:
            return self._signature.check(fields)
        except InputError:
            return None

    def call(self, fields: Fields) -> Call | None:
        try:
            call = self._defaults.call(fields, self.platform)
            for tensor in (t for own in call.inputs + call.outputs for t in own if t.values):
                packed_values("", tensor)
        except InputError:
            return None
        return call

    def plans(self, workloads: Sequence[Fields]) -> list[Accepted | None]:
        return self.plans_of_groups([workloads])[0]

    def plans_of_groups(self, groups: Sequence[Sequence[Fields]]) -> list[list[Accepted | None]]:
        """A workload that takes the tiling too long costs the rest of its group."""
        calls = [[*map(self.call, group)] for group in groups]
        jobs = [[*filter(None, own)] for own in calls]
        planned = self._builds.plans([({}, job) for job in jobs if job], _PLAN_SECONDS)
        plans = (plan for own in planned for plan in own)

        def accepted(fields: Fields, call: Call | None) -> Accepted | None:
            if call and isinstance(plan := next(plans), HostPlan):
                return Accepted(fields, call, plan)
            return None

        return [[*map(accepted, group, own)] for group, own in zip(groups, calls, strict=True)]

    def count(self, workload: Accepted) -> Counted:
        return self._builds.counts([Launch({}, workload.call, workload.plan)], _COUNT_SECONDS)[0]
