"""Read constants, and work out the bytes that give them new values."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from math import isfinite
from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.piecewise import Piece, pieces_of, piecewise
from tuner.records import Site
from tuner.source import languages, lookup
from tuner.source.choices import NOTHING, number_in
from tuner.source.comments import stale_lines
from tuner.source.literals import Definition, Span
from tuner.source.literals import splice as splice
from tuner.source.lookup import definitions as definitions
from tuner.source.rules.files import Files
from tuner.source.rules.reads import Reads
from tuner.source.rules.writing import rewritten
from tuner.source.rules.written import masked, rule_of
from tuner.source.scalars import BOOLS, BoolDefinition
from tuner.values import Value, kind_of, spelt
from tuner.verdict.writeback import Change


@dataclass(frozen=True)
class Edit:
    """One file's bytes before and after a change. Making an edit writes nothing."""

    file: Path
    before: bytes
    after: bytes
    changes: tuple[Change, ...]
    warnings: tuple[str, ...]


def read(file: Path) -> bytes:
    return textfile.read(file, limits.SOURCE_BYTES)


def locate(site: Site, data: bytes) -> tuple[Definition, Span]:
    """Find the one definition that `site` means in `data`, and its literal.

    If the constant has a rule, the span is its last piece's, and the value is the whole rule.
    """
    definition, literal = _literal(site, data)
    if rule_of(site.file, data, definition):
        return definition, literal._replace(value=_rule_value(site, data))
    return definition, literal


def _literal(site: Site, data: bytes) -> tuple[Definition, Span]:
    # An `at` is a piece of the text as it is with no rule.
    definition = lookup.literal(site, masked(site.file, data) if site.at else data)
    assert definition.literal is not None
    return definition, definition.literal


@lru_cache(maxsize=256)
def _rule_value(site: Site, data: bytes) -> Value:
    own = Reads(site._replace(expression=None), Files({site.file: data}))
    assert own.rule is not None
    own.check_rule(site.file)
    return own.rule.value(site, data, _literal(site, data)[1].value)


def value_of(site: Site) -> Value:
    return locate(site, read(site.file))[1].value


def prepare(values: Iterable[tuple[Site, Value]], expect: Value | None = None) -> list[Edit]:
    """The edits that set `values`, one for each file that changes. One refusal refuses all.

    A rule also changes the other files that read its constant.
    """
    return _edits(values, expect, {})


def with_values(
    before: bytes, values: Sequence[tuple[Site, Value]], expect: Value | None = None
) -> Edit:
    """The edit that sets values in one file, whose bytes are given. It looks at no other."""
    file = values[0][0].file
    own = ((site._replace(file=file), new) for site, new in values)
    return next(iter(_edits(own, expect, {file: before})), Edit(file, before, before, (), ()))


def among(files: Mapping[Path, bytes], values: Iterable[tuple[Site, Value]]) -> dict[Path, bytes]:
    """All of some files, whose bytes are given, with `values` set. It looks at no other."""
    return {**files, **contents(_edits(values, None, files))}


def _edits(
    values: Iterable[tuple[Site, Value]], expect: Value | None, given: Mapping[Path, bytes]
) -> list[Edit]:
    by_file: dict[Path, list[tuple[Site, Value]]] = {}
    for site, value in values:
        by_file.setdefault(site.file if given else site.file.resolve(), []).append((site, value))
    edits, ruled = dict[Path, Edit](), dict[Site, Change]()
    for file, own in by_file.items():
        before = given[file] if given else read(own[0][0].file)
        own[:] = (pair if pair[0].kind else _typed_pieces(before, *pair) for pair in own)
        edits[file], own_rules = _literals(before, own, expect)
        ruled |= {site._replace(file=file): change for site, change in own_rules.items()}
    if ruled:
        befores = {**given, **{file: each.before for file, each in edits.items()}}
        afters = {file: each.after for file, each in edits.items()}
        for step in rewritten(ruled, befores, afters, on_disk=not given):
            each = edits.get(step.file) or Edit(step.change.file, step.before, b"", (), ())
            changes = tuple(dict.fromkeys([*each.changes, step.change]))
            edits[step.file] = replace(
                each, after=step.after, changes=changes, warnings=each.warnings + step.warnings
            )
        for file, own in by_file.items():
            for site, new in own:
                _check_value(site, new, edits[file])
    return [each for each in edits.values() if each.changes]


