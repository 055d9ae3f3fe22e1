"""The bytes that a plan sends to the kernel, and where a device's differ from them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from struct import Struct
from struct import error as PackError
from typing import NamedTuple

from tuner.errors import InputError
from tuner.records import Fields

NUMBERS = {
    "bool": Struct("<?"),
    "float": Struct("<f"),
    "double": Struct("<d"),
    **{f"int{8 * Struct(letter).size}_t": Struct(f"<{letter}") for letter in "bhiq"},
    **{f"uint{8 * Struct(letter).size}_t": Struct(f"<{letter}") for letter in "BHIQ"},
}
_TYPE = re.compile(rf"({'|'.join(NUMBERS)})(?:\[(\d{{1,5}})\])?")
_WORD, _MAX_ALIGNMENT = 4, 8


class Scalar(NamedTuple):
    """One number of the data."""

    name: str  # such as tile, starts[3] or inner.tile
    type: str
    offset: int

    @property
    def span(self) -> range:
        return range(self.offset, self.offset + NUMBERS[self.type].size)

    def read(self, data: bytes) -> object:
        return NUMBERS[self.type].unpack_from(data, self.offset)[0]


class TilingBytes(NamedTuple):
    data: bytes
    scalars: Sequence[Scalar]  # in order; empty if the layout is not known
    unset: frozenset[int]  # the offsets at which a device may have anything

    def set_in(self, other: bytes) -> bytes:
        """What is compared of a device's bytes. A runtime pads them, and may append its own."""
        own = other[: len(self.data)]
        return bytes(0 if at in self.unset else byte for at, byte in enumerate(own))

    def difference(self, other: bytes) -> tuple[str, object] | None:
        """What a device has at the first place that differs, and the value that belongs there."""
        pairs = enumerate(zip(self.set_in(self.data), self.set_in(other), strict=False))
        if (at := next((at for at, (a, b) in pairs if a != b), None)) is None:
            # Where bytes are shown as words, a part of one may be left out.
            if len(other) >= len(self.data) // _WORD * _WORD:
                return None
            return f"{len(other)} bytes of tiling data", len(self.data)
        word = Scalar(f"the word at byte {at - at % _WORD}", "uint32_t", at - at % _WORD)
        scalar = next((each for each in self.scalars if at in each.span), word)
        theirs, ours = (scalar.read(data + bytes(_MAX_ALIGNMENT)) for data in (other, self.data))
        return f"{scalar.name} = {theirs}", ours


def of_two_runs(data: bytes, again: bytes, scalars: Sequence[Scalar]) -> TilingBytes:
    """`again` is from a run in memory that held other bytes, so what differs was never set."""
    unset = set[int]()
    if len(again) == len(data):
        unset = {at for at, (a, b) in enumerate(zip(data, again, strict=True)) if a != b}
    for scalar in scalars:
        if not unset.isdisjoint(scalar.span):
            unset.update(scalar.span)
    return TilingBytes(data, scalars, frozenset(unset.union(_padding(scalars, len(data)))))


def packed(members: object, fields: Fields) -> TilingBytes:
    """A plan's fields as a C structure. A list that is shorter than its array sets the start."""
    if not isinstance(members, Mapping):
        raise InputError(f"should give each field's C type by its name, not {members!r:.60}")
    data, scalars = bytearray(), list[Scalar]()
    for name, kind in members.items():
        if not (declared := _TYPE.fullmatch(str(kind))):
            raise InputError(f"{name}: {kind!r:.60} is no type such as int64_t or float[4]")
        number, length = NUMBERS[declared[1]], int(declared[2] or 1)
        data += bytes(-len(data) % number.size)
        start, data = len(data), data + bytes(length * number.size)
        try:
            for index, value in enumerate(fields[name] if declared[2] else [fields[name]]):
                label = f"{name}[{index}]" if declared[2] else name
                scalars.append(scalar := Scalar(label, declared[1], start + index * number.size))
                number.pack_into(data, scalar.offset, value)
        except KeyError:
            raise InputError(f"the plan has no field {name}") from None
        except (PackError, TypeError, OverflowError):
            raise InputError(f"{name} is {fields[name]!r:.60}, which is no {kind}") from None
    unset = set(range(len(data))).difference(*(scalar.span for scalar in scalars))
    return TilingBytes(bytes(data), scalars, frozenset(unset))


def _padding(scalars: Sequence[Scalar], size: int) -> Iterator[int]:
    """The gaps that alignment explains. Another may be a member that was not found."""
    places = [(each.offset, len(each.span)) for each in scalars[1:]]
    last = size, max((len(each.span) for each in scalars), default=0)
    for before, (start, alignment) in zip(scalars, [*places, last], strict=False):
        if start - before.span.stop < alignment:
            yield from range(before.span.stop, start)
