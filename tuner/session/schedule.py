"""What the scheduler knows of a space before loading it, and how spaces share the time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from tuner.backends.protocol import Capabilities
from tuner.backends.registry import capabilities_of
from tuner.session.settings import Settings
from tuner.space.space import Space
from tuner.store.history import Night
from tuner.values import Values

_CHANGED_WEIGHT, _INCONCLUSIVE_WEIGHT = 3, 2
_MIN_SHARE_SECONDS = 2  # less buys no verdict, and a space that gets none is early the next night
# A first guess at a search without devices. The scheduler corrects it by the spaces that it times.
_SPACE_SECONDS, _TRIAL_SECONDS, _PLAN_SECONDS, _FITTED_TRIAL_SECONDS = 0.3, 4e-4, 1e-5, 0.01


@dataclass(frozen=True)
class Priority:
    weight: float = 1
    reason: str | None = None  # why the weight is above 1
    enough: float = math.inf  # seconds, where an earlier night has shown them
    failed: bool = False  # last night, and nothing has changed since
    nights_waited: int = 0  # in a row, whose time was up before its turn


@dataclass(frozen=True, eq=False)
class ScheduledSpace:
    """It is small, so a command can hold hundreds. The space is loaded again for its turn."""

    name: str
    file: Path
    backend: str
    capabilities: Capabilities
    tuned_files: frozenset[Path]
    op_files: frozenset[Path]
    combinations: int
    estimated_seconds: float
    priority: Priority

    def shares_files(self, other: "ScheduledSpace") -> bool:
        """Whether writing back one's verdict could change the other."""
        return any(
            not one.tuned_files.isdisjoint(two.tuned_files | two.op_files)
            for one, two in ((self, other), (other, self))
        )


def scheduled(
    space: Space, settings: Settings, priority: Priority | None = None
) -> ScheduledSpace:
    backend = settings.backend_or(space.backend)
    capabilities, size = capabilities_of(backend), space.combinations
    trials = min(settings.trial_limit(size, capabilities.analytic), size)
    per_trial = _TRIAL_SECONDS + _PLAN_SECONDS * len(space.workloads)
    if settings.sampler_for(size, trials, not capabilities.analytic) in ("gp", "tpe"):
        per_trial += _FITTED_TRIAL_SECONDS
    return ScheduledSpace(
        name=space.name,
        file=space.file,
        backend=backend,
        capabilities=capabilities,
        tuned_files=frozenset(site.file.resolve() for site in space.sites),
        op_files=frozenset(file.resolve() for file in (space.op.sources if space.op else ())),
        combinations=size,
        estimated_seconds=_SPACE_SECONDS
        + min(trials, settings.measurements or trials) * per_trial,
        priority=priority or Priority(),
    )


def priority_after(
    nights: Sequence[Night], fingerprint: str, current: Values, broke_off: bool
) -> Priority:
    """`broke_off` says that the last night ended in this space, which may have killed it."""
    latest = nights[-1] if nights else None
    failed = latest and latest.verdict is None
    if broke_off or (latest and failed and latest.fingerprint == fingerprint):
        return Priority(failed=True)
    last = next((night for night in reversed(nights) if night.verdict), None)
    change = _change(last, fingerprint, current)
    undecided = bool(latest and latest.verdict in (None, "inconclusive"))
    if last and not (change or undecided):
        return Priority(
            enough=2 * last.seconds + _MIN_SHARE_SECONDS if last.whole_space else math.inf
        )
    reasons = filter(None, [change, "its last verdict was open" if undecided else None])
    weight = (_CHANGED_WEIGHT if change else 1) * (_INCONCLUSIVE_WEIGHT if undecided else 1)
    waited = takewhile(_got_no_time, reversed(nights))
    return Priority(weight, " and ".join(reasons), nights_waited=len([*waited]))


def night_order(space: ScheduledSpace) -> tuple[float, ...]:
    """Among equals the small go first, as what they leave goes to the large."""
    priority = space.priority
    return priority.failed, -priority.weight, -priority.nights_waited, space.combinations


def share(seconds: float, own: Priority, others: Sequence[Priority]) -> float:
    """By weight, less what the others are known not to need. What it leaves goes to them."""
    left, weights = seconds, own.weight + sum(other.weight for other in others)
    for other in sorted(others, key=lambda other: other.enough / other.weight):
        if other.enough < left * other.weight / weights:
            left, weights = left - other.enough, weights - other.weight
    return max(left * own.weight / weights, min(_MIN_SHARE_SECONDS, seconds), 0)


def _got_no_time(night: Night) -> bool:
    short = night.share_seconds is not None and night.share_seconds < _MIN_SHARE_SECONDS
    return short and night.verdict == "inconclusive"


def _change(last: Night | None, fingerprint: str, current: Values) -> str | None:
    if last is None:
        return "it is new"
    if last.fingerprint != fingerprint:
        return "its source or space changed"
    if current not in (last.current, last.chosen):
        return "its constants were edited"
    return "its time took a step" if last.step else None
