"""What a reader finds in a file, and how a new value is spelt in the style of the old one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from math import prod
from typing import Any, Literal, NamedTuple

from tuner.values import Value

_UNITS = {1000, 1000**2, 1000**3, 1024, 1024**2, 1024**3}

Kind = Literal["const", "variable", "macro", "enumerator", "assignment", "alias", "piece"]


class Span(NamedTuple):
    """A value as it is written in a file, by byte offsets."""

    start: int
    end: int
    value: Value

    def overlaps(self, start: int, end: int) -> bool:
        return self.start == start or (self.start < end and start < self.end)


class Factor(NamedTuple):
    """An integer literal in a product or a power."""

    start: int
    end: int
    value: int


@dataclass(frozen=True)
class Power:
    """`count << exponent`, or with no count, `radix ** exponent`."""

    count: Factor | None
    radix: int
    exponent: Factor

    def changed_for(self, new: int) -> tuple[Factor, int] | None:
        """The literal to change, and its value, if it can stay a power."""
        count, unit = self.count.value if self.count else 1, self.radix**self.exponent.value
        if self.count and count != 1 and unit in _UNITS and new > 0 and new % unit == 0:
            return self.count, new // unit
        exponents = (n for n in range(new.bit_length()) if count * self.radix**n == new)
        return next(((self.exponent, n) for n in exponents), None)


@dataclass(frozen=True)
class Definition:
    """A finder gives only an integer its literal. `scalars` and `choices` read the others."""

    name: str
    line: int
    literal: Span | None
    factors: tuple[Factor, ...] = ()  # of a plain number, itself; of other arithmetic, none
    obstacle: str = ""  # why there is no literal to write
    kind: Kind = "assignment"
    value: Value | None = None  # also of a derived one, where its file tells
    integer: bool = False  # whether it is an integer constant at all
    power: Power | None = None
    span: tuple[int, int] | None = None  # of all its value's text, if it has any of its own
    type: tuple[str, ...] = ()  # as it is declared
    outermost: bool = True  # in Python, whether it is outside every function

    def misfit(self, value: Value) -> str | None:
        """Why the constant cannot hold `value`, or None if it can."""
        if isinstance(value, str):
            return f"{value} is not a number"
        return f"{value} does not fit int" if value % 1 and self.type == ("int",) else None

    def doubt(self, value: Value) -> str | None:
        """Why the constant might not hold `value`, where no declared type tells."""
        fraction = self.integer and isinstance(value, float) and value % 1
        return f"it is an integer now, and {value} is not" if fraction else None

    def respell(self, data: bytes, new: Value) -> tuple[Span, str]:
        """The smallest span to replace so that the value is `new`, and its new text."""
        assert self.literal is not None and not isinstance(new, str)
        if new % 1:
            return self.literal, f"{Decimal(repr(new)):f}"
        return self.respell_integer(data, int(new))

    def respell_integer(self, data: bytes, new: int) -> tuple[Span, str]:
        assert self.literal is not None
        if changed := self.power.changed_for(new) if self.power else count_for(self.factors, new):
            part, value = changed
            return Span(*part), in_style(data[part.start : part.end].decode(), value)
        return self.literal, str(new)

    def holding(self, literal: Span) -> dict[str, Any]:
        """The fields of this definition, once its literal is known."""
        kept = ("name", "line", "kind", "span", "type", "outermost")
        fields = {name: getattr(self, name) for name in kept}
        return fields | {"literal": literal, "value": literal.value}


class Enumeration(NamedTuple):
    name: str
    members: tuple[str, ...]
    scoped: bool  # whether a member is spelt with the name


class Pin(NamedTuple):
    """A `static_assert` that `name` equals a value, another name, or something else."""

    name: str
    line: int
    value: int | None
    other: str | None

    def holds(self, definition: Definition) -> bool:
        """Whether this pins `definition`. With another value, the pin is about a namesake."""
        return self.name == definition.name and self.value in (None, definition.value)


class Uses(NamedTuple):
    """What a file does with names. The counts include definitions, but no `static_assert`."""

    mentions: Counter[str]
    assigned: Counter[str]
    pins: tuple[Pin, ...] = ()
    includes: frozenset[str] = frozenset()  # by the last part of their paths


def splice(data: bytes, pieces: Iterable[tuple[Span, str]]) -> bytes:
    parts, end = [], 0
    for span, text in sorted(pieces, key=lambda piece: piece[0][:2]):
        parts += [data[end : span.start], text.encode()]
        end = span.end
    return b"".join([*parts, data[end:]])


def count_for(factors: tuple[Factor, ...], new: int) -> tuple[Factor, int] | None:
    """The factor to change, and its value, if the product can keep its unit."""
    if not factors:
        return None
    # In `32 * 1024` and `1024 * 32` alike, 32 is the count and the rest is the unit.
    count = next((factor for factor in factors if factor.value not in _UNITS), factors[0])
    unit = prod(factor.value for factor in factors if factor is not count)
    return (count, new // unit) if unit and new % unit == 0 else None


def in_style(old: str, value: int) -> str:
    sign, old = "-" if value < 0 else "", old.lstrip("+-")
    base = old[1].lower() if old[:2].lower() in ("0x", "0o", "0b") else "d"
    if base == "d":
        return f"{value:_}" if "_" in old else str(value)

    prefix, groups = old[:2], old[2:].lstrip("_").split("_")
    written = "".join(groups)
    digits = format(abs(value), "X" if base == "x" and not written.islower() else base)
    if written.startswith("0"):
        digits = digits.zfill(len(written))
    if len(groups) > 1:
        width = len(groups[-1])
        ends = range(len(digits), 0, -width)
        digits = "_".join(digits[max(end - width, 0) : end] for end in reversed(ends))
    return sign + prefix + digits
