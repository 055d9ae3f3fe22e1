"""Measure the finalists afresh on every workload. Only these numbers decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tuner.records import Candidate, Failure
from tuner.run.measure import Measurer, Planned, Times
from tuner.verdict.score import Baseline, reaches, score

_MOST_FINALISTS = 3
_PLANNED_AT_ONCE = 64


@dataclass(frozen=True)
class Confirmation:
    winner: Candidate | None
    times: Times  # the winner's, or else the current ones
    objection: str = ""  # why the first finalist did not pass


def confirm(ranked: Sequence[Candidate], measurer: Measurer, base: Baseline) -> Confirmation:
    """The first of `ranked` that gains enough and stays inside the guard."""
    objections: list[str] = []
    for planned in _finalists(ranked, measurer, base):
        [times] = measurer.times([planned])
        if isinstance(times, Failure):
            objections.append(f"failed when it was measured again ({times})")
        elif objection := _objection(times, measurer, base):
            objections.append(objection)
        else:
            return Confirmation(planned.candidate, times)
        if len(objections) == _MOST_FINALISTS:
            break
    return Confirmation(None, base.times, next(iter(objections), ""))


def _finalists(
    ranked: Sequence[Candidate], measurer: Measurer, base: Baseline
) -> Iterator[Planned]:
    """Neighbours share plans, so one that an earlier finalist has settled takes no place."""
    for start in range(0, len(ranked), _PLANNED_AT_ONCE):
        for planned in measurer.plan(ranked[start : start + _PLANNED_AT_ONCE]):
            if isinstance(planned, Failure):
                continue
            known = measurer.known(planned)
            too_slow = any(t and t > limit for t, limit in zip(known, base.limits, strict=True))
            if planned.candidate == ranked[0] or (None in known and not too_slow):
                yield planned


def _objection(times: Times, measurer: Measurer, base: Baseline) -> str:
    space, result = measurer.space, score(base, times)
    if not result.guarded:
        worst = max(range(len(times)), key=lambda n: times[n] / base.limits[n])
        label = space.workloads[measurer.workloads[worst]].label
        return f"breaks the guard on {label} ({times[worst] / base.times[worst] - 1:+.1%} time)"
    if not reaches(result.speedup, space.min_gain):
        return f"gains {result.speedup - 1:.2%}, and min_gain is {space.min_gain * 100:g}%"
    return ""
