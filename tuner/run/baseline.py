"""Measure what every candidate is held against."""

import logging

from tuner.errors import InputError
from tuner.records import Candidate, Failure
from tuner.run.measure import Measurer, current_fails
from tuner.verdict.score import Baseline, baseline

_log = logging.getLogger(__name__)


def measure_baseline(measurer: Measurer, original: Candidate) -> tuple[Baseline, Candidate]:
    """`original` holds the values from before the first tuning.

    They are returned, or the current ones in their place if they no longer work.
    """
    space = measurer.space
    results = measurer.times(measurer.plan([space.current, original]))
    if results and isinstance(results[0], Failure):
        raise current_fails(space, results[0])
    if len(results) < 2:
        raise InputError(
            f"{space.file}: the budget of measurements does not cover the current constants; "
            f"allow {len(measurer.workloads) * len({space.current, original})} or more"
        )
    current, before = results
    assert not isinstance(current, Failure)
    if isinstance(before, Failure):
        _log.warning(
            "%s: the values from before the first tuning now fail, so the guard holds against "
            "the current ones alone: %s",
            space.name,
            before,
        )
        before, original = current, space.current
    weights = [space.workloads[index].weight for index in measurer.workloads]
    return baseline(weights, current, before, space.max_slowdown), original
