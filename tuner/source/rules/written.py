"""Read a rule back from the source, and take it out again."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.piecewise import Piece, as_given
from tuner.records import Site
from tuner.source import languages, lookup
from tuner.source.literals import Definition, splice
from tuner.source.rules import cpp_written, python_text
from tuner.source.rules.names import HINT, THRESHOLD, Names, possible
from tuner.source.rules.parts import Mangled, Replacement, Use, removal, replacing
from tuner.values import Value


class Written(NamedTuple):
    """A rule in its constant's file. The constant's own literal is its last piece."""

    names: Names
    constant: Definition
    thresholds: tuple[Definition, ...]
    values: tuple[Definition, ...]
    removals: tuple[Replacement, ...]  # of those definitions, and of the function

    def uses(self, file: Path, data: bytes) -> list[Use]:
        """In any file."""
        if not any(name.encode() in data for name in self.added):
            return []
        language = python_text if languages.is_python(file) else cpp_written
        try:
            return [*language.uses(data, self.names, len(self.values))]
        except Mangled as error:
            raise unreadable(file, data, self.names.constant, error) from None

    @property
    def added(self) -> set[str]:
        return self.names.added(len(self.values))

    def value(self, site: Site, data: bytes, last: Value) -> Value:
        up_to = [_literal(Site(site.file, "", kind="int"), data, d) for d in self.thresholds]
        for (low, high), own in zip(pairwise([-1, *up_to]), self.thresholds, strict=True):
            if type(high) is not int or high <= int(low):
                where = f"{site.file}:{own.line}: {own.name}"
                raise InputError(f"{where} must be a whole number above {low}, not {high}")
        values = (_literal(site, data, definition) for definition in self.values)
        return as_given([*map(Piece, map(int, up_to), values), Piece(None, last)])


def _literal(site: Site, data: bytes, definition: Definition) -> Value:
    own = lookup.as_kind(site._replace(name=definition.name), data, definition).literal
    assert own is not None
    return own.value


def unreadable(file: Path, data: bytes, name: str, error: Mangled) -> InputError:
    return InputError(
        f"{file}:{languages.line_at(data, error.offset)}: the rule of {name} cannot be read: "
        f"{error}; undo that, or take the rule out by hand"
    )


def rule_of(file: Path, data: bytes, constant: Definition) -> Written | None:
    if constant.kind == "piece" or not (constant.span and HINT.search(data)):
        return None
    return _rule_of(file, data, constant.name, constant.span)


@lru_cache(maxsize=256)
def _rule_of(file: Path, data: bytes, name: str, span: tuple[int, int]) -> Written | None:
    every = lookup.definitions(file, data)
    namesakes = [each for each in every if each.name == name and each.span]
    for names in possible(name, data):
        if (own := _first_part(file, data, names, every)) and own.span:
            before = [each for each in namesakes if each.span and each.span < own.span]
            if (constant := (before or namesakes[:1])[-1]).span == span:
                try:
                    return _written(file, data, names, constant, every)
                except Mangled as error:
                    raise unreadable(file, data, name, error) from None
    return None


def _first_part(
    file: Path, data: bytes, names: Names, every: Sequence[Definition]
) -> Definition | None:
    """A threshold that is in use tells of a rule, and so does the start of its function."""
    value, threshold = names.value(0), names.threshold(0)
    own = next((each for each in every if each.name in (value, threshold)), None)
    if own is None:
        return None
    function = "|".join(names.functions)
    start = rf"\b(?:{function})\([^()]*\)[^()]*?if[ (]+\w+ <= \w+[):\s{{]+return {value}\b"
    is_used = languages.uses(file, data).mentions[threshold] > 1
    return own if is_used or re.search(start.encode(), data) else None


def _written(
    file: Path, data: bytes, names: Names, constant: Definition, every: Sequence[Definition]
) -> Written:
    assert constant.span is not None
    language = python_text if languages.is_python(file) else cpp_written
    known = [each.name for each in every]
    pieces = len([*takewhile(lambda n: not n or names.threshold(n) in known, count())])
    own = [name for n in range(pieces) for name in (names.threshold(n), names.value(n))]
    for name in own:
        if known.count(name) != 1 or not every[known.index(name)].span:
            raise Mangled(constant.span[0], f"{name} is not defined exactly once")
    found = [every[known.index(name)] for name in own]
    removals = [removal(file, data, *language.statement_span(file, data, each)) for each in found]
    removals += filter(None, [language.function_removal(file, data, names, pieces)])
    rule = Written(names, constant, (*found[::2],), (*found[1::2],), (*removals,))
    check_uses(rule, file, data, is_home=True)
    return rule


def check_uses(rule: Written, file: Path, data: bytes, is_home: bool) -> None:
    """Refuse a part of the rule that other code has come to need."""
    gone = _removals(rule, file, data, is_home)
    mentions = languages.uses(file, splice(data, gone)).mentions
    for name in filter(mentions.get, sorted(rule.added)):
        starts = (found.start() for found in re.finditer(rf"\b{name}\b".encode(), data))
        kept = (at for at in starts if not any(span.start <= at < span.end for span, _ in gone))
        at = next((at for at in kept if languages.is_in_code(file, data, at)), 0)
        raise unreadable(file, data, rule.names.constant, Mangled(at, f"{name} has another use"))


def _removals(rule: Written, file: Path, data: bytes, is_home: bool) -> list[Replacement]:
    # The functions of `TILE` and of `kTile` have one name, and a file calls its own.
    if not is_home and any(r.names.functions & rule.names.functions for r in rules_in(file, data)):
        return []
    uses = (replacing(use.start, use.end, use.plain) for use in rule.uses(file, data))
    return [*uses, *(rule.removals if is_home else ())]


def without(rule: Written, file: Path, data: bytes, is_home: bool) -> bytes:
    return splice(data, _removals(rule, file, data, is_home))


@lru_cache(maxsize=64)
def rules_in(file: Path, data: bytes) -> list[Written]:
    """Those of its own constants that can be read."""
    found: list[Written | None] = []
    with suppress(InputError):
        every = lookup.definitions(file, data) if THRESHOLD.search(data) else []
        for each in (
            each for each in every if any(n.occur_in(data) for n in possible(each.name, data))
        ):
            with suppress(InputError):
                found.append(rule_of(file, data, each))
    return [*filter(None, found)]


def without_rules(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """As they would be if each constant among them had only its last piece."""
    plain = dict(files)
    homes = [file for file, data in files.items() if rules_in(file, data)]
    for home in homes:
        for _ in rules_in(home, files[home]):
            for rule in rules_in(home, plain[home])[:1]:  # each removal moves the others
                for file, data in plain.items():
                    if _may_read(file, home):
                        with suppress(InputError):
                            plain[file] = without(rule, file, data, file == home)
    return plain


def _may_read(file: Path, home: Path) -> bool:
    return languages.is_code(file) and languages.is_python(file) == languages.is_python(home)


def added_names(file: Path, data: bytes) -> set[str]:
    """Of all its rules. They are no constants of their own."""
    return {name for rule in rules_in(file, data) for name in rule.added}


def masked(file: Path, data: bytes) -> bytes:
    """With spaces for what its own rules added, so that every offset and line stays."""
    blanked = bytearray(data)
    for rule in rules_in(file, data):
        for (start, end, _), text in _removals(rule, file, data, is_home=True):
            blanked[start:end] = re.sub(rb"[^\r\n]", b" ", data[start:end])
            if b"\n" not in data[start : start + len(text)] and len(text) <= end - start:
                blanked[start : start + len(text)] = text.encode("ascii", "replace")
    return bytes(blanked)


def has_rule(site: Site) -> bool:
    """Whether the source holds one that can be read."""
    with suppress(InputError):
        data = textfile.read(site.file, limits.SOURCE_BYTES)
        return bool(HINT.search(data) and rule_of(site.file, data, lookup.literal(site, data)))
    return False


def stripped(file: Path, data: bytes, sites: Iterable[Site]) -> bytes:
    """A file's bytes without the rules of some constants, be they its own or ones that it reads.

    A rule that cannot be read stays, and so counts as code.
    """
    for site in (site for site in sites if not site.at and _may_read(file, site.file)):
        is_home = site.file.resolve() == file.resolve()
        if not any(names.occur_in(data) for names in possible(site.name, data)):
            continue
        with suppress(InputError):
            home = data if is_home else textfile.read(site.file, limits.SOURCE_BYTES)
            if rule := rule_of(site.file, home, lookup.literal(site, home)):
                data = without(rule, file, data, is_home)
    return data
