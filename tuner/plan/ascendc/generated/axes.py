"""Find the axes of a workload: the lengths that have to change together.

Many tilings check nothing, and a kernel overruns a tensor that failed to grow with the others. So
equal lengths are tied unless the tiling refuses that, and it is not asked to part them.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from tuner.plan.ascendc.generated.current import Current
from tuner.plan.ascendc.generated.lengths import Lengths, Path, lengths_in, replaced
from tuner.records import Fields

_MAX_TRIED = 16  # of a workload's lengths
_MAX_RANK = 8
_MAX_FACTOR = 8  # between tied lengths, as between the halves of a gated activation and its input

_Ties = Mapping[Path, int]
"""Each place, with how many times the axis's length it holds."""


class Axis(NamedTuple):
    length: int
    ties: _Ties
    # Another tensor has a different length there, which may be derived from this one.
    is_doubtful: bool
    is_last: bool  # of the largest tensor

    def changes(self, length: int) -> dict[Path, int]:
        return {place: factor * length for place, factor in self.ties.items()}

    def at(self, fields: Fields, length: int) -> Fields:
        return replaced(fields, self.changes(length))


class _Options(NamedTuple):
    """The ways in which one length may be tied, the likeliest first."""

    place: Path
    axes: list[Axis]
    rivals: list[Axis]  # if the tiling takes both, it cannot tell, and `cautious` holds for either
    cautious: Axis


def axes_of(current: Current, workloads: Sequence[Fields]) -> list[list[Axis]]:
    """For each workload, the likeliest first: rows, columns, and then the rest."""
    options = [[*_options(lengths_in(fields, current.config))] for fields in workloads]
    asked = [
        {_key(axis): axis for each in own for axis in (*each.axes, *each.rivals, each.cautious)}
        for own in options
    ]
    groups = [
        [axis.at(fields, length) for axis in own.values() for length in _probes(axis.length)]
        for fields, own in zip(workloads, asked, strict=True)
    ]
    found = []
    for own, axes, plans in zip(options, asked, current.plans_of_groups(groups), strict=True):
        keys = (key for key, axis in axes.items() for _ in _probes(axis.length))
        found.append(_chosen(own, {key for key, plan in zip(keys, plans, strict=True) if plan}))
    return found


def _key(axis: Axis) -> frozenset[tuple[Path, int]]:
    return frozenset(axis.ties.items())


