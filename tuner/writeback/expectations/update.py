"""Run a suite after a change, and update the literals that only state the old plan."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from tuner.plan.tiling_tests import CaseResult, FailedAssertion, SuiteResult
from tuner.source.knobs import words_of
from tuner.verdict.writeback import Change, UpdatedExpectation
from tuner.writeback.expectations import invariants
from tuner.writeback.expectations.flow import EQUALITY
from tuner.writeback.expectations.literals import Expected, Literal, same, spelt
from tuner.writeback.expectations.sources import Sources, Suspect, is_at, name_of, side_of

Run = Callable[[Mapping[Path, bytes]], SuiteResult]

_MAX_RUNS = 12
_FIRST_MARK = 30_011  # fits 16 bits, and no plan is likely to have it
_MAX_QUOTED = 80


class HeldBack(Exception):
    """A failure that is no mere pin. Its text has the file and the line."""


@dataclass
class Updated:
    contents: Mapping[Path, bytes] = field(default_factory=dict)  # of the tests that change
    updates: list[UpdatedExpectation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the reviewer
    after: Sequence[CaseResult] = ()


def updated(sources: Sources, changes: Sequence[Change], before: SuiteResult, run: Run) -> Updated:
    """`run` builds the tests with the changed operator. Raises `HeldBack`."""
    following = _Updater(sources, changes, before, run)
    if not following.follow_twins():
        return following.until_green()
    try:
        return following.until_green()
    except HeldBack as held:
        try:  # a namesake may be no copy
            done = _Updater(sources, changes, before, run).until_green()
        except HeldBack:
            raise held from None
        done.notes.append(f"the tests' copies of the constants stay, or else {held}")
        return done


class _Updater:
    def __init__(
        self, sources: Sources, changes: Sequence[Change], before: SuiteResult, run: Run
    ) -> None:
        self._sources, self._changes, self._run = sources, changes, run
        self._green = {(case.file, case.name): case for case in before.cases if not case.failures}
        self._values: dict[Literal, Expected] = {}
        self._tests: dict[Literal, str] = {}  # what each was updated for
        self._notes: list[str] = []

    def follow_twins(self) -> bool:
        for literal, change in self._sources.twins(self._changes):
            if where := self._sources.reach(literal).input:
                self._notes.append(
                    f"{literal.place}: this copy of {change.name} stays {literal.value}, "
                    f"as it is also an input, at {where}"
                )
            elif (new := literal.read(str(change.new))) is not None and literal.pieces(new):
                self._values[literal], self._tests[literal] = new, f"copy of {change.name}"
        return bool(self._values)

    def until_green(self) -> Updated:
        soft = False
        for number in range(_MAX_RUNS):
            contents = self._sources.with_values(self._values, soft)
            failures = [*self._failures(result := self._run(contents))]
            if not (failures or soft):
                return self._concluded(contents, result)
            if failures and number == _MAX_RUNS - 1:
                break
            self._update(failures)
            # A row of ASSERTs would cost a build each. The last run has the files as they will be.
            soft = number > 0 and any(f.macro.startswith("ASSERT") for _, f in failures)
        case, failure = failures[0] if failures else (None, None)
        why = f"it still fails after {_MAX_RUNS} runs"
        raise _held(case, failure, why) if case and failure else HeldBack(f"the tests: {why}")

    def _failures(self, result: SuiteResult) -> Iterator[tuple[CaseResult, FailedAssertion]]:
        now = {(case.file, case.name): case for case in result.cases}
        for key, was in self._green.items():
            if key not in now:
                why = result.not_run.get(was.file.resolve(), "it is gone")
                raise HeldBack(f"{was.file}:{was.line}: {was.name} no longer runs: {why}")
            yield from ((now[key], failure) for failure in now[key].failures)
        self._green |= {key: case for key, case in now.items() if not case.failures}

    def _update(self, failures: Sequence[tuple[CaseResult, FailedAssertion]]) -> None:
        for file in dict.fromkeys(failure.file for _, failure in failures):
            self._sources.also_read(file)
        found = [(case, failure, self._suspects(case, failure)) for case, failure in failures]
        unsure = {s.literal: None for *_, own in found if _is_unsure(own) for s in own}
        marks = {literal: _mark(literal, n) for literal, n in zip(unsure, count(_FIRST_MARK))}
        probe = self._sources.with_values(self._values | marks, soft=True)
        marked = self._run(probe) if marks else None
        earlier = dict(self._values)
        for case, failure, suspects in found:
            if marked and _is_unsure(suspects):
                suspects = [s for s in suspects if _shows(marked, case, failure, s, marks)]
            if not suspects:
                raise _held(case, failure, "what it expects is not one literal of the tests")
            for suspect in suspects:
                self._set(case, failure, suspect, earlier)

    def _suspects(self, case: CaseResult, failure: FailedAssertion) -> list[Suspect]:
        if not failure.macro:
            raise _held(case, failure, None)
        if not EQUALITY.fullmatch(failure.macro):
            raise _held(case, failure, "it is not an equality")
        if not (suspects := [*self._sources.suspects(case, failure, self._values)]):
            raise _held(case, failure, "what it expects is not a literal of the tests")
        causes = [self._why_not(case, failure, suspect) for suspect in suspects]
        if all(causes):
            raise _held(case, failure, causes[0])
        return [suspect for suspect, cause in zip(suspects, causes, strict=True) if not cause]

    def _why_not(self, case: CaseResult, failure: FailedAssertion, suspect: Suspect) -> str | None:
        (literal, reader), other = suspect, 1 - side_of(suspect.reader)
        old, new, reach = literal.value, _actual(failure, suspect), self._sources.reach(literal)
        if new is None or not literal.pieces(new):
            return f"the literal at {literal.place} cannot hold that"
        if invariants.is_status(failure.expressions[other], old, new):
            return "that is a status or a refusal"
        if isinstance(old, int | float) and EQUALITY.fullmatch(reader.macro):
            actual = reader.syntax.items(reader.opener)[other]
            if invariants.is_computed(self._sources.flow, reader.syntax, actual):
                return "that is an invariant"
            shapes = self._sources.in_case(case)
            if invariants.restates_input(failure.expressions[other], old, shapes):
                return "that is the size of its input"
        if reach.input:
            return f"the literal at {literal.place} is also an input, at {reach.input}"
        is_copy = name_of(literal) and any((c.old, c.new) == (old, new) for c in self._changes)
        if not (is_copy or literal in self._values or all(r.is_equality for r in reach.readers)):
            return f"the literal at {literal.place} is also a bound or a condition"
        if _names_a_key(literal):
            return f"{name_of(literal)} names a tiling key, and the case has moved off it"
        if about := next((c for c in self._changes if _is_about(case, c)), None):
            return f"the case is named after {about.name} being {about.old}"
        return None

    def _set(
        self,
        case: CaseResult,
        failure: FailedAssertion,
        suspect: Suspect,
        earlier: Mapping[Literal, Expected],
    ) -> None:
        literal, new = suspect.literal, _actual(failure, suspect)
        assert new is not None
        if literal in earlier or not same(self._values.setdefault(literal, new), new):
            why = f"it shares the literal at {literal.place} with {self._tests[literal]}"
            raise _held(case, failure, why)
        self._tests.setdefault(literal, case.name)
        if "key" in " ".join(failure.expressions).lower() and isinstance(new, int):
            self._notes.append(
                f"{literal.place}: {case.name} moves from the tiling key {literal.value} to "
                f"{new}; if it is there to cover the old key, give it another input"
            )

    def _concluded(self, contents: Mapping[Path, bytes], result: SuiteResult) -> Updated:
        ordered = sorted(self._values, key=lambda each: (each.syntax.file, each.tokens))
        updates = [
            UpdatedExpectation(
                str(literal.syntax.file),
                literal.syntax.line(literal.tokens.first),
                self._tests[literal],
                spelt(literal.value),
                spelt(self._values[literal]),
            )
            for literal in ordered
        ]
        notes = [*dict.fromkeys(self._notes)]
        if stale := [literal.place for literal in ordered if _is_restated(literal)]:
            notes.append(f"a comment or a message still states the old value: {', '.join(stale)}")
        return Updated(contents, updates, notes, result.cases)


def _actual(failure: FailedAssertion, suspect: Suspect) -> Expected | None:
    return suspect.literal.read(failure.values[1 - side_of(suspect.reader)])


def _is_unsure(suspects: Sequence[Suspect]) -> bool:
    return len({suspect.literal for suspect in suspects}) > 1


def _mark(literal: Literal, number: int) -> Expected:
    """A value by which a failure shows that it came from this literal, as from a table's row."""
    if isinstance(literal.value, tuple):
        return (number, *literal.value[1:])
    return type(literal.value)(number)


