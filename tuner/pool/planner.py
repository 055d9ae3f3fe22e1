"""Plan a candidate on every workload of a space, and check that each plan is safe."""

from typing import NamedTuple

from tuner.errors import InputError
from tuner.op.variant import Records, Variant, as_failure
from tuner.records import Candidate, Failure, Plans
from tuner.space.space import Space


class Checked(NamedTuple):
    """The lists hold the op's own records, for each workload."""

    variant: Variant
    plans: list[tuple[object, ...]]
    inputs: list[Records]

    @property
    def plain(self) -> Plans:
        return tuple(map(tuple, self.plans))


class Planner:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._last: tuple[object, list[Records]] = None, []

    def check(self, candidate: Candidate) -> Checked | Failure:
        """A candidate fails if it is refused or unsafe on any workload, held out or not."""
        where = ""
        try:
            variant, inputs = self.load(candidate)
            plans = variant.safe_plans(inputs)
            for workload in self._space.workloads[len(plans) :]:  # to learn what stopped it
                where = f"{workload.label}: "
                tiling = variant.tile(workload.fields, workload.platform)
                if cause := variant.unsafe(tiling):
                    return Failure("unsafe", where + cause)
                plans.append(tiling.plan)
        except InputError as error:
            return as_failure(error, where)
        return Checked(variant, plans, inputs)

    def load(self, candidate: Candidate) -> tuple[Variant, list[Records]]:
        """Candidates that share the records' classes share the records."""
        variant = self._space.variant(candidate)
        classes, inputs = self._last
        if classes != variant.record_classes:
            inputs = [variant.records(w.fields, w.platform) for w in self._space.workloads]
            self._last = variant.record_classes, inputs
        return variant, inputs
