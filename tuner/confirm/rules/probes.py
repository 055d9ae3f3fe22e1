"""Try single values at sizes that are not listed, to learn where a rule may use them."""

from dataclasses import replace
from math import log, log1p, sqrt
from statistics import median

from tuner.confirm.unlisted.findings import Assessor
from tuner.confirm.unlisted.plans import UnlistedPlans
from tuner.confirm.unlisted.sweeps import point_of
from tuner.measure.checks import CurrentFails
from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard
from tuner.records import Candidate, Failure, Planned, Request, Workload, socs_of

_MAX_PAIRS, _ERRORS = 9, 2


class Probes:
    """Its noisy times only steer the choice of a rule. Any method may raise `OutOfTime`."""

    def __init__(self, evaluator: Evaluator, noise: float) -> None:
        problem = self._problem = evaluator.problem
        self._evaluator, self._space, self._noise = evaluator, problem.space, noise
        plans = UnlistedPlans(problem, evaluator.time) if problem.space.op else None
        self._assessor = plans and Assessor(problem, plans)
        self._timed: dict[str, bool] = {}
        self.measured = 0  # the answers that took device time
        self.faulty: set[Candidate] = set()  # wrong or crashed, and so to be trusted at no size

    def can_time(self, workload: Workload) -> bool:
        """Whether the back end takes it, and the current constants work on it."""
        if (key := repr(workload)) not in self._timed:
            self._timed[key] = self._runs(workload)
        return self._timed[key]

    def is_safe(self, candidate: Candidate, workload: Workload) -> bool:
        """As far as plans show, and times where there are any."""
        if self._assessor:
            findings = self._assessor.findings(candidate, [point_of(workload)])
            if any(finding.fails for finding in findings.values()):
                return False
            if self._problem.is_modelled or not any(f.changed for f in findings.values()):
                return True
        return not self.can_time(workload) or self._is_fast_enough(candidate, workload)

    def _runs(self, workload: Workload) -> bool:
        problem, space = self._problem, self._space
        if self._assessor:
            findings = self._assessor.findings(space.current, [point_of(workload)])
            if problem.is_modelled or not findings:
                return any(finding.ratio for finding in findings.values())
        is_here = workload.soc in (socs_of(space.workloads) or [None])
        if not is_here or problem.backend.new_run(workload) is None:
            return False
        return self._evaluator.current_runs_on(workload)

    def _is_fast_enough(self, candidate: Candidate, workload: Workload) -> bool:
        """Within half the guard, as confirmation needs the other half for its noise."""
        self.measured += 1
        own = self._evaluator.on(replace(self._space, workloads=(workload,)), same_builds=True)
        if not isinstance(planned := own.problem.plans.get(candidate), Planned):
            return False
        own.keep_builds([candidate])
        limit, losses = log1p(self._space.max_slowdown) / 2, list[float]()
        while len(losses) < _MAX_PAIRS:
            order = -1 if len(losses) % 2 else 1
            try:
                [times] = own.measure(
                    [[Request(own.problem.current, 0), Request(planned, 0)][::order]]
                )
            except CurrentFails:
                return False
            match times[::order]:
                case [now, new] if not isinstance(now, Failure) and not isinstance(new, Failure):
                    losses.append(log(new / now))
                case _:
                    self.faulty |= {
                        c for c, fault in own.faults.items() if fault.kind != "timeout"
                    }
                    return False
            # One slow run may be a hiccup.
            is_clear = abs(median(losses) - limit) > _ERRORS * self._noise * sqrt(2 / len(losses))
            if is_clear and (len(losses) > 2 or not self._noise or max(losses) < limit):
                break
        return median(losses) <= limit and not MetricGuard(own.problem, own.cache).is_broken(
            planned, [0]
        )
