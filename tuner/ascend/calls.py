"""Sort a run's launches into calls. A call's time is the sum of its launches.

A profile does not say where a call ends. Where the program does not either, the launches are split
as finely as their pattern allows, and `measure/calls` settles the rest against current's run.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from math import fsum, gcd, log
from statistics import fmean, median
from typing import NamedTuple, TypeVar

from tuner.ascend import names
from tuner.ascend.launch import Launch
from tuner.records import Calls, OtherKernel

T = TypeVar("T")
Call = Sequence[Launch]

_MAX_COLD = 5
_MIN_REPEATS = 3  # of a pattern, before it is believed
_MAX_PERIOD = 64  # of one that only the durations show
_NOISE = 0.05  # as a share of a time
_CLEARER = 4  # how much less a period must leave unexplained
_UNEVEN = 1.5  # the longest over the shortest


class Printed(NamedTuple):
    """What a program says of its own calls."""

    calls: int | None = None  # all of them, those that warm up included
    times_us: Sequence[float] = ()


def split(
    own: Sequence[Launch], launches: Sequence[Launch], printed: Printed
) -> tuple[list[Call], Calls]:
    """`own` are the operator's, among all the `launches` of a run."""
    repeated = _repeated(own, printed.calls)
    own = [launch for launch in own if _kind(launch) in repeated]
    count = gcd(*Counter(map(_kind, own)).values())
    stated = printed.calls is not None and count % printed.calls == 0
    if printed.calls is not None and stated:
        count = printed.calls
    else:
        count = gcd(count, _bursts(own, launches))
        count //= period(times_of(grouped(own, count)))
        count //= _printed_period(times_of(grouped(own, count)), printed.times_us)
    calls, taken = grouped(own, count), {*map(id, own)}
    record = Calls(
        count=count,
        stated=stated,
        times_printed=len(printed.times_us),
        printed_us=median(printed.times_us) if printed.times_us else None,
        others=_others(launch for launch in launches if id(launch) not in taken),
        times_us=times_of(calls),
    )
    return calls, record


def mended(launches: Sequence[Launch]) -> list[Launch]:
    """A broken row that names its kernel still counts, as one of that kernel's usual launches."""
    whole = defaultdict(list)
    for launch in launches:
        if launch.timed:
            whole[launch.name].append(launch)

    def usual(row: Launch) -> Launch:
        same = sorted(whole[row.name], key=lambda launch: launch.duration_us) or [row]
        return same[len(same) // 2]._replace(place=row.place)

    return [usual(row) if row.broken else row for row in launches if row.name or not row.broken]


def are_alike(launches: Sequence[Launch]) -> bool:
    """Whether any one of them could stand for another."""
    times = [launch.duration_us for launch in warm(launches)]
    return len({*map(_kind, launches)}) == 1 < len(times) and max(times) <= _UNEVEN * min(times)


def grouped(launches: Sequence[Launch], count: int) -> list[Call]:
    """Deal each kind of launch out evenly, as streams may mix their order."""
    totals, seen = Counter(map(_kind, launches)), Counter[Hashable]()
    calls: list[list[Launch]] = [[] for _ in range(count)]
    for launch in launches:
        kind = _kind(launch)
        calls[seen[kind] * count // totals[kind]].append(launch)
        seen[kind] += 1
    return [*calls]


def repeating(launches: Sequence[Launch]) -> list[Call]:
    """The calls in a trace of unknown origin: one launch each, unless a pattern repeats."""
    kinds = [*map(_kind, launches)]
    size = next((n for n in _periods(len(kinds), 2) if kinds[n:] == kinds[:-n]), 1)
    size *= period(times_of(chunks(launches, size)))
    return chunks(launches, size)


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Whole ones only."""
    return [items[at : at + size] for at in range(0, len(items) - size + 1, size)]


def times_of(calls: Iterable[Call]) -> tuple[float, ...]:
    return tuple(round(fsum(launch.duration_us for launch in call), 9) for call in calls)


def period(times: Sequence[float]) -> int:
    """After how many times they repeat, as those of a long launch and a short one do."""

    def spread(size: int) -> float:
        columns = [[*map(log, times[start::size])] for start in range(size)]
        middles = map(median, columns)
        return fmean(abs(x - m) for xs, m in zip(columns, middles, strict=True) for x in xs)

    best, left = 1, spread(1)
    for size in _periods(len(times), _MIN_REPEATS):
        if left > _NOISE and (own := spread(size)) * _CLEARER < left:
            best, left = size, own
    return best


def warm(items: Sequence[T]) -> Sequence[T]:
    """Drop the cold ones: the first fifth, and at least one if there are several."""
    return items[min(max(len(items) // 5, 1), _MAX_COLD) :] or items


def samples_of(times: Sequence[float], stated: bool) -> tuple[float, ...]:
    """A few uneven times may be the launches of one call, so that none may be dropped."""
    kept = warm(times)
    doubtful = len(kept) < _MAX_COLD and (len(kept) == 1 or max(kept) > _UNEVEN * min(kept))
    return (fmean(times),) if doubtful and not stated else tuple(kept)


def _kind(launch: Launch) -> Hashable:
    return launch.name, launch.blocks, launch.inputs, launch.outputs


def _repeated(own: Sequence[Launch], calls: int | None) -> set[Hashable]:
    """The kinds of launch that calls have. The rest set the run up, or check its result."""
    counts, late = Counter(map(_kind, own)), {*map(_kind, warm(own) if len(own) > 2 else own)}
    most = max(counts[kind] for kind in late)
    return {
        kind
        for kind, count in counts.items()
        if (calls and count % calls == 0)
        or (kind in late and (count >= _MIN_REPEATS or count * _MIN_REPEATS > most))
    }


def _periods(length: int, repeats: int) -> list[int]:
    return [n for n in range(1, min(length // repeats, _MAX_PERIOD) + 1) if length % n == 0]


def _bursts(own: Sequence[Launch], launches: Sequence[Launch]) -> int:
    """How many equal bursts other kernels part the operator's launches into, or 0."""
    ids = {*map(id, own)}
    runs = groupby(launches, key=lambda launch: id(launch) in ids)
    sizes = [len([*run]) for is_own, run in runs if is_own]
    return len(sizes) if len(sizes) >= _MIN_REPEATS and len({*sizes}) == 1 else 0


def _printed_period(times: Sequence[float], printed: Sequence[float]) -> int:
    """The most launches that the printed times leave for each call, if their sum is that time."""
    size = len(times) // len(printed) if len(printed) > 1 else 1
    if size < 2 or len(times) % size:
        return 1
    return size if abs(size * median(times) / median(printed) - 1) < _NOISE else 1


def _others(launches: Iterable[Launch]) -> dict[str, OtherKernel]:
    """A median stands for each kind of launch, as the first is cold and some may have no time."""
    kinds = defaultdict(list)
    for launch in launches:
        kinds[names.operator_of(launch), _kind(launch)].append(launch)
    others: dict[str, OtherKernel] = {}
    for (operator, _), same in kinds.items():
        times = [launch.duration_us for launch in same if launch.timed]
        count, total = others.get(operator, OtherKernel(0, 0))
        total = total + len(same) * median(times) if times and total is not None else None
        others[operator] = OtherKernel(count + len(same), total)
    return others
