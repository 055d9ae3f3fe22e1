"""The ways to resize a port's workload. Only its name tells a size from any other number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from tuner.plan.planner import Scaling
from tuner.records import Fields

_Place = tuple[str, int | None]
"""A field, and for a shape an axis, counted from the end."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHAPE = re.compile(r"\b(\w*shape|dims|dimensions|sizes|extents|lengths|mnk)\b")
_NO_SIZE = re.compile(
    r"^(is|has|use|with|need)\b|^(dim|rank|ndim)$"
    r"|\b(d?type\w*|flags?|mode|kind|format|layout|axis|id|idx|index|key|seed|version|enabled?"
    r"|trans(pose)?\w?|keep ?dims?|align\w*|bits|itemsize|threads|cores?|cpus"
    r"|repeats?|iterations)\b"
    r"|\b(el|elem|element|item|word) (bytes|size|width)\b|\bbytes per\b"
)


def scalings_of(fields: Fields, names: Iterable[str], are_sizes: bool = False) -> list[Scaling]:
    """Lengths that are equal may have to stay so. So they move together first, and then alone."""
    lengths: dict[_Place, int] = {}
    for name in names:
        value, words = fields.get(name), " ".join(_WORD.findall(name)).lower()
        if type(value) is int and (are_sizes or not _NO_SIZE.search(words)):
            lengths[name, None] = value
        elif isinstance(value, tuple) and (are_sizes or _SHAPE.search(words)):
            lengths |= {(name, -n): own for n, own in enumerate(value[::-1] or (1,), start=1)}
    by_length = defaultdict(list)
    for place, length in lengths.items():
        if type(length) is int and length > 0:
            by_length[length].append(place)
    groups: list[tuple[_Place, ...]] = []
    for places in by_length.values():
        scalars = [place for place in places if place[1] is None]
        for axis in dict.fromkeys(axis for _, axis in places if axis):
            alike = [place for place in places if place[1] == axis]
            groups += [(*alike,), (*alike, *scalars)]
        groups += [(place,) for place in scalars]
    groups += [(place,) for places in by_length.values() for place in places]
    return [
        Scaling(lengths[group[0]], partial(_resized, fields, group))
        for group in dict.fromkeys(groups)
    ]


def _resized(fields: Fields, places: Sequence[_Place], length: int) -> Fields:
    resized = dict(fields)
    for name, axis in places:
        if axis is None:
            resized[name] = length
        else:
            shape = [*resized[name]] or [1]
            shape[axis] = length
            resized[name] = tuple(shape)
    return resized
