"""Candidates' plans at inputs that are not listed. Each is asked of the op once."""

from collections import defaultdict
from collections.abc import Sequence

from tuner.confirm.unlisted.sweeps import Point
from tuner.errors import OutOfTime
from tuner.measure.problem import Problem, TimeBudget
from tuner.plan.planner import Tiling, Values
from tuner.records import Candidate, Failure, Workload

Outcome = Tiling | Failure

_AT_ONCE, _COUNTED_AT_ONCE = 1024, 128  # between two looks at the clock
_EXCLUDED = Failure("refused", "it breaks a constraint")


class UnlistedPlans:
    """Raises `OutOfTime`. An input at which current breaks a constraint counts as refused."""

    def __init__(self, problem: Problem, time: TimeBudget) -> None:
        space = self._space = problem.space
        assert space.op is not None
        self._op, self._time, self._kept = space.op, time, (space.current, problem.original)
        self._known = defaultdict[tuple[Candidate, bool], dict[Point, Outcome]](dict)
        self._workloads: dict[Point, Workload] = {}
        # With the twins that only another chip builds, which the op has not loaded.
        self._sites = {
            own or site._replace(file=site.file.resolve()): column
            for column, constant in enumerate(space.constants)
            for site in constant.writable_sites
            if (own := space.op.own(site)) or space.op.is_compiled
        }

    def of(
        self, candidate: Candidate, points: Sequence[Point], counted: bool = False
    ) -> list[Outcome]:
        """Only with `counted` do they have their work, and surely their safety."""
        for key in [key for key in self._known if key[0] not in (candidate, *self._kept)]:
            del self._known[key]
        known, values = self._known[candidate, counted], self.values(candidate)
        missing = [point for point in dict.fromkeys(points) if point not in known]
        if candidate == self._space.current and self._space.workload_constraints:
            known |= {point: _EXCLUDED for point in missing if not self.allows(candidate, point)}
            missing = [point for point in missing if point not in known]
        step = _COUNTED_AT_ONCE if counted else _AT_ONCE
        for start in range(0, len(missing), step):
            if not self._time.has_time_for(0):
                raise OutOfTime
            some = missing[start : start + step]
            job = values, [*map(self.workload, some)]
            known |= zip(some, self._op.tiling_batch([job], counted, counted)[0], strict=True)
        return [known[point] for point in points]

    def workload(self, point: Point) -> Workload:
        if point not in self._workloads:
            self._workloads[point] = point.workload
        return self._workloads[point]

    def values(self, candidate: Candidate) -> Values:
        return {site: candidate[column] for site, column in self._sites.items()}

    def changes(self, candidate: Candidate) -> Values:
        current = self.values(self._space.current)
        return {site: new for site, new in self.values(candidate).items() if new != current[site]}

    def allows(self, candidate: Candidate, point: Point) -> bool:
        return self._space.allows_on(candidate, self.workload(point))
