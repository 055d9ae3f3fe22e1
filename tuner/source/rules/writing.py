"""Give a constant a rule, in all the files that read it, or take its rule out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.piecewise import Piece, is_rule, pieces_of
from tuner.records import Site
from tuner.source import lookup
from tuner.source.literals import Definition, splice
from tuner.source.rules import cpp_forms, cpp_text, python_text
from tuner.source.rules.files import Files, from_here, trees_of
from tuner.source.rules.names import Names, unused
from tuner.source.rules.parts import Replacement
from tuner.source.rules.reads import Reads, is_same_size
from tuner.source.rules.written import without
from tuner.values import Value
from tuner.verdict.writeback import Change

_ADDED = re.compile(rb"\b\w+?(?i:small|medium|large|huge|range\d+|up_?to|for)_*\b")


class Step(NamedTuple):
    """What one constant's rule makes of one file."""

    file: Path
    before: bytes  # as it was before all steps
    after: bytes
    change: Change
    warnings: tuple[str, ...] = ()


def rewritten(
    changes: Mapping[Site, Change],
    befores: Mapping[Path, bytes],
    afters: Mapping[Path, bytes],
    on_disk: bool,
) -> Iterator[Step]:
    """Write all of each rule but its last piece, which `afters` has in the constant's literal."""
    contents = dict(befores)
    trees = cache(lambda tops: Files(contents, tops))

    def reads_of(site: Site) -> Reads:
        return Reads(site, trees(trees_of(site) if on_disk else ()))

    tuned = [site.name for site, change in changes.items() if is_rule(change.new)]
    shown = str if all(change.file.is_absolute() for change in changes.values()) else from_here
    try:  # all is tested first, while the lines are those that the user sees
        checked = [_checked(reads_of(site), each.new, tuned) for site, each in changes.items()]
    except InputError as error:
        raise InputError(shown(str(error))) from None
    first = dict(contents)
    contents |= afters
    for (site, lines), change in zip(checked, changes.values(), strict=True):
        earlier = dict(contents)
        _set(reads_of(site), pieces_of(change.new)[:-1])
        unread = (
            f"{change.file}:{change.line}: {site.name} gets a rule, but no read of it was found"
        )
        warnings = (unread,) if is_rule(change.new) and not lines else ()
        yield Step(site.file, first[site.file], contents[site.file], change, warnings)
        for file, data in earlier.items():
            if file != site.file and contents[file] != data:
                own = replace(change, file=Path(shown(str(file))), line=lines.get(file, 1))
                yield Step(file, first[file], contents[file], own)


def _checked(own: Reads, new: Value, tuned: Sequence[str]) -> tuple[Site, dict[Path, int]]:
    """The site with its expression, and the first line of each file that reads it."""
    site = own.site
    own.check_others()
    sizes = own.sizes() if site.expression is None else ()
    if sizes and all(is_same_size(size, min(sizes, key=len)) for size in sizes):
        site = site._replace(expression=" ".join(min(sizes, key=len).split()))
    own, pieces = Reads(site, own.files), pieces_of(new)[:-1]
    if pieces and not _keeps_form(own, pieces):
        if cause := own.refusal(len(pieces) + 1, tuned, may_be_unread=True):
            raise InputError(cause)
        for read in own.all() if site.expression is None else ():
            raise InputError(
                f"{read.file}:{read.line}: a rule for {site.name} needs an expression: the size, "
                "as the source spells it there"
            )
    return site, {read.file: read.line for read in reversed(own.all())}


def _keeps_form(own: Reads, pieces: Sequence[Piece]) -> bool:
    """Whether only the numbers of the rule that the source holds have to change."""
    expression = own.site.expression
    if not own.rule or len(pieces) != len(own.rule.values):
        return False
    return expression is None or all(is_same_size(size, expression) for size in own.sizes())


def _set(own: Reads, pieces: Sequence[Piece]) -> None:
    home, files = own.site.file, own.files
    if _keeps_form(own, pieces):
        files.contents[home] = splice(own.data, _retuned(own, pieces))
        return
    if rule := own.rule:
        for file in (*own.others(), home):
            files.contents[file] = without(rule, file, files.read(file), file == home)
    if pieces:
        _add(Reads(own.site, files), pieces)


def _retuned(old: Reads, pieces: Sequence[Piece]) -> list[Replacement]:
    assert old.rule is not None
    site, whole, data, found = old.site, Site(old.site.file, "", kind="int"), old.data, []
    for piece, threshold, value in zip(pieces, old.rule.thresholds, old.rule.values, strict=True):
        assert piece.up_to is not None
        for like, own, new in (whole, threshold, piece.up_to), (site, value, piece.value):
            definition = lookup.as_kind(like._replace(name=own.name), data, own)
            if cause := definition.misfit(new):
                raise InputError(f"{site.file}:{own.line}: {own.name}: {cause}")
            if definition.literal and definition.literal.value != new:
                found.append(definition.respell(data, new))
    return found


def _add(own: Reads, pieces: Sequence[Piece]) -> None:
    site, files, reads = own.site, own.files, own.all()
    expression = site.expression or ""
    changed = dict.fromkeys([site.file, *(read.file for read in reads)])
    seen = {*changed, *own.others(Names(site.name).functions)}
    seen |= {header for file in changed if not own.is_python for header in files.included(file)}
    taken = {word.decode() for file in seen for word in _ADDED.findall(files.read(file))}
    names = unused(site.name, len(pieces), taken)
    texts = [(up_to or 0, _spelt(own.definition, own.data, value)) for up_to, value in pieces]
    edits: dict[Path, list[Replacement]] = {file: [] for file in changed}
    if own.is_python:
        edits[site.file] += python_text.block(
            site.file, own.data, own.definition, names, texts, reads
        )
        for file in changed:
            there = [read for read in reads if read.file == file]
            edits[file] += python_text.calls(files.read(file), site.file, names, there, expression)
    else:
        forms = cpp_forms.forms(own.constant, files, reads, expression, len(pieces))
        writer = cpp_text.Writer(own.constant, names, texts, forms, [*map(files.read, changed)])
        edits[site.file] += writer.block()
        for each in forms:
            edits[each.read.file] += writer.read(each, files.read(each.read.file), expression)
    files.contents |= {file: splice(files.read(file), set(edits[file])) for file in changed}


def _spelt(definition: Definition, data: bytes, value: Value) -> str:
    """All of the definition's value, with its casts and its brackets."""
    assert definition.span is not None
    (start, end), (span, text) = definition.span, definition.respell(data, value)
    before, after = (
        part.decode(errors="replace") for part in (data[start : span.start], data[span.end : end])
    )
    return before + text + after
