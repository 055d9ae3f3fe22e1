"""Find by bisection where, along a sweep, the current or a finalist's plan changes form.

A form is what stays the same over a range of sizes: whether there is a plan, whether the two plans
differ, the tiling key, the blocks, and any field that rests at a value, such as a tile's length.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from math import sqrt
from typing import Any, NamedTuple

from tuner.confirm.unlisted.plans import Outcome, UnlistedPlans
from tuner.confirm.unlisted.sweeps import Point, Sweep
from tuner.plan.planner import Tiling
from tuner.records import Candidate, Fields
from tuner.values import is_number

Sides = tuple[Outcome, Outcome]
"""The current plan, and the finalist's."""
_Feature = Callable[[Sides], Hashable]

_BLOCKS = re.compile(r"block_?(dim|count|num)|(used_?)?cores?(_?num)?", re.IGNORECASE)
_FIRST_STEPS, _MAX_BLOCKS = 3, 128  # the values of a count that are told apart
_MAX_STRIDE = 1024
_MAX_POINTS = 600  # of one sweep, for one rank
_OWN_FIELDS, _WORD, _MAX_WORDS = 6, 8, 64  # of a plan whose data has no names; in hex digits


class Rank(IntEnum):
    """Why a point is worth a count of its kernel, the best reason first."""

    EDGE = 0  # of a sweep, or of the sizes that are refused or where the plans differ
    FIELD = 1
    BLOCKS = 2
    LADDER = 3


class _Gap(NamedTuple):
    low: Point
    high: Point
    features: Sequence[_Feature]


