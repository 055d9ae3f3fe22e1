"""A space's constraints: what each reads, what it costs, and whether a candidate meets it."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.records import Fields
from tuner.space.domain import Domain
from tuner.space.expressions import MAX_BITS, Evaluate, TooLarge, compiled, names_in, tree_of
from tuner.values import spelt

MAX_CONSTRAINTS = 200  # of one space
# A step is one name, number, operation or item of a list, for one context.
MAX_STEPS_EACH = 1_000_000  # to check one candidate against all the constraints
MAX_STEPS = 1_000_000_000  # to list a space's candidates, or to draw one
MAX_REMEMBERED = 4096  # of one constraint's answers


def parse(text: str) -> tuple[Evaluate, list[str]]:
    """Compile a condition. Return its function, and the names that it reads."""
    tree = tree_of(text)
    evaluate = compiled(tree)
    if isinstance(tree, ast.BinOp | ast.Call):
        raise InputError(f"{text!r} is a number, not a condition; compare it with something")
    if isinstance(tree, ast.List | ast.Tuple):
        raise InputError(f"{text!r} is a list, not a condition; join conditions with `and`")
    return evaluate, [*dict.fromkeys(names_in(tree))]


def _steps(tree: ast.expr, contexts: Sequence[Fields]) -> int:
    """The most that one context takes. Only a call, a slice or an `in` goes through a list."""
    nodes = [*ast.walk(tree)]
    loops = any(isinstance(node, ast.Call | ast.Slice | ast.In | ast.NotIn) for node in nodes)
    names = names_in(tree) if loops else []
    longest = {name: max(_items(c.get(name)) for c in contexts) for name in set(names)}
    return sum(isinstance(node, ast.expr) for node in nodes) + sum(longest[n] for n in names)


def _items(value: Any) -> int:
    if isinstance(value, dict):
        return _items(tuple(value.values()))
    return len(value) + sum(map(_items, value)) if isinstance(value, tuple) else 0


def with_tuples(value: Any) -> Any:
    """A shape must equal `[8, 64]` and `(8, 64)`, whether a space gives it or an op."""
    if isinstance(value, Mapping):
        return {key: with_tuples(item) for key, item in value.items()}
    return tuple(map(with_tuples, value)) if isinstance(value, list | tuple) else value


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
        ) if name not in names_in(dividend):
            divides = name, compiled(dividend)
    constants = tuple(name for name in dict.fromkeys(names_in(node)) if name not in contexts[0])
    yield Conjunct(compiled(node), constants, contexts, _steps(node, contexts), divides)


def _equated(tree: ast.expr) -> Iterator[tuple[str, Any]]:
    """Each name and literal that `==`, `!=` or an `in` before a list holds against each other."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
                pairs = [(left, right), (right, left)]
            case ast.Compare(left=left, comparators=[ast.List(items) | ast.Tuple(items)]):
                pairs = [(left, item) for item in items]
            case _:
                continue
        for name, literal in pairs:
            if isinstance(name, ast.Name) and isinstance(literal, ast.Constant):
                yield name.id, literal.value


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
        return _steps(tree_of(self.text), self._contexts) * len(self.contexts)

    @cached_property
    def _contexts(self) -> tuple[Fields, ...]:
        return tuple(map(with_tuples, self.contexts))

    def conjuncts(self) -> list[Conjunct]:
        return [*_conjuncts(tree_of(self.text), self._contexts)]

    def mistakes(self, domains: Mapping[str, Domain]) -> Iterator[str]:
        """A choice that is misspelt, or a bool in quotes, would quietly equal nothing."""
        for name, literal in _equated(tree_of(self.text)):
            domain = domains.get(name)
            textual = domain and (domain.kind == "choice" or isinstance(literal, str))
            if domain and textual and literal not in domain:
                yield f"{name} is never {literal!r}: it takes {domain}"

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
            return all(self.evaluate({**context, **values}) for context in self._contexts)
        except (ArithmeticError, ValueError):
            return False  # such as a division by zero, which is this candidate's fault alone
        except TooLarge:
            given = "".join(f", with {name} = {spelt(value)}" for name, value in values.items())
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
