"""Measure what every candidate is held against."""

import logging

from tuner.errors import InputError
from tuner.records import Candidate, Failure, Planned, Request
from tuner.run.measuring.measure import Measurer
from tuner.run.measuring.readings import current_fails
from tuner.score import Baseline, baseline

_log = logging.getLogger(__name__)


def measure_baseline(
    measurer: Measurer, original: Candidate, warn: bool = True
) -> tuple[Baseline, list[int]]:
    """`original` holds the values from before the first tuning.

    Also returns the workloads on which those still work. On the others, only current is the limit.
    """
    space, workloads = measurer.space, measurer.workloads
    _, first = both = measurer.plan([space.current, original])
    results = measurer.times(both)
    if results and isinstance(results[0], Failure):
        raise current_fails(space, results[0])
    if len(results) < 2:
        also = " and those from before the first tuning" * (original != space.current)
        raise InputError(
            f"{space.file}: the budget of measurements does not cover the current constants"
            f"{also}; allow {len(workloads) * len({space.current, original})} or more"
        )
    current, failure = results
    assert not isinstance(current, Failure)
    if isinstance(failure, Failure):
        if warn:
            _log.warning(
                "%s: where the values from before the first tuning now fail, the guard holds "
                "against the current ones alone: %s",
                space.name,
                failure,
            )
        if isinstance(first, Planned) and failure.kind != "build":
            _, *rest = (index for index in workloads if not measurer.memo.times(first, index))
            measurer.take(
                [[Request(first, n)] for n in rest[: int(min(measurer.room, len(rest)))]]
            )

    known = measurer.known(first) if isinstance(first, Planned) else [None] * len(workloads)
    before = [time or now for time, now in zip(known, current, strict=True)]
    weights = [space.workloads[index].weight for index in workloads]
    limited = [index for index, time in zip(workloads, known, strict=True) if time]
    return baseline(weights, current, before, space.max_slowdown), limited
