"""Compare the sources with their accepted records. That needs no run and no device."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tuner.errors import InputError, TunerError
from tuner.piecewise import is_rule
from tuner.source import edit, languages
from tuner.source.rules.reads import bypassed
from tuner.space.drift.check import DriftCheck
from tuner.space.fingerprint import changes, fingerprint, unseen
from tuner.space.index import SpaceIndex
from tuner.space.load import load_space, loadable_files
from tuner.space.space import Space
from tuner.space.workspace import RESULTS, space_file
from tuner.store.accepted import Accepted, is_accepted
from tuner.values import spelt
from tuner.writeback.record import passed_over, record_for, to_set_by_hand


@dataclass(frozen=True)
class CheckResult:
    space: str
    record: Accepted | None = None
    differs: Sequence[str] = ()  # `tuner apply` mends these
    changed: Sequence[str] = ()  # these need a new verdict
    notes: Sequence[str] = ()
    held: bool = False  # whether some of what differs is C++ under a modelled record
    error: TunerError | None = None

    @property
    def passed(self) -> bool:
        return not (self.differs or self.changed or self.error)


def check(names: Sequence[str | Path], results: Path) -> Iterator[CheckResult]:
    """A result for each space. One that does not load hides no other."""
    if results != RESULTS and not results.is_dir():  # or a misspelt path would pass for ever
        raise InputError(f"{results}: no such folder")
    index = SpaceIndex()
    for file in dict.fromkeys(
        map(space_file, names or loadable_files(partial(is_accepted, results)))
    ):
        try:
            space = load_space(file)
            record = record_for(space, results)
            yield _checked(space, record, index) if record else CheckResult(space.name)
        except TunerError as error:
            yield CheckResult(file.stem, error=error)


def _checked(space: Space, record: Accepted, index: SpaceIndex) -> CheckResult:
    differs, notes, held = [], [], False
    for constant in (constant for constant in space.constants if constant.key in record.chosen):
        wanted = record.chosen[constant.key]
        for label, site in constant.labelled_sites.items():
            definition, literal = edit.locate(site, edit.read(site.file))
            if is_rule(literal.value) and (cause := bypassed(site)):
                raise InputError(cause)
            if literal.value == wanted:
                continue
            text = (
                f"{site.file}:{definition.line}: {site.name} is {spelt(literal.value)}, "
                f"and its record has {spelt(wanted)}"
            )
            if record.left_behind.get(label) == literal.value or passed_over(record, space, site):
                notes.append(f"{text}; the verdict left it behind")
            else:
                differs.append(text)
                held |= record.best_evidence == "modelled" and not languages.is_python(site.file)
    away = {str(t.site.file): None for c in space.constants for t in c.twins if t.value is None}
    notes += [f"{file}: out of reach, so not checked" for file in away]
    changed, current = [], space.named(space.current)
    for key, wanted in to_set_by_hand(space, record.chosen).items():
        text = f"{space.file}: {key} is {spelt(current[key])}, and its record has {spelt(wanted)}"
        if record.left_behind.get(key) == current[key]:
            notes.append(f"{text}; the speedup holds only once you have set that")
        else:
            changed.append(text)
    if record.fingerprint is None:
        changed += [f"{space.file}: its record does not say what it was tuned on"]
    else:
        since = changes(space, record.fingerprint, fingerprint(space, index), index)
        changed += [f"{change} since it was tuned" for change in since]
        notes += [
            f"{file}: the run did not see it, so only its values are checked"
            for file in unseen(space, record.fingerprint)
        ]
    if (drift := DriftCheck(space).at_some_values()) and drift.status == "found":
        notes.append(drift.text)
    return CheckResult(space.name, record, differs, changed, notes, held)
