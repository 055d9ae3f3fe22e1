"""Workloads for a space that lists none: one shape for every input, from tiny to beyond the L2."""

from collections.abc import Callable, Sequence
from itertools import compress

from tuner.plan.ascendc.records import Config
from tuner.plan.planner import Tiling
from tuner.records import Failure, Fields

# Rows and columns. Every other one is ragged.
_SIZES = (
    (1, 64),
    (3, 337),
    (8, 1024),
    (67, 1000),
    (256, 1024),
    (1021, 1030),
    (1024, 4096),
    (4099, 4100),
    (16384, 4096),
)
_HELD_OUT = ((5, 4097), (511, 4001))
_MAX_RANK, _MAX_DTYPES = 5, 3


def generated_workloads(
    config: Config, tilings: Callable[[Sequence[Fields], bool], Sequence[Tiling | Failure]]
) -> list[Fields]:
    """Those that the operator handles, in the rank for which its tiling accepts the most.

    `tilings` gives the current plans, and if asked their safety.
    """
    dtypes = [*dict.fromkeys(config.inputs[0].dtypes)] if config.inputs else []
    dtypes = sorted(dtypes, key=lambda dtype: "float" not in dtype)[:_MAX_DTYPES]
    best: list[Fields] = []
    for rank in (2, 1, *range(3, _MAX_RANK + 1)):
        every = [
            {"shape": _shape(size, rank), "dtype": dtype} | ({"holdout": True} if held else {})
            for held, sizes in ((False, _SIZES), (True, _HELD_OUT))
            for dtype in dtypes
            for size in sizes
        ]
        accepted = (isinstance(tiling, Tiling) for tiling in tilings(every, False))
        best = max(best, [*compress(every, accepted)], key=len)
    safe = {
        n: t for n, t in enumerate(tilings(best, True)) if isinstance(t, Tiling) and not t.unsafe
    }
    whole = [number for number, tiling in safe.items() if not tiling.warning]
    return [best[number] for number in whole or safe]


def _shape(size: tuple[int, int], rank: int) -> tuple[int, ...]:
    return (size[0] * size[1],) if rank == 1 else (*(1,) * (rank - 2), *size)
