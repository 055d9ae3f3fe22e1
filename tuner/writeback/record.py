"""Decide which sites a write-back sets, and what the space's accepted record then says."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.records import Evidence, Site
from tuner.source import edit, languages
from tuner.space.fingerprint import changes, label_of
from tuner.space.fit import sourceless
from tuner.space.index import SpaceIndex
from tuner.space.reading import Reading
from tuner.space.space import Space
from tuner.store.accepted import Accepted, Renewal, accepted_file, original_values, read_accepted
from tuner.store.runs import RunInfo
from tuner.values import Value, Values, spelt, values_text
from tuner.verdict import Verdict
from tuner.verdict.writeback import LeftBehind

_MODELLED = "the verdict is modelled; --allow-modelled writes C++ and other files"
_NO_FILE = "it has no file; set it in your own build, and update its current value"


class Writes(NamedTuple):
    """The sites that a write-back sets, with their values, and those that it leaves behind."""

    values: tuple[tuple[Site, Value], ...]
    left_behind: tuple[LeftBehind, ...]
    warnings: tuple[str, ...]
    by_hand: Values

    @property
    def moved(self) -> list[tuple[Site, Value]]:
        return [(site, new) for site, new in self.values if edit.value_of(site) != new]


def record_for(space: Space, results: Path) -> Accepted | None:
    """Its accepted record, with each value in the kind that its constant has now."""
    if (record := read_accepted(results, space.name)) is None:
        return None
    chosen, reading = dict(record.chosen), Reading(accepted_file(results, space.name))
    for constant in (constant for constant in space.constants if constant.key in chosen):
        with reading.at(f"chosen.{constant.key}"):
            chosen[constant.key] = constant.domain.converted(chosen[constant.key])
    return replace(record, chosen=chosen)


def writes_for(space: Space, values: Values, evidence: Evidence, allow_modelled: bool) -> Writes:
    """Where `values` can be written. Modelled evidence writes only Python unless allowed."""
    held = _MODELLED if evidence == "modelled" and not allow_modelled else None
    by_hand = to_set_by_hand(space, values)
    behind = [LeftBehind(str(space.file), key, new, _NO_FILE) for key, new in by_hand.items()]
    written, warnings = [], by_hand_warnings(space, values)
    for constant in (constant for constant in space.constants if constant.key in values):
        new, cause = values[constant.key], constant.unwritable
        moved, stuck = new != constant.current, False
        for site in constant.writable_sites:
            # One pin holds all of a constant's C++: host and kernel must never disagree.
            if languages.is_python(site.file) or not (why := cause or held):
                written.append((site, new))
            elif edit.value_of(site) != new:
                if cause and not held and site == constant.site:
                    raise InputError(
                        f"{site.file}: {site.name} cannot become {spelt(new)}: {cause}"
                    )
                behind.append(LeftBehind(str(site.file), site.name, new, why))
                stuck = True
        if cause and constant.site and not held and (moved or stuck):
            warnings.append(
                f"{space.file}: {constant.key} is not set to {spelt(new)} in C++, and the verdict "
                f"holds only for all its values together: {cause}"
            )
        for twin in constant.twins:
            if moved and twin.value is None:
                file = str(twin.site.file)
                why = (
                    "its variable is unset"
                    if file[:2] == "${"
                    else "it is not C++ or Python, and has no `at`"
                )
                behind.append(LeftBehind(file, twin.site.name, new, why))
    return Writes(tuple(written), tuple(behind), tuple(warnings), by_hand)


def to_set_by_hand(space: Space, values: Values) -> dict[str, Value]:
    """Of `values`, those that only the commands take, and that `current` does not have yet."""
    nowhere = sourceless(space)  # a table's columns, say, which are in no build either
    fileless = (c for c in space.constants if c.site is None and c.key not in nowhere)
    return {c.key: values[c.key] for c in fileless if values.get(c.key, c.current) != c.current}


def by_hand_warnings(space: Space, values: Values) -> list[str]:
    if not (by_hand := to_set_by_hand(space, values)):
        return []
    return [
        f"{space.file}: the verdict holds only with {values_text(by_hand)}, which no write-back "
        "sets; set that in your own build, and as its current value here"
    ]


def unset_warnings(space: Space, record: Accepted | None) -> list[str]:
    """For a new run. If the user's build has moved on, it would claim an old gain again."""
    if not (by_hand := to_set_by_hand(space, record.chosen if record else {})):
        return []
    current = {c.key: c.current for c in space.constants if c.key in by_hand}
    return [
        f"{space.file}: the accepted record has {values_text(by_hand)}, but this run compares "
        f"with {values_text(current)}; if your own build has the accepted value, make it current"
    ]


