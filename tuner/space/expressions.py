"""Parse and compile an expression in Python's syntax. The text never reaches `eval`."""

import ast
import operator
import warnings
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from tuner.errors import InputError
from tuner.records import Fields

MAX_TEXT = 1000
MAX_NESTED = 100  # operations in one another; a sum of n terms is n deep
MAX_BITS = 1024  # of an integer in arithmetic

Evaluate = Callable[[Fields], Any]
"""It takes a value for each name, with tuples in place of lists."""
_Binary = Callable[[Any, Any], Any]

_BOOLS = {"true": True, "false": False}  # as TOML and C++ spell them


class TooLarge(Exception):
    pass


def _power(base: Any, exponent: Any) -> Any:
    whole = isinstance(base, int) and isinstance(exponent, int)
    if whole and base and exponent * (base.bit_length() - 1) > MAX_BITS:
        raise TooLarge
    if isinstance(power := base**exponent, complex):
        raise ValueError
    return power


def _shift(value: Any, bits: Any) -> Any:
    if value and bits > MAX_BITS:
        raise TooLarge
    return value << bits


def _product(numbers: tuple[Any, ...]) -> Any:
    return reduce(lambda product, factor: _number(product * factor), numbers, 1)


def _is_in(item: Any, whole: Any) -> bool:
    return item in _sequence(whole)


def _of_numbers(function: Callable[[tuple[Any, ...]], Any]) -> Callable[..., Any]:
    """It takes one list, or several numbers."""
    return lambda *given: function(
        tuple(map(_number, given if len(given) > 1 else _sequence(given[0])))
    )


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": _of_numbers(min),
    "max": _of_numbers(max),
    "abs": lambda number: abs(_number(number)),
    "prod": _of_numbers(_product),
    "len": lambda whole: len(_sequence(whole)),
}
_OF_ONE = ("abs", "len")
_ARITHMETIC: dict[type[ast.AST], _Binary] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.LShift: _shift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
}
_UNARY: dict[type[ast.AST], Callable[[Any], Any]] = {
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type[ast.AST], _Binary] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: _is_in,
    ast.NotIn: lambda item, whole: not _is_in(item, whole),
}


def tree_of(text: str) -> ast.expr:
    if len(text) > MAX_TEXT:
        raise InputError(f"it has {len(text):,} characters, and the limit is {MAX_TEXT:,}")
    too_deep = InputError(f"it is nested more than {MAX_NESTED} deep, which is the limit")
    try:
        with warnings.catch_warnings(action="ignore"):
            # In brackets it may span lines, and a comment ends with its own.
            whole = ast.parse(f"_[{text.strip()}\n]", mode="eval").body
        if not (isinstance(whole, ast.Subscript) and isinstance(whole.value, ast.Name)):
            raise SyntaxError
        if isinstance(whole.slice, ast.Slice):  # only the brackets made it one
            raise SyntaxError
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (SyntaxError, ValueError) as error:
        if "too many nested" in str(error):
            raise too_deep from None
        raise InputError(f"{text!r} is not an expression{_hint(text)}") from None
    level: list[ast.AST] = [whole.slice]
    for _ in range(MAX_NESTED + 1):
        children = (child for node in level for child in ast.iter_child_nodes(node))
        if not (level := [node for node in children if not isinstance(node, ast.expr_context)]):
            return whole.slice
    raise too_deep


def _hint(text: str) -> str:
    if any(sign in text.replace("!=", "") for sign in ("&&", "||", "!")):
        return "; write `and`, `or` and `not`"
    return "; put a choice in quotes" if "::" in text else ""


def names_in(tree: ast.expr) -> list[str]:
    """Those whose values it reads, once for each time."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called)
    return [name.id for name in names if name.id not in _BOOLS]


def compiled(node: ast.expr) -> Evaluate:
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return lambda _: value
        case ast.Name(id=name):
            return (lambda _: _BOOLS[name]) if name in _BOOLS else operator.itemgetter(name)
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            items = [*map(compiled, elements)]
            return lambda scope: tuple([item(scope) for item in items])
        case ast.Subscript(value=ast.Name() | ast.Subscript() as value, slice=index):
            whole, position = compiled(value), _position(index)
            return lambda scope: _item(whole(scope), position(scope))
        case ast.Call(keywords=[]):
            function, arguments = _function(node), [*map(compiled, node.args)]
            return lambda scope: function(*[argument(scope) for argument in arguments])
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _UNARY:
            unary, inner = _UNARY[type(op)], compiled(operand)
            return lambda scope: unary(inner(scope))
        case ast.BinOp(op=op) if type(op) in _ARITHMETIC:
            binary, left, right = _ARITHMETIC[type(op)], compiled(node.left), compiled(node.right)
            return lambda scope: binary(_number(left(scope)), _number(right(scope)))
        case ast.BoolOp(op=op, values=values):
            return partial(_first_that_is, isinstance(op, ast.Or), [*map(compiled, values)])
        case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
            tests = [_COMPARISONS[type(op)] for op in ops]
            links = [*zip(tests, map(compiled, node.comparators), strict=True)]
            return partial(_chain_holds, compiled(node.left), links)
    raise InputError(
        f"{ast.unparse(node)!r} is not allowed: use arithmetic, comparisons, `in`, `and`, `or`, "
        f"`not` and the functions {', '.join(_FUNCTIONS)}"
    )


def _function(call: ast.Call) -> Callable[..., Any]:
    if (name := ast.unparse(call.func)) not in _FUNCTIONS:
        raise InputError(f"the function {name!r} is not allowed: use {', '.join(_FUNCTIONS)}")
    if not call.args or (name in _OF_ONE and len(call.args) > 1):
        wanted = "one argument" if name in _OF_ONE else "a list, or several numbers"
        raise InputError(f"{ast.unparse(call)!r}: {name} takes {wanted}")
    return _FUNCTIONS[name]


def _position(index: ast.expr) -> Evaluate:
    if not isinstance(index, ast.Slice):
        return compiled(index)
    parts = [part and compiled(part) for part in (index.lower, index.upper, index.step)]
    return lambda scope: slice(*[part(scope) if part else None for part in parts])


def _item(whole: Any, position: Any) -> Any:
    try:
        return whole[position]
    except (TypeError, LookupError):
        raise TypeError(f"{whole!r:.60} has no item {position!r:.60}") from None


def _first_that_is(truth: bool, parts: list[Evaluate], scope: Fields) -> Any:
    """The first part whose truth is `truth`, or else the last, as in `(A or 1) * B`."""
    for part in parts:
        if bool(value := part(scope)) is truth:
            break
    return value


def _chain_holds(first: Evaluate, links: list[tuple[_Binary, Evaluate]], scope: Fields) -> bool:
    """Evaluate `a < b < c`, each side once, or nested chains would take exponential time."""
    left = first(scope)
    for test, side in links:
        if not test(left, right := side(scope)):
            return False
        left = right
    return True


def _sequence(value: Any) -> tuple[Any, ...] | str:
    if not isinstance(value, tuple | str):
        raise TypeError(f"{value!r:.60} is not a list")
    return value


def _number(value: Any) -> Any:
    if isinstance(value, int):
        if value.bit_length() > MAX_BITS:
            raise TooLarge
    elif not isinstance(value, float):
        raise TypeError(f"{value!r:.60} is not a number")
    return value
