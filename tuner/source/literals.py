"""What a reader finds in a file, and how a new value is spelt in the style of the old one."""

from collections import Counter
from dataclasses import dataclass
from math import prod
from typing import Literal, NamedTuple

_UNITS = {1000, 1000**2, 1000**3, 1024, 1024**2, 1024**3}

Kind = Literal["const", "variable", "macro", "enumerator", "assignment"]


class Number(NamedTuple):
    """An integer as it is written in a file, by byte offsets."""

    start: int
    end: int
    value: int


@dataclass(frozen=True)
class Definition:
    name: str
    line: int
    literal: Number | None
    factors: tuple[Number, ...] = ()  # of a plain number, itself; of other arithmetic, none
    obstacle: str = ""  # why there is no literal to write
    kind: Kind = "assignment"
    value: int | None = None  # also of a derived one, where its file tells
    integer: bool = False  # whether it is an integer constant at all

    def misfit(self, value: int) -> str | None:
        """Why the constant cannot hold `value`, or None if it can."""
        return None

    def respell(self, data: bytes, new: int) -> tuple[Number, str]:
        """The smallest span to replace so that the value is `new`, and its new text."""
        assert self.literal is not None
        if counted := count_for(self.factors, new):
            count, value = counted
            return count, in_style(data[count.start : count.end].decode(), value)
        return self.literal, str(new)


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


def count_for(factors: tuple[Number, ...], new: int) -> tuple[Number, int] | None:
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
