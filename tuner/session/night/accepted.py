"""The offers that a night has accepted, and whether one more holds together with them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tuner.errors import TunerError
from tuner.measure.executor import Executor
from tuner.session.night.offer import Offer
from tuner.session.night.together import Check
from tuner.source.outline import digest
from tuner.store.basis import read_checks, write_checks
from tuner.verdict import Verdict
from tuner.writeback import hunks


@dataclass(frozen=True)
class Member:
    """A space whose patch changes sources."""

    name: str
    file: Path
    run: Path
    socs: Sequence[str]
    is_modelled_gain: bool
    offer: Offer

    @classmethod
    def of(cls, file: Path, verdict: Verdict, offer: Offer) -> "Member":
        gain = (verdict.verdict, verdict.evidence) == ("improved", "modelled")
        return cls(verdict.space, file, verdict.run, verdict.socs, gain, offer)

    @cached_property
    def written(self) -> frozenset[str]:
        return frozenset(os.path.realpath(site.file) for site, _ in self.offer.moved)


class AcceptedOffers:
    def __init__(self) -> None:
        self._writers: dict[str, list[Member]] = defaultdict(list)  # by file
        self._readers: dict[str, list[Member]] = defaultdict(list)

    def meets_others(self, new: Member) -> bool:
        return any(self._affected(new))

    def objection(
        self, new: Member, executor: Executor, workers: int | None, has_time: bool
    ) -> str | None:
        """Why it does not hold together with the others. An answer is kept with its run."""
        known, keys = read_checks(new.run), {}
        checks: dict[str, Callable[[], str | None]] = {}
        for member, others in self._affected(new):
            key = digest([(each.name, each.run.name) for each in (member, *others)])
            keys[key] = member, sorted({member.name, *(o.name for o in others)} - {new.name})
            if key not in known:
                checks[key] = _check(member, others, member is new and new.is_modelled_gain)
        if checks and not has_time:
            names = sorted({name for _, names in keys.values() for name in names})
            return f"the time ran out before it was checked together with {', '.join(names)}"
        answers = dict(known)
        for key, found in executor.as_completed(checks, workers):
            if isinstance(found, TunerError):  # it is tried again the next night
                answers[key] = f"it could not be checked: {found}"
            else:
                answers[key] = known[key] = found
        if checks:
            write_checks(new.run, {key: known[key] for key in keys if key in known})
        for key, (member, names) in keys.items():
            if cause := answers[key]:
                where = "" if member is new else f"in {member.name}, "
                return f"it does not hold together with {', '.join(names)}: {where}{cause}"
        return None

    def add(self, new: Member) -> None:
        for file in new.written:
            self._writers[file].append(new)
        for file in new.offer.op_files:
            self._readers[file].append(new)

    def _affected(self, new: Member) -> Iterator[tuple[Member, list[Member]]]:
        """Each space whose op would read another's change, with those others."""
        if others := self._writing_for(new):
            yield new, others
        readers = {m.name: m for file in new.written for m in self._readers.get(file, ())}
        for _, member in sorted(readers.items()):
            yield member, [*self._writing_for(member), new]

    def _writing_for(self, reader: Member) -> list[Member]:
        found = {m.name: m for file in reader.offer.op_files for m in self._writers.get(file, ())}
        return [member for name, member in sorted(found.items()) if name != reader.name]


def _check(member: Member, others: Sequence[Member], must_gain: bool) -> Check:
    by_file = defaultdict(list)
    for placed in (p for each in (member, *others) for p in each.offer.edits if p.is_source):
        by_file[placed.edit.file.resolve()].append(placed.edit)
    changed = {file: hunks.merged(edits).after for file, edits in by_file.items()}
    moved = [pair for other in others for pair in other.offer.moved]
    results = member.run.parent.parent
    return Check(member.file, member.socs, member.offer.moved, moved, changed, must_gain, results)
