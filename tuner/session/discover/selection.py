"""Which of an operator's constants its space gets, and what status that gives it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.session.discover.findings import Findings
from tuner.session.discover.rules import Offer, offer_for
from tuner.session.discover.sharing import JointConstant, Library
from tuner.session.discover.space_file import relative
from tuner.session.discover.spaces import SpaceFolder
from tuner.source.rules.written import has_rule
from tuner.store.discoveries import Status

_MAX_NOTES = 3


class Selection(NamedTuple):
    constants: Mapping[str, JointConstant]  # by key
    left_alone: Mapping[str, str]
    shared: Sequence[str]  # the places of those that serve other operators too
    status: Status
    reason: str | None
    rule: Offer | None


class Selector:
    """A shared constant stays with the space that has it. Only a `wanted` one can get it anew."""

    def __init__(self, library: Library, spaces: SpaceFolder, wanted: Collection[Path]) -> None:
        self._library, self._spaces, self._wanted = library, spaces, wanted
        self._owners = dict(spaces.owners())

    def select(self, op: Path) -> Selection:
        every = _by_key(self._library.constants_of(op))
        left = {key: why for key, each in every.items() if (why := self._why_not(each, op))}
        own = {key: each for key, each in every.items() if key not in left}
        if not all(each.why_no_work for each in own.values()):  # one space has one back end
            for key in [key for key, each in own.items() if each.why_no_work]:
                left[key] = f"it needs a device, as {own.pop(key).why_no_work}"
        findings = self._library.findings[op]
        rule = offer_for(op, own, findings.sizes, self._library.users_of)
        for key in [key for key in own if key not in (rule.keys if rule else ())]:
            if any(map(has_rule, own[key].sites)) and not self._spaces.has_users_rule(op):
                left[key] = "its source has a rule, and it was not found what size that goes by"
                del own[key]
        shared = [self._place(each) for each in own.values() if each.folders[1:]]
        return Selection(own, left, shared, *_status(findings, own, left), rule)

    def _why_not(self, constant: JointConstant, op: Path) -> str | None:
        if constant.obstacle or not constant.folders[1:]:
            return constant.obstacle
        if self._owners.get(place := self._place(constant)) not in constant.folders:
            self._owners[place] = self._owner_of(constant)
        if (owner := self._owners[place]) == op:
            return None
        return f"it is shared, and {self._spaces.name_of(owner)} tunes it"

    def _owner_of(self, constant: JointConstant) -> Path:
        """Its home. Or else one with few constants, as the others' workloads dilute their gain."""

        def rank(op: Path) -> tuple[bool, int]:
            is_home = any(site.file.is_relative_to(op) for site in constant.sites)
            families = self._library.findings[op].families
            return not is_home, sum(c.is_tunable for each in families for c in each.constants)

        return min((op for op in constant.folders if op in self._wanted), key=rank)

    def _place(self, constant: JointConstant) -> str:
        """The same, whichever operator it is reached from."""
        folder = self._spaces.path
        return min(f"{relative(s.file, folder)}: {s.at or s.name}" for s in constant.sites)


def _by_key(constants: Sequence[JointConstant]) -> dict[str, JointConstant]:
    keyed, seen = {}, Counter[str]()
    names = {constant.name for constant in constants}
    for constant in sorted(constants, key=lambda each: each.sites[0].file):
        seen[name := constant.name] += 1
        while seen[name] > 1 and f"{name}_{seen[name]}" in names:
            seen[name] += 1
        keyed[f"{name}_{seen[name]}" if seen[name] > 1 else name] = constant
    return keyed


def _status(
    findings: Findings, own: Mapping[str, JointConstant], left: Mapping[str, str]
) -> tuple[Status, str | None]:
    notes = [f"{key} is left alone: {why}" for key, why in left.items()]
    if more := len(notes[_MAX_NOTES:]):
        notes[_MAX_NOTES:] = [f"so {'is' if more == 1 else 'are'} {more} more"]
    if cause := next((each.why_no_work for each in own.values()), None):
        return "device_only", "; ".join([cause, *notes])
    if own or left:
        return "modelled" if own else "no_constants", "; ".join(notes) or None
    causes = findings.failure, *(family.failure for family in findings.families)
    if cause := next(filter(None, causes), None):
        return "failed", cause
    return "no_constants", "no number of its host code was found to be worth tuning"
