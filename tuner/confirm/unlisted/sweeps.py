"""The inputs that a space stands for: its workloads resized, in other dtypes, on other chips."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil, prod
from typing import Any, NamedTuple, TypeVar

from tuner import socs
from tuner.errors import InputError
from tuner.plan.planner import Scaling
from tuner.records import Fields, Workload, socs_of
from tuner.space.dictionary import source_of
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.values import values_text

_REACH = 10  # times the largest listed size
_MAX_BASES = 48  # workloads that are resized, unless there are more kinds

T = TypeVar("T")
_Path = tuple[str | int, ...]


@dataclass(frozen=True, eq=False)
class Sweep:
    """One workload on one SoC, with a length that runs from 1 to `top`."""

    base: Workload
    scaling: Scaling
    top: int
    unit: float = 1  # the elements that one step of the length adds


class Point(NamedTuple):
    """One input of a sweep."""

    sweep: Sweep
    length: int

    @property
    def workload(self) -> Workload:
        base = self.sweep.base
        fields = self.sweep.scaling.at(self.length)
        return Workload("", fields, base.soc, base.platform, backends=base.backends)

    @property
    def size(self) -> float:
        return self.length * self.sweep.unit


def labelled(space: Space, point: Point) -> Workload:
    assert space.op is not None
    workload = point.workload
    words = space.op.name_in_label(workload.fields), values_text(space.op.shown(workload.fields))
    label = " ".join(filter(None, words))
    return replace(workload, label=f"{label} on {workload.soc}" if workload.soc else label)


def other_socs(space: Space) -> list[str]:
    """Those that the space lists or the op is built for, and that the run leaves out."""
    every = dict.fromkeys([*space.absent_socs, *space.op.socs] if space.op else ())
    return [soc for soc in every if soc not in socs_of(space.workloads)]


def on_soc(space: Space, soc: str | None, platform: Fields) -> list[Workload]:
    """The listed workloads whose operator is built for it."""
    assert space.op is not None
    distinct = {repr(w.fields): w for w in (*space.workloads, *space.unmeasured)}.values()
    return [
        replace(workload, soc=soc, platform=platform)
        for workload in distinct
        if soc is None or space.op.runs_on(workload.fields, soc)
    ]


def moved_workloads(space: Space, others: Sequence[str]) -> list[Workload]:
    """The listed sizes, on the SoCs and in the dtypes that the space does not list them for."""
    assert space.op is not None
    platforms = {w.soc: w.platform for w in space.workloads}
    platforms |= {soc: socs.platform_of(soc) for soc in others}
    seen = {(repr(w.fields), w.soc) for w in space.workloads}
    every = [w for soc, platform in platforms.items() for w in on_soc(space, soc, platform)]
    if others and "_socs" in space.text:  # some are listed for those SoCs alone
        with suppress(InputError):
            every += load_space(source_of(space), others).workloads
    kinds = {_kind(workload) for workload in every}
    retyped = (replace(w, fields=own) for w in every for own in space.op.in_other_dtypes(w))
    every += [workload for workload in retyped if _kind(workload) not in kinds]
    return [*{k: w for w in every if (k := (repr(w.fields), w.soc)) not in seen}.values()]


def point_of(workload: Workload) -> Point:
    size = max(map(_size, _numbers(workload.fields).values()), default=1)
    return Point(Sweep(workload, Scaling(1, lambda _: workload.fields), 1, size), 1)


def sweeps_of(space: Space, workloads: Sequence[Workload]) -> list[Sweep]:
    """Those that add most come first: one for each kind of workload, SoC and axis."""
    assert space.op is not None
    largest = defaultdict[_Path, float](float)
    for workload in (*space.workloads, *space.unmeasured):
        for path, value in _numbers(workload.fields).items():
            largest[path] = max(largest[path], _size(value))
    alike = defaultdict[tuple[Hashable, Hashable], dict[str, Sweep]](dict)
    kept = {key: space.op.scalings(workload) for key, workload in _thinned(workloads).items()}
    for workload in workloads:
        for scaling in kept.get(repr(workload.fields), ()):
            if found := _sweep(workload, scaling, largest):
                sweep, axes = found
                alike[_kind(workload), axes].setdefault(repr(scaling.at(1)), sweep)

    ranked, turns = [], Counter[Hashable]()
    for (kind, axes), own in sorted(alike.items(), key=lambda pair: _finest(pair[1])):
        # Kinds take turns, and so do axes: a thousand of one must not crowd out the other.
        turn = min(turns[kind], turns[axes])
        turns.update([kind, axes])
        spread = _spread(sorted(own.values(), key=lambda sweep: sweep.unit))
        ranked += [(turn + 2 * number, sweep) for number, sweep in enumerate(spread)]
    return [sweep for _, sweep in sorted(ranked, key=lambda pair: pair[0])]


def _finest(sweeps: Mapping[str, Sweep]) -> float:
    return min(sweep.unit for sweep in sweeps.values())


def _spread(items: Sequence[T]) -> list[T]:
    """The first, the last, and then the rest so that every beginning is evenly spaced."""
    inner = sorted(range(1, len(items) - 1), key=lambda n: f"{n:032b}"[::-1])
    return [items[n] for n in dict.fromkeys([0, len(items) - 1, *inner])]


def _thinned(workloads: Sequence[Workload]) -> dict[str, Workload]:
    """By their fields. Each kind keeps its smallest, its largest, and some between."""
    kinds = defaultdict[Hashable, dict[str, Workload]](dict)
    for workload in workloads:
        kinds[_kind(replace(workload, soc=None))].setdefault(repr(workload.fields), workload)
    share, kept = max(_MAX_BASES // len(kinds), 2), dict[str, Workload]()
    for own in kinds.values():
        keys = sorted(own, key=lambda key: point_of(own[key]).size)
        kept |= {key: own[key] for key in _spread(keys)[:share]}
    return kept


def _sweep(
    workload: Workload, scaling: Scaling, largest: Mapping[_Path, float]
) -> tuple[Sweep, Hashable] | None:
    """With the axes that it moves. None for an empty tensor, which no length makes larger."""
    own, doubled = (_numbers(scaling.at(n * max(scaling.length, 1))) for n in (1, 2))
    moved = [path for path in own if 0 < _size(own[path]) < _size(doubled.get(path, 0))]
    if not moved:
        return None
    length = max(scaling.length, 1)
    room = min(max(largest.get(path, 0) / _size(own[path]), 1) for path in moved)
    unit = max(_size(own[path]) for path in moved) / length
    axes = tuple((path, _axes(own[path], doubled[path])) for path in moved)
    return Sweep(workload, scaling, min(ceil(_REACH * room * length), 2**62), unit), axes


def _axes(one: Any, other: Any) -> tuple[int, ...]:
    pairs = zip(one[::-1], other[::-1], strict=False) if isinstance(one, tuple) else ()
    return tuple(number for number, (a, b) in enumerate(pairs) if a != b)


def _kind(workload: Workload) -> Hashable:
    """What no resizing changes: dtypes, flags, which inputs are there, and the SoC."""
    leaves = _leaves(workload.fields, ())
    return workload.soc, *((p, None if _is_number(v) else repr(v)) for p, v in leaves)


def _numbers(fields: Fields) -> dict[_Path, Any]:
    return {path: value for path, value in _leaves(fields, ()) if _is_number(value)}


def _leaves(value: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, Mapping):
        for key in sorted(value):
            yield from _leaves(value[key], (*path, key))
    elif isinstance(value, list | tuple) and not _is_number(tuple(value)):
        for number, item in enumerate(value):
            yield from _leaves(item, (*path, number))
    elif value is not None:
        yield path, tuple(value) if isinstance(value, list) else value


def _is_number(value: Any) -> bool:
    """An integer, or a shape."""
    return all(type(each) is int for each in (value if isinstance(value, tuple) else [value]))


def _size(value: Any) -> int:
    return int(prod(value) if isinstance(value, tuple) else value)
