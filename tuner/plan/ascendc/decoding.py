"""Read the fields of tiling data, given its layout."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tuner.plan.ascendc.records import Member, Structure
from tuner.plan.tiling_bytes import NUMBERS, Scalar
from tuner.records import Fields

Decoder = Callable[[bytes], Fields]
_Read = Callable[[bytes, int], Any]


def decoder(name: str, structures: Mapping[str, Structure], size: int) -> Decoder:
    """For data of `size` bytes. A structure becomes a table, and an array a list."""

    def size_of(type_: str) -> int:
        return (NUMBERS.get(type_) or structures[type_]).size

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
        read = _number(own.type) if own.type in NUMBERS else table(own.type, step)
        if length is None:
            return read
        return lambda data, at: [read(data, at + index * step) for index in range(length)]

    whole = table(name, size)
    return lambda data: whole(data, 0)


def scalars_in(
    type_: str, structures: Mapping[str, Structure], name: str = "", offset: int = 0
) -> Iterator[Scalar]:
    """Each number of a structure, with those of its arrays and its inner structures."""
    if type_ in NUMBERS:
        yield Scalar(name.removeprefix("."), type_, offset)
        return
    for each in structures[type_].members:
        step = (NUMBERS.get(each.type) or structures[each.type]).size
        for index in range(1 if each.length is None else each.length):
            own = f"{name}.{each.name}" + ("" if each.length is None else f"[{index}]")
            yield from scalars_in(each.type, structures, own, offset + each.offset + index * step)


def _number(type_: str) -> _Read:
    unpack = NUMBERS[type_].unpack_from

    def real(data: bytes, at: int) -> float | str:
        value: float = unpack(data, at)[0]
        return value if math.isfinite(value) else str(value)  # JSON has no such numbers

    return real if type_ in ("float", "double") else lambda data, at: unpack(data, at)[0]
