"""Read constants, and work out the bytes that give them new values."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from math import isfinite
from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.records import Site
from tuner.source import languages, lookup
from tuner.source.choices import NOTHING, number_in
from tuner.source.comments import stale_lines
from tuner.source.literals import Definition, Span
from tuner.source.scalars import BOOLS, BoolDefinition
from tuner.values import Value, kind_of, spelt
from tuner.verdict import Change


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


@lru_cache(maxsize=64)
def definitions(file: Path, data: bytes) -> list[Definition]:
    return languages.definitions(file, data)


def locate(site: Site, data: bytes) -> tuple[Definition, Span]:
    """Find the one definition that `site` means in `data`, and its literal."""
    definition = lookup.as_kind(site, data, _definition(site, data))
    assert definition.literal is not None
    return definition, definition.literal


def _definition(site: Site, data: bytes) -> Definition:
    if site.at:
        return lookup.by_piece(site, data)
    return lookup.by_name(site, data, definitions(site.file, data))


def value_of(site: Site) -> Value:
    return locate(site, read(site.file))[1].value


def splice(data: bytes, pieces: Iterable[tuple[Span, str]]) -> bytes:
    parts, end = [], 0
    for span, text in sorted(pieces, key=lambda piece: piece[0][:2]):
        parts += [data[end : span.start], text.encode()]
        end = span.end
    return b"".join([*parts, data[end:]])


def prepare(values: Iterable[tuple[Site, Value]], expect: Value | None = None) -> list[Edit]:
    """The edits that set `values`, one for each file that changes. One refusal refuses all."""
    by_file: dict[Path, list[tuple[Site, Value]]] = {}
    for site, value in values:
        by_file.setdefault(site.file.resolve(), []).append((site, value))
    edits = (with_values(read(own[0][0].file), own, expect) for own in by_file.values())
    return [edit for edit in edits if edit.changes]


def with_values(
    before: bytes, values: Sequence[tuple[Site, Value]], expect: Value | None = None
) -> Edit:
    """The edit that sets values in one file, whose bytes are given."""
    file = values[0][0].file
    values = [pair if pair[0].kind else _typed(before, *pair) for pair in values]
    wanted: dict[Span, Value] = {}
    pieces, changes, warnings = [], [], []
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
        if new == old.value:
            continue
        if cause := definition.misfit(new):
            raise InputError(f"{where}: {cause}")
        span, text = definition.respell(before, new)
        follows_minus = text.startswith("-") and before[span.start - 1 : span.start] == b"-"
        pieces.append((span, f" {text}" if follows_minus and languages.is_cpp(file) else text))
        changes.append(Change(file, definition.line, site.name, old.value, new))
        warnings += [
            f"{file}:{line}: a comment still states {spelt(old.value)}, "
            f"and {site.name} becomes {spelt(new)}"
            for line in stale_lines(file, before, definition)
        ]
        if doubt := definition.doubt(new) or languages.cached_by_cmake(file, before, old.start):
            warnings.append(f"{where}: {doubt}")
    after = splice(before, pieces)
    for site, new in values if changes else ():
        # Integers that Python has by name always read back, and parsing it is slow.
        if site.at or site.kind != "int" or not languages.is_python(file):
            _check_written(site, new, before, after, pieces)
    return Edit(file, before, after, tuple(changes), tuple(warnings))


def _typed(data: bytes, site: Site, new: Value) -> tuple[Site, Value]:
    """For a site that no space reads: take the kind of `new`, if the source has a like one."""
    as_choice = site._replace(kind="choice", choices=(spelt(new),))
    try:
        old = locate(site._replace(kind="int" if isinstance(new, str) else kind_of(new)), data)[0]
    except InputError:
        if isinstance(new, str):
            # The second choice says that a string is spelt with its quotes.
            return as_choice._replace(choices=(new, '""')) if new in NOTHING else as_choice, new
        with suppress(InputError):
            if locate(as_choice._replace(choices=('""',)), data)[1].value in NOTHING:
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
    site, value = _typed(data, site._replace(kind=None, choices=()), expected)
    return locate(site, data)[1].value == value


def _check_written(
    site: Site, new: Value, before: bytes, after: bytes, pieces: Sequence[tuple[Span, str]]
) -> None:
    """Refuse an edit after which a site is lost, is another place, or has another value."""
    definition, old = locate(site, before)
    where = f"{site.file}:{definition.line}: {site.name}"
    try:
        written = locate(site, after)[1]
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


def contents(edits: Iterable[Edit]) -> Mapping[Path, bytes]:
    return {edit.file: edit.after for edit in edits}
