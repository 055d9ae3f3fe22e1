"""Whether a rule's patched source does what was judged, also where its values change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from math import inf, isqrt

from tuner.confirm.finalists import FinalistResult
from tuner.confirm.hypotheses import Requirements
from tuner.confirm.rules.probes import Probes
from tuner.confirm.rules.sizes import Resizer
from tuner.confirm.unlisted.measuring import guarded_on, refuted_workloads
from tuner.measure.evaluator import Evaluator
from tuner.piecewise import thresholds
from tuner.plan.planner import Tiling
from tuner.records import Candidate, Failure, Workload
from tuner.verdict.candidates import Finalist

_MAX_TRIED = 6  # inputs for one side of a threshold


class ThresholdCheck:
    """Any method may raise `OutOfTime`."""

    def __init__(
        self,
        evaluator: Evaluator,
        requirements: Requirements,
        seed: int,
        probes: Probes,
    ) -> None:
        self._evaluator, self._space = evaluator, evaluator.problem.space
        self._requirements, self._seed = requirements, seed
        self._resizer, self._probes = Resizer(self._space), probes

    def unfaithful(self, candidate: Candidate) -> str | None:
        """Why the patched source does not give each size the plan of its piece's values."""
        space = self._space
        if not (space.op and thresholds(candidate)):
            return None
        fresh = (w for inputs in self._sides(candidate) for own in islice(inputs, 1) for w in own)
        workloads = (*space.workloads, *space.unmeasured, *fresh)
        wide, every = replace(space, workloads=workloads), range(len(workloads))
        patched = wide.tilings(candidate, every)
        for piece in space.pieces(candidate):
            own = [n for n in every if space.on(candidate, workloads[n]) == piece]
            for index, judged in zip(own, wide.tilings(piece, own), strict=True):
                found = patched[index]
                if isinstance(found, Failure) and found.kind == "build":
                    return f"does not compile: {found.cause}"
                if isinstance(judged, Tiling) and isinstance(found, Failure):
                    return f"fails on {workloads[index].label}: {found}"
                if (
                    isinstance(judged, Tiling)
                    and isinstance(found, Tiling)
                    and judged.fields != found.fields
                ):
                    return (
                        f"gives {workloads[index].label} another plan than was judged; "
                        f"`expression` must equal `by`, which is {workloads[index].size} there"
                    )
        return None

    def after(self, candidate: Candidate, result: FinalistResult) -> FinalistResult:
        """A result that has passed on the listed workloads, with how it fares at fresh sizes."""
        if not thresholds(candidate):
            return result
        can_time = self._probes.can_time
        found = [
            next((own for own in islice(inputs, _MAX_TRIED) if all(map(can_time, own))), [])
            for inputs in self._sides(candidate)
        ]
        fresh = [*{repr(w): w for own in found for w in own}.values()]
        if (own := self._tested(candidate, fresh)) and not own.passed:
            return FinalistResult(
                own.finalist,
                last=own.last,
                failed_elsewhere=True,
                refuted_on=refuted_workloads(own, fresh),
                fault=own.fault,
            ).with_gain_of(result)
        warnings = [*result.warnings, *(own.warnings if own else ())]
        if not fresh:
            warnings.append(
                f"{self._evaluator.problem.backend} can time no fresh size beside the rule's "
                "thresholds, so only the listed sizes on both sides vouch for them"
            )
        space = self._space
        for below, size in pairwise(thresholds(candidate)):
            if size == below + 1 and space.at(candidate, size) != space.at(space.current, size):
                warnings.append(f"a piece of the rule is for the size {size} alone")
        return replace(result, warnings=warnings)

    def _tested(self, candidate: Candidate, fresh: Sequence[Workload]) -> FinalistResult | None:
        if fresh and not self._evaluator.problem.backend.exact:
            return guarded_on(self._evaluator, fresh, candidate, self._requirements, self._seed)
        for index, workload in enumerate(fresh):
            if not self._probes.is_safe(candidate, workload):
                reason = f"breaks the guard on {workload.label}, beside a threshold"
                finalist = Finalist(self._space.named(candidate), "failed", reason)
                return FinalistResult(finalist, barred=[index])
        return None

    def _sides(self, candidate: Candidate) -> Iterator[Iterator[list[Workload]]]:
        """Inputs on each side of each threshold, and in the untimed gaps that new values cover."""
        space, ends = self._space, thresholds(candidate)
        listed = sorted({int(workload.size or 0) for workload in space.workloads})
        for low, end, high in zip([-1, *ends], ends, [*ends[1:], inf], strict=False):
            yield self._resizer.near(end, low + 1, end)
            yield self._resizer.near(end + 1, end + 1, high)
            below = max((size for size in (low + 1, *listed) if size < end), default=end)
            above = min((size for size in listed if end < size <= high), default=end)
            for first, last in ((below, end), (end + 1, above)):
                middle = isqrt(max(first, 1) * last)
                is_new = space.at(candidate, middle) != space.at(space.current, middle)
                if is_new and last > 2 * first:
                    yield self._resizer.near(middle, first, last)
