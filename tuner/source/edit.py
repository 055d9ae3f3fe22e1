"""Read constants, and work out the bytes that give them new values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tuner.errors import InputError, nearest, unknown
from tuner.io import limits, textfile
from tuner.records import Site
from tuner.source import languages
from tuner.source.literals import Definition, Number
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


def locate(site: Site, data: bytes) -> tuple[Definition, Number]:
    """Find the one definition that `site` means in `data`, and its literal."""
    all_definitions = definitions(site.file, data)
    found = [definition for definition in all_definitions if definition.name == site.name]
    if not found:
        writable = dict.fromkeys(
            definition.name for definition in all_definitions if definition.literal
        )
        cause = unknown("constant", site.name, writable)
        if languages.is_cpp(site.file) and languages.uses(site.file, data).mentions[site.name]:
            cause = f"{site.name} is used here but not defined; name the header that defines it"
        elif languages.is_cpp(site.file) and not nearest(site.name, writable):
            cause += f". If it is a bare literal there, {name_it_first(site.name)}"
        raise InputError(f"{site.file}: {cause}")
    listed = ", ".join(
        f"{n} on line {definition.line}" for n, definition in enumerate(found, start=1)
    )
    if site.occurrence is None and len(found) > 1:
        raise InputError(
            f"{site.file}: {site.name} is defined {len(found)} times; "
            f"pick one by its occurrence: {listed}"
        )
    if site.occurrence is not None and not 1 <= site.occurrence <= len(found):
        raise InputError(
            f"{site.file}: {site.name} has no occurrence {site.occurrence}, only {listed}"
        )
    definition = found[(site.occurrence or 1) - 1]
    if definition.literal is None:
        raise InputError(f"{site.file}:{definition.line}: {site.name} {definition.obstacle}")
    return definition, definition.literal


def name_it_first(name: str) -> str:
    return f"give it a name first, as in `constexpr int64_t {name} = ...;`"


def value_of(site: Site) -> int:
    return locate(site, read(site.file))[1].value


def splice(data: bytes, pieces: Iterable[tuple[Number, str]]) -> bytes:
    parts, end = [], 0
    for number, text in sorted(pieces):
        parts += [data[end : number.start], text.encode()]
        end = number.end
    return b"".join([*parts, data[end:]])


def prepare(values: Iterable[tuple[Site, int]], expect: int | None = None) -> list[Edit]:
    """The edits that set `values`, one for each file that changes. One refusal refuses all."""
    by_file: dict[Path, list[tuple[Site, int]]] = {}
    for site, value in values:
        by_file.setdefault(site.file.resolve(), []).append((site, value))
    edits = (with_values(read(own[0][0].file), own, expect) for own in by_file.values())
    return [edit for edit in edits if edit.changes]


def with_values(before: bytes, values: list[tuple[Site, int]], expect: int | None = None) -> Edit:
    """The edit that sets values in one file, whose bytes are given."""
    file = values[0][0].file
    wanted: dict[Definition, int] = {}
    pieces, changes, warnings = set(), {}, []
    for site, new in values:
        definition, old = locate(site, before)
        where = f"{file}:{definition.line}: {site.name}"
        if expect is not None and old.value != expect:
            raise InputError(f"{where} is {old.value}, not the expected {expect}")
        if wanted.setdefault(definition, new) != new:
            raise InputError(f"{where} is given two values, {wanted[definition]} and {new}")
        if new == old.value or definition in changes:
            continue
        if cause := definition.misfit(new):
            raise InputError(f"{where}: {cause}")
        pieces.add(definition.respell(before, new))
        changes[definition] = Change(file, definition.line, site.name, old.value, new)
        warnings += [
            f"{file}:{line}: a comment still states {old.value}, and {site.name} becomes {new}"
            for line in _stale_comment_lines(file, before, definition)
        ]
    after = splice(before, pieces)
    for site, new in values if changes and languages.is_cpp(file) else ():
        definition, written = locate(site, after)
        if written.value != new:  # C++ converts silently
            raise InputError(
                f"{file}:{definition.line}: {site.name} would be {written.value}, not {new}; "
                "write it as one plain literal first"
            )
    return Edit(file, before, after, tuple(changes.values()), tuple(warnings))


def contents(edits: Iterable[Edit]) -> Mapping[Path, bytes]:
    return {edit.file: edit.after for edit in edits}


def _stale_comment_lines(file: Path, data: bytes, definition: Definition) -> list[int]:
    """The numbers of the comment lines, at or just above a definition, that state its value."""
    old = definition.literal
    assert old is not None
    spellings = [re.escape(data[old.start : old.end]), b"%d" % old.value]
    spellings += [f"{old.value:,}".replace(",", "[,'_]").encode(), b"0x0*%x" % abs(old.value)]
    for unit, letter in ((1024, b"K"), (1024**2, b"M")):
        if old.value and old.value % unit == 0:
            spellings.append(b"%d ?%si?B?\\b" % (old.value // unit, letter))
    stated = re.compile(rb"(?<![\w.])(?:%s)(?!\d|\.\d)" % b"|".join(spellings), re.IGNORECASE)

    top = sum(map(len, data.splitlines(True)[: definition.line - 1]))
    newline = data.find(b"\n", old.end)
    bottom = newline if newline >= 0 else len(data)
    lines = set()
    for start, end in reversed(languages.comments(file, data)):
        if start > bottom:
            continue
        if end < top:
            line_start = data.rfind(b"\n", 0, start) + 1
            starts_line = not data[line_start:start].strip(b" \t\xef\xbb\xbf")
            if not starts_line or data[end:top].strip() or data.count(b"\n", end, top) > 1:
                break
            top = line_start
        lines |= {data.count(b"\n", 0, at.start()) + 1 for at in stated.finditer(data, start, end)}
    return sorted(lines)
