"""Write constants into the sources: from a verdict, or as given."""

import logging
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tuner.backends.registry import fit_to
from tuner.errors import InputError
from tuner.measure.wrong import refuse_if_wrong
from tuner.records import Site
from tuner.source import edit, git, journal, languages
from tuner.space.dictionary import stored_dictionary
from tuner.space.fit import sourceless
from tuner.space.index import SpaceIndex
from tuner.space.load import load_space
from tuner.space.reading import shortened
from tuner.space.space import Space
from tuner.space.workspace import RESULTS, space_file
from tuner.store import documents
from tuner.store.accepted import accepted_file, read_accepted
from tuner.store.runs import RunFolder
from tuner.store.wrong import wrong_file
from tuner.values import Value, Values
from tuner.verdict import Verdict
from tuner.verdict.writeback import Applied, Change
from tuner.writeback import tiling_tests
from tuner.writeback.record import (
    Writes,
    by_hand_warnings,
    next_record,
    outranked,
    writes_for,
)
from tuner.writeback.stale import (
    refuse_if_code_changed,
    refuse_if_stale,
    refuse_if_twins_moved,
    why_model_misleads,
)
from tuner.writeback.tiling_tests import Tested

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Proposal:
    """What accepting a verdict would write. Valid only while `journal.lock` is held."""

    space: Space
    applied: Applied
    edits: Sequence[edit.Edit]  # of the sources, of their tests, and of the record
    moved: Sequence[tuple[Site, Value]] = ()  # the literals that change, with their new values
    measured: bool = False  # whether a run built those values, and so gave them the space's test
    by_hand: Values = field(default_factory=dict)  # the new values that have no file
    withheld: str | None = None  # why there are no edits
    tested: Tested | None = None  # by the operator's tiling tests

    def write(self) -> None:
        journal.replace_together(edit.contents(self.edits))


def propose(
    verdict: Verdict, allow_modelled: bool, records: Path, index: SpaceIndex
) -> Proposal | None:
    """What a verdict would write unasked. The caller holds `journal.lock`."""
    if verdict.verdict == "inconclusive" or verdict.test == "failed":
        return None
    return from_run(verdict.run, None, records, allow_modelled, False, index)


def with_diff(
    verdict: Verdict, space: Space, allow_modelled: bool, end: float = math.inf
) -> Verdict:
    """Add the diff and the tiling tests' result, so that a report needs only the stored run.

    A modelled verdict is tested even if it writes no C++.
    """
    if not verdict.changes_constants:
        return verdict
    for warning in by_hand_warnings(space, verdict.chosen):
        _log.warning("%s", warning)
    with suppress(InputError):  # applying it will say why not
        writes = _writes_of(verdict, space, allow_modelled)
        edits, whole = edit.prepare(writes.values), _whole(verdict, space)
        if tested := _tested(space, whole, verdict, end):
            tiling_tests.store(verdict.run, space, whole, tested)
            verdict = replace(verdict, tiling_tests=tested.result)
            edits = tested.added_to(edits) if edits == whole else edits
        text = git.unified(edits).decode(errors="replace")
        return replace(verdict, diff=text, left_behind=writes.left_behind)
    return verdict


@journal.lock()
def set_constants(
    file: Path,
    values: Iterable[tuple[str, Value]],
    expect: Value | None,
    occurrence: int | None,
    at: str | None = None,
    expression: str | None = None,
) -> tuple[Change, ...]:
    """`tuner set`: rewrite literals in one file, all of them or none."""
    journal.recover()
    site = Site(file, "", occurrence, at, expression=expression)
    edits = edit.prepare(((site._replace(name=name), new) for name, new in values), expect)
    journal.replace_together(edit.contents(edits))
    for file_edit in edits:
        for warning in file_edit.warnings:
            _log.warning("%s", warning)
        for pin in languages.uses(file_edit.file, file_edit.before).pins:
            if any((pin.name, pin.value) == (c.name, c.old) for c in file_edit.changes):
                _log.warning(
                    "%s:%d: a static_assert still pins %s", file_edit.file, pin.line, pin.name
                )
    return tuple(change for file_edit in edits for change in file_edit.changes)


def refuse_sourceless(space: Space) -> None:
    if keys := sourceless(space):
        raise InputError(
            f"{space.file}: nothing can be written back, as there is no source for "
            f"{', '.join(keys)}; give each a `file` or a place in `build` or `run`, "
            "or the space an `op`"
        )


