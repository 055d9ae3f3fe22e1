"""On the model, a finalist must hold on every plausible calibration, not only the one in use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import exp

from tuner.backends.model import model_key
from tuner.confirm.finalists import PASSES, FinalistResult, breaks_guard, gain_text
from tuner.confirm.uncertainty import PlausibleModels, Robustness, WorkloadChange
from tuner.cost.terms import term_text
from tuner.measure.problem import Problem, TimeBudget
from tuner.records import Candidate, Work
from tuner.score import meets_min_gain
from tuner.search.strategy import Ranking
from tuner.verdict.candidates import Finalist

_WorksByWorkload = dict[int, set[Work | None]]


class RobustnessCheck:
    """Orders and filters modelled finalists by whether they survive model uncertainty."""

    def __init__(self, problem: Problem, time: TimeBudget) -> None:
        self._problem, self._space, self._time = problem, problem.space, time
        self._models = PlausibleModels(
            problem.models, self._space.min_gain, self._space.max_slowdown
        )
        # Plans can differ in ways that the model does not see, and then fail alike.
        self._risky: _WorksByWorkload = {}  # may break the guard on some calibration
        self._refuted: _WorksByWorkload = {}  # a finalist failed with it

    def robust_first(self, ranking: Ranking) -> Iterator[tuple[Candidate, float]]:
        """Reorder a ranking, as the model's best often sits at the guard's very edge.

        It is lazy, so it passes over those that the finalists so far have refuted.
        """
        rest, every = [], self._problem.all_workloads
        for candidate, gain in ranking:
            if (
                meets_min_gain(round(exp(gain), 12), self._space.min_gain)
                and not self._has_any(candidate, self._refuted, every)
                and self.if_robust(candidate, self._problem.searched_workloads)
            ):
                yield candidate, gain
            else:
                rest.append((candidate, gain))
        yield from (entry for entry in rest if not self._has_any(entry[0], self._refuted, every))

    def if_robust(self, candidate: Candidate, workloads: Sequence[int]) -> Robustness | None:
        if not self._time.has_time_for(0) or self._has_any(candidate, self._risky, workloads):
            return None
        found = self._assess(candidate, workloads)
        return found if found and found.robust else None

    def keeps_guard(self, candidate: Candidate, workload: int) -> bool:
        found = self._assess(candidate, [workload])
        return found is not None and not found.broken

    def apply(self, candidate: Candidate, result: FinalistResult) -> FinalistResult:
        """Fail a result that passed on the calibration in use, but not on all plausible."""
        if result.passed and (found := self._assess(candidate, self._problem.all_workloads)):
            finalist = replace(self._finalist(candidate, found), speedup=result.finalist.speedup)
            result = replace(
                result, finalist=finalist, intervals=found.intervals, barred=found.broken
            )
        works = self._problem.plans.works(candidate, result.barred)
        for index, work in zip(result.barred, works, strict=True):
            self._refuted.setdefault(index, set()).add(work)
        return result

    def passed_over(self, best: Candidate, finalists: Sequence[Finalist]) -> Finalist | None:
        """The model's best, if its uncertainty put others first. It is worth measuring."""
        if any(finalist.values == self._space.named(best) for finalist in finalists):
            return None
        chosen = max((f.speedup or 1 for f in finalists if f.outcome == "passed"), default=1)
        found = self._assess(best, self._problem.all_workloads)
        worth_it = found and not found.robust and found.speedup > chosen
        return self._finalist(best, found) if found and worth_it else None

    def _assess(self, candidate: Candidate, workloads: Sequence[int]) -> Robustness | None:
        """A candidate's robustness, or None if it lacks a safe plan for a workload."""
        problem, changes = self._problem, []
        sides = problem.original, self._space.current, candidate
        works = (problem.plans.works(side, workloads) for side in sides)
        lone = problem.plans.lone_tiles(candidate, workloads)
        for index, first, now, new, is_lone in zip(workloads, *works, lone, strict=True):
            if now is None or new is None:
                return None
            workload = self._space.workloads[index]
            key = model_key(problem.models, workload)
            changes.append(WorkloadChange(key, workload.weight, first or now, now, new, is_lone))
        found = self._models.assess(changes)
        for position in found.broken:
            self._risky.setdefault(workloads[position], set()).add(changes[position].new)
        return found

    def _has_any(
        self, candidate: Candidate, known: _WorksByWorkload, workloads: Sequence[int]
    ) -> bool:
        indices = [index for index in workloads if index in known]
        works = self._problem.plans.works(candidate, indices)
        return any(work in known[index] for index, work in zip(indices, works, strict=True))

    def _finalist(self, candidate: Candidate, found: Robustness) -> Finalist:
        return Finalist(
            values=self._space.named(candidate),
            outcome="passed" if found.robust else "failed",
            reason=self._reason(found),
            speedup=found.speedup,
            interval=found.interval,
            doubt=found.uncertainty,
        )

    def _reason(self, found: Robustness) -> str:
        if found.robust:
            return f"{PASSES}, on every plausible calibration"
        trouble = gain_text(found.interval[0])
        if found.broken:
            worst = found.broken[0]
            trouble = breaks_guard(self._space, worst, 1 / found.intervals[worst][0])
        reason = f"{gain_text(found.speedup)}, but on a plausible calibration {trouble}"
        if term := found.uncertainty.hangs_on:
            reason += f"; that depends most on {term_text(term, found.uncertainty.unmeasured)}"
        return reason