class Scan:
    """The points that one finalist is checked at. Those in `ranks` have a current plan."""

    def __init__(self, plans: UnlistedPlans, current: Candidate, finalist: Candidate) -> None:
        self._plans, self._current, self._finalist = plans, current, finalist
        self.sides: dict[Point, Sides] = {}
        self.ranks: dict[Point, Rank] = {}
        self._strides: dict[Sweep, int] = {}

    def add(self, points: Sequence[Point], rank: Rank | None) -> None:
        new = [point for point in dict.fromkeys(points) if point not in self.sides]
        current = dict(zip(new, self._plans.of(self._current, new), strict=True))
        sound = [point for point in new if works(current[point])]
        own = dict(zip(sound, self._plans.of(self._finalist, sound), strict=True))
        self.sides |= {point: (now, own.get(point, now)) for point, now in current.items()}
        for point in points:
            if rank is not None and works(self.sides[point][0]):
                self.ranks[point] = min(rank, self.ranks.get(point, rank))

    def sweep(self, sweeps: Sequence[Sweep], ratio: float) -> None:
        """`ratio` is that of the ragged ladder."""
        self._find_strides(sweeps)
        ladders = [self._round_ladder(sweep) for sweep in sweeps]
        others = [
            self._points(sweep, [*_ragged(sweep.top, ratio), *self._near_constants(sweep)])
            for sweep in sweeps
        ]
        self.add([point for own in (*ladders, *others) for point in own], Rank.LADDER)
        self.add([point for own in ladders for point in (own[0], own[-1])], Rank.EDGE)
        gaps = [gap for own in ladders for gap in _gaps(own, self._fields(own))]
        # Round sizes keep a ragged tail from hiding a threshold, but one may act on tails alone.
        gaps += [gap for own in others for gap in _gaps(own, [_keys])]
        self._bisect(gaps, Rank.FIELD)
        every = self.by_sweep(sweeps).values()
        self._bisect([gap for own in every for gap in _gaps(own, [_relation])], Rank.EDGE)

    def follow_blocks(self, sweep: Sweep) -> None:
        """Every step of the block counts, which takes far more plans than the other forms."""
        points = self.by_sweep([sweep])[sweep]
        plan = next((now for now, _ in map(self.sides.__getitem__, points) if works(now)), None)
        names = [*filter(_BLOCKS.fullmatch, _fields_of(plan))]
        counts = frozenset(range(_MAX_BLOCKS))
        features = [_resting(side, name, counts) for side in (0, 1) for name in names]
        self._bisect([*_gaps(points, features)], Rank.BLOCKS)

    def by_sweep(self, sweeps: Sequence[Sweep]) -> dict[Sweep, list[Point]]:
        """The shortest first."""
        found: dict[Sweep, list[Point]] = {sweep: [] for sweep in sweeps}
        for point in sorted(self.sides, key=lambda point: point.length):
            found.get(point.sweep, []).append(point)
        return found

    def between(self, low: Point, high: Point) -> Point | None:
        """The roundest length near the middle, as thresholds are round and tails then stay 0."""
        stride = self._strides.get(low.sweep, 1)
        a, b = low.length // stride, high.length // stride
        if b - a < 2:
            return None
        margin = max((b - a) // 4, 1)
        a, b = a + margin, b - margin
        shift = ((a - 1) ^ b).bit_length() - 1
        return Point(low.sweep, (b >> shift << shift) * stride)

    def _bisect(self, gaps: Sequence[_Gap], rank: Rank) -> None:
        spent = defaultdict[Sweep, int](int)
        while gaps:
            halves, middles, ends = list[_Gap](), [], []
            for low, high, features in gaps:
                one, other = self.sides[low], self.sides[high]
                if not (works(one[0]) and works(other[0])):
                    features = [_relation] if _relation in features else []
                if not (changing := [f for f in features if f(one) != f(other)]):
                    continue
                if spent[low.sweep] < _MAX_POINTS and (middle := self.between(low, high)):
                    spent[low.sweep] += 1
                    middles.append(middle)
                    halves += [_Gap(low, middle, changing), _Gap(middle, high, changing)]
                else:
                    ends += [low, high]
            self.add(middles, None)
            self.add(ends, rank)
            gaps = halves

    def _find_strides(self, sweeps: Sequence[Sweep]) -> None:
        """An op may take only multiples of some length, and a ragged ladder would meet none."""
        stride = 1
        while sweeps and stride <= _MAX_STRIDE:
            near = {
                sweep: [Point(sweep, max(sweep.scaling.length + n * stride, 1)) for n in (1, -1)]
                for sweep in sweeps
                if sweep.scaling.length % stride == 0
            }
            self.add([point for own in near.values() for point in own], None)
            for sweep, own in near.items():
                if any(works(self.sides[point][0]) for point in own):
                    self._strides[sweep] = stride
            sweeps, stride = [sweep for sweep in near if sweep not in self._strides], 2 * stride

    def _points(self, sweep: Sweep, lengths: Sequence[float]) -> list[Point]:
        stride = self._strides.get(sweep, 1)
        inside = {max(round(n / stride), 1) * stride for n in lengths if 0.5 <= n <= sweep.top}
        return [Point(sweep, length) for length in sorted(inside)]

    def _round_ladder(self, sweep: Sweep) -> list[Point]:
        powers = [2**n for n in range(sweep.top.bit_length())]
        return self._points(sweep, [*powers, *(3 * n for n in powers), sweep.top])

    def _near_constants(self, sweep: Sweep) -> Iterator[float]:
        """Between a threshold's old and new value, as a length, in elements, bytes or a core."""
        platform = sweep.base.platform
        cores = platform.get("vector_cores") or platform.get("cpus") or 1
        yield sweep.scaling.length
        for old, new in zip(self._current, self._finalist, strict=True):
            if old != new and is_number(old) and is_number(new) and min(old, new) > 0:
                middle = sqrt(old * new)
                yield middle
                for count in {1, cores}:
                    yield from (middle * count / (sweep.unit * width) for width in (1, 2, 4))

    def _fields(self, ladder: Sequence[Point]) -> list[_Feature]:
        features: list[_Feature] = [_keys]
        for side in (0, 1):
            plans = [_fields_of(self.sides[p][side]) for p in ladder if works(self.sides[p][0])]
            for name in dict.fromkeys(name for plan in plans for name in plan):
                values = [_scalar(plan.get(name)) for plan in plans]
                resting = {a for a, b in pairwise(values) if a == b}
                if len({*values}) > 1:
                    features.append(_resting(side, name, {*resting, *range(_FIRST_STEPS + 1)}))
        return features


def works(outcome: Outcome) -> bool:
    return isinstance(outcome, Tiling) and not outcome.unsafe


def differ(sides: Sides) -> bool:
    now, new = sides
    return not (isinstance(now, Tiling) and isinstance(new, Tiling) and now.fields == new.fields)


def _relation(sides: Sides) -> Hashable:
    return works(sides[0]) and (works(sides[1]), differ(sides))


def _keys(sides: Sides) -> Hashable:
    return tuple(_scalar(s.fields.get("tiling_key")) for s in sides if isinstance(s, Tiling))


def _resting(side: int, name: str, values: set[Any] | frozenset[Any]) -> _Feature:
    """All values at which the field does not rest are one form."""

    def feature(sides: Sides) -> Hashable:
        plan = sides[side]
        fields = plan.fields if isinstance(plan, Tiling) else {}
        value = _scalar(fields[name] if name in fields else _fields_of(plan).get(name))
        return value if value in values else None

    return feature


def _fields_of(outcome: Outcome | None) -> Fields:
    if not isinstance(outcome, Tiling):
        return {}
    fields = outcome.fields
    if len(fields) > _OWN_FIELDS or not isinstance(data := fields.get("tiling_data"), str):
        return fields
    starts = range(0, len(data), _WORD)[:_MAX_WORDS]
    return {**fields, **{f"{at}": data[at : at + _WORD] for at in starts}}


def _scalar(value: Any) -> Hashable:
    return repr(value) if isinstance(value, list | tuple | dict) else value


def _gaps(points: Sequence[Point], features: Sequence[_Feature]) -> Iterator[_Gap]:
    return (_Gap(low, high, features) for low, high in pairwise(points))


def _ragged(top: int, ratio: float) -> Iterator[int]:
    length = 5.0
    while length < top:
        yield int(length) | 1
        length *= ratio