def _literals(
    before: bytes, values: Sequence[tuple[Site, Value]], expect: Value | None
) -> tuple[Edit, dict[Site, Change]]:
    """Set each constant's own literal, which is a rule's last piece. Also tell which have more."""
    file = values[0][0].file
    wanted: dict[Span, Value] = {}
    pieces, changes, warnings, ruled = [], [], [], {}
    for site, new in values:
        definition, old = locate(site, before)
        where = f"{file}:{definition.line}: {site.name}"
        if expect is not None and not _is(site, before, expect):
            raise InputError(f"{where} is {spelt(old.value)}, not the expected {spelt(expect)}")
        if other := next((span for span in wanted if span.overlaps(*old[:2])), None):
            if other == old and wanted[other] == new:
                continue
            raise InputError(
                f"{where} is given two values, {spelt(wanted[other])} and {spelt(new)}"
            )
        wanted[old] = new
        if isinstance(new, float) and not isfinite(new):
            raise InputError(f"{where}: {new} has no literal")
        if pieces_of(new) == pieces_of(old.value):
            continue
        own = [piece.value for piece in pieces_of(new)]
        if cause := next(filter(None, map(definition.misfit, own)), None):
            raise InputError(f"{where}: {cause}")
        changes.append(Change(file, definition.line, site.name, old.value, new))
        if own[1:] or rule_of(site.file, before, definition):
            ruled[site] = changes[-1]
        doubt = next(filter(None, map(definition.doubt, own)), None)
        if own[-1] != (last := pieces_of(old.value)[-1].value):
            span, text = definition.respell(before, own[-1])
            follows_minus = text.startswith("-") and before[span.start - 1 : span.start] == b"-"
            pieces.append((span, f" {text}" if follows_minus and languages.is_cpp(file) else text))
            warnings += [
                f"{file}:{line}: a comment still states {spelt(last)}, "
                f"and {site.name} becomes {spelt(new)}"
                for line in stale_lines(file, before, definition)
            ]
        if doubt := doubt or languages.cached_by_cmake(file, before, old.start):
            warnings.append(f"{where}: {doubt}")
    after = splice(before, pieces)
    for site, new in values if pieces else ():
        # Integers that Python has by name always read back, and parsing it is slow.
        if site.at or site.kind != "int" or not languages.is_python(file):
            _check_written(site, pieces_of(new)[-1].value, before, after, pieces)
    return Edit(file, before, after, tuple(changes), tuple(warnings)), ruled


def _typed_pieces(data: bytes, site: Site, new: Value) -> tuple[Site, Value]:
    pieces = pieces_of(new)
    typed = [_typed(data, site, piece.value) for piece in pieces]
    widest = next((own for own, _ in typed if own.kind == "float"), typed[-1][0])
    choices = tuple(dict.fromkeys(choice for own, _ in typed for choice in own.choices))
    values = (Piece(piece.up_to, value) for piece, (_, value) in zip(pieces, typed, strict=True))
    return widest._replace(choices=choices), piecewise(values)


def _typed(data: bytes, site: Site, new: Value) -> tuple[Site, Value]:
    """For a site that no space reads: take the kind of `new`, if the source has a like one."""
    as_choice = site._replace(kind="choice", choices=(spelt(new),))
    kind = "int" if isinstance(new, str) else kind_of(new)
    try:
        old, _ = _literal(site._replace(kind=kind), data)
    except InputError:
        if isinstance(new, str):
            # The second choice says that a string is spelt with its quotes.
            return as_choice._replace(choices=(new, '""')) if new in NOTHING else as_choice, new
        with suppress(InputError):
            if _literal(as_choice._replace(choices=('""',)), data)[1].value in NOTHING:
                return as_choice, spelt(new)
        raise
    if not isinstance(new, str):
        return site._replace(kind=kind_of(new)), new
    if new in BOOLS:
        return site._replace(kind="bool"), new == BOOLS[new][1]
    if new in NOTHING and not languages.is_cpp(site.file):
        return as_choice, new
    if isinstance(old, BoolDefinition) and not languages.is_code(site.file):
        return as_choice, new  # a setting such as `ON`, `OFF` or `AUTO`
    if (number := number_in(new)) is not None:
        return site._replace(kind=kind_of(number)), number
    raise InputError(f"{site.file}:{old.line}: {site.name}: {old.misfit(new)}")


def _is(site: Site, data: bytes, expected: Value) -> bool:
    site, value = _typed_pieces(data, site._replace(kind=None, choices=()), expected)
    return pieces_of(locate(site, data)[1].value) == pieces_of(value)


def _check_written(
    site: Site, new: Value, before: bytes, after: bytes, pieces: Sequence[tuple[Span, str]]
) -> None:
    """Refuse an edit after which a site is lost, is another place, or has another value."""
    definition, old = _literal(site, before)
    where = f"{site.file}:{definition.line}: {site.name}"
    try:
        written = _literal(site, after)[1]
    except InputError as error:
        raise InputError(f"{where} could not be found again after the edit: {error}") from None
    moved = sum(
        len(text.encode()) - (s.end - s.start) for s, text in pieces if s.start < old.start
    )
    # A space or a bracket may have come or gone before it.
    if site.at and not written.start <= old.start + moved + 1 <= written.end + 1:
        raise InputError(f"{where}: after the edit, its `at` would match another place")
    if written.value != new:  # C++ converts silently
        advice = "give `at` more of the text" if site.at else "write it as one plain literal first"
        raise InputError(f"{where} would be {spelt(written.value)}, not {spelt(new)}; {advice}")


def _check_value(site: Site, new: Value, edit: Edit) -> None:
    """Refuse rules after which a site is lost, or has another value."""
    where = f"{site.file}:{_literal(site, edit.before)[0].line}: {site.name}"
    try:
        written = locate(site, edit.after)[1].value
    except InputError as error:
        raise InputError(f"{where} could not be found again after the edit: {error}") from None
    if pieces_of(written) != pieces_of(new):
        raise InputError(f"{where} would be {spelt(written)}, not {spelt(new)}")


def contents(edits: Iterable[Edit]) -> Mapping[Path, bytes]:
    return {edit.file: edit.after for edit in edits}
