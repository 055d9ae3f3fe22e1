"""Measure the finalists afresh on every workload. Only these numbers decide."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log1p
from typing import Protocol

from tuner.confirm.contest import MAX_FINALISTS
from tuner.records import Candidate, Failure, Interval, Planned, Request
from tuner.run.clock import OutOfTime
from tuner.run.measuring.measure import Measurer, Times
from tuner.score import Baseline, reaches, score
from tuner.search.memo import Memo
from tuner.verdict import Finalist


@dataclass(frozen=True)
class Judged:
    """The times are each workload's. They count only if the finalist passed."""

    finalist: Finalist
    before: Times = ()
    after: Times = ()
    intervals: Sequence[Interval] = ()
    pairs: Sequence[int] = ()
    barred: Sequence[int] = ()  # the workloads where its plan cannot pass the guard
    warnings: Sequence[str] = ()
    last: bool = False  # whether there is no point in another finalist


class Judge(Protocol):
    before: Times  # the current candidate's
    exact: bool

    def judge(self, planned: Planned) -> Judged: ...


def confirm(
    ranked: Iterable[tuple[Candidate, float]], measurer: Measurer, judge: Judge, search: Memo
) -> list[Judged]:
    """Judge the finalists in turn, up to the first that passes.

    The plans that the `search` saw only spare some a turn, and prove nothing.
    """
    results: list[Judged] = []
    every = range(len(measurer.space.workloads))
    judged, barred = set[Hashable](), set[Hashable]()
    for planned, gain in _planned(ranked, measurer):
        # Neighbours share plans, so one that an earlier finalist has settled takes no place.
        keys = tuple(search.owner(planned, index) for index in every)
        if keys in judged or barred.intersection(keys):
            continue
        if results and not judge.exact and gain < log1p(measurer.space.min_gain):
            continue  # the search flatters, and even it saw too little
        results.append(result := _judged(planned, measurer, judge))
        if result.finalist.outcome == "passed" or result.last or len(results) == MAX_FINALISTS:
            break
        barred.update(keys[index] for index in result.barred)
        if result.finalist.speedup is not None:  # a failed build or run says nothing of its plans
            judged.add(keys)
    return results


def _judged(planned: Planned, measurer: Measurer, judge: Judge) -> Judged:
    values = measurer.space.named(planned.candidate)
    try:
        result = judge.judge(planned)
        # A shared plan vouches for a time, but not that this build runs and is right.
        failure = result.finalist.outcome == "passed" and run_untried(planned, measurer, False)
    except OutOfTime:
        return out_of_time(values)
    return Judged(Finalist(values, "failed", failed_again(failure))) if failure else result


def run_untried(planned: Planned, measurer: Measurer, keep: bool) -> Failure | None:
    """Run it once on each workload that it has not met in confirmation."""
    tried = {n for each, n in measurer.memo.history if each.candidate == planned.candidate}
    rest = [[Request(planned, n)] for n in range(len(measurer.space.workloads)) if n not in tried]
    failures = (each for [each] in measurer.take(rest, keep) if isinstance(each, Failure))
    return next((each for each in failures if each.kind != "spent"), None)


def _planned(
    ranked: Iterable[tuple[Candidate, float]], measurer: Measurer
) -> Iterator[tuple[Planned, float]]:
    """The search has planned them all, so one at a time costs nothing."""
    for candidate, gain in ranked:
        if isinstance(planned := measurer.plan([candidate])[0], Planned):
            yield planned, gain


class ExactJudge:
    """One measurement of each workload is the whole truth."""

    exact = True

    def __init__(self, measurer: Measurer, base: Baseline) -> None:
        self._measurer, self._base, self.before = measurer, base, base.times

    def judge(self, planned: Planned) -> Judged:
        space, base = self._measurer.space, self._base
        values = space.named(planned.candidate)
        [times] = self._measurer.times([planned])
        if isinstance(times, Failure):
            return Judged(Finalist(values, "failed", failed_again(times)))
        speedup = score(base, times).speedup
        broken = [n for n, time in enumerate(times) if time > base.limits[n]]
        if broken:
            worst = max(broken, key=lambda n: times[n] / base.limits[n])
            reason = breaks_guard(space.workloads[worst].label, times[worst] / base.times[worst])
        elif not reaches(speedup, space.min_gain):
            reason = gains_too_little(speedup, space.min_gain)
        else:
            finalist = Finalist(values, "passed", PASSES, speedup, (speedup, speedup))
            intervals = [(now / time,) * 2 for now, time in zip(base.times, times, strict=True)]
            return Judged(finalist, base.times, times, intervals, [0] * len(times))
        return Judged(
            Finalist(values, "failed", reason, speedup, (speedup, speedup)), barred=broken
        )


PASSES = "gains enough, and no workload breaks the guard"


def out_of_time(values: Mapping[str, int]) -> Judged:
    return Judged(Finalist(values, "unsettled", "is not settled: the time ran out"), last=True)


def failed_again(failure: Failure) -> str:
    return f"failed when it was measured again ({failure})"


def breaks_guard(label: str, ratio: float) -> str:
    return f"breaks the guard on {label} ({ratio - 1:+.1%} time)"


def gains_too_little(speedup: float, min_gain: float) -> str:
    gain = f"{speedup - 1:.2%}"
    if gain == f"{min_gain:.2%}" and speedup - 1 < min_gain:  # rounded, it would seem enough
        gain = f"just under {gain}"
    return f"gains {gain}, and min_gain is {min_gain * 100:g}%"
