"""On a device: the paired guard, at the few unlisted sizes that look worst."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import inf, log
from typing import NamedTuple

from tuner.confirm.finalists import FinalistResult, failed
from tuner.confirm.hypotheses import GUARD_ALPHA, Requirements
from tuner.confirm.paired import PairedConfirmer
from tuner.confirm.unlisted.findings import Assessor, Finding
from tuner.confirm.unlisted.plans import Outcome, UnlistedPlans
from tuner.confirm.unlisted.survey import Survey
from tuner.confirm.unlisted.sweeps import Point, labelled
from tuner.measure.baseline import measure_baseline
from tuner.measure.checks import CurrentFails
from tuner.measure.evaluator import Evaluator
from tuner.plan.planner import Tiling
from tuner.records import Candidate, Failure, Workload
from tuner.verdict.candidates import Finalist
from tuner.verdict.workloads import UnlistedCheck

_MEASURED, _MAX_TRIED = 3, 8  # sizes of one finalist; and those on which current is tried for them
_NO_GAIN_NEEDED = 1e-9 - 1  # as a `min_gain`
_APART = 4  # the ratio of sizes from which two points of one form tell different things


class _Refuted(NamedTuple):
    point: Point
    plan: Outcome
    excess: float  # on the model


class DeviceCheck:
    """It remembers where finalists have failed, and at which sizes current runs."""

    def __init__(
        self,
        evaluator: Evaluator,
        requirements: Requirements,
        seed: int,
        plans: UnlistedPlans,
        assessor: Assessor,
    ) -> None:
        self._evaluator, self._space = evaluator, evaluator.problem.space
        self._requirements = requirements
        self._seed, self._plans, self._assessor = seed, plans, assessor
        self._refuted: list[_Refuted] = []
        self._runs: dict[Point, bool] = {}
        self.failed = 0  # finalists

    def rules_out(self, candidate: Candidate) -> bool:
        """It has a plan that failed, or is no better where the device bore the model out."""
        for point, plan, excess in self._refuted:
            same = self._plans.of(candidate, [point], counted=True) == [plan]
            own = self._assessor.findings(candidate, [point])[point]
            if (same and self._space.use_cache) or 1 < excess <= own.excess:
                return True
        return False

    def result(self, candidate: Candidate, survey: Survey) -> FinalistResult | None:
        """None if no size can be measured, or need be."""
        space = self._space
        if space.reference:
            return None
        if not (points := dict(islice(self._measurable(candidate, survey), _MEASURED))):
            return None
        inputs = [labelled(space, point) for point in points]
        workloads = [replace(w, label=f"the unlisted {w.label}") for w in inputs]
        result = guarded_on(self._evaluator, workloads, candidate, self._requirements, self._seed)
        if result.passed:
            times = zip(result.before, result.after, strict=True)
            ratios = [new / now if now else 1 for now, new in times] or [1]
            worst = inputs[ratios.index(max(ratios))].label
            check = UnlistedCheck(len(survey.findings), len(points), max(ratios), worst)
            return replace(result, unlisted=check)
        self.failed += 1
        refuted = refuted_workloads(result, workloads)
        for workload, (point, finding) in zip(workloads, points.items(), strict=True):
            if workload in refuted:
                [plan] = self._plans.of(candidate, [point], counted=True)
                self._refuted.append(_Refuted(point, plan, finding.excess))
        return FinalistResult(
            result.finalist,
            last=result.last,
            failed_elsewhere=True,
            refuted_on=refuted,
            fault=result.fault,
        )

    def _measurable(self, candidate: Candidate, survey: Survey) -> Iterator[tuple[Point, Finding]]:
        """The worst first. A size may not fit the device, or the program may not take it."""
        space, backend = self._space, self._evaluator.problem.backend
        here, runs = {workload.soc for workload in space.workloads}, set[Hashable]()
        if not backend.capabilities.builds:
            return
        every = range(len(space.workloads))
        listed = (space.tilings(side, every) for side in (space.current, candidate))
        earlier = self._assessor.findings(candidate, [each.point for each in self._refuted[-1:]])
        for point in [*earlier, *_worst_looking(survey, here, {*map(_form_of, *listed)})]:
            workload, finding = point.workload, earlier.get(point) or survey.findings[point]
            if not finding.changed:
                continue
            run = backend.new_run(workload)
            if run is None or (workload.soc, run) in runs:
                continue
            if not self._plans.allows(candidate, point):
                continue
            if len(runs) == _MAX_TRIED:
                return
            runs.add((workload.soc, run))
            if point not in self._runs:
                self._runs[point] = self._evaluator.current_runs_on(labelled(space, point))
            if self._runs[point]:
                yield point, finding


def guarded_on(
    evaluator: Evaluator,
    workloads: Sequence[Workload],
    candidate: Candidate,
    requirements: Requirements,
    seed: int,
) -> FinalistResult:
    """Confirmation on unlisted workloads, which asks for no gain."""
    problem, values = evaluator.problem, evaluator.problem.space.named(candidate)
    own = evaluator.on(replace(problem.space, workloads=tuple(workloads), min_gain=inf))
    if isinstance(planned := own.problem.plans.get(candidate), Failure):
        return failed(values, planned)
    weights, times, working = [1] * len(workloads), (0.0,) * len(workloads), list[int]()
    wanted = replace(requirements, weights=weights, min_gain=_NO_GAIN_NEEDED, alpha=GUARD_ALPHA)
    try:
        if evaluator.cache.has_printed_plans or problem.original != problem.space.current:
            base, working = measure_baseline(own, own.problem.all_workloads, warn=False)
            times = base.times
        coins = f"{seed} unlisted {candidate}"
        result = PairedConfirmer(own, wanted, times, working, coins, own.cache, {}).confirm(
            planned
        )
    except CurrentFails as error:
        reason = f"could not be confirmed: the current constants failed ({error.failure})"
        return FinalistResult(Finalist(values, "unsettled", reason), last=True)
    finalist = replace(result.finalist, speedup=None, interval=(None, None))
    if result.finalist.interval == (1, 1):  # the runs print the current plan
        finalist = replace(finalist, outcome="passed")
    return replace(result, finalist=finalist)


def refuted_workloads(result: FinalistResult, workloads: Sequence[Workload]) -> list[Workload]:
    """Those on which it broke the guard or failed."""
    reason = result.finalist.reason
    return [w for n, w in enumerate(workloads) if n in result.barred or f"{w.label}:" in reason]


def _worst_looking(
    survey: Survey, socs: Collection[str | None], listed_forms: Collection[Hashable]
) -> list[Point]:
    """Those where the plans differ. Points like an earlier one go last.

    The model may miss what a device does. So after the model's worst comes the worst of a form
    that no listed workload has shown.
    """
    findings, sides = survey.findings, survey.scan.sides
    changed = [point for point, own in findings.items() if own.changed and point in sides]
    changed = [p for p in changed if p.sweep.base.soc in socs and not p.sweep.base.other_op]
    forms = {point: _form_of(*sides[point]) for point in changed}
    changed.sort(key=lambda p: (-(findings[p].excess or 1 + _blocks_moved(*sides[p])), p.size))
    novel = [point for point in changed if forms[point] not in listed_forms]
    first: list[Point] = []
    for point in dict.fromkeys([*changed[:1], *novel[:1], *changed]):
        alike = (other for other in first if forms[other] == forms[point])
        if all(abs(log(max(point.size, 1) / max(o.size, 1))) > log(_APART) for o in alike):
            first.append(point)
    return [*dict.fromkeys([*first, *changed])]


def _form_of(now: Outcome, new: Outcome) -> Hashable:
    """Their tiling keys, and the fields in which two plans differ."""
    if not (isinstance(now, Tiling) and isinstance(new, Tiling)):
        return None
    names = (name for name, value in now.fields.items() if new.fields.get(name) != value)
    return repr(now.fields.get("tiling_key")), repr(new.fields.get("tiling_key")), *names


def _blocks_moved(*sides: Outcome) -> float:
    """With no modelled time, the best hint at a slowdown."""
    one, other = (s.fields.get("block_dim") if isinstance(s, Tiling) else 1 for s in sides)
    return abs(log(one / other)) if one and other else 0