def next_record(
    space: Space,
    verdict: Verdict,
    info: RunInfo,
    writes: Writes,
    earlier: Accepted | None,
    index: SpaceIndex,
) -> Accepted:
    """The record after a write-back. If the values stay, so does the run that chose them."""
    run, behind = verdict.run.resolve().name, _left_behind(space, verdict, writes)
    same = earlier and earlier.chosen == verdict.chosen
    by_hand = {key: behind[key] for key in writes.by_hand}
    moves = writes.moved or (earlier and by_hand.items() - earlier.left_behind.items())
    if not (earlier and same) or (earlier.run != run and moves):
        repaired = verdict.verdict == "repaired"  # values that fail can be no limit
        return Accepted(
            space=verdict.space,
            chosen=verdict.chosen,
            original=verdict.chosen if repaired else original_values(earlier, verdict.current),
            verdict=verdict.verdict,
            evidence=verdict.evidence,
            backend=verdict.backend,
            socs=verdict.socs,
            speedup=verdict.speedup,
            worst_ratio=verdict.worst_ratio,
            run=run,
            date=info.started,
            commit=info.commit,
            source_commits=info.source_commits,
            left_behind=behind,
            fingerprint=info.fingerprint,
        )
    if earlier.run == run:
        away = {t.label for constant in space.constants for t in constant.twins if t.value is None}
        still = {label: value for label, value in earlier.left_behind.items() if label in away}
        return replace(earlier, left_behind=still | behind)
    old, new = earlier.fingerprint, info.fingerprint
    if new is None or info.started < (earlier.renewed or earlier).date:
        return earlier
    better = earlier.best_evidence == "modelled" != verdict.evidence
    worse = earlier.best_evidence != "modelled" == verdict.evidence
    wider = old and not worse and new.files.keys() - old.files.keys()
    if old and not (better or wider or any(changes(space, old, new, index))):
        return earlier
    if old and old.space == new.space:  # a file that this run could not read is still watched
        new = replace(new, files={**old.files, **new.files})
    facts = verdict.evidence, verdict.backend, verdict.socs, run, info.started, info.commit
    sites = {
        label: site
        for constant in space.constants
        for label, site in constant.labelled_sites.items()
    }
    met = {k: behind[k] for k in sites if k in behind and passed_over(earlier, space, sites[k])}
    behind = {**earlier.left_behind, **met}
    return replace(earlier, renewed=Renewal(*facts), left_behind=behind, fingerprint=new)


def outranked(
    space: Space,
    verdict: Verdict,
    info: RunInfo,
    writes: Writes,
    results: Path,
    index: SpaceIndex,
) -> str | None:
    """Why a modelled verdict must not be applied unasked: it would replace a real one."""
    if verdict.evidence != "modelled":
        return None
    record = read_accepted(results, space.name)
    real = record and record.best_evidence != "modelled"
    if record and real and next_record(space, verdict, info, writes, record, index) != record:
        return _outranked_by(record, results)
    for site in sorted({site.canonical() for site, _ in writes.moved}):
        for other, theirs in index.others_in(space, site.file):
            record = read_accepted(results, other) if theirs.canonical() == site else None
            if record and record.best_evidence != "modelled":
                return _outranked_by(record, results)
    return None


def passed_over(record: Accepted, space: Space, site: Site) -> bool:
    """Whether `site` is C++ that a modelled verdict neither saw nor would have written."""
    if record.best_evidence != "modelled" or languages.is_python(site.file):
        return False
    seen = record.fingerprint.files if record.fingerprint else {}
    return label_of(space, site) not in seen


def _outranked_by(record: Accepted, results: Path) -> str:
    return (
        f"the verdict is modelled, and {accepted_file(results, record.space)} is "
        f"{record.best_evidence}, so it stays; --allow-modelled replaces it"
    )


def _left_behind(space: Space, verdict: Verdict, writes: Writes) -> dict[str, Value]:
    written = {site for site, _ in writes.values}
    return {c.key: c.current for c in space.constants if c.key in writes.by_hand} | {
        label: value
        for constant in space.constants
        for label, site in constant.labelled_sites.items()
        if site not in written and (value := edit.value_of(site)) != verdict.chosen[constant.key]
    }
