"""Put first what needs a maintainer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tuner.report.page.record import standing
from tuner.store.history import Night
from tuner.store.stored import StoredSpace

# In the page's order. A space has one verdict, and may have trouble beside it.
_TITLES = {
    "test": "The winner fails its test",
    "error": "Could not be tuned",
    "unapplied": "Could not be written back",
    "step": "A step in the current time",
    "unread": "Could not be read",
    "improved": "Improved",
    "inconclusive": "Inconclusive",
    "kept": "Kept",
    "absent": "No stored run",
}


@dataclass(frozen=True)
class Section:
    space: StoredSpace
    anchor: str  # a number, as two names can differ in nothing that a link can hold
    groups: Sequence[str]

    @property
    def later_night(self) -> Night | None:
        """The last night, if it came after the run that is shown."""
        run, nights = self.space.run, self.space.nights
        if not (run and nights) or nights[-1].run == run.verdict.run.resolve().name:
            return None
        return nights[-1] if nights[-1].started >= run.origin.started else None


class Group(NamedTuple):
    key: str
    title: str
    sections: Sequence[Section]


def sections(spaces: Sequence[StoredSpace]) -> list[Section]:
    ordered = enumerate(sorted(spaces, key=_urgency), start=1)
    return [Section(space, f"space-{number}", _groups(space)) for number, space in ordered]


def grouped(ordered: Sequence[Section]) -> list[Group]:
    every = (
        Group(key, title, [each for each in ordered if key in each.groups])
        for key, title in _TITLES.items()
    )
    return [each for each in every if each.sections]


def _urgency(space: StoredSpace) -> tuple[int, bool, float]:
    place = [*_TITLES].index(_groups(space)[0])
    if space.run is None:
        return place, False, 0
    return place, standing(space).word != "waiting", -space.run.verdict.speedup


def _groups(space: StoredSpace) -> list[str]:
    found: set[str] = set()
    if space.run:
        verdict = space.run.verdict
        found.add("test" if verdict.test == "failed" else verdict.verdict)
    if space.error:
        found.add("unapplied" if space.nights[-1].verdict else "error")
    if space.unread:
        found.add("unread")
    found = found or {"absent"}
    if space.nights and space.nights[-1].step:
        found.add("step")
    return [key for key in _TITLES if key in found]
