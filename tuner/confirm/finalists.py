"""How one finalist fares in confirmation, and the confirmer for times that have no noise."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard, Reading
from tuner.measure.wrong import story_of
from tuner.records import (
    Candidate,
    Carried,
    Failure,
    Interval,
    Metric,
    Planned,
    Request,
    Times,
    Workload,
)
from tuner.score import Baseline, meets_min_gain, score
from tuner.space.space import Space
from tuner.values import Values
from tuner.verdict.candidates import Finalist
from tuner.verdict.workloads import MetricChange, UnlistedCheck

PASSES = "gains enough, and keeps every workload within the slowdown limit"

_MAX_RELATIVES, _RETRIALS = 3, 3  # each takes a build


@dataclass(frozen=True)
class FinalistResult:
    """A finalist's outcome, with each workload's times if it passed."""

    finalist: Finalist
    before: Times = ()
    after: Times = ()
    intervals: Sequence[Interval] = ()
    pairs: Sequence[int] = ()
    barred: Sequence[int] = ()  # the workloads where its plan cannot pass the guard
    warnings: Sequence[str] = ()
    last: bool = False  # whether there is no point in another finalist
    builds: int = 1  # of each side
    carried: int = 0  # of its pairs, those from earlier runs
    open_pairs: Carried | None = None  # all of them, if a later run should go on from them
    contributions: Mapping[str, float | None] = field(default_factory=dict)
    put_back: Values = field(default_factory=dict)
    metrics: Mapping[int, Mapping[str, MetricChange]] = field(default_factory=dict)  # by workload
    unlisted: UnlistedCheck | None = None
    failed_elsewhere: bool = False  # at an unlisted input, of which its listed plans say nothing
    unlisted_only: bool = False  # and before any noisy test of its gain, so it uses up no finalist
    refuted_on: Sequence[Workload] = ()  # those inputs
    fault: Failure | None = None  # of a build or a run

    @property
    def passed(self) -> bool:
        return self.finalist.outcome == "passed"

    def with_gain_of(self, listed: "FinalistResult") -> "FinalistResult":
        """A failure at other inputs, with what the same finalist gained on the listed ones."""
        speedup, interval = listed.finalist.speedup, listed.finalist.interval
        finalist = replace(self.finalist, speedup=speedup, interval=interval)
        return replace(self, finalist=finalist, builds=listed.builds)


class Contribution(NamedTuple):
    """What one changed constant adds to a candidate."""

    ratio: float  # the speedup that is lost if it is put back
    needed: bool
    slowdowns: Mapping[int, float] = {}  # by workload: its time is then at least this much longer


class Confirmer(Protocol):
    """Decides on fresh measurements whether one finalist passes."""

    current_times: Times

    def confirm(self, planned: Planned) -> FinalistResult: ...

    def contribution(self, planned: Planned, without: Planned) -> Contribution | None:
        """None if the candidate `without` that constant cannot be timed."""


class ExactConfirmer:
    """The `Confirmer` for times with no noise: one measurement a workload decides."""

    def __init__(self, evaluator: Evaluator, base: Baseline) -> None:
        self._evaluator, self._base, self.current_times = evaluator, base, base.times

    def confirm(self, planned: Planned) -> FinalistResult:
        problem, base = self._evaluator.problem, self._base
        space, values = problem.space, problem.space.named(planned.candidate)
        if isinstance(times := self._evaluator.times(planned, problem.all_workloads), Failure):
            return failed(values, times)
        assert times is not None  # confirmation has no budget
        speedup = score(base, times).speedup
        if broken := [n for n, time in enumerate(times) if time > base.limits[n]]:
            worst = max(broken, key=lambda n: times[n] / base.limits[n])
            reason = breaks_guard(space, worst, times[worst] / base.times[worst])
        elif not meets_min_gain(speedup, space.min_gain):
            reason = gains_too_little(speedup, space.min_gain)
        else:
            finalist = Finalist(values, "passed", PASSES, speedup, (speedup, speedup))
            intervals = [(now / time,) * 2 for now, time in zip(base.times, times, strict=True)]
            result = FinalistResult(finalist, base.times, times, intervals, [0] * len(times))
            return self._with_metrics(planned, result) if space.metrics else result
        finalist = Finalist(values, "failed", reason, speedup, (speedup, speedup))
        return FinalistResult(finalist, barred=broken)

    def contribution(self, planned: Planned, without: Planned) -> Contribution | None:
        every = self._evaluator.problem.all_workloads
        own, other = (self._evaluator.times(side, every) for side in (planned, without))
        if not (isinstance(own, tuple) and isinstance(other, tuple)):
            return None
        whole, part = score(self._base, own), score(self._base, other)
        ratio = whole.speedup / part.speedup
        return Contribution(ratio, needed=ratio > 1 or not part.guarded)

    def _with_metrics(self, planned: Planned, result: FinalistResult) -> FinalistResult:
        """A shared plan vouches for a time, and not for a metric."""
        problem = self._evaluator.problem
        if failure := run_untried(planned, self._evaluator, cached=False):
            return failed(result.finalist.values, failure)
        guard = MetricGuard(problem, self._evaluator.cache)
        return with_metrics(
            problem.space, result, [*guard.readings(planned, problem.all_workloads)]
        )


def with_metrics(
    space: Space,
    result: FinalistResult,
    readings: Sequence[Reading],
    ignored: Collection[Reading] = (),
) -> FinalistResult:
    """A passed result with its metrics. It fails if one not `ignored` is past its limit."""
    if broken := [r for r in readings if r.excess > 0 and r not in ignored]:
        reason = breaks_metric(space, max(broken, key=lambda reading: reading.excess))
        return FinalistResult(replace(result.finalist, outcome="failed", reason=reason))
    changes: dict[int, dict[str, MetricChange]] = {}
    for metric, workload, value, current, _ in readings:
        changes.setdefault(workload, {})[metric.name] = MetricChange(current, value)
    return replace(result, metrics=changes)


def run_untried(planned: Planned, evaluator: Evaluator, cached: bool) -> Failure | None:
    """Run a candidate once on each workload that it has not met in confirmation."""
    tried = {n for other, n in evaluator.cache.history if other.candidate == planned.candidate}
    rest = [[Request(planned, n)] for n in evaluator.problem.all_workloads if n not in tried]
    failures = (last for [last] in evaluator.measure(rest, cached) if isinstance(last, Failure))
    return next((failure for failure in failures if failure.kind != "spent"), None)


def fault_of_a_relative(candidate: Candidate, evaluator: Evaluator) -> Failure | None:
    """A fault that comes and goes in a wrong candidate with this change may be this one's too.

    One that is wrong in every run owes that to the constants in which they differ.
    """
    problem = evaluator.problem
    relatives = [
        r for own in problem.space.pieces(candidate) for r in problem.wrong.relatives(own)
    ]
    for other, wrong in relatives[:_MAX_RELATIVES]:
        plans, workload = problem.space.plans(other), problem.wrong.workload_of(wrong)
        if isinstance(plans, Failure) or workload is None:
            continue
        problem.wrong.on_retrial = other
        try:
            runs = evaluator.measure(
                [[Request(Planned(other, plans), workload)]] * _RETRIALS, False
            )
        finally:
            problem.wrong.on_retrial = None
        if not all(isinstance(outcome, Failure) for [outcome] in runs):
            cause = "it shares a change with a candidate that is wrong only sometimes"
            return Failure("wrong", f"{cause}: {story_of(wrong)}")
    return None


def failed(values: Values, failure: Failure) -> FinalistResult:
    reason = f"failed when it was measured again ({failure})"
    return FinalistResult(Finalist(values, "failed", reason), fault=failure)


def breaks_guard(space: Space, workload: int, ratio: float) -> str:
    where = f"{space.workloads[workload].label} ({ratio - 1:+.1%} time)"
    return f"breaks the guard on {where}: {guard_text(space)}"


def breaks_metric(space: Space, reading: Reading) -> str:
    metric, workload, value, current, _ = reading
    where = f"{space.workloads[workload].label} ({metric.name} from {current:g} to {value:g})"
    first = metric.loss(current, value) <= metric.max_loss
    return (
        f"breaks the guard on {where}: {_limit_text(metric)}"
        + " than before the first tuning" * first
    )


def guard_text(space: Space, metrics: bool = False) -> str:
    limits = map(_limit_text, space.metrics if metrics else ())
    return ", and ".join(
        [f"no workload may be over {space.max_slowdown * 100:g}% slower", *limits]
    )


def _limit_text(metric: Metric) -> str:
    amount = f"over {metric.max_loss * 100:g}%" if metric.max_loss else "any"
    return f"{metric.name} may not be {amount} {'higher' if metric.better == 'lower' else 'lower'}"


def gain_text(speedup: float) -> str:
    return f"gains {speedup - 1:.2%}" if speedup >= 1 else f"is {1 / speedup - 1:.2%} slower"


def gains_too_little(speedup: float, min_gain: float) -> str:
    if speedup < 1:
        return gain_text(speedup)
    gain = f"{speedup - 1:.2%}"
    if gain == f"{min_gain:.2%}" and speedup - 1 < min_gain:  # rounded, it would seem enough
        gain = f"just under {gain}"
    return f"gains {gain}, and min_gain is {min_gain * 100:g}%"
