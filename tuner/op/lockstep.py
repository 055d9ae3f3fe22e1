"""Run an op's source once for many candidates, while they all take the same branches.

Each constant is a `Lanes`, which holds a number for each candidate. Arithmetic is Python's own,
lane by lane. Whatever cannot be done so raises, and those candidates are planned one by one.
"""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import repeat
from typing import Any, NoReturn

from tuner.op.syntax import mentions, reflects

_NUMBERS = (int, float, bool)
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_BITWISE = ("lshift", "rshift", "and", "or", "xor")
# These use a number only by its operators, or else refuse what is none.
_LIBRARIES = frozenset({"__future__", "itertools", "math", "re", "tuner", "typing"})
_TYPE_TESTS = frozenset({"isinstance", "hasattr", "callable", "id", "dir"})


class Apart(BaseException):
    """The candidates cannot go on together. `sides` says how they split, if it is at a branch."""

    def __init__(self, sides: Sequence[bool] = ()) -> None:
        self.sides = sides


class Lanes:
    __slots__ = ("values",)

    def __init__(self, values: list[Any]) -> None:
        self.values = values

    def __bool__(self) -> bool:
        if all(self.values):
            return True
        if any(self.values):
            raise Apart([*map(bool, self.values)])
        return False

    def __repr__(self) -> NoReturn:
        raise Apart

    def __hash__(self) -> NoReturn:
        raise Apart

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return operator.floordiv(self, other), operator.mod(self, other)

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self


def spread(value: Any, count: int) -> Iterable[Any]:
    """A value for each of `count` candidates."""
    return value.values if type(value) is Lanes else repeat(value, count)


def merged(values: list[Any]) -> Any:
    """One plain number where all lanes agree, which makes all that follows from it cheap."""
    alike = values.count(values[0]) == len(values) and {*map(type, values)} == {int}
    return values[0] if alike else Lanes(values)


def allows_lockstep(nodes: Sequence[ast.AST]) -> bool:
    """Whether the op has no way to tell lanes from numbers, or to catch what they raise."""
    return bool(nodes) and not reflects(nodes) and not any(map(_could_tell, nodes))


def _could_tell(node: ast.AST) -> bool:
    match node:
        case ast.Try() | ast.TryStar() | ast.With() | ast.Match() | ast.Global():
            return True
        case ast.Import(names=names):
            return not _LIBRARIES.issuperset(each.name for each in names)
        case ast.ImportFrom(module=module, level=0):
            return module not in _LIBRARIES
        case ast.Compare(ops=ops, comparators=others):
            return any(
                isinstance(op, ast.Is | ast.IsNot) and getattr(other, "value", 0) is not None
                for op, other in zip(ops, others, strict=True)
            )
    return not _TYPE_TESTS.isdisjoint(mentions(node))


def _operand(value: Any) -> Iterable[Any]:
    if type(value) is Lanes:
        return value.values
    if type(value) not in _NUMBERS:
        raise Apart
    return repeat(value)


def _unary(function: Callable[[Any], Any]) -> Callable[[Lanes], Lanes]:
    return lambda self: Lanes([*map(function, self.values)])


def _binary(function: Callable[[Any, Any], Any]) -> Callable[[Lanes, Any], Lanes]:
    return lambda self, other: Lanes([*map(function, self.values, _operand(other))])


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Lanes, Any], Lanes]:
    return lambda self, other: Lanes([*map(function, _operand(other), self.values)])


def _extreme(builtin: Callable[..., Any]) -> Callable[..., Any]:
    """`min` or `max` lane by lane. The built-in would part the candidates as it compares."""

    def of_two(first: Any, second: Any) -> Any:
        if type(first) is not Lanes and type(second) is not Lanes:
            return builtin(first, second)
        pairs = zip(_operand(first), _operand(second), strict=False)
        if builtin is min:
            return merged([b if b < a else a for a, b in pairs])
        return merged([b if b > a else a for a, b in pairs])

    def extreme(*values: Any, **keywords: Any) -> Any:
        if keywords:
            return builtin(*values, **keywords)
        return reduce(of_two, values[0] if len(values) == 1 else values)

    return extreme


BUILTINS = {"min": _extreme(min), "max": _extreme(max)}

for _name in ("lt", "le", "eq", "ne", "gt", "ge"):
    setattr(Lanes, f"__{_name}__", _binary(getattr(operator, _name)))
for _name in (*_ARITHMETIC, *_BITWISE):
    setattr(Lanes, f"__{_name}__", _binary(getattr(operator, f"__{_name}__")))
    setattr(Lanes, f"__r{_name}__", _reflected(getattr(operator, f"__{_name}__")))
for _function in (operator.neg, operator.pos, abs, operator.invert, round, math.ceil, math.floor):
    setattr(Lanes, f"__{_function.__name__}__", _unary(_function))
