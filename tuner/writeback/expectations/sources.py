"""The files of an operator's tiling tests, with their literals and all that reads each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.piecewise import is_rule
from tuner.plan.tiling_tests import CaseResult, FailedAssertion
from tuner.source import edit, languages
from tuner.source.knobs import stem_of
from tuner.source.literals import Span
from tuner.verdict.writeback import Change
from tuner.writeback.expectations.flow import EQUALITY, Flow, Reach, Reader
from tuner.writeback.expectations.literals import Expected, Literal, literals, same
from tuner.writeback.expectations.syntax import Syntax


class Suspect(NamedTuple):
    """A literal that may be what a failed equality expected."""

    literal: Literal
    reader: Reader


class Sources:
    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self.files = files
        self._reaches: dict[Literal, Reach] = {}

    @cached_property
    def _syntaxes(self) -> list[Syntax]:
        return [Syntax(file, data) for file, data in self.files.items() if languages.is_cpp(file)]

    @cached_property
    def flow(self) -> Flow:
        return Flow(self._syntaxes)

    @cached_property
    def _literals(self) -> list[Literal]:
        own = (syntax for syntax in self._syntaxes if syntax.file in self.files)
        return [literal for syntax in own if _is_operators(syntax) for literal in literals(syntax)]

    def also_read(self, file: Path) -> None:
        """A helper that is linked with the tests. Its own literals stay."""
        if all(syntax.file != file for syntax in self._syntaxes):
            with suppress(InputError):
                self._syntaxes.append(Syntax(file, edit.read(file)))
                self.flow, self._reaches = Flow(self._syntaxes), {}

    def reach(self, literal: Literal) -> Reach:
        if literal not in self._reaches:
            self._reaches[literal] = self.flow.reach(literal.syntax, literal.tokens)
        return self._reaches[literal]

    def in_case(self, case: CaseResult) -> list[Literal]:
        return [literal for literal in self._literals if _is_in(literal, case)]

    def suspects(
        self, case: CaseResult, failure: FailedAssertion, values: Mapping[Literal, Expected]
    ) -> Iterator[Suspect]:
        """`values` has the literals that are updated already."""
        for literal in self._literals:
            now = values.get(literal, literal.value)
            sides = [n for n, text in enumerate(failure.values) if same(literal.read(text), now)]
            if sides and _is_in(literal, case) is not False:
                for reader in self.reach(literal).readers:
                    if reader.exact and side_of(reader) in sides and is_at(reader, failure):
                        yield Suspect(literal, reader)

    def twins(self, changes: Iterable[Change]) -> Iterator[tuple[Literal, Change]]:
        """The tests' copies of constants: of the same value, and by name or by a comment."""
        for change in (each for each in changes if not is_rule(each.new)):
            for literal in self._literals:
                if literal.value == change.old and _is_copy(literal, change.name):
                    yield literal, change

    def with_values(
        self, values: Mapping[Literal, Expected], soft: bool = False
    ) -> dict[Path, bytes]:
        """The files that then differ. With `soft`, a failed equality does not end its case."""
        pieces: dict[Syntax, list[tuple[Span, str]]] = {}
        for literal, value in values.items():
            pieces.setdefault(literal.syntax, []).extend(literal.pieces(value) or ())
        for syntax in (s for s in self._syntaxes if soft and (s in pieces or not s.cases)):
            own = pieces.setdefault(syntax, [])
            fatal = (w for w in syntax.places if w.startswith("ASSERT") and EQUALITY.fullmatch(w))
            starts = (syntax.spans[index][0] for word in fatal for index in syntax.places[word])
            own += [(Span(start, start + len("ASSERT"), ""), "EXPECT") for start in starts]
        return {
            syntax.file: edit.splice(syntax.data, own) for syntax, own in pieces.items() if own
        }


def side_of(reader: Reader) -> int:
    """Where a failure's values have that argument. The executor gives the actual one first."""
    return reader.side if EQUALITY.fullmatch(reader.macro) else 1


def is_at(reader: Reader, failure: FailedAssertion) -> bool:
    syntax, opener = reader.syntax, reader.opener
    if not reader.is_equality or syntax.file.resolve() != failure.file.resolve():
        return False
    function = syntax.function_at(opener)
    # What a macro asserts fails where the macro is used.
    openers = syntax.calls(function) if function and function.is_macro else [opener]
    return any(
        syntax.line(each - 1) <= failure.line <= syntax.line(syntax.partner[each])
        for each in openers
    )


def name_of(literal: Literal) -> str | None:
    """Of the constant that it initialises."""
    syntax, (first, stop) = literal.syntax, literal.tokens
    words = syntax.words
    if words[first - 1] not in "={" or words[stop] not in ";}":
        return None
    head = words[syntax.clause(first - 1).first : first]
    is_constant = not {"const", "constexpr", "define"}.isdisjoint(head)
    return words[first - 2] if is_constant and syntax.is_declared(first - 2) else None


def _is_operators(syntax: Syntax) -> bool:
    """A helper of the whole library serves tests that are not run."""
    folders = (
        folder for folder in syntax.file.resolve().parents if folder.name.startswith("test")
    )
    return bool(syntax.cases) or any((folder.parent / "op_host").is_dir() for folder in folders)


def _is_copy(literal: Literal, constant: str) -> bool:
    if (name := name_of(literal)) is None:
        return False
    if stem_of(name) == stem_of(constant.rpartition(":")[2]):
        return True
    syntax, end = literal.syntax, literal.syntax.spans[literal.tokens.stop][1]
    comment = re.compile(rb"[ \t;]*/[/*][^\r\n]*?(?<!\w)%b(?!\w)" % re.escape(constant.encode()))
    return not syntax.function_at(literal.tokens.first) and bool(comment.match(syntax.data, end))


def _is_in(literal: Literal, case: CaseResult) -> bool | None:
    """None if it is in no case at all."""
    syntax = literal.syntax
    if (own := syntax.case_at(literal.tokens.first)) is None:
        return None
    suite, name = syntax.words[own.parameters + 1], syntax.words[own.parameters + 3]
    parts = re.split(r"[./]", case.name)
    return suite in parts and name in parts and syntax.file.name == case.file.name
