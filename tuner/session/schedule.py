"""What the scheduler knows of a space before loading it, and how spaces share the time."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from tuner.backends.model import ModelBackend
from tuner.backends.protocol import Capabilities
from tuner.backends.registry import capabilities_of
from tuner.plan.load import is_compiled
from tuner.session.settings import Settings
from tuner.space.constants import domain_of
from tuner.space.load import backend_of, name_of
from tuner.space.reading import Reading
from tuner.space.schema import SpaceFile
from tuner.space.space import Space
from tuner.store.history import Night
from tuner.values import Values

_CHANGED_WEIGHT, _INCONCLUSIVE_WEIGHT = 3, 2
_MIN_SHARE_SECONDS = 2  # less buys no verdict, and a space that gets none is early the next night
# A first guess at a search without devices. The scheduler corrects it by the spaces that it times.
_SPACE_SECONDS, _TRIAL_SECONDS, _PLAN_SECONDS, _FITTED_TRIAL_SECONDS = 0.3, 4e-4, 1e-5, 0.01
_COUNT_SECONDS, _OPERATOR_SECONDS = 5e-4, 12  # a compiled kernel on one workload; a whole turn


@dataclass(frozen=True)
class Priority:
    weight: float = 1
    reason: str | None = None  # why the weight is above 1
    enough: float = math.inf  # seconds, where an earlier night has shown them
    failed: bool = False  # last night, and nothing has changed since
    nights_waited: int = 0  # in a row, whose time was up before its turn
    lead: float = 1  # the modelled speedup that is still to be measured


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
    priority: Priority = Priority()
    # Only of operators that are not compiled yet, so that their files are unknown:
    op_folders: tuple[Path, ...] = ()
    trees: tuple[Path, ...] = ()  # its `include`
    reaches_out: bool = False  # whether it tunes code that other operators may read

    @property
    def folders(self) -> set[Path]:
        """Those that a worker has to see."""
        named = (file.parent for file in (self.file, *self.tuned_files, *self.op_files))
        return {*named, *self.op_folders, *self.trees}

    def shares_files(self, other: "ScheduledSpace") -> bool:
        """Whether writing back one's verdict could change the other."""
        return not set(self.op_folders).isdisjoint(other.op_folders) or any(
            not one.tuned_files.isdisjoint(two.tuned_files | two.op_files)
            or (two.op_folders and (one.reaches_out or _lie_in(one.tuned_files, two.op_folders)))
            for one, two in ((self, other), (other, self))
        )


def scheduled(space: Space, settings: Settings) -> ScheduledSpace:
    backend = settings.backend_or(space.backend)
    capabilities, size = capabilities_of(backend), space.combinations
    trials = min(settings.trial_limit(size, capabilities.analytic), size)
    compiled = space.op and space.op.is_compiled
    per_trial = _TRIAL_SECONDS + len(space.workloads) * (
        _COUNT_SECONDS if compiled else _PLAN_SECONDS
    )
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
    )


def scheduled_operator(file: Path, table: SpaceFile, settings: Settings) -> ScheduledSpace | None:
    """From its file alone, as loading would compile it. None unless its op is compiled."""
    reading = Reading(file)

    def real(texts: Iterable[str | None]) -> tuple[Path, ...]:
        known = (
            text for text in dict.fromkeys(texts) if text and not reading.unset_variable(text)
        )
        return tuple(dict.fromkeys(reading.path(text).resolve() for text in known))

    if not any(map(is_compiled, real([table.op]))):
        return None
    ops, constants = real([table.op, *(w.other_op for w in table.workloads)]), table.constants
    places = (place for c in constants.values() for place in (c, *(c.twins or ())))
    tuned, backend = real(place.file for place in places), settings.backend_or(backend_of(table))
    with reading.at("constants"):
        size = math.prod(len(domain_of(constant).values) for constant in constants.values())
    return ScheduledSpace(
        name=name_of(reading, table),
        file=file,
        backend=backend,
        capabilities=capabilities_of(backend),
        tuned_files=frozenset(tuned),
        op_files=frozenset(),
        combinations=size,
        estimated_seconds=_OPERATOR_SECONDS * len(ops),
        op_folders=ops,
        trees=real(table.include),
        reaches_out=len(ops) > 1 or not all(_lie_in([each], ops) for each in tuned),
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


def lead_in(nights: Sequence[Night]) -> Night | None:
    """The last modelled gain, unless a night on real times has judged it since."""
    judged: Values | None = None  # the model offers again what a device has turned down
    lead = None
    for night in (night for night in nights if night.verdict not in (None, "inconclusive")):
        if night.backend != ModelBackend.name:
            judged, lead = lead.chosen if lead else judged, None
        else:
            lead = night if night.verdict == "improved" and night.chosen != judged else None
    return lead


def with_lead(priority: Priority, nights: Sequence[Night]) -> Priority:
    """For a back end other than the model, whose seconds say nothing of what a device needs."""
    last = next((night for night in reversed(nights) if night.verdict), None)
    if last and last.backend == ModelBackend.name:
        priority = replace(priority, enough=math.inf)
    if priority.failed or (lead := lead_in(nights)) is None:
        return priority
    reasons = filter(None, [f"the model expects {lead.speedup:.3f}x", priority.reason])
    weight = max(priority.weight, _CHANGED_WEIGHT)
    return replace(priority, weight=weight, reason=" and ".join(reasons), lead=lead.speedup)


def night_order(space: ScheduledSpace) -> tuple[float, ...]:
    """Among equals the small go first, as what they leave goes to the large."""
    priority = space.priority
    ranks = -priority.lead, -priority.weight, -priority.nights_waited
    return priority.failed, *ranks, space.combinations


def share(seconds: float, own: Priority, others: Sequence[Priority]) -> float:
    """By weight, less what the others are known not to need. What it leaves goes to them."""
    left, weights = seconds, own.weight + sum(other.weight for other in others)
    for other in sorted(others, key=lambda other: other.enough / other.weight):
        if other.enough < left * other.weight / weights:
            left, weights = left - other.enough, weights - other.weight
    return max(left * own.weight / weights, min(_MIN_SHARE_SECONDS, seconds), 0)


def _lie_in(files: Iterable[Path], folders: Sequence[Path]) -> bool:
    return any(file.is_relative_to(folder) for file in files for folder in folders)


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
