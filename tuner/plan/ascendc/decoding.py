"""Read the fields of tiling data, given its layout."""

import math
from collections.abc import Callable, Mapping
from struct import Struct
from typing import Any

from tuner.plan.ascendc.records import Member, Structure
from tuner.records import Fields

Decoder = Callable[[bytes], Fields]
_Read = Callable[[bytes, int], Any]

_NUMBERS = {
    "bool": Struct("<?"),
    "float": Struct("<f"),
    "double": Struct("<d"),
    **{f"int{8 * Struct(letter).size}_t": Struct(f"<{letter}") for letter in "bhiq"},
    **{f"uint{8 * Struct(letter).size}_t": Struct(f"<{letter}") for letter in "BHIQ"},
}


def decoder(name: str, structures: Mapping[str, Structure], size: int) -> Decoder:
    """For data of `size` bytes. A structure becomes a table, and an array a list."""

    def size_of(type_: str) -> int:
        return (_NUMBERS.get(type_) or structures[type_]).size

    def table(type_: str, room: int) -> _Read:
        """A tiling may send less than its whole structure."""
        reads = [
            (each.name, each.offset, member(each))
            for each in structures[type_].members
            if each.offset + size_of(each.type) * (each.length or 1) <= room
        ]
        return lambda data, at: {name: read(data, at + offset) for name, offset, read in reads}

    def member(own: Member) -> _Read:
        step, length = size_of(own.type), own.length
        read = _number(own.type) if own.type in _NUMBERS else table(own.type, step)
        if length is None:
            return read
        return lambda data, at: [read(data, at + index * step) for index in range(length)]

    whole = table(name, size)
    return lambda data: whole(data, 0)


def _number(type_: str) -> _Read:
    unpack = _NUMBERS[type_].unpack_from

    def real(data: bytes, at: int) -> float | str:
        value: float = unpack(data, at)[0]
        return value if math.isfinite(value) else str(value)  # JSON has no such numbers

    return real if type_ in ("float", "double") else lambda data, at: unpack(data, at)[0]
