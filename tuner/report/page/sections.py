"""What the page says of each space, and in which order: what needs a maintainer comes first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, zip_longest
from typing import NamedTuple

from tuner.piecewise import each_value, is_rule
from tuner.report.checks import failure_text
from tuner.report.text import (
    by_hand_text,
    counted,
    labels_text,
    night_text,
    value_text,
    values_text,
)
from tuner.score import total_ratio
from tuner.store.accepted import Accepted, Renewal
from tuner.store.history import Night
from tuner.store.results import StoredRun, StoredSpace
from tuner.store.summary import Axis
from tuner.values import Value
from tuner.verdict import Verdict, basis_text

# In the page's order. A space has one verdict, and may have trouble beside it.
TITLES = {
    "test": "The winner fails its test",
    "error": "Could not be tuned",
    "unapplied": "Could not be written back",
    "step": "Performance changed",
    "unread": "Could not be read",
    "repaired": "Repaired",
    "improved": "Improved",
    "inconclusive": "Inconclusive",
    "kept": "Kept",
    "absent": "No stored run",
}

_TROUBLE = ("test", "error", "unapplied", "step", "unread")

_MIN_VALUES_FOR_AN_EDGE = 3
_MAX_CHOICES = 8


@dataclass(frozen=True)
class Section:
    space: StoredSpace
    anchor: str  # a number, as two names can differ in nothing that a link can hold
    groups: Sequence[str]
    urgency: tuple[int, bool, float]

    @property
    def trouble(self) -> list[str]:
        return [key for key in self.groups if key in _TROUBLE]


class Group(NamedTuple):
    key: str
    title: str
    sections: Sequence[Section]


def section_of(space: StoredSpace, number: int) -> Section:
    return Section(space, f"space-{number}", _groups(space), _urgency(space))


def foremost(sections: Sequence[Section]) -> list[Section]:
    """Gains and troubles take turns, so that many of one kind cannot crowd out the other."""
    troubles = sorted((s for s in sections if s.trouble), key=lambda section: section.urgency)
    others = sorted((s for s in sections if not s.trouble), key=_promise)
    return [*filter(None, chain.from_iterable(zip_longest(others, troubles)))]


def later_night(space: StoredSpace) -> Night | None:
    """The last night, if that came after the run that is shown."""
    run, nights = space.run, space.nights
    if not (run and nights) or nights[-1].run == run.verdict.run.resolve().name:
        return None
    return nights[-1] if nights[-1].started >= run.info.started else None


def grouped(ordered: Sequence[Section]) -> list[Group]:
    groups = (
        Group(key, title, [section for section in ordered if key in section.groups])
        for key, title in TITLES.items()
    )
    return [group for group in groups if group.sections]


def _promise(section: Section) -> tuple[tuple[int, bool, float], float]:
    run = section.space.run
    return section.urgency, -(run.verdict.headroom or 0) if run else 0


def _urgency(space: StoredSpace) -> tuple[int, bool, float]:
    place = [*TITLES].index(_groups(space)[0])
    if space.run is None:
        return place, False, 0
    return place, acceptance(space).badge != "waiting", -space.run.verdict.speedup


def _groups(space: StoredSpace) -> list[str]:
    found: set[str] = set()
    if space.run:
        verdict = space.run.verdict
        found.add("test" if failure_text(verdict) else verdict.verdict)
    if space.error:
        found.add("unapplied" if space.nights[-1].verdict else "error")
    if space.unread:
        found.add("unread")
    found = found or {"absent"}
    if space.nights and space.nights[-1].step:
        found.add("step")
    return [key for key in TITLES if key in found]


class Acceptance(NamedTuple):
    """Whether a verdict has become the accepted record."""

    badge: str
    text: str


def acceptance(space: StoredSpace) -> Acceptance:
    assert space.run is not None
    verdict, record = space.run.verdict, space.accepted
    if record and record.run == verdict.run.resolve().name:
        badge = "accepted, with values to set by hand" if by_hand_text(verdict) else "accepted"
        return Acceptance(badge, "This verdict is the accepted record.")
    text = "No accepted record was read." if space.unread else "There is no accepted record."
    if record:
        holds = "these values" if record.chosen == verdict.chosen else values_text(record.chosen)
        text = f"The accepted record holds {holds}: {choice_text(record)}."
    if not verdict.changes_constants:
        return Acceptance("", text)
    if record and record.chosen == verdict.chosen:
        return Acceptance("accepted from another run", text)
    if record and (record.renewed or record).date > space.run.info.started:
        return Acceptance("superseded", text)
    if failure_text(verdict):
        return Acceptance("not applied", text)
    if record and verdict.evidence == "modelled" != record.best_evidence:
        why = f"That is {record.best_evidence}, so only --allow-modelled replaces it."
        return Acceptance("weaker evidence", f"{text} {why}")
    return Acceptance("waiting", text)


def choice_text(record: Accepted) -> str:
    """Each figure keeps its own evidence: a renewal measures no gain again."""
    when = night_text(record.date)
    if record.verdict == "improved":
        text = f"chosen on {when}, for {record.speedup:.3f}x {_basis(record)}"
    else:
        text = f"{record.verdict} on {when}, {_basis(record)}"
    if again := record.renewed:
        text += f"; kept again on {night_text(again.date)}, {_basis(again)}"
    return text


def unrecorded_values(space: StoredSpace) -> dict[str, Value]:
    """What a run after the accepted one found in the source in place of the record's values."""
    run, record = space.run, space.accepted
    if not (run and record) or run.info.started <= (record.renewed or record).date:
        return {}
    current = run.verdict.current
    return {key: now for key, now in current.items() if record.chosen.get(key, now) != now}


