"""Find the definitions in a Python file."""

import ast
import codecs
import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from tuner.errors import InputError
from tuner.source.literals import Definition, Number

# Parsing a copy with one ASCII character for each byte makes ast's columns byte offsets,
# whatever the file's encoding.
_ASCII = bytes(range(128)) + b"_" * 128
_ARITHMETIC: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Pow: operator.pow,
}
_MOST_BITS = 256


def definitions(file: Path, data: bytes) -> list[Definition]:
    """Every assignment to a name, in any scope, in the order of the file."""
    body = data.removeprefix(codecs.BOM_UTF8)
    starts = list(accumulate(map(len, body.splitlines(True)), initial=len(data) - len(body)))

    def span(node: ast.expr) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = starts[node.lineno - 1] + node.col_offset
        return start, starts[node.end_lineno - 1] + node.end_col_offset

    def define(target: ast.Name, value: ast.expr | str) -> Definition:
        name = data[slice(*span(target))].decode(errors="replace")
        if isinstance(value, str):
            return Definition(name, target.lineno, None, obstacle=value)
        if (number := _evaluate(value)) is None:
            return Definition(name, target.lineno, None, obstacle=_why_not_literal(value))
        literal = Number(*span(value), number)
        if b"#" in data[literal.start : literal.end]:
            return Definition(name, target.lineno, None, obstacle="has a comment inside its value")
        factors = tuple(Number(*span(node), each) for node, each in _factors(value))
        return Definition(name, target.lineno, literal, factors)

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(body.translate(_ASCII).decode())
        found = [pair for node in ast.walk(tree) for pair in _assignments(node)]
        return [define(*pair) for pair in sorted(found, key=lambda pair: span(pair[0]))]
    except SyntaxError as error:
        raise InputError(f"{file}:{error.lineno or 1}: not valid Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{file}: cannot be read as Python: {error}") from None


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
    starred = any(isinstance(each, ast.Starred) for each in (*names, *values))
    if len(values) == len(names) and not starred:
        return values
    return ["is unpacked from another value"] * len(names)


def _evaluate(node: ast.expr) -> int | None:
    """The value of arithmetic on integer literals."""
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            inner = _evaluate(operand)
            return -inner if inner is not None and isinstance(sign, ast.USub) else inner
        case ast.BinOp(op=op) if type(op) in _ARITHMETIC:
            left, right = _evaluate(node.left), _evaluate(node.right)
            if left is None or right is None or left.bit_length() > _MOST_BITS:
                return None
            if isinstance(op, ast.Pow | ast.LShift | ast.RShift) and not 0 <= right <= _MOST_BITS:
                return None
            if isinstance(op, ast.FloorDiv) and right == 0:
                return None
            return _ARITHMETIC[type(op)](left, right)
    return None


def _factors(node: ast.expr) -> list[tuple[ast.expr, int]]:
    """The numbers of a product, or none if `node` is any other arithmetic."""
    match node:
        case ast.Constant(value=int(value)):
            return [(node, value)]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(value))):
            return [(node, -value)]
        case ast.BinOp(op=ast.Mult()):
            left, right = _factors(node.left), _factors(node.right)
            return left + right if left and right else []
    return []


def _why_not_literal(value: ast.expr) -> str:
    nodes = list(ast.walk(value))
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    if names and not any(isinstance(node, ast.Call) for node in nodes):
        return f"is derived from {', '.join(dict.fromkeys(names))}"
    return "is not an integer literal"
