"""The search loop: ask a batch, measure it, and tell the results in order."""

import time
from collections.abc import Callable

from tuner.records import Failure, Trial
from tuner.run.measure import Measurer
from tuner.search.study import Search
from tuner.verdict.score import Baseline, score


def explore(
    search: Search,
    measurer: Measurer,
    base: Baseline,
    most_trials: int,
    deadline: float,
    progress: Callable[[int], None],
) -> list[Trial]:
    trials: list[Trial] = []
    size = 1
    while batch := search.ask(min(size, most_trials - len(trials))):
        results = measurer.times(measurer.plan(batch))
        for candidate, times in zip(batch, results, strict=False):
            outcome = times if isinstance(times, Failure) else score(base, times)
            trials.append(Trial(candidate, outcome))
            search.tell(trials[-1])
        progress(len(trials))
        if len(results) < len(batch) or time.monotonic() >= deadline:
            break
        # Batches start small, so that none can run far past a near deadline.
        size = min(2 * size, search.batch_size)
    return trials
