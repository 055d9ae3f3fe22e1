"""The value of integer arithmetic in Python, and where its literals are."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace

from tuner.io import limits
from tuner.source.literals import Definition, Factor, Power, Span

_ARITHMETIC: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Pow: operator.pow,
}


def integer(data: bytes, start: int, end: int) -> Definition | None:
    """The integer that a span of a file spells, as a definition with no name."""
    try:
        with warnings.catch_warnings(action="ignore"):
            node = ast.parse(re.sub(rb"\s|\\", b" ", data[start:end]), mode="eval").body
        number = evaluate(node, {})
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if number is None or b"#" in data[start:end]:
        return None
    found = Definition("", 0, None, value=number, integer=True, span=(start, end))
    return with_literal(
        found, node, lambda part: (start + part.col_offset, start + (part.end_col_offset or 0))
    )


def with_literal(
    found: Definition, node: ast.expr, span: Callable[[ast.expr], tuple[int, int]]
) -> Definition:
    def factors(part: ast.expr) -> tuple[Factor, ...]:
        return tuple(Factor(*span(factor), value) for factor, value in _factors(part))

    power = None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.LShift | ast.Pow):
        match factors(node.left), factors(node.right):
            case [left], [right]:
                is_shift = isinstance(node.op, ast.LShift)
                power = Power(left, 2, right) if is_shift else Power(None, left.value, right)
    assert found.value is not None
    literal = Span(*span(node), found.value)
    return replace(found, literal=literal, factors=factors(node), power=power)


def evaluate(node: ast.expr, known: Mapping[str, object]) -> int | None:
    """The value of arithmetic on integer literals and `known` names."""
    match node:
        case ast.Name(id=name):
            return number if isinstance(number := known.get(name), int) else None
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return _within_limit(value)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            inner = evaluate(operand, known)
            return -inner if inner is not None and isinstance(sign, ast.USub) else inner
        case ast.BinOp(op=op) if type(op) in _ARITHMETIC:
            left, right = evaluate(node.left, known), evaluate(node.right, known)
            if left is None or right is None:
                return None
            is_power = isinstance(op, ast.Pow | ast.LShift | ast.RShift)
            if is_power and not 0 <= right <= limits.INTEGER_BITS:
                return None
            if isinstance(op, ast.FloorDiv) and right == 0:
                return None
            return _within_limit(_ARITHMETIC[type(op)](left, right))
    return None


def _within_limit(value: int) -> int | None:
    return value if value.bit_length() <= limits.INTEGER_BITS else None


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


def why_not_literal(value: ast.expr) -> str:
    nodes = list(ast.walk(value))
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    if names and not any(isinstance(node, ast.Call) for node in nodes):
        return f"is derived from {', '.join(dict.fromkeys(names))}"
    return "is not an integer literal"
