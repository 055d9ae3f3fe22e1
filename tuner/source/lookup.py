"""Find the definition that a site means, or say why there is none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tuner.errors import InputError, nearest, unknown
from tuner.records import Site
from tuner.source import choices, languages, pieces, scalars
from tuner.source.literals import Definition
from tuner.source.strings import string_in
from tuner.values import Value, is_number, spelt

USE_AT = "reach it with `at`, the text around it with {} in its place"
_MAX_LISTED = 12


@lru_cache(maxsize=64)
def definitions(file: Path, data: bytes) -> list[Definition]:
    return languages.definitions(file, data)


def literal(site: Site, data: bytes) -> Definition:
    """The one definition that `site` means in `data`, with its literal."""
    found = by_piece(site, data) if site.at else by_name(site, data, definitions(site.file, data))
    return as_kind(site, data, found)


def by_name(site: Site, data: bytes, definitions: Sequence[Definition]) -> Definition:
    found = [definition for definition in definitions if definition.name == site.name]
    if not found:
        raise InputError(f"{site.file}: {_why_unknown(site.file, data, site.name, definitions)}")
    return found[_picked(site, [definition.line for definition in found], "is defined")]


def by_piece(site: Site, data: bytes) -> Definition:
    languages.check_text(site.file, data)
    try:
        found = pieces.matches(site, data)
    except InputError as error:
        raise InputError(f"{site.file}: {site.name}: {error}") from None
    if not found:
        cause = _not_text(data) or pieces.why_no_match(site, data)
        raise InputError(f"{site.file}: {site.name}: {cause}")
    lines = [languages.line_at(data, match.value[0]) for match in found]
    index = _picked(site, lines, "has an `at` that matches")
    start, end = found[index].value
    if site.kind == "choice" and data[start - 1 : start] + data[end : end + 1] in (b'""', b"''"):
        start, end = start - 1, end + 1  # as a string, so that it is escaped
    return Definition(site.name, lines[index], None, kind="piece", span=(start, end))


def as_kind(site: Site, data: bytes, found: Definition) -> Definition:
    """`found` with a literal, whose value is of the site's kind."""
    if site.kind == "choice":
        read = choices.read(site.file, data, found, site.choices, site.bare)
    else:
        read = scalars.read(site.file, data, found)
    where = f"{site.file}:{found.line}: {site.name}"
    if read.literal is None:
        raise InputError(f"{where} {_why_no_literal(site, data, read)}")
    value: Value = read.literal.value
    if site.kind == "bool" and value not in (0, 1):
        raise InputError(f"{where} is {value}, which is neither true nor false")
    if site.kind == "float" and not is_number(value):
        raise InputError(f"{where} is {spelt(value)}, which is not a number")
    if site.kind == "bool":
        value = bool(value)
    elif site.kind == "float" and abs(float(value)) < 2**53:
        value = float(value)
    elif site.kind == "int" and value == int(value):
        value = int(value)
    return replace(read, literal=read.literal._replace(value=value))


def _picked(site: Site, lines: Sequence[int], verb: str) -> int:
    listed = ", ".join(f"{n} on line {line}" for n, line in enumerate(lines[:_MAX_LISTED], 1))
    listed += ", ..." if len(lines) > _MAX_LISTED else ""
    if site.occurrence is None and len(lines) > 1:
        raise InputError(
            f"{site.file}: {site.name} {verb} {len(lines)} times; "
            f"pick one by its occurrence: {listed}"
        )
    if site.occurrence is not None and not 1 <= site.occurrence <= len(lines):
        raise InputError(
            f"{site.file}: {site.name} has no occurrence {site.occurrence}, only {listed}"
        )
    return (site.occurrence or 1) - 1


def _why_unknown(file: Path, data: bytes, name: str, definitions: Sequence[Definition]) -> str:
    if cause := _not_text(data):
        return cause
    known = dict.fromkeys(found.name for found in definitions if found.span)
    last = re.split(r"::|\.", name)[-1]
    if last != name and last in known:
        return f"{name} has a scope; name it {last}, with `occurrence` if the file has several"
    word = rb"(?<!\w)%s(?!\w)" % re.escape(name.encode(errors="replace"))
    if languages.uses(file, data).mentions[name]:
        whose = "header" if languages.is_cpp(file) else "module"
        return (
            f"{name} is used here but not defined; name the {whose} that defines it. If it gets "
            f"its value here, as an argument, a default or a macro's argument does, {USE_AT}"
        )
    if mention := re.search(word, data):
        at, comments = mention.start(), languages.comments(file, data)
        inside = "comment" if any(start <= at < end for start, end in comments) else "string"
        advice = f"; {USE_AT}" if inside == "string" else ""
        line = languages.line_at(data, at)
        return f"{name} is not defined here: it is in a {inside}, on line {line}{advice}"
    cause = unknown("constant", name, known)
    return cause if nearest(name, known) else f"{cause}. If it is a bare literal there, {USE_AT}"


def _why_no_literal(site: Site, data: bytes, found: Definition) -> str:
    if not found.span or site.kind == "choice" or found.obstacle.startswith("has"):
        return found.obstacle.replace("an integer literal", "a plain value")
    text = " ".join(data[slice(*found.span)].decode(errors="replace").split())
    if found.obstacle.startswith("is derived") and choices.NAME.fullmatch(text):
        return f"{found.obstacle}; tune that, or give names as its values"
    what = f"is {text:.60}, which is" if text else "is empty, and so"
    cause = f"{what} not a plain {'bool' if site.kind == 'bool' else 'number'}"
    if string_in(text) or text in choices.NOTHING:
        cause += "; to tune it as a choice, give its values as texts"
    if site.at:
        return f"{cause}; put any quotes, unit or cast into `at`"
    if found.obstacle.startswith(("is derived", "is not declared")):
        cause = found.obstacle
    return cause + ("; for a number in it, use `at`" if re.search(r"(?<!\w)\d", text) else "")


def _not_text(data: bytes) -> str | None:
    return "it is a binary file, not text" if b"\0" in data else None
