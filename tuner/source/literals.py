"""A constant's definition, and how a new value is spelt in the style of the old one."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

_UNITS = {1000, 1000**2, 1000**3, 1024, 1024**2, 1024**3}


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


def respell(data: bytes, old: Number, factors: tuple[Number, ...], new: int) -> tuple[Number, str]:
    """The smallest piece of `old` to replace so that it means `new`, and the text to put there."""
    if factors:
        # In `32 * 1024` and `1024 * 32` alike, 32 is the count and the rest is the unit.
        count = next((each for each in factors if each.value not in _UNITS), factors[0])
        unit = prod(each.value for each in factors if each is not count)
        if unit and new % unit == 0:
            return count, _in_style(data[count.start : count.end].decode(), new // unit)
    return old, str(new)


def _in_style(old: str, value: int) -> str:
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
