"""What an edit changes, by lines and by words, so that edits of one file can be kept apart."""

import io
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.source.edit import Edit
from tuner.store.tested import Replacement

_CONTEXT = 3
_WORD = re.compile(rb"[\w.]+|.", re.DOTALL)


class _Splice(NamedTuple):
    start: int
    end: int
    new: bytes


class _Block(NamedTuple):
    """Lines, or words, before and after."""

    old: range
    new: range


def changed_lines(edit: Edit) -> set[int]:
    """Counted from 0, in the file as it was. An insertion counts for the line after it."""
    blocks = _blocks(_lines(edit.before), _lines(edit.after))
    return {line for block in blocks for line in block.old or [block.old.start]}


def _splices(edit: Edit) -> list[_Splice]:
    before, after, found = _lines(edit.before), _lines(edit.after), []
    for block in _blocks(before, after):
        old, new = _words(before, block.old), _words(after, block.new)
        offset = sum(map(len, before[: block.old.start]))
        for words in _blocks(old, new):
            start = offset + sum(map(len, old[: words.old.start]))
            found.append(_Splice(start, start + len(_text(old, words.old)), _text(new, words.new)))
    return found


def _spliced(data: bytes, every: Sequence[_Splice]) -> bytes:
    parts, at = [], 0
    for start, end, new in sorted(every):
        parts += [data[at:start], new]
        at = end
    return b"".join([*parts, data[at:]])


def merged(edits: Sequence[Edit]) -> Edit:
    """One edit for several of the same bytes. Raises `InputError` if two disagree."""
    first, *others = edits
    if not others:
        return first
    if any(other.before != first.before for other in others):
        raise InputError(f"{first.file}: it was edited meanwhile")
    every = sorted({each for edit in edits for each in _splices(edit)})
    for one, two in pairwise(every):
        adds_lines = one.start == one.end and one.new.endswith(b"\n")  # as a rule does
        if two.start < one.end or (two.start == one.start and not adds_lines):
            line = 1 + first.before.count(b"\n", 0, two.start)
            raise InputError(f"{first.file}:{line} would get two different values")
    changes = tuple(dict.fromkeys(change for edit in edits for change in edit.changes))
    return replace(first, after=_spliced(first.before, every), changes=changes)


def replaced_lines(before: bytes, after: bytes) -> tuple[Replacement, ...]:
    """An edit in the form that is stored."""
    old, new = before.splitlines(True), after.splitlines(True)
    return tuple(
        Replacement(block.old.start, block.old.stop, _text(new, block.new).decode("latin-1"))
        for block in _blocks(old, new)
    )


def with_lines(before: bytes, changes: Iterable[Replacement]) -> bytes:
    lines = before.splitlines(True)
    for change in sorted(changes, key=lambda each: each.start, reverse=True):
        lines[change.start : change.stop] = [change.text.encode("latin-1")]
    return b"".join(lines)


def unified(edit: Edit, top: Path, avoided: Collection[int]) -> bytes:
    """A patch whose context stops short of the `avoided` lines, which other patches change.

    One line must follow a change all the same: without it, git looks at the file's end only.
    """
    before, after = _lines(edit.before), _lines(edit.after)
    name = os.fsencode(edit.file.resolve().relative_to(top)) + b"\t"  # it may hold spaces
    lines = [b"--- %s\n" % (b"a/" + name if before else b"/dev/null"), b"+++ b/%s\n" % name]
    hunks: list[list[_Block]] = []
    for block in _blocks(before, after):
        gap = range(hunks[-1][-1].old.stop, block.old.start) if hunks else None
        if gap is None or len(gap) > 2 * _CONTEXT or any(line in avoided for line in gap):
            hunks.append([])
        hunks[-1].append(block)
    at = 0
    for hunk in hunks:
        start, stop = hunk[0].old.start, min(hunk[-1].old.stop + 1, len(before))
        while start > max(hunk[0].old.start - _CONTEXT, at) and start - 1 not in avoided:
            start -= 1
        while stop < min(hunk[-1].old.stop + _CONTEXT, len(before)) and not (
            stop in avoided or stop - 1 in avoided
        ):
            stop += 1
        lines += _hunk(before, after, hunk, range(start, at := stop))
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)


def _hunk(
    before: Sequence[bytes], after: Sequence[bytes], blocks: Sequence[_Block], old: range
) -> Iterator[bytes]:
    first, last = blocks[0], blocks[-1]
    new = range(
        old.start + first.new.start - first.old.start, old.stop + last.new.stop - last.old.stop
    )
    places = (b"%d,%d" % (side.start + bool(side), len(side)) for side in (old, new))
    yield b"@@ -%s +%s @@\n" % tuple(places)
    at = old.start
    for block in blocks:
        yield from (b" " + line for line in before[at : block.old.start])
        yield from (b"-" + before[line] for line in block.old)
        yield from (b"+" + after[line] for line in block.new)
        at = block.old.stop
    yield from (b" " + line for line in before[at : old.stop])


def _blocks(before: Sequence[bytes], after: Sequence[bytes]) -> list[_Block]:
    if len(before) != len(after):
        codes = SequenceMatcher(None, before, after).get_opcodes()
        return [_Block(range(a, b), range(c, d)) for tag, a, b, c, d in codes if tag != "equal"]
    # Where only values change, a matcher might pair one line with its like elsewhere.
    runs: list[range] = []
    for at in (at for at, old in enumerate(before) if old != after[at]):
        start = runs.pop().start if runs and runs[-1].stop == at else at
        runs.append(range(start, at + 1))
    return [_Block(run, run) for run in runs]


def _lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()


def _words(lines: Sequence[bytes], some: range) -> list[bytes]:
    return _WORD.findall(_text(lines, some))


def _text(parts: Sequence[bytes], some: range) -> bytes:
    return b"".join(parts[some.start : some.stop])
