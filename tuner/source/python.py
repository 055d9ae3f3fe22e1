"""Find the definitions in a Python file."""

import ast
import codecs
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.source.literals import Definition, Enumeration, Uses
from tuner.source.python_expressions import evaluate, why_not_literal, with_literal
from tuner.values import Value

# Parsing a copy with one ASCII character for each byte makes ast's columns byte offsets,
# whatever the file's encoding.
_ASCII = bytes(range(128)) + b"_" * 128
# Early releases of Python 3.11 misread a possessive group whose last branch is a lookahead.
_COMMENT_OR_STRING = re.compile(
    rb"#[^\r\n]*|(\"\"\"|'''|\"|')(?:(?!\1)[\"']|[^\\\"']++|\\.)*+\1", re.DOTALL
)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NAME = re.compile(r"[^\W\d]\w*")
_UPDATED = re.compile(r"\b(\w+) *(?:[-+*/%&|^]|//|<<|>>)=")


def check(file: Path, data: bytes) -> None:
    """Refuse a file that is too large or not text. Python itself handles a declared encoding."""
    with textfile.naming(file):
        textfile.check_size(len(data), limits.PYTHON_BYTES)
        if b"\0" in data:
            raise textfile.Malformed(textfile.NOT_TEXT)


def definitions(file: Path, data: bytes) -> list[Definition]:
    """Every assignment to a name, in any scope, in the order of the file."""
    check(file, data)
    span = spans(data)

    def define(target: ast.Name, value: ast.expr | str) -> Definition:
        name = data[slice(*span(target))].decode(errors="replace")
        if isinstance(value, str):
            return Definition(name, target.lineno, None, obstacle=value)
        whole = span(value)
        is_int = target in annotated or data.endswith(b"int(", 0, whole[0])
        declared, outermost = ("int",) if is_int else (), target.lineno in shared
        found = Definition(
            name, target.lineno, None, span=whole, type=declared, outermost=outermost
        )
        if (number := evaluate(value, {})) is None:
            number, why = evaluate(value, known), why_not_literal(value)
            integer = number is not None and not target.col_offset
            return replace(found, obstacle=why, value=number, integer=integer)
        found = replace(found, value=number, integer=True)
        if b"#" in data[slice(*whole)]:
            return replace(found, obstacle="has a comment inside its value")
        return with_literal(found, value, span)

    known: dict[str, Value | None] = {}
    try:
        tree = parsed(data)
        nodes = list(ast.walk(tree) if b":=" in data else _statements(tree))
        annotated = {
            node.target
            for node in nodes
            if isinstance(node, ast.AnnAssign) and getattr(node.annotation, "id", None) == "int"
        }
        outside = _statements(tree, closed=(ast.FunctionDef, ast.AsyncFunctionDef))
        shared = {node.lineno for node in outside if isinstance(node, ast.stmt)}
        pairs = [pair for node in nodes for pair in _assignments(node)]
        counts = Counter(target.id for target, _ in pairs)
        found = []
        for target, value in sorted(pairs, key=lambda pair: span(pair[0])):
            found.append(define(target, value))
            if counts[target.id] == 1:
                known[target.id] = found[-1].value
        return found
    except SyntaxError as error:
        raise InputError(f"{file}:{error.lineno or 1}: not valid Python: {error.msg}") from None
    except (RecursionError, MemoryError):  # the second is how the parser says it
        raise InputError(f"{file}: cannot be read as Python: it is nested too deeply") from None


def spans(data: bytes) -> Callable[[Any], tuple[int, int]]:
    """A function from a node of `parsed` to its bytes' offsets."""
    body = data.removeprefix(codecs.BOM_UTF8)
    starts = list(accumulate(map(len, body.splitlines(True)), initial=len(data) - len(body)))
    return lambda node: (
        starts[node.lineno - 1] + node.col_offset,
        starts[node.end_lineno - 1] + node.end_col_offset,
    )


def enumerations(data: bytes) -> Iterator[Enumeration]:
    for node in _statements(parsed(data)) if b"Enum" in data else ():
        if isinstance(node, ast.ClassDef) and any("Enum" in ast.unparse(b) for b in node.bases):
            names = (name.id for statement in node.body for name, _ in _assignments(statement))
            if members := tuple(name for name in names if not name.startswith("_")):
                yield Enumeration(node.name, members, scoped=True)


def parsed(data: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(data.removeprefix(codecs.BOM_UTF8).translate(_ASCII).decode())


def canonical(data: bytes) -> Iterator[str]:
    """Yield the code without comments, docstrings or layout, alike in any version of Python."""
    waiting: list[object] = [parsed(data)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            code = [child for child in node if not _is_docstring(child)]
            yield str(len(code))
            waiting += code
        elif isinstance(node, ast.AST):
            fields = {name: v for name, v in ast.iter_fields(node) if v is not None and v != []}
            yield " ".join([type(node).__name__, *fields])
            waiting += fields.values()
        else:
            yield repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def comments(data: bytes) -> list[tuple[int, int]]:
    return [match.span() for match in _COMMENT_OR_STRING.finditer(data) if not match[1]]


def strings(data: bytes) -> list[tuple[int, int]]:
    return [match.span() for match in _COMMENT_OR_STRING.finditer(data) if match[1]]


def uses(data: bytes) -> Uses:
    def kept(found: re.Match[bytes]) -> bytes:
        formatted = found[1] and b"f" in data[max(found.start() - 2, 0) : found.start()].lower()
        return b" " + found[0] if formatted else b" "

    code = _COMMENT_OR_STRING.sub(kept, data).decode(errors="replace")
    return Uses(Counter(_NAME.findall(code)), Counter(_UPDATED.findall(code)))


def _statements(node: ast.AST, closed: tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """Yield every statement but those in a `closed` one. `ast.walk` is much slower."""
    yield node
    for block in () if isinstance(node, closed) else _BLOCKS:
        for child in getattr(node, block, ()):
            yield from _statements(child, closed)


def _assignments(node: ast.AST) -> Iterator[tuple[ast.Name, ast.expr | str]]:
    """Each name that `node` assigns, with its value or with why it has none of its own."""
    match node:
        case ast.Assign(targets=[target], value=value):
            yield from _unpack(target, value)
        case ast.Assign(targets=targets):
            for target in targets:
                yield from _unpack(target, "shares its value with another name")
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            yield from _unpack(target, value)
        case ast.NamedExpr(target=name, value=value):
            yield name, value
        case ast.AugAssign(target=target):
            yield from _unpack(target, "is derived from its own earlier value")


def _unpack(target: ast.expr, value: ast.expr | str) -> Iterator[tuple[ast.Name, ast.expr | str]]:
    match target, value:
        case ast.Name() as name, ast.Call(func=ast.Name("int"), args=[inner], keywords=[]):
            yield name, inner
        case ast.Name() as name, _:
            yield name, value
        case ast.Tuple(names) | ast.List(names), _:
            for each_name, each_value in zip(names, _values_for(names, value), strict=True):
                yield from _unpack(each_name, each_value)


def _values_for(names: list[ast.expr], value: ast.expr | str) -> Sequence[ast.expr | str]:
    values = value.elts if isinstance(value, ast.Tuple | ast.List) else []
    starred = any(isinstance(node, ast.Starred) for node in (*names, *values))
    if len(values) == len(names) and not starred:
        return values
    return ["is unpacked from another value"] * len(names)