def _probes(length: int) -> tuple[int, ...]:
    """Never 1, which a tiling may take for a broadcast."""
    return (2 * length, length // 2) if length > 3 else (2 * length, 32 * length)


def _chosen(options: Sequence[_Options], taken: set[frozenset[tuple[Path, int]]]) -> list[Axis]:
    axes: list[Axis] = []
    for each in options:
        covered = {place for axis in axes for place in axis.ties}
        cannot_tell = each.rivals and all(_key(axis) in taken for axis in each.rivals)
        ordered = [each.cautious, *each.axes] if cannot_tell else each.axes
        free = (axis for axis in ordered if _key(axis) in taken and covered.isdisjoint(axis.ties))
        if each.place not in covered and (axis := next(free, None)):
            axes.append(axis)
    axes.sort(key=lambda axis: (axis.is_doubtful, axis.length == 1))
    if axes and (last := next((a for a in axes[1:] if a.is_last and not a.is_doubtful), None)):
        axes.remove(last)
        axes.insert(1, last)
    return axes


def _options(every: Sequence[Lengths]) -> Iterator[_Options]:
    shapes = [each for each in every if each.kind == "shape" and 0 not in each.numbers]
    leaders = {each.numbers: each for each in shapes}
    ordered = sorted(leaders.values(), key=lambda e: (-prod(e.numbers), -len(e.numbers)))
    # A smaller tensor's 1 that no larger one ties is a scalar's, or is broadcast.
    tried = [
        (leader, position)
        for leader in ordered
        for position, length in enumerate(leader.numbers)
        if (length > 1 or leader is ordered[0]) and not _is_rank(leader, position, shapes)
    ]
    for leader, position in tried[:_MAX_TRIED]:
        is_last = leader is ordered[0] and position == len(leader.numbers) - 1
        yield _options_of(every, leader, position, is_last)


def _is_rank(leader: Lengths, at: int, shapes: Sequence[Lengths]) -> bool:
    """Whether it is the number of coordinates in an index, which few tilings check."""
    alike = (each for each in shapes if each.numbers == leader.numbers)
    is_index = all(re.search("ind(ex|ices)", each.name, re.IGNORECASE) for each in alike)
    return is_index and 0 < at == len(leader.numbers) - 1 and leader.numbers[at] <= _MAX_RANK


def _options_of(every: Sequence[Lengths], leader: Lengths, at: int, is_last: bool) -> _Options:
    shape, length = leader.numbers, leader.numbers[at]
    is_ambiguous = length == 1 or shape.count(length) > 1

    def equal(each: Lengths) -> list[int]:
        return [position for position, number in enumerate(each.numbers) if number == length]

    def aligned(each: Lengths, from_right: bool) -> list[int]:
        right, own = at + len(each.numbers) - len(shape), equal(each)
        sides = (right, at) if from_right else (at, right)
        if length == 1 and from_right and len(each.numbers) != len(shape):
            return []
        if is_ambiguous:
            return [sides[0]] if sides[0] in own else []
        return [position for position in (*sides, *own) if position in own][:1]

    def ties(kinds: Sequence[str], positions: Callable[[Lengths], list[int]]) -> _Ties:
        return {e.place(p): 1 for e in every if e.kind in kinds for p in positions(e)}

    peers = [e for e in every if e.kind in ("shape", "sizes") and len(e.numbers) == len(shape)]
    unlike = {e.place(at): n for e in peers if (n := e.numbers[at]) > 1 and not equal(e)}
    is_pinned = length > 1 and any(each.kind == "fixed" and equal(each) for each in every)

    def axis(tied: _Ties, is_doubtful: bool = False) -> Axis:
        is_doubtful |= is_pinned or bool(unlike.keys() - tied.keys())
        return Axis(length, tied, is_doubtful, is_last)

    sized = ("shape", "sizes")
    right = ties(sized, lambda each: aligned(each, True))
    left = ties(sized, lambda each: aligned(each, False))
    alike = ties(("shape",), lambda each: [at] if each.numbers == shape else [])
    axes = [axis(right), axis(left), axis(ties(("shape",), lambda each: aligned(each, True)))]
    cautious = axis(ties(sized, equal)) if length > 1 else axes[0]
    if length > 1:
        axes += [cautious, axis(ties((*sized, "other"), equal)), axis(ties(("shape",), equal))]
    # Where one tensor alone has to stay, as a vector whose length is equal by chance.
    for each in [e for e in every if e.numbers != shape and equal(e)][:_MAX_TRIED]:
        axes.append(axis({p: 1 for p in right if p[: len(each.path)] != each.path}))
    axes.append(axis(alike))
    if multiple := _multiple(axes[0], unlike):
        axes.insert(0, multiple)
    rivals = [axis(right), axis(left)] if length > 1 and is_ambiguous and right != left else []
    return _Options(leader.place(at), axes, rivals, cautious)


def _multiple(axis: Axis, unlike: Mapping[Path, int]) -> Axis | None:
    """With the other lengths in proportion, if all are small multiples of the least."""
    lengths = {**dict.fromkeys(axis.ties, axis.length), **unlike}
    least = min(lengths.values())
    if not unlike or least == 1:
        return None
    if any(length % least or length > _MAX_FACTOR * least for length in lengths.values()):
        return None
    ties = {place: length // least for place, length in lengths.items()}
    return axis._replace(length=least, ties=ties)
