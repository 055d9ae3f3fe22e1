"""Plan a batch of candidates in lockstep, in groups that take the same branches."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

from tuner.op.lockstep import Apart, merged, spread
from tuner.op.variant import Records, Variant, is_plan
from tuner.pool.planner import Planner
from tuner.records import Candidate

Rows = tuple[int, ...]
"""Places in the batch."""

_MIN_TOGETHER = 12  # fewer candidates are planned sooner one by one


class Group(NamedTuple):
    """Candidates with a safe plan for one workload."""

    rows: Rows
    plan: Any  # a field in which they differ holds lanes
    variant: Variant
    inputs: Records

    def plans(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(spread(field, len(self.rows)) for field in self.plan), strict=True)


class Together:
    def __init__(self, planner: Planner, batch: Sequence[Candidate]) -> None:
        self._planner, self._batch = planner, batch
        self._loaded: dict[Rows, tuple[Variant, list[Records]]] = {}

    def groups(self, rows: Rows, workload: int) -> list[Group]:
        """A row that is in none has to be planned alone, which also tells why it may fail."""
        if len(rows) < _MIN_TOGETHER:
            return []
        try:
            variant, every = self._load(rows)
            plan = variant.tiling_module.plan(*every[workload])
            if not plan or variant.kernel_module.unsafe(plan, *every[workload]) is not None:
                return []
            group = Group(rows, plan, variant, every[workload])
            return [group] if is_plan(plan._make(next(group.plans()))) else []
        except Apart as apart:
            sides = apart.sides, [not each for each in apart.sides]
            return [g for s in sides for g in self.groups(tuple(compress(rows, s)), workload)]
        except Exception:
            return []

    def _load(self, rows: Rows) -> tuple[Variant, list[Records]]:
        if rows not in self._loaded:
            columns = zip(*(self._batch[row] for row in rows), strict=True)
            self._loaded[rows] = self._planner.load(tuple(merged([*each]) for each in columns))
        return self._loaded[rows]
