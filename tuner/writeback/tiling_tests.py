"""Run an operator's tiling tests before and after a change, and work out the edits they need."""

import hashlib
import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from tuner.errors import InputError, OutOfTime, Overdue, TunerError, first_few
from tuner.plan.tiling_tests import CaseResult, SuiteResult, TilingTests
from tuner.source import edit
from tuner.space.reading import shortened
from tuner.space.space import Space
from tuner.store.tested import StoredTests, read_tests, write_tests
from tuner.verdict import Verdict
from tuner.verdict.writeback import Change, TilingTestResult, UpdatedExpectation
from tuner.writeback import hunks
from tuner.writeback.expectations.sources import Sources
from tuner.writeback.expectations.update import HeldBack, Updated, updated

_MAX_NAMED = 3
_MAX_NOTES = 10

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tested:
    """How the tests fare under some edits of the sources. Files go by their real paths."""

    result: TilingTestResult
    contents: Mapping[Path, bytes] = field(default_factory=dict)  # with those edits, and its own
    covered: frozenset[Path] = frozenset()  # the files with cases, and those that change
    notes: tuple[str, ...] = ()
    cut: bool = False  # whether an error or the time ended it, so that it is worth another try

    @property
    def held_back(self) -> str | None:
        if self.result.status != "failed":
            return None
        return f"the tiling tests fail on the new values: {self.result.reason}"

    def added_to(self, edits: Sequence[edit.Edit]) -> list[edit.Edit]:
        """One edit for each file, though a twin may lie in a test."""
        by_file = {file_edit.file.resolve(): file_edit for file_edit in edits}
        for file, after in self.contents.items():
            own = [u for u in self.result.updates if Path(u.file).resolve() == file]
            changes = tuple(Change(Path(u.file), u.line, u.test, u.old, u.new) for u in own)
            base = by_file.get(file) or edit.Edit(changes[0].file, edit.read(file), b"", (), ())
            by_file[file] = replace(base, after=after, changes=base.changes + changes)
        return [*by_file.values()]

    def warn(self, space: str) -> None:
        for note in self.notes[:_MAX_NOTES]:
            _log.warning("%s: %s", space, note)
        if (more := len(self.notes) - _MAX_NOTES) > 0:
            _log.warning("%s: its tiling tests gave %d more such warnings", space, more)


def run_tests(
    spaces: Iterable[Space], edits: Sequence[edit.Edit], end: float = math.inf
) -> Tested | None:
    """None unless an Ascend C operator changes. No build starts after `end`."""
    changed = {file_edit.file.resolve(): file_edit.after for file_edit in edits}
    changes = [change for file_edit in edits for change in file_edit.changes]
    try:
        if not (edits and (suites := _suites(spaces))):
            return None
        return _Runs(changed, changes, end).of([suite for suite in suites if suite.files])
    except (TunerError, Overdue) as error:
        note = f"its tiling tests could not be run: {error}"
        return Tested(TilingTestResult("not_run", reason=str(error)), notes=(note,), cut=True)


def store(run: Path, space: Space, edits: Sequence[edit.Edit], tested: Tested) -> None:
    if tested.cut or not space.op:
        return
    changed = {file_edit.file.resolve(): file_edit.after for file_edit in edits}
    # As they were loaded, so that an edit during the run shows.
    loaded = [space.op.sources, *(suite.files for suite in _suites([space]))]
    seen = {file.resolve(): data for files in loaded for file, data in files.items()} | changed
    replacements = {
        str(file): hunks.replaced_lines(seen[file], after)
        for file, after in tested.contents.items()
    }
    digests = {str(file): _digest(data) for file, data in seen.items()}
    with suppress(InputError, ValueError):  # the write-back then runs them again
        write_tests(run, StoredTests(digests, replacements, tuple(map(str, tested.covered))))


def recalled(verdict: Verdict, space: Space, edits: Sequence[edit.Edit]) -> Tested | None:
    """What the run found, if the edits, the operator and its tests are all as they were then."""
    if not (verdict.tiling_tests and (stored := read_tests(verdict.run))):
        return None
    changed = {file_edit.file.resolve(): file_edit.after for file_edit in edits}
    with suppress(TunerError):
        tests = (file.resolve() for suite in _suites([space]) for file in suite.files)
        files = {*map(Path, stored.digests), *changed, *tests}
        now = {str(file): changed.get(file) or edit.read(file) for file in files}
        if {name: _digest(data) for name, data in now.items()} == stored.digests:
            contents = {
                Path(f): hunks.with_lines(now[f], r) for f, r in stored.replacements.items()
            }
            # Its paths may be relative to another working folder.
            named = {Path(update.file).resolve() for update in verdict.tiling_tests.updates}
            if named == contents.keys():
                return Tested(verdict.tiling_tests, contents, frozenset(map(Path, stored.covered)))
    return None


