"""The budget of an operator's search on the model, where no flag gives one.

It counts work and not seconds, so that a seed gives one verdict on any machine and cache.
"""

import logging
import time
from dataclasses import replace

from tuner.measure.problem import Problem, TimeBudget
from tuner.search.coordinate import sweep_size
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions

# Rough seconds of one core.
_BUILD, _COUNT, _PLAN, _TRIAL = 2, 4e-3, 1.5e-4, 1e-2
_AFTER_SWEEP, _MOST = 5, 90  # once each constant's values have been tried; and in all
_MAX_TRIALS = 2_000
# On the clock, for an operator whose work is far slower than that.
_SEARCH_SECONDS, _RUN_SECONDS = 300, 900

_log = logging.getLogger(__name__)


def within_default_budget(problem: Problem, options: RunOptions, settings: Settings) -> RunOptions:
    space, op, started = problem.space, problem.space.op, time.monotonic()
    assert op is not None
    before, sweep = op.effort, sweep_size(space)
    operators = len({workload.other_op for workload in space.workloads})
    limit: float = _MOST * operators

    def is_spent(trials: int) -> bool:
        nonlocal limit
        builds, counts, plans = (now - then for now, then in zip(op.effort, before, strict=True))
        cost = builds * _BUILD + counts * _COUNT + plans * _PLAN + trials * _TRIAL
        if trials == sweep:
            limit = min(limit, cost + max(cost / 2, _AFTER_SWEEP * operators))
        if cost >= limit:
            return True
        if is_late := time.monotonic() - started > _SEARCH_SECONDS * operators:
            _log.warning("%s: its search is slow, and ends after %d trials", space.name, trials)
        return is_late

    search = replace(
        options.search,
        sampler="coordinate" if settings.sampler == "auto" else options.search.sampler,
        max_trials=min(problem.size or _MAX_TRIALS, _MAX_TRIALS),
        is_spent=is_spent,
    )
    return replace(options, search=search, time=TimeBudget(started, _RUN_SECONDS * operators))
