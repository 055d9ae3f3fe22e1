"""Parse a constraint into a function. Its text never reaches `eval`."""

import ast
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tuner.errors import InputError
from tuner.records import Fields

_LONGEST_TEXT = 1000
_MOST_BITS = 4096

Evaluate = Callable[[Fields], Any]


def _power(base: Any, exponent: Any) -> Any:
    if abs(exponent) * int(base).bit_length() > _MOST_BITS:
        raise OverflowError
    return base**exponent


def _shift(value: int, bits: int) -> int:
    if bits > _MOST_BITS:
        raise OverflowError
    return value << bits


_ARITHMETIC: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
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
_COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class Constraint:
    """A condition on a candidate, to hold in each context of workload and platform fields."""

    text: str
    where: str
    evaluate: Evaluate
    contexts: tuple[Fields, ...]

    def holds(self, values: Fields) -> bool:
        try:
            return all(self.evaluate({**context, **values}) for context in self.contexts)
        except (ArithmeticError, ValueError):
            return False  # such as a division by zero, which is this candidate's fault alone
        except (TypeError, LookupError) as error:
            raise InputError(f"{self.where}: {self.text!r} cannot be checked: {error}") from None


def parse(text: str) -> tuple[Evaluate, list[str]]:
    """The function that `text` states, and the names that it reads."""
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"it has {len(text)} characters, and the limit is {_LONGEST_TEXT}")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip().replace("\n", " "), mode="eval")
        evaluate = _compile(tree.body)
    except (SyntaxError, ValueError):
        hint = "; write `and`, `or` and `not`" if any(c in text for c in ("&&", "||", "!")) else ""
        raise InputError(f"{text!r} is not an expression{hint}") from None
    except (RecursionError, MemoryError):
        raise InputError("it is nested too deeply") from None
    if isinstance(tree.body, ast.BinOp):
        raise InputError(f"{text!r} is a number, not a condition; compare it with something")
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    return evaluate, list(dict.fromkeys(names))


def _compile(node: ast.expr) -> Evaluate:
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return lambda _: value
        case ast.Name(id=name):
            return operator.itemgetter(name)
        case ast.Subscript(value=ast.Name(id=name), slice=index):
            position = _compile(index)
            return lambda scope: scope[name][position(scope)]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _UNARY:
            unary, inner = _UNARY[type(op)], _compile(operand)
            return lambda scope: unary(inner(scope))
        case ast.BinOp(op=op) if type(op) in _ARITHMETIC:
            binary, left, right = _ARITHMETIC[type(op)], _compile(node.left), _compile(node.right)
            return lambda scope: binary(_number(left(scope)), _number(right(scope)))
        case ast.BoolOp(op=op, values=values):
            combine, parts = all if isinstance(op, ast.And) else any, [*map(_compile, values)]
            return lambda scope: combine(part(scope) for part in parts)
        case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
            sides = [*map(_compile, [node.left, *node.comparators])]
            links = [(_COMPARISONS[type(op)], sides[n], sides[n + 1]) for n, op in enumerate(ops)]
            return lambda scope: all(test(one(scope), other(scope)) for test, one, other in links)
    raise InputError(
        f"{ast.unparse(node)!r} is not allowed: use arithmetic, comparisons, `and`, `or` and `not`"
    )


def _number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise TypeError(f"{value!r} is not a number")
    return value
