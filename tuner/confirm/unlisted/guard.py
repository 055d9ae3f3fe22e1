"""Whether a finalist holds at what is not listed, and what its failure says of later ones."""

from dataclasses import replace
from functools import cached_property

from tuner import socs
from tuner.confirm.finalists import FinalistResult, guard_text
from tuner.confirm.hypotheses import Requirements
from tuner.confirm.unlisted.findings import Assessor, Finding, calls_of
from tuner.confirm.unlisted.forms import works
from tuner.confirm.unlisted.measuring import DeviceCheck
from tuner.confirm.unlisted.plans import UnlistedPlans
from tuner.confirm.unlisted.survey import Survey
from tuner.confirm.unlisted.sweeps import (
    Point,
    Sweep,
    labelled,
    moved_workloads,
    on_soc,
    other_socs,
    point_of,
    sweeps_of,
)
from tuner.confirm.unlisted.unchecked import unchecked
from tuner.errors import InputError
from tuner.measure.evaluator import Evaluator
from tuner.records import Candidate, Failure
from tuner.verdict.candidates import Finalist
from tuner.verdict.workloads import UnlistedCheck

_MAX_FAILED, _MAX_FAILED_ON_DEVICE = 40, 8


class UnlistedGuard:
    """For the finalists of one run, whose space has an op. Any method may raise `OutOfTime`."""

    def __init__(self, evaluator: Evaluator, requirements: Requirements, seed: int) -> None:
        problem = self._problem = evaluator.problem
        self._space, self._plans = problem.space, UnlistedPlans(problem, evaluator.time)
        self._assessor = Assessor(problem, self._plans)
        self._device = DeviceCheck(evaluator, requirements, seed, self._plans, self._assessor)
        self._counterexamples: list[Point] = []
        self._unbuilt: dict[str, str] = {}  # by SoC: why it gives no plans
        self._last: tuple[Candidate, Survey] | None = None
        self._measured: dict[Candidate, FinalistResult | None] = {}
        self._failed = 0

    @property
    def is_spent(self) -> bool:
        """Whether so many have failed, each in a new way, that no more should be checked."""
        return self._failed >= _MAX_FAILED or self._device.failed >= _MAX_FAILED_ON_DEVICE

    def rules_out(self, candidate: Candidate) -> bool:
        """Whether it fails where an earlier finalist did. That takes only a few plans."""
        found = self._assessor.findings(candidate, self._counterexamples)
        return any(own.fails for own in found.values()) or self._device.rules_out(candidate)

    def before(self, candidate: Candidate) -> FinalistResult | None:
        """Its failure, as far as that is cheaper to find than one on the listed workloads."""
        if self._problem.backend.exact:
            return None
        if failure := self._failure(candidate):
            return failure
        # After one has failed on the device, its neighbours are likely to.
        measured = self._on_device(candidate) if self._device.failed else None
        return replace(measured, unlisted_only=True) if measured and not measured.passed else None

    def after(self, candidate: Candidate, result: FinalistResult) -> FinalistResult:
        """A result that has passed on the listed workloads, with how it fares elsewhere."""
        own = self._failure(candidate) or self._on_device(candidate)
        if own and not own.passed:
            return own.with_gain_of(result)
        survey, changes = self._survey(candidate), self._plans.changes(candidate)
        check = UnlistedCheck(len(survey.findings), 0, *self._modelled_worst(survey))
        warnings = unchecked(self._problem, survey, changes, self._unbuilt, timed=bool(own))
        return replace(
            result,
            unlisted=own.unlisted if own else check if check.planned else None,
            warnings=[*result.warnings, *(own.warnings if own else ()), *warnings],
        )

    @cached_property
    def _inputs(self) -> tuple[list[Point], list[Sweep]]:
        space = self._space
        moved = moved_workloads(space, [*filter(self._builds_for, other_socs(space))])
        singles = [*map(point_of, moved)]
        handled = self._plans.of(space.current, singles)
        singles = [point for point, plan in zip(singles, handled, strict=True) if works(plan)]
        bases = [*space.workloads, *(point.sweep.base for point in singles)]
        return singles, sweeps_of(space, bases)

    def _builds_for(self, soc: str) -> bool:
        platform = socs.platform_of(soc)
        if any(socs.platform_of(other)["family"] == platform["family"] for other in self._unbuilt):
            return False
        points = [*map(point_of, on_soc(self._space, soc, platform))]
        try:
            plans = self._plans.of(self._space.current, points)
        except InputError as error:
            self._unbuilt[soc] = str(error)
            return False
        failures = [plan for plan in plans if isinstance(plan, Failure) and plan.kind != "refused"]
        if failures and not any(map(works, plans)):
            self._unbuilt[soc] = failures[0].cause
        return soc not in self._unbuilt

    def _survey(self, candidate: Candidate) -> Survey:
        if not (self._last and self._last[0] == candidate):
            listed = self._problem.plans.works(self._space.current, self._problem.all_workloads)
            calls = max((calls_of(work) for work in listed if work), default=0)
            survey = Survey(self._space, self._plans, self._assessor, candidate, calls)
            survey.run(*self._inputs)
            self._last = candidate, survey
        return self._last[1]

    def _on_device(self, candidate: Candidate) -> FinalistResult | None:
        if candidate not in self._measured:
            self._measured[candidate] = self._device.result(candidate, self._survey(candidate))
        return self._measured[candidate]

    def _failure(self, candidate: Candidate) -> FinalistResult | None:
        if not (survey := self._survey(candidate)).failures:
            return None
        self._failed += 1
        found = survey.counterexamples()
        self._counterexamples = [*dict.fromkeys([*self._counterexamples, *found])]
        reason = self._reason(found[0], survey.findings[found[0]])
        finalist = Finalist(self._space.named(candidate), "failed", reason)
        inputs = [labelled(self._space, point) for point in found]
        return FinalistResult(
            finalist, failed_elsewhere=True, unlisted_only=True, refuted_on=inputs
        )

    def _reason(self, point: Point, finding: Finding) -> str:
        where = f"the unlisted {labelled(self._space, point).label}"
        if finding.fault:
            return finding.fault.replace("{}", where, 1)
        assert finding.ratio is not None
        first = " than before the first tuning" * (finding.ratio <= 1 + self._space.max_slowdown)
        limit = guard_text(self._space) + first
        return f"breaks the guard on {where} ({finding.ratio - 1:+.1%} modelled time): {limit}"

    def _modelled_worst(self, survey: Survey) -> tuple[float | None, str | None]:
        ratios = {point: own.ratio for point, own in survey.findings.items() if own.ratio}
        if not (ratios and self._problem.is_modelled):
            return None, None
        worst = max(ratios, key=ratios.__getitem__)
        return ratios[worst], labelled(self._space, worst).label