def from_run(
    run: Path,
    file: Path | None,
    results: Path | None,
    allow_modelled: bool,
    allow_failed_test: bool,
    index: SpaceIndex,
) -> Proposal:
    """What accepting a run would write, with the record by default beside the run."""
    folder = RunFolder(run)
    verdict, info = folder.verdict(), folder.info()
    if verdict.verdict == "inconclusive":
        raise InputError(f"{run}: its verdict is inconclusive, so there is nothing to accept")
    if verdict.test == "failed" and not allow_failed_test:
        raise InputError(
            f"{run}: the space's test fails on its winner: {verdict.test_failure}; "
            "--allow-failed-test applies it all the same"
        )
    # A run that was copied away from its workspace is applied to this one.
    home = shortened(run / info.space_file)
    own = stored_dictionary(run, home) or (home if home.exists() else None)
    source = file or own or space_file(verdict.space)
    space = fit_to(load_space(source, verdict.socs), verdict.backend)
    space = space.as_in_run(info.subject.workloads).without(info.subject.left_out)
    refuse_sourceless(space)
    at_home = source is own or (home.exists() and home.samefile(space.file))
    in_place = at_home and run.resolve().parent.name == space.name
    results = results or (shortened(run.resolve().parent.parent) if in_place else RESULTS)
    record = read_accepted(results, space.name)

    again = record and record.run == run.resolve().name and record.chosen == verdict.chosen
    # A modelled verdict may have left the constants themselves behind, in C++.
    behind = (
        writes_for(space, verdict.chosen, verdict.evidence, False).left_behind if again else ()
    )
    files = {left.file for left in behind}
    waiting = all(
        constant.current == verdict.chosen.get(constant.key)
        or str(constant.site.file if constant.site else space.file) in files
        for constant in space.constants
    )
    if again and waiting and set(space.keys) == set(verdict.chosen):
        refuse_if_twins_moved(space, verdict, info)
    else:
        refuse_if_stale(space, verdict, info)
    writes = _writes_of(verdict, space, allow_modelled)
    moved = [site for site, _ in writes.moved]
    if moved or writes.by_hand:
        refuse_if_code_changed(space, folder, moved, index)
        refuse_if_wrong(wrong_file(results, space.name), space, verdict.chosen)
    if not allow_modelled and (why := outranked(space, verdict, info, writes, results, index)):
        return _withheld(space, results, why)
    is_modelled_gain = moved and verdict.evidence == "modelled"
    if is_modelled_gain and (why := why_model_misleads(space, verdict.chosen, verdict.socs)):
        return _withheld(space, results, why)
    proposal = proposal_of(space, writes, verdict.evidence == "measured", results, verdict)
    tested = proposal.tested
    if not tested and verdict.tiling_tests and verdict.tiling_tests.status == "failed":
        # No record is to accept values that could not be written.
        tested = _tested(space, _whole(verdict, space), verdict)
    if tested and tested.held_back and not allow_failed_test:
        return replace(_withheld(space, results, held_back_text(tested)), tested=tested)
    if (new := next_record(space, verdict, info, writes, record, index)) != record:
        before = edit.read(proposal.applied.record) if record else b""
        recorded = edit.Edit(proposal.applied.record, before, documents.encode(new), (), ())
        return replace(proposal, edits=[*proposal.edits, recorded])
    return proposal


def held_back_text(tested: Tested) -> str:
    return (
        f"{tested.held_back}; narrow the space's values to what the test allows, "
        "or `tuner apply --allow-failed-test` writes them all the same"
    )


def _withheld(space: Space, results: Path, why: str) -> Proposal:
    nothing = Applied(space.name, (), (), b"", accepted_file(results, space.name))
    return Proposal(space, nothing, (), withheld=why)


def _whole(verdict: Verdict, space: Space) -> list[edit.Edit]:
    """The edits with C++ allowed. Empty if it cannot be written."""
    with suppress(InputError):
        return edit.prepare(_writes_of(verdict, space, True).values)
    return []


def _tested(
    space: Space, edits: Sequence[edit.Edit], verdict: Verdict | None, end: float = math.inf
) -> Tested | None:
    if not any(languages.is_cpp(file_edit.file) for file_edit in edits):
        return None
    known = tiling_tests.recalled(verdict, space, edits) if verdict else None
    if tested := known or tiling_tests.run_tests([space], edits, end):
        tested.warn(space.name)
    return tested


def _writes_of(verdict: Verdict, space: Space, allow_modelled: bool) -> Writes:
    moved = {key: new for key, new in verdict.chosen.items() if new != verdict.current[key]}
    if moved:  # a port that differed from what was built follows too
        moved |= {
            constant.key: verdict.chosen[constant.key]
            for constant in space.constants
            if constant.lagging
        }
    return writes_for(space, moved, verdict.evidence, allow_modelled)


def proposal_of(
    space: Space, writes: Writes, measured: bool, results: Path, verdict: Verdict | None = None
) -> Proposal:
    constants = edit.prepare(writes.values)
    tested = _tested(space, constants, verdict)
    edits = tested.added_to(constants) if tested else constants
    for warning in (
        *writes.warnings,
        *(text for file_edit in edits for text in file_edit.warnings),
    ):
        _log.warning("%s", warning)
    applied = Applied(
        space=space.name,
        changes=tuple(change for file_edit in constants for change in file_edit.changes),
        left_behind=writes.left_behind,
        diff=git.unified(edits),
        record=accepted_file(results, space.name),
    )
    return Proposal(space, applied, edits, writes.moved, measured, writes.by_hand, tested=tested)