def _suites(spaces: Iterable[Space]) -> list[TilingTests]:
    """Of every chip, as a host file may serve more than the space lists."""
    by_space = ([*space.op.tiling_tests(())] for space in spaces if space.op)
    found: dict[tuple[int, frozenset[Path]], TilingTests] = {}
    for suites in by_space:
        keys = [frozenset(file.resolve() for file in suite.files) for suite in suites]
        for number, suite in enumerate(suites):  # two chips may have the same tests
            found.setdefault((keys[:number].count(keys[number]), keys[number]), suite)
    return [*found.values()]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class _Runs:
    def __init__(self, changed: Mapping[Path, bytes], changes: Sequence[Change], end: float):
        self._changed, self._changes, self._end = changed, changes, end
        self._contents: dict[Path, bytes] = {}  # of the tests that are updated so far

    def of(self, suites: Sequence[TilingTests]) -> Tested:
        if not suites:
            return Tested(TilingTestResult("none"))
        befores = [self._run(suite) for suite in suites]
        try:
            done = self._all_updated(suites, befores)
        except HeldBack as held:
            cases = sum(len(before.cases) for before in befores)
            return Tested(TilingTestResult("failed", cases, reason=str(held)))
        return _concluded(befores, done, self._contents)

    def _all_updated(
        self, suites: Sequence[TilingTests], befores: Sequence[SuiteResult]
    ) -> list[Updated]:
        done = [*map(self._updated, suites, befores)]
        for suite, before, own in zip(suites, befores, done, strict=True):
            mine = {file.resolve(): data for file, data in own.contents.items()}
            files = {file.resolve() for file in suite.files} & self._contents.keys()
            if any(mine.get(file) != self._contents[file] for file in files):
                self._refuse_if_at_odds(suite, before)
        return done

    def _updated(self, suite: TilingTests, before: SuiteResult) -> Updated:
        if not before.cases:
            return Updated()
        base = {**self._changed, **self._contents}
        sources = Sources(
            {shortened(f): base.get(f.resolve(), data) for f, data in suite.files.items()}
        )
        done = updated(sources, self._changes, before, partial(self._run, suite, base))
        self._contents |= {file.resolve(): data for file, data in done.contents.items()}
        return done

    def _refuse_if_at_odds(self, suite: TilingTests, before: SuiteResult) -> None:
        """One file may hold the tests of two chips."""
        for update in self._updated(suite, before).updates:
            raise HeldBack(f"{update.file}:{update.line}: two chips need different values there")

    def _run(self, suite: TilingTests, *changed: Mapping[Path, bytes]) -> SuiteResult:
        if time.monotonic() > self._end:
            raise OutOfTime
        result = suite.run({f.resolve(): data for own in changed for f, data in own.items()})
        return result._replace(cases=tuple(map(_from_here, result.cases)))


def _from_here(case: CaseResult) -> CaseResult:
    """Its paths go into a pull request's text."""
    failures = tuple(failure._replace(file=shortened(failure.file)) for failure in case.failures)
    return case._replace(file=shortened(case.file), failures=failures)


def _concluded(
    befores: Sequence[SuiteResult], done: Sequence[Updated], contents: Mapping[Path, bytes]
) -> Tested:
    cases = [case for own in done for case in own.after]
    updates: tuple[UpdatedExpectation, ...] = tuple(u for own in done for u in own.updates)
    unchecked = [*_unchecked(befores, done)]
    status: Literal["passed", "updated", "not_run", "none"] = "updated" if updates else "passed"
    if not (updates or any(not case.failures for case in cases)):
        status = "not_run" if unchecked else "none"
    result = TilingTestResult(status, len(cases), updates, "; ".join(unchecked) or None)
    covered = frozenset({case.file.resolve() for case in cases} | {*contents})
    notes = *unchecked, *(note for own in done for note in own.notes)
    return Tested(result, contents, covered, notes)


def _unchecked(befores: Sequence[SuiteResult], done: Sequence[Updated]) -> Iterator[str]:
    """What the tests say nothing about."""
    not_run = {file: why for before in befores for file, why in before.not_run.items()}
    for file, why in [*not_run.items()][:_MAX_NAMED]:
        where = "" if why.startswith(str(file)) else f"{file}: "
        yield f"a file of tiling tests could not be run: {where}{why}"
    if len(not_run) > _MAX_NAMED:
        yield f"nor could {len(not_run) - _MAX_NAMED} more"
    failing, moved = [], []
    for before, own in zip(befores, done, strict=True):
        was = {(case.file, case.name): case for case in before.cases}
        for case in (case for case in own.after if case.failures):
            failing.append(case)
            if (old := was.get((case.file, case.name))) and _outcome(old) != _outcome(case):
                moved.append(case)
    if failing:
        yield f"these tiling tests fail before the change, and check nothing: {_named(failing)}"
    if moved:
        yield f"of those, the change moves the plan that these pin: {_named(moved)}"


def _outcome(case: CaseResult) -> list[tuple[object, ...]]:
    return [(failure.expressions, failure.values) for failure in case.failures]


def _named(cases: Sequence[CaseResult]) -> str:
    named = [f"{c.name} ({c.failures[0].file}:{c.failures[0].line})" for c in cases]
    return first_few(named, _MAX_NAMED)