def _shows(
    marked: SuiteResult,
    case: CaseResult,
    failure: FailedAssertion,
    suspect: Suspect,
    marks: Mapping[Literal, Expected],
) -> bool:
    """Whether the same plan was held against the suspect's mark."""
    literal, side = suspect.literal, side_of(suspect.reader)
    own = (other for other in marked.cases if (other.file, other.name) == (case.file, case.name))
    return any(
        again.expressions == failure.expressions
        and again.values[1 - side] == failure.values[1 - side]
        and same(literal.read(again.values[side]), marks[literal])
        and (again.line == failure.line or is_at(suspect.reader, again))
        for other in own
        for again in other.failures
    )


def _names_a_key(literal: Literal) -> bool:
    """Such a name would be untrue with another value, unlike `kExpectedKey`."""
    name = (name_of(literal) or "").lower()
    is_shared = not literal.syntax.function_at(literal.tokens.first)
    return is_shared and bool(re.search("key", name)) and not re.search("exp|gold|want", name)


def _is_about(case: CaseResult, change: Change) -> bool:
    """As `ThresholdStartsAt1024` is. With new expectations, it would check the opposite."""
    name = case.name.partition(".")[2].partition("/")[0]
    states = len(old := str(change.old)) > 1 and old in re.findall(r"\d+", name)
    return states and any(len(word) > 3 for word in words_of(name) & words_of(change.name))


def _is_restated(literal: Literal) -> bool:
    """Later on its line. One digit is too common to tell."""
    if not isinstance(literal.value, int) or abs(literal.value) < 10:
        return False
    end = literal.syntax.spans[literal.tokens.stop - 1][1]
    stated = rb'[^\r\n]*?(/[/*]|<< *")[^\r\n]*?(?<![\w.])%d(?!\d)' % literal.value
    return bool(re.compile(stated).match(literal.syntax.data, end))


def _held(case: CaseResult, failure: FailedAssertion, why: str | None) -> HeldBack:
    where = f"{failure.file}:{failure.line}: {case.name}"
    if not failure.macro:
        return HeldBack(f"{where}: {' '.join(failure.values) or 'it crashed'}")
    asserted = f"{failure.macro}({', '.join(map(_cut, failure.expressions))})"
    got = f" with {' and '.join(map(_cut, failure.values))}" if failure.values else ""
    return HeldBack(f"{where}: {asserted} fails{got}; {why}")


def _cut(text: str) -> str:
    return text[:_MAX_QUOTED] + "…" * (len(text) > _MAX_QUOTED)
