"""What a finalist's plan at one unlisted input comes to: a fault, or a modelled time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tuner.confirm.unlisted.forms import works
from tuner.confirm.unlisted.plans import Outcome, UnlistedPlans
from tuner.confirm.unlisted.sweeps import Point, Sweep
from tuner.cost.calibration import Calibrated
from tuner.errors import InputError
from tuner.measure.problem import Problem
from tuner.plan.planner import Tiling
from tuner.records import Candidate, Failure, Work, Workload, planned_metric, socs_of
from tuner.score import guard_limits
from tuner.store.calibrations import calibrated


class Finding(NamedTuple):
    """At an input that current handles. With no `ratio`, there is no modelled time."""

    fault: str | None = None  # what the finalist does there that current does not
    ratio: float | None = None
    excess: float = 0  # the modelled time over its limit; above 1, the guard is broken
    changed: bool = True  # whether it runs otherwise than current
    unchecked: str | None = None  # why its kernel was not counted
    calls: int = 0  # of a core, which is what a count costs
    decides: bool = False  # whether the model has the last word there

    @property
    def fails(self) -> bool:
        return bool(self.fault) or (self.decides and self.excess > 1)


class Assessor:
    def __init__(self, problem: Problem, plans: UnlistedPlans) -> None:
        self._problem, self._space, self._plans = problem, problem.space, plans
        self._models: dict[tuple[str | None, str | None], Calibrated | None] = {}
        self._moved: dict[Sweep, Sweep] = {}

    def findings(self, candidate: Candidate, points: Sequence[Point]) -> dict[Point, Finding]:
        """It leaves out the points that current refuses or is unsafe on."""
        found, socs = self._findings(candidate, points), socs_of(self._space.workloads)
        if not self._space.absent_socs:
            return found
        # No device times those, so the model decides there. A loss that it also sees on the
        # measured SoC is for that SoC's devices to judge.
        slower = [p for p, own in found.items() if own.excess > 1 and not own.decides]
        moved = {p: self._on_measured_soc(p) for p in slower if p.sweep.base.soc not in socs}
        here = self._findings(candidate, [*moved.values()])
        for point, own in moved.items():
            shared = max((here[own].ratio or 1) if own in here else 1, 1)
            found[point] = found[point]._replace(decides=found[point].excess > shared)
        return found

    def _on_measured_soc(self, point: Point) -> Point:
        if (sweep := point.sweep) not in self._moved:
            measured = self._space.workloads[0]
            base = replace(sweep.base, soc=measured.soc, platform=measured.platform)
            self._moved[sweep] = replace(sweep, base=base)
        return Point(self._moved[sweep], point.length)

    def _findings(self, candidate: Candidate, points: Sequence[Point]) -> dict[Point, Finding]:
        space, plans = self._space, self._plans
        current = dict(zip(points, plans.of(space.current, points, True), strict=True))
        sound = {p: now for p, now in current.items() if isinstance(now, Tiling) and works(now)}
        sides = (plans.of(side, [*sound], True) for side in (self._problem.original, candidate))
        return {
            point: self._finding(point, first, now, new)
            for (point, now), first, new in zip(sound.items(), *sides, strict=True)
        }

    def model(self, workload: Workload) -> Calibrated | None:
        if not workload.other_op and workload.soc in self._problem.models:
            return self._problem.models[workload.soc]  # which nights may have refined
        if (key := (workload.soc, workload.other_op)) not in self._models:
            assert self._space.op is not None
            try:
                model = calibrated(
                    workload.soc,
                    workload.platform,
                    self._space.op.op_of(workload.fields).kernel_key,
                )
            except InputError:
                model = None
            self._models[key] = model
        return self._models[key]

    def _finding(self, point: Point, first: Outcome, now: Tiling, new: Outcome) -> Finding:
        if isinstance(new, Failure) and not new.is_fault:
            return Finding(unchecked="another plan took too long")
        if fault := fault_of(new) or self._lost_metric(first, now, new):
            return Finding(fault)
        assert isinstance(new, Tiling)
        changed, model = (
            (now.fields, now.work) != (new.fields, new.work),
            self.model(point.sweep.base),
        )
        # No back end but the model times the other operators of a shared constant.
        decides = self._problem.is_modelled or bool(point.sweep.base.other_op)
        if now.work is None or new.work is None:
            cause = new.uncounted or now.uncounted
            # One side of a threshold may have no modelled time, and nothing then vouches for it.
            if model and decides and (now.work or new.work):
                return Finding(f"changes the plan of {{}}, which has no modelled time: {cause}")
            return Finding(unchecked=cause)
        calls = max(calls_of(now.work), calls_of(new.work))
        if model is None:
            return Finding(changed=changed, calls=calls)
        earlier = first.work if isinstance(first, Tiling) and works(first) else None
        then, before, after = map(model.time_us, (earlier or now.work, now.work, new.work))
        limit = float(guard_limits(np.array(before), np.array(then), self._space.max_slowdown))
        return Finding(
            None, after / before, round(after / limit, 12), changed, None, calls, decides
        )

    def _lost_metric(self, first: Outcome, now: Tiling, new: Outcome) -> str | None:
        for metric in self._space.metrics:
            then, before, after = (
                planned_metric(side.fields, metric.name) if isinstance(side, Tiling) else None
                for side in (first, now, new)
            )
            if before is None or after is None:
                continue
            if metric.excess(after, before, before if then is None else then) > 0:
                return f"breaks the guard on {{}}: {metric.name} goes from {before:g} to {after:g}"
        return None


def fault_of(outcome: Outcome) -> str | None:
    """In words, with `{}` for the input."""
    if isinstance(outcome, Tiling):
        return outcome.unsafe and f"is unsafe on {{}}: {outcome.unsafe}"
    if outcome.kind == "refused":
        return f"is refused on {{}}: {outcome.cause}"
    return f"fails on {{}}: {outcome}" if outcome.is_fault else None


def calls_of(work: Work) -> int:
    return int(work.transfers + work.vector_calls + work.scalar_reads + work.scalar_accesses)
