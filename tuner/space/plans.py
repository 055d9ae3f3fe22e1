"""The plans of a space's candidates, and their work. Each is asked of the op once."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from tuner.records import Candidate, Failure, Fields, Planned, Plans, Work, planned_metric
from tuner.space.space import Space


class _Details(NamedTuple):
    work: Work | None = None
    metrics: Mapping[str, float] = {}
    lone_tile: bool = False


class PlanCache:
    """Remembers each candidate's plans, and each plan's work and metrics."""

    def __init__(self, space: Space, refusal: Callable[[Planned], Failure | None]) -> None:
        """`refusal` may rule out a candidate whose plans are safe."""
        self._space, self._refusal = space, refusal
        self._planned: dict[Candidate, Planned | Failure] = {}
        self._distinct: dict[tuple[Any, ...], tuple[Any, ...]] = {}  # most plans repeat
        self._details: dict[Hashable, _Details] = {}

    @property
    def so_far(self) -> Mapping[Candidate, Planned | Failure]:
        return self._planned

    def get(self, candidate: Candidate) -> Planned | Failure:
        if candidate not in self._planned:
            self._add(candidate, self._space.plans(candidate))
        return self._planned[candidate]

    def prefetch(self, candidates: Sequence[Candidate]) -> None:
        """A call to the op costs more than most plans do, so a batch shares one."""
        missing = [candidate for candidate in candidates if candidate not in self._planned]
        if len(missing) > 1 and (batch := self._space.plan_batch(missing)):
            for candidate, plans in zip(missing, batch, strict=True):
                self._add(candidate, plans)

    def works(self, candidate: Candidate, workloads: Sequence[int]) -> list[Work | None]:
        """The work on each workload, or None where the candidate has no safe plan there."""
        return [details.work for details in self._details_of(candidate, workloads)]

    def lone_tiles(self, candidate: Candidate, workloads: Sequence[int]) -> list[bool]:
        """On each workload, whether a core has only one tile, and so nothing to overlap."""
        return [details.lone_tile for details in self._details_of(candidate, workloads)]

    def metrics(self, candidate: Candidate, workload: int) -> Mapping[str, float]:
        """Those of the space's metrics that are fields of the op's plan."""
        if not (self._space.op and self._space.metrics):
            return {}
        return self._details_of(candidate, [workload])[0].metrics

    def _details_of(self, candidate: Candidate, workloads: Sequence[int]) -> list[_Details]:
        planned = self.get(candidate)
        plans = planned.plans if isinstance(planned, Planned) and self._space.use_cache else None
        keys = {
            index: (index, plans[index]) if plans else (candidate, index) for index in workloads
        }
        if missing := [index for index, key in keys.items() if key not in self._details]:
            tilings = self._space.tilings(candidate, missing, work=True)
            for index, tiling in zip(missing, tilings, strict=True):
                self._details[keys[index]] = (
                    _Details()
                    if isinstance(tiling, Failure) or tiling.unsafe
                    else _Details(
                        tiling.work, self._metrics_in(tiling.fields), tiling.has_lone_tile
                    )
                )
        return [self._details[keys[index]] for index in workloads]

    def _metrics_in(self, fields: Fields) -> dict[str, float]:
        found = ((m.name, planned_metric(fields, m.name)) for m in self._space.metrics)
        return {name: value for name, value in found if value is not None}

    def _add(self, candidate: Candidate, plans: Plans | Failure | None) -> None:
        if isinstance(plans, Failure):
            self._planned[candidate] = plans
        else:
            shared = plans and tuple(map(self._distinct.setdefault, plans, plans))
            planned = Planned(candidate, shared)
            self._planned[candidate] = self._refusal(planned) or planned
