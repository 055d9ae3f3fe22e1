"""The values that one constant may take."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Self, cast

from tuner.errors import InputError, first_few
from tuner.piecewise import Piece, is_rule, pieces_of, piecewise
from tuner.records import Site
from tuner.values import Kind, Value, is_number, kind_of, spelt

_MAX_FLOATS = 100_000  # of a range, which is listed
_MAX_SHOWN = 6


@dataclass(frozen=True)
class Domain:
    """Numbers are ordered, and rise. Bools and choices are not: each is as far from any other."""

    values: Sequence[Value]  # of one kind; a range of integers stays one, however long
    bare: tuple[Value, ...] = ()  # the numbers and bools that were listed among choices

    @classmethod
    def of(cls, listed: Iterable[Value]) -> Self:
        """Beside a float, an integer is a float. Beside a choice, anything is a choice."""
        values = list(listed)
        kinds = set(map(kind_of, values))
        if "choice" in kinds:
            bare = tuple(value for value in values if not isinstance(value, str))
            return cls(tuple(dict.fromkeys(map(spelt, values))), bare)
        if "bool" in kinds and len(kinds) > 1:
            raise InputError("its values mix numbers with `true` or `false`")
        return cls(tuple(sorted(set(map(float, values) if "float" in kinds else values))))

    @classmethod
    def between(cls, low: float, high: float, step: float) -> Self:
        if isinstance(low, int) and isinstance(high, int) and isinstance(step, int):
            return cls(range(low, high + 1, step))
        # In decimal, so that three steps of 0.1 are written back as 0.3.
        first, last, stride = (Decimal(repr(number)) for number in (low, high, step))
        if (steps := (last - first) / stride) >= _MAX_FLOATS:
            raise InputError(f"its range has over {_MAX_FLOATS:,} values; take a larger `step`")
        return cls.of(float(first + n * stride) for n in range(int(steps) + 1))

    def __len__(self) -> int:
        return len(self.values)

    def __contains__(self, value: object) -> bool:
        # A range would compare a rule's text with each of its numbers.
        return not (self.ordered and isinstance(value, str)) and value in self._members

    def __str__(self) -> str:
        first, last, count = self.values[0], self.values[-1], len(self)
        if self.ordered:
            return f"{count:,} values from {first} to {last}"
        return first_few([*map(spelt, self.values)], _MAX_SHOWN)

    @property
    def kind(self) -> Kind:
        return kind_of(self.values[0])

    @property
    def ordered(self) -> bool:
        return is_number(self.values[0])

    @property
    def numbers(self) -> Sequence[float]:
        """Its values, if it is ordered."""
        assert self.ordered
        return cast(Sequence[float], self.values)

    def converted(self, value: Value) -> Value:
        """A value from elsewhere, such as the source's, as one of this kind.

        Raises `InputError` if there is none. It need not be among the values.
        """
        if is_rule(value):
            return piecewise(Piece(up_to, self.converted(own)) for up_to, own in pieces_of(value))
        kind = self.kind
        if kind == "choice":
            return spelt(value)
        if kind == "bool" and value in (0, 1):
            return bool(value)
        if kind == "float" and is_number(value):
            return float(value)
        if kind == "int" and not isinstance(value, str) and value == int(value):
            return int(value)
        raise InputError(f"{spelt(value)} is not of the kind of its values, {self}")

    def as_given(self, value: Value) -> Value | None:
        """For a Python function: a choice that was listed as a number is one again."""
        given: dict[Value, Value | None] = {"None": None, **{spelt(v): v for v in self.bare}}
        return given.get(value, value)

    def reading(self, site: Site) -> Site:
        """`site`, so that what is read there is of this kind and is spelt as these values are."""
        choices = tuple(map(spelt, self.values)) if self.kind == "choice" else ()
        return site._replace(kind=self.kind, choices=choices, bare=tuple(map(spelt, self.bare)))

    def nearest(self, wanted: Value) -> Value:
        """Of unordered values, the first stands in for one that is not among them."""
        if not (self.ordered and is_number(wanted)):
            return wanted if wanted in self else self.values[0]
        above = bisect_left(self.numbers, wanted)
        return min(self.numbers[max(above - 1, 0) : above + 1], key=lambda n: abs(n - wanted))

    @cached_property
    def _members(self) -> range | frozenset[Value]:
        return self.values if isinstance(self.values, range) else frozenset(self.values)
