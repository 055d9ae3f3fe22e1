"""The values that an experiment tries."""

from itertools import takewhile

from tuner.session.discover.constants import SourceConstant
from tuner.session.discover.screening import is_queue_depth
from tuner.source.knobs import words_of

_DOWN = 3 / 4, 1 / 2, 1 / 4, 1 / 8, 1 / 16
_UP = 5 / 4, 3 / 2, 2, 3, 4, 8, 16, 32, 64
_DOWN_IF_BUILT, _UP_IF_BUILT = (1 / 2, 1 / 4), (2, 4)
_BLOCK_BYTES = 32


def ways_from(constant: SourceConstant) -> list[list[int]]:
    """Those below the current one and those above, the nearest first.

    A multiple of a block stays one, as a kernel may rely on that.
    """
    now = constant.current
    if constant.in_kernel and is_queue_depth(constant.name, now):
        return [[*range(now - 1, 0, -1)], [*range(now + 1, 3)]]
    unit = min(now & -now, _BLOCK_BYTES) if now > _BLOCK_BYTES else 1
    most = 100 if {"percent", "percentage", "pct"} & words_of(constant.name) else 2**31 - 1
    ways = []
    for factors in (_DOWN_IF_BUILT, _UP_IF_BUILT) if constant.is_built else (_DOWN, _UP):
        values = dict.fromkeys(int(now * factor) // unit * unit for factor in factors)
        way = (value for value in values if 0 < value <= most and value != now)
        ways.append([*takewhile(constant.holds, way)])
    return ways
