"""What C++ and Python have in common: reads, the parts of a written rule, and their lines."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from tuner.source import languages
from tuner.source.literals import Span

Replacement = tuple[Span, str]
VariableKind = Literal["parameter", "local", "member", "global"]


class Variable(NamedTuple):
    name: str
    kind: VariableKind
    type: str = ""  # as it is declared, if it is


class Read(NamedTuple):
    """A place that reads a constant."""

    file: Path
    line: int
    start: int  # of the constant's name, in bytes
    function: str
    variables: Callable[[], tuple[Variable, ...]]  # gives those in scope, nearest first
    obstacle: str | None  # why a rule cannot be read there, by the site's expression if it has one


class Use(NamedTuple):
    """A read that goes through a rule: a call of its function, or a conditional."""

    start: int
    end: int
    plain: str  # what it is with no rule
    size: str | None  # None in an import, and where a local holds the value


class Mangled(Exception):
    """A part of a rule is not as it was written."""

    def __init__(self, offset: int, cause: str) -> None:
        super().__init__(cause)
        self.offset = offset


class Assignment(NamedTuple):
    offset: int
    line: int
    in_loop: bool  # around the read


def why_changed(
    variable: Variable, starts_empty: bool, assignments: Sequence[Assignment], read: int
) -> str | None:
    """Why a variable may not hold the size at a read.

    One that `starts_empty`, with no value or a literal, is taken to be built up by assignments.
    """
    builds_up = starts_empty or variable.kind in ("member", "global")
    for each in assignments:
        if each.in_loop or (each.offset < read and not builds_up):
            return f"{variable.name} is changed on line {each.line}"
    if builds_up and assignments and assignments[0].offset > read:
        return f"{variable.name} gets its value only on line {assignments[0].line}"
    return None


class Mutation(NamedTuple):
    """A change of anything that the size is made of: a variable, a member or a container."""

    what: str  # such as `w.n` or `items`, or `shape[` for an element
    line: int
    start: int  # it takes effect somewhere from here
    end: int
    any_time: bool  # as in a loop around the read, or beside a closure that is called later
    sets: bool = False  # whether it gives a member or an element a value, with a plain `=`


def why_unsteady(
    expression: str, mutations: Iterable[Mutation], first: int, read: int
) -> str | None:
    """Why a read may get another size than the `first` in its function does, or none yet."""
    own = sorted((m for m in mutations if _is_part(m.what, expression)), key=lambda m: m.start)
    for each in own:
        if each.any_time or (first < read and each.start < read and first < each.end):
            return f"line {each.line} changes the size, `{expression}`, between two reads"
    if own and own[0].sets and own[0].start > read:
        return f"`{expression}` gets its value only on line {own[0].line}"
    return None


def _is_part(what: str, expression: str) -> bool:
    part = re.escape(_squeezed(what)) + r"\b" * (what[-1] not in "[]")
    return bool(re.search(rf"(?<![\w.])(?<!->){part}", _squeezed(expression)))


def _squeezed(code: str) -> str:
    plain = re.sub(r"(?<!\w)\s+|\s+(?!\w)", "", code).replace("'", '"')
    return re.sub(r"\bthis->", "", plain)


def replacing(start: int, end: int, text: str = "") -> Replacement:
    return Span(start, end, 0), text


def newline_of(data: bytes, offset: int) -> str:
    found = re.compile(rb"\r\n?|\n")
    nearest = found.search(data, offset) or found.search(data)
    return nearest[0].decode() if nearest else "\n"


def line_start(data: bytes, offset: int) -> int:
    start = max(data.rfind(b"\n", 0, offset), data.rfind(b"\r", 0, offset)) + 1
    return start or 3 * data.startswith(b"\xef\xbb\xbf")


def indent_at(data: bytes, offset: int) -> str:
    line = data[line_start(data, offset) : offset]
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


def indent_unit(file: Path, data: bytes) -> str:
    """The step by which a file's blocks are indented."""
    opens = rb"(?m)^([ \t]*)[^\r\n]*[{:][ \t]*(?:\r?\n)+\1([ \t]+)(?!public|private|protected)\S"
    steps = [step for _, step in re.findall(opens, languages.without_comments(file, data))]
    return max(steps, key=steps.count).decode() if steps else "    "


def line_end(file: Path, data: bytes, offset: int) -> int | None:
    """Where the line ends, if only comments follow `offset` on it."""
    rest = re.compile(rb"[ \t]*(?=[\r\n]|\Z)")
    code = languages.without_comments(file, data)
    if not (found := rest.match(code, offset)):
        return None
    return found.end() - data.startswith(b"\r\n", found.end() - 1)  # a comment takes the `\r`


def removal(file: Path, data: bytes, start: int, end: int) -> Replacement:
    """Of a statement, with its lines if it has them to itself."""
    first, last = line_start(data, start), line_end(file, data, end)
    if last is None or data[first:start].strip() or not data[:first].endswith((b"\n", b"\r")):
        return replacing(start - (data[start - 1 : start] == b" "), end)
    return replacing(first - (2 if data[first - 2 : first] == b"\r\n" else 1), last)