def _basis(choice: Accepted | Renewal) -> str:
    return basis_text(choice.evidence, choice.backend, choice.socs)


def total_rise(verdict: Verdict) -> float:
    """The share by which the weighted total time rises. A better score does not rule that out."""
    rows = [(row.workload.weight, row.current_us, row.chosen_us) for row in verdict.comparisons]
    return max(total_ratio(*zip(*rows, strict=True)) - 1, 0) if rows else 0


def edge_advice(run: StoredRun) -> list[str]:
    """A current value at an edge says nothing where the search found its best elsewhere."""
    verdict, advice = run.verdict, []
    if verdict.changes_constants:
        whose, values = "The chosen", verdict.chosen
    else:
        whose, values = "The best candidate's", verdict.best
    for key, axis in run.summary.axes.items() if run.summary else ():
        if axis.no_difference or axis.unordered or axis.count < _MIN_VALUES_FOR_AN_EDGE:
            continue
        advice += [
            f"{whose} {key} {'reaches' if is_rule(values[key]) else 'is'} {edge}, "
            f"the {end} of its range. A better value may lie {side} it: "
            "widen the range, if the operator allows."
            for edge, end, side in ((axis.low, "bottom", "below"), (axis.high, "top", "above"))
            if key in values and edge in each_value(values[key])
        ]
    return advice


def range_text(axis: Axis) -> str:
    if axis.unordered:
        return labels_text([*map(value_text, axis.unordered)], _MAX_CHOICES)
    return f"{axis.low} to {axis.high}"


def nights_text(nights: Sequence[Night]) -> str:
    counts = Counter(night.verdict or "not tuned" for night in nights).most_common()
    days = " to ".join(dict.fromkeys(night.started[:10] for night in (nights[0], nights[-1])))
    tally = ", ".join(f"{count:,} {word}" for word, count in counts)
    return f"{counted(len(nights), 'night')}, {days}: {tally}."


def time_text(us: float) -> str:
    return f"{us:,.0f}" if us >= 1000 else f"{us:#.4g}".rstrip(".")


def days_old(now: datetime, started: str) -> int:
    try:
        moment = datetime.fromisoformat(started)
    except ValueError:
        return 0
    return max((now - moment.replace(tzinfo=moment.tzinfo or UTC)).days, 0)
