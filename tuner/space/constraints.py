"""Compile a space's constraints, and check candidates. The text never reaches `eval`."""

import ast
import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.records import Fields

MAX_TEXT = 1000
MAX_NESTED = 100  # operations in one another; a sum of n terms is n deep
MAX_BITS = 1024  # of an integer in arithmetic

Evaluate = Callable[[Fields], Any]
_Binary = Callable[[Any, Any], Any]


MAX_CONSTRAINTS = 200  # of one space
# A step is one name, number or operation, for one context.
MAX_STEPS_EACH = 1_000_000  # to check one candidate against all the constraints
MAX_STEPS = 1_000_000_000  # to list a space's candidates, or to draw one
MAX_REMEMBERED = 4096  # of one constraint's answers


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
}


def parse(text: str) -> tuple[Evaluate, list[str]]:
    """Compile a condition. Return its function, and the names that it reads."""
    tree = _tree(text)
    evaluate = _compile(tree)
    if isinstance(tree, ast.BinOp):
        raise InputError(f"{text!r} is a number, not a condition; compare it with something")
    return evaluate, _names(tree)


def _tree(text: str) -> ast.expr:
    if len(text) > MAX_TEXT:
        raise InputError(f"it has {len(text):,} characters, and the limit is {MAX_TEXT:,}")
    too_deep = InputError(f"it is nested more than {MAX_NESTED} deep, which is the limit")
    try:
        with warnings.catch_warnings(action="ignore"):
            # In brackets it may span lines, and a comment ends with its own.
            whole = ast.parse(f"_[{text.strip()}\n]", mode="eval").body
        if not (isinstance(whole, ast.Subscript) and isinstance(whole.value, ast.Name)):
            raise SyntaxError
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (SyntaxError, ValueError) as error:
        if "too many nested" in str(error):
            raise too_deep from None
        hint = "; write `and`, `or` and `not`" if any(c in text for c in ("&&", "||", "!")) else ""
        raise InputError(f"{text!r} is not an expression{hint}") from None
    level: list[ast.AST] = [whole.slice]
    for _ in range(MAX_NESTED + 1):
        children = (child for node in level for child in ast.iter_child_nodes(node))
        if not (level := [node for node in children if not isinstance(node, ast.expr_context)]):
            return whole.slice
    raise too_deep


def steps_of(text: str) -> int:
    """Count the names, numbers and operations in a condition."""
    return sum(isinstance(node, ast.expr) for node in ast.walk(_tree(text)))


class Conjunct(NamedTuple):
    """One of the conditions that a constraint joins with `and`."""

    evaluate: Evaluate
    constants: tuple[str, ...]
    contexts: tuple[Fields, ...]
    steps: int  # in one context
    divides: tuple[str, Evaluate] | None  # the constant and the dividend of `dividend % A == 0`


def _conjuncts(node: ast.expr, contexts: tuple[Fields, ...]) -> Iterator[Conjunct]:
    divides = None
    match node:
        case ast.BoolOp(op=ast.And(), values=parts):
            yield from (found for part in parts for found in _conjuncts(part, contexts))
            return
        case ast.Compare(
            left=ast.BinOp(left=dividend, op=ast.Mod(), right=ast.Name(id=name)),
            ops=[ast.Eq()],
            comparators=[ast.Constant(value=0)],
        ) if name not in _names(dividend):
            divides = name, _compile(dividend)
    constants = tuple(name for name in _names(node) if name not in contexts[0])
    steps = sum(isinstance(part, ast.expr) for part in ast.walk(node))
    yield Conjunct(_compile(node), constants, contexts, steps, divides)


def _names(tree: ast.expr) -> list[str]:
    return list(dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name)))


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
            return partial(_first_that_is, isinstance(op, ast.Or), [*map(_compile, values)])
        case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
            tests = [_COMPARISONS[type(op)] for op in ops]
            links = [*zip(tests, map(_compile, node.comparators), strict=True)]
            return partial(_chain_holds, _compile(node.left), links)
    raise InputError(
        f"{ast.unparse(node)!r} is not allowed: use arithmetic, comparisons, `and`, `or` and `not`"
    )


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


def _number(value: Any) -> Any:
    if isinstance(value, int):
        if value.bit_length() > MAX_BITS:
            raise TooLarge
    elif not isinstance(value, float):
        raise TypeError(f"{value!r:.60} is not a number")
    return value


@dataclass(frozen=True)
class Constraint:
    """A condition on a candidate, to hold in each context of workload and platform fields."""

    text: str
    where: str
    evaluate: Evaluate
    contexts: tuple[Fields, ...]
    _answers: dict[tuple[Any, ...], bool] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def constants(self) -> tuple[str, ...]:
        """The constants that the constraint reads."""
        return tuple(name for name in parse(self.text)[1] if name not in self.contexts[0])

    @cached_property
    def steps(self) -> int:
        """The most steps that checking one candidate takes."""
        return steps_of(self.text) * len(self.contexts)

    def conjuncts(self) -> list[Conjunct]:
        return [*_conjuncts(_tree(self.text), self.contexts)]

    def holds(self, values: Fields) -> bool:
        """Check a candidate. Answers are cached, as most constraints read few constants."""
        read = tuple([values[name] for name in self.constants])
        if (answer := self._answers.get(read)) is None:
            answer = self._check(dict(zip(self.constants, read, strict=True)))
            if len(self._answers) < MAX_REMEMBERED:
                self._answers[read] = answer
        return answer

    def _check(self, values: Fields) -> bool:
        try:
            return all(self.evaluate({**context, **values}) for context in self.contexts)
        except (ArithmeticError, ValueError):
            return False  # such as a division by zero, which is this candidate's fault alone
        except TooLarge:
            given = "".join(f", with {name} = {value}" for name, value in values.items())
            cause = f"an integer has more than {MAX_BITS:,} bits, which is the limit{given}"
        except (TypeError, LookupError) as error:
            cause = str(error)
        raise InputError(f"{self.where}: {self.text!r} cannot be checked: {cause}")


def refuse_too_many(constraints: Sequence[Constraint]) -> None:
    if len(constraints) > MAX_CONSTRAINTS:
        where = constraints[MAX_CONSTRAINTS].where
        raise InputError(f"{where}: a space may have at most {MAX_CONSTRAINTS} constraints")
    if (steps := sum(constraint.steps for constraint in constraints)) > MAX_STEPS_EACH:
        worst = max(constraints, key=lambda constraint: constraint.steps)
        raise InputError(
            f"{worst.where}: it is checked for {len(worst.contexts):,} workloads, and with the "
            f"others takes {steps:,} steps a candidate; the limit is {MAX_STEPS_EACH:,}"
        )
