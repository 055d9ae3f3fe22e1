"""Go on without the few generated workloads on which a launcher cannot time current."""

import logging
from collections import defaultdict

from tuner.records import Failure, Workload
from tuner.report.text import labels_text
from tuner.space.space import Space
from tuner.store.discoveries import discovery_file

_log = logging.getLogger(__name__)


def leave_out(space: Space, failure: Failure) -> list[Workload]:
    """Those that a run can do without, with a warning. None of those that a user has listed."""
    generated = space.generates_workloads or discovery_file(space.file.parent, space.name).exists()
    if not (generated and failure.cannot_run and _most_remain(space, failure)):
        return []
    labels = defaultdict[str, list[str]](list)
    for index, why in failure.cannot_run.items():
        labels[why].append(space.workloads[index].label)
    for why, own in labels.items():
        _log.warning(
            "%s: left out, and not guarded, as the current constants fail there: %s: %s",
            space.name,
            labels_text(own),
            why,
        )
    return [space.workloads[index] for index in failure.cannot_run]


def _most_remain(space: Space, failure: Failure) -> bool:
    """By weight, and of each operator on each SoC, so that none goes unguarded."""
    balance = defaultdict[tuple[str | None, str | None], float](float)
    for index, workload in enumerate(space.workloads):
        sign = -1 if index in failure.cannot_run else 1
        balance[workload.soc, workload.other_op] += sign * workload.weight
    searched = {index for index, workload in enumerate(space.workloads) if not workload.holdout}
    return min(balance.values()) > 0 and bool(searched - failure.cannot_run.keys())
