"""Choose a space's workloads from a pool: few kernels to build, and all quick to count."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from enum import IntEnum
from math import log2, prod
from typing import NamedTuple

from tuner.plan.ascendc.builds import Counted, ran_out
from tuner.plan.ascendc.generated.current import Accepted, Current
from tuner.plan.ascendc.generated.forms import dtype_of
from tuner.plan.ascendc.records import Count
from tuner.plan.ascendc.safety import unsafe, unwritten
from tuner.records import Failure, Fields

_USUAL, _MIN_ADDED = 22, 10
_HELD_OUT_EVERY = 5
_MAX_KERNELS, _MAX_UNCOUNTED = 8, 4
_MAX_ROUNDS = 4
_TOP_L2S = 2
_MAX_COLUMNS = 16384
_MAX_CORE_CALLS = 200_000
_MAX_SLOW = 4  # after so many that were slow to count, no larger one is tried
# Sizes are spread over the logarithm, but less at the small end, where a launch is all the time.
_SKEW = 0.6


class _Grade(IntEnum):
    UNUSABLE = 0
    UNCOUNTED = 1
    PARTLY_WRITTEN = 2  # some operators mean to, but it is also how wrong shapes show
    COUNTED = 3


class _Entry(NamedTuple):
    """A workload that every SoC plans."""

    number: int
    planned: tuple[Accepted, ...]
    size: float  # the logarithm of its bytes
    shape: tuple[int, ...]  # of its largest input
    dtype: str | None
    key: int
    kernel: Hashable  # equal for those that one build serves


def choose(
    socs: Sequence[Current], pool: Sequence[Fields], first: Sequence[Fields]
) -> list[Fields]:
    given = [*filter(None, map(socs[0].checked, first))]
    entries = _entries(socs, [*given, *pool])
    firsts = [entry for entry in entries if entry.number < len(given)]
    calls = {entry.planned[0].call for entry in firsts}
    others = [entry for entry in entries[len(firsts) :] if entry.planned[0].call not in calls]

    grades = _Grades(socs)
    grades.add(firsts)
    kernels = _kernels(others, grades, firsts)
    count = max(_USUAL - sum(grades.of(entry) >= grades.least for entry in firsts), _MIN_ADDED)
    top = log2(_TOP_L2S * socs[0].platform.l2_bytes + 1)
    added = _spread([entry for entry in others if entry.kernel in kernels], top, count, grades)
    kept = [entry for entry in firsts if grades.of(entry) >= grades.least]
    held = added[_HELD_OUT_EVERY // 2 : -1 : _HELD_OUT_EVERY]
    return [
        *(entry.planned[0].fields for entry in kept),
        *(entry.planned[0].fields for entry in added if entry not in held),
        *({**entry.planned[0].fields, "holdout": True} for entry in held),
    ]


def usable(
    socs: Sequence[Current], workloads: Sequence[Fields], others: Sequence[Fields]
) -> list[int]:
    """The indices of those that a space can hold beside the `others`."""
    entries, grades = _entries(socs, [*workloads, *others]), _Grades(socs)
    grades.add(own := [entry for entry in entries if entry.number < len(workloads)])
    if grades.least == _Grade.UNCOUNTED:
        grades.add(entries[len(own) :][:_MAX_UNCOUNTED])
    return [entry.number for entry in own if grades.of(entry) >= grades.least]


def _entries(socs: Sequence[Current], workloads: Sequence[Fields]) -> list[_Entry]:
    entries = []
    for number, plans in enumerate(zip(*(soc.plans(workloads) for soc in socs), strict=True)):
        if len(planned := tuple(filter(None, plans))) == len(socs):
            one, config = planned[0], socs[0].config
            key, size = one.plan.tiling_key, log2(max(one.bytes, 1))
            dtype = dtype_of(one.call, config) if config.inputs else None
            shape = max((t.shape for own in one.call.inputs for t in own), key=prod, default=())
            entries.append(
                _Entry(number, planned, size, shape or (1,), dtype, key, (one.dtypes, key))
            )
    return entries


class _Grades:
    """How well each workload that was counted would serve, on the SoC where it does worst."""

    def __init__(self, socs: Sequence[Current]) -> None:
        self._socs = socs
        self.known: dict[int, _Grade] = {}
        self._slow: list[_Entry] = []

    def of(self, entry: _Entry) -> _Grade:
        return self.known[entry.number]

    @property
    def least(self) -> _Grade:
        """That a workload needs: the model back end takes a space only if all are counted."""
        is_counted = any(grade > _Grade.UNCOUNTED for grade in self.known.values())
        return _Grade.PARTLY_WRITTEN if is_counted else _Grade.UNCOUNTED

    def add(self, entries: Sequence[_Entry]) -> None:
        """From the smallest, as one that is slow to count shows which larger ones would be."""
        for entry in sorted(entries, key=lambda each: each.size):
            if entry.number not in self.known:
                is_slow = self.would_be_slow(entry)
                self.known[entry.number] = _Grade.UNUSABLE if is_slow else self._counted(entry)

    def would_be_slow(self, entry: _Entry) -> bool:
        smaller = [slow for slow in self._slow if slow.size <= entry.size]
        return bool(smaller) and (
            len(self._slow) >= _MAX_SLOW or _outline(entry) in map(_outline, smaller)
        )

    def _counted(self, entry: _Entry) -> _Grade:
        grade = _Grade.COUNTED
        for soc, workload in zip(self._socs, entry.planned, strict=True):
            if _is_slow(count := soc.count(workload)):
                self._slow.append(entry)
                return _Grade.UNUSABLE
            if (grade := min(grade, _grade(soc, workload, count))) <= _Grade.UNCOUNTED:
                break
        return grade


def _is_slow(count: Counted) -> bool:
    if not isinstance(count, Count):
        return ran_out(count)
    work = count.work
    calls = work.transfers + work.vector_calls + work.scalar_reads + work.scalar_accesses
    return calls > _MAX_CORE_CALLS


def _grade(soc: Current, workload: Accepted, count: Counted) -> _Grade:
    if not isinstance(count, Count):
        is_fault = isinstance(count, Failure) and count.kind == "build"
        return _Grade.UNUSABLE if is_fault else _Grade.UNCOUNTED
    if unsafe(count, count, soc.platform):
        return _Grade.UNUSABLE
    if unwritten(count, soc.config, workload.plan):
        return _Grade.PARTLY_WRITTEN if count.written else _Grade.UNCOUNTED
    return _Grade.COUNTED


def _kernels(
    entries: Sequence[_Entry], grades: _Grades, firsts: Sequence[_Entry]
) -> set[Hashable]:
    """Those to choose from. Builds and tries the ones that add most sizes, dtypes and keys."""
    waiting = defaultdict(list)
    for entry in entries:
        waiting[entry.kernel].append(entry)
    traits = {
        kernel: {*(int(entry.size) // 2 for entry in own), own[0].dtype, (own[0].key,)}
        for kernel, own in waiting.items()
    }
    counted = {entry.kernel for entry in firsts if grades.of(entry) > _Grade.UNCOUNTED}
    uncounted: set[Hashable] = set()
    seen, failed = Counter[Hashable](), Counter[int]()

    def worth(kernel: Hashable) -> tuple[int, float]:
        gains = ((1 if isinstance(t, int) else 4) / 4 ** seen[t] for t in traits[kernel])
        return -failed[waiting[kernel][0].key], sum(sorted(gains))

    while waiting and len(counted) < _MAX_KERNELS and failed.total() < _MAX_UNCOUNTED:
        own = sorted(waiting.pop(kernel := max(waiting, key=worth)), key=lambda e: e.size)
        grades.add(tried := [own[len(own) * share // 6] for share in (1, 2, 3)])
        if (grade := max(map(grades.of, tried))) > _Grade.UNCOUNTED:
            counted.add(kernel)
        else:
            failed[own[0].key] += 1
            uncounted |= {kernel} if grade else set()
        if grade > _Grade.UNCOUNTED or not counted:
            seen.update(traits[kernel])
    return counted or uncounted


def _spread(entries: Sequence[_Entry], top: float, count: int, grades: _Grades) -> list[_Entry]:
    """In order of size. One that turns out to be of no use gives way to the next nearest."""
    if not entries:
        return []
    low, high = min(e.size for e in entries), max(e.size for e in entries)
    high = min(high, top) if low < top - 1 else high
    sizes = [low + (high - low) * (number / (count - 1)) ** _SKEW for number in range(count)]
    chosen: dict[float, _Entry] = {}
    free = {entry.number: entry for entry in entries}
    uses, faults = Counter[Hashable](), Counter[Hashable]()

    def traits(entry: _Entry) -> tuple[Hashable, ...]:
        return entry.kernel, entry.dtype, _outline(entry)

    def cost(entry: _Entry, size: float) -> float:
        distance = abs(entry.size - size) * (4 if size in (low, sizes[-1]) else 1)
        repeats = sum(uses[trait] for trait in traits(entry)) / 4
        return distance + repeats + _is_odd(entry) + faults[entry.kernel, _outline(entry)]

    for _ in range(_MAX_ROUNDS):
        tried = {}
        free = {n: entry for n, entry in free.items() if not grades.would_be_slow(entry)}
        for size in (size for size in reversed(sizes) if size not in chosen and free):
            nearest = sorted(free.values(), key=lambda entry: abs(entry.size - size))[:40]
            tried[size] = entry = free.pop(min(nearest, key=lambda e: cost(e, size)).number)
            uses.update(traits(entry))
        grades.add([*tried.values()])
        best = max([grades.least, *map(grades.of, [*tried.values(), *chosen.values()])])
        for size, entry in {**chosen, **tried}.items():
            if grades.of(entry) >= best:
                chosen[size] = entry
            else:
                chosen.pop(size, None)
                uses.subtract(traits(entry))
                faults[entry.kernel, _outline(entry)] += 1
    return sorted(chosen.values(), key=lambda entry: (entry.size, entry.number))


def _outline(entry: _Entry) -> Hashable:
    """Which way it is long, and whether it is ragged."""
    longest = max(entry.shape)
    return entry.shape.index(longest) - len(entry.shape), longest % 2, min(entry.shape) == 1


def _is_odd(entry: _Entry) -> bool:
    """Whether its rows are far longer or shorter than a model's, so that few such are wanted."""
    *others, columns = entry.shape
    return bool(others) and (columns > _MAX_COLUMNS or prod(others) > _MAX_COLUMNS * columns)
