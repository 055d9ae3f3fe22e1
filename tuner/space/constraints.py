"""A constraint in its space: whether it holds, and what it costs to find out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tuner.errors import InputError
from tuner.records import Fields
from tuner.space.conditions import MAX_BITS, Evaluate, TooLarge, parse, steps_of

__all__ = ["Constraint", "parse", "refuse_too_many"]

MAX_CONSTRAINTS = 200  # of one space
# A step is one name, number or operation, for one context.
MAX_STEPS_EACH = 1_000_000  # to check one candidate against all the constraints
MAX_STEPS = 1_000_000_000  # to list a space's candidates, or to draw one
MAX_REMEMBERED = 4096  # of one constraint's answers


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
