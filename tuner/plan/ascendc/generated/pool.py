"""Scale valid inputs into a dense pool, from one element to beyond the L2 cache."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count
from math import gcd, log2, prod
from typing import NamedTuple

from tuner.plan.ascendc.dtypes import bytes_in
from tuner.plan.ascendc.generated import forms
from tuner.plan.ascendc.generated.axes import Axis, axes_of
from tuner.plan.ascendc.generated.current import Accepted, Current
from tuner.records import Fields

_MAX_POOL, _MAX_SCALED, _MAX_AXES = 400, 5, 4
_STEP = 2**0.75
# Times the L2: a series ends beyond the first, and nothing beyond the second is kept.
_BEYOND, _TOO_FAR = 1.25, 4
_MIN_L2_BYTES = 16 << 20
_SMALL = (1, 2, 4, 8, 16, 32, 64, 128)
_ROWS, _COLUMNS, _WIDE_COLUMNS = 56, 1024, 5120  # while the other one grows


class _Series(NamedTuple):
    """A workload that grows along some axes, from where they are 1."""

    seed: int
    way: int  # equal for series that grow alike
    base: Fields
    axes: Sequence[Axis]


class _Member(NamedTuple):
    workload: Accepted
    seed: int
    way: int
    dtype: str | None
    step: int  # its size, in half octaves


def pool_of(
    current: Current, given: Sequence[Accepted], found: Sequence[Accepted]
) -> list[Fields]:
    """In order of size. All that were `given` are in it, and the first of them are scaled."""
    if not (given or found):
        return []
    config, limit = current.config, max(current.platform.l2_bytes, _MIN_L2_BYTES)
    dtypes = _dtypes(current, [*given, *found])
    diverse = _diverse(current, found, dtypes[0]) if dtypes else [*found]
    seeds = [forms.shortest(current, e.fields) for e in [*given[:2], *diverse][:_MAX_SCALED]]
    series = []
    for number, (seed, axes) in enumerate(zip(seeds, axes_of(current, seeds), strict=True)):
        for way, (base, grown) in enumerate(_ways(current, seed, axes)):
            # The first seed has each way in each dtype. Later ones take turns.
            turn = (number + way) % max(len(dtypes), 1)
            own = dtypes if number == 0 and way < 2 else dtypes[turn : turn + 1]
            typed = [forms.in_dtype(base, config, dtype) for dtype in own]
            takes = [each.fields for each in current.plans(typed) if each]
            series += [_Series(number, way, fields, grown) for fields in takes or [base]]

    def member(each: Accepted, seed: int, way: int) -> _Member:
        step = int(log2(max(each.bytes, 1)) * 2)
        return _Member(each, seed, way, forms.dtype_of(each.call, config), step)

    grown_ones = zip(series, _grown(current, series, _BEYOND * limit), strict=True)
    members = [member(each, own.seed, own.way) for own, every in grown_ones for each in every]
    members += [member(each, -1, -1) for each in diverse]
    fitting = [each for each in members if each.workload.bytes <= _TOO_FAR * limit]
    kept = _thinned(fitting or members)
    every = [*given, *(each.workload for each in kept)]
    short = {id(e): forms.shortest(current, e.fields) for e in (*given, *diverse)}
    ordered = [short.get(id(e), e.fields) for e in sorted(every, key=lambda each: each.bytes)]
    return [*{repr(fields): fields for fields in ordered}.values()]


def _dtypes(current: Current, seeds: Sequence[Accepted]) -> list[str]:
    """A definition may list dtypes that its tiling refuses."""
    config, few = current.config, seeds[:: len(seeds) // 4 + 1]
    every = forms.dtypes_of(config)
    groups = [[forms.in_dtype(seed.fields, config, dtype) for seed in few] for dtype in every]
    plans = current.plans_of_groups(groups)
    return forms.spread([dtype for dtype, own in zip(every, plans, strict=True) if any(own)])


def _diverse(current: Current, seeds: Sequence[Accepted], dtype: str) -> list[Accepted]:
    """The plainest of each tiling key, and of each form. In one dtype, as keys often hold it."""
    typed = current.plans([forms.in_dtype(e.fields, current.config, dtype) for e in seeds])
    ordered = sorted((new or old for new, old in zip(typed, seeds, strict=True)), key=_oddness)
    chosen: dict[int, Accepted] = {}
    for kind in (lambda each: each.plan.tiling_key, _form):
        seen = {*map(kind, chosen.values())}
        for each in ordered:
            if kind(each) not in seen:
                seen.add(kind(each))
                chosen[id(each)] = each
    return [*chosen.values()]


def _form(seed: Accepted) -> Hashable:
    ranks = tuple(tuple(len(t.shape) for t in own) for own in seed.call.inputs)
    return ranks, seed.call.attributes


def _oddness(seed: Accepted) -> tuple[int, ...]:
    """Lengths that are 1 or equal hide which are tied."""
    shapes = [tensor.shape for own in seed.call.inputs for tensor in own]
    largest = max(shapes, key=prod, default=())
    hidden = len(largest) - len({*largest} - {1})
    return prod(largest) == 1, min(hidden, 2), abs(len(largest) - 2), len(repr(seed.fields)) // 40


def _ways(
    current: Current, seed: Fields, axes: Sequence[Axis]
) -> Iterator[tuple[Fields, Sequence[Axis]]]:
    """Rows of a usual width; one row; some rows; both at once; wide rows; each other axis."""
    sure = [axis for axis in axes if not axis.is_doubtful]
    if not (used := (sure if len(sure) > 1 else axes)):
        return

    def first_taken(base: Fields, axis: Axis, lengths: Sequence[int]) -> Fields:
        plans = current.plans([axis.at(base, length) for length in lengths])
        return next((each.fields for each in plans if each), base)

    least = seed
    for axis in axes:
        least = first_taken(least, axis, [length for length in _SMALL if length < axis.length])
    columns = next((axis for axis in used if axis.is_last), used[-1])
    if not (others := [axis for axis in used if axis is not columns]):
        yield least, [columns]
        return
    rows, *rest = others
    is_usual = _COLUMNS // 16 <= columns.length <= _COLUMNS * 8
    # With more axes it is likelier an image, whose last one is short.
    wide = seed if is_usual or rest[1:] else first_taken(seed, columns, [_COLUMNS])
    yield wide, [rows]
    yield least, [columns]
    yield first_taken(least, rows, [_ROWS]), [columns]
    yield least, [rows, columns]
    yield first_taken(least, columns, [_WIDE_COLUMNS, _COLUMNS]), [rows]
    for axis in rest[: _MAX_AXES - 2]:
        yield first_taken(wide, rows, [min(rows.length, _ROWS)]), [axis]


def _grown(current: Current, series: Sequence[_Series], limit: float) -> list[list[Accepted]]:
    """A length that is refused is tried again, aligned as the seed's is."""

    def at(own: _Series, length: int, aligned: bool = False) -> Fields:
        fields = own.base
        for number, axis in enumerate(own.axes):
            wanted, unit = length << number, gcd(axis.length, _SMALL[-1]) if aligned else 1
            fields = axis.at(fields, -(-wanted // unit) * unit)
        return fields

    def lengths(own: _Series) -> list[int]:
        """The inputs' bytes are about a power of the length, so a few are enough to ask."""
        every = _LENGTHS if len(own.axes) == 1 else _CLOSE_LENGTHS
        low, high = 0, len(every) - 1
        while low < high:
            call = current.call(at(own, every[middle := (low + high) // 2]))
            is_beyond = not call or bytes_in(call.inputs) > limit
            low, high = (low, middle) if is_beyond else (middle + 1, high)
        return every[: low + 1]

    tried = [*map(lengths, series)]
    first = current.plans_of_groups(
        [[at(s, n) for n in own] for s, own in zip(series, tried, strict=True)]
    )
    again = [
        [
            new
            for n, plan in zip(own, plans, strict=True)
            if not plan and (new := at(s, n, True)) != at(s, n)
        ]
        for s, own, plans in zip(series, tried, first, strict=True)
    ]
    second = current.plans_of_groups(again)
    return [[*filter(None, a + b)] for a, b in zip(first, second, strict=True)]


def _lengths(step: float) -> list[int]:
    """By turns round, such as 1024 or 3072, and odd."""
    lengths = []
    for number in count():
        if (exact := step**number) > 2**29:
            break
        unit = 1 << max(int(log2(exact) + 1e-9) - 2, 0)
        lengths.append(int(exact) | 1 if number % 2 else round(exact / unit) * unit)
    return sorted({*lengths, 2})


_LENGTHS, _CLOSE_LENGTHS = _lengths(_STEP), _lengths(_STEP**0.5)


def _thinned(members: Sequence[_Member]) -> list[_Member]:
    """One for each cell of ever finer grids, while there is room."""
    grids: tuple[Callable[[_Member], Hashable], ...] = (
        lambda m: (m.dtype, m.step),
        lambda m: (m.dtype, m.workload.plan.tiling_key),
        lambda m: (m.way, m.step // 2),
        lambda m: (m.workload.plan.tiling_key, m.step // 4),
        lambda m: (m.seed, m.way, m.step // 6),
        lambda m: (m.dtype, m.way, m.step),
    )
    kept: dict[int, _Member] = {}
    for cell in grids:
        seen, new = {*map(cell, kept.values())}, []
        for member in members:
            if cell(member) not in seen:
                seen.add(cell(member))
                new.append(member)
        room = min(_MAX_POOL - len(kept), len(new))
        kept |= {id(m): m for m in (new[n * len(new) // room] for n in range(room))}
    return [*kept.values()]
