"""Sdot: a float32 dot product, cut into one nearly equal slice a vector core."""

from itertools import accumulate
from typing import NamedTuple

# The most cores used. They are a pair: each cube core launched brings two vector cores.
DEFAULT_VECTOR_NUM = 40
DEFAULT_CUBE_NUM = 20

# Nothing reads this, here or in the C++.
BLOCK_SIZE = 32

_TABLE_ENTRIES = 40
_WORKSPACE_BYTES = 1024
_UINT32_MAX = 2**32 - 1


class Workload(NamedTuple):
    n: int


class Platform(NamedTuple):
    vector_cores: int
    cube_cores: int


class Plan(NamedTuple):
    n: int
    core_num: int
    isconj: int
    start_offset: tuple[int, ...]
    cal_num: tuple[int, ...]
    block_dim: int
    workspace_bytes: int


def plan(workload: Workload, platform: Platform) -> Plan:
    most_vector_cores = DEFAULT_VECTOR_NUM
    most_cube_cores = DEFAULT_CUBE_NUM
    if not (0 < most_vector_cores <= _UINT32_MAX and 0 < most_cube_cores <= _UINT32_MAX):
        raise ValueError("DEFAULT_VECTOR_NUM and DEFAULT_CUBE_NUM must be from 1 to 2^32 - 1")
    if platform.vector_cores < 0 or platform.cube_cores < 0:
        raise ValueError("the platform has a negative core count")
    if not 0 <= workload.n <= _UINT32_MAX:
        raise ValueError("n must be from 0 to 2^32 - 1")
    cores = min(max(platform.vector_cores, 1), most_vector_cores)
    if cores > _TABLE_ENTRIES:
        raise ValueError(f"the slice tables hold {_TABLE_ENTRIES} cores, not {cores}")

    length, longer = divmod(workload.n, cores)
    lengths = (length + 1,) * longer + (length,) * (cores - longer)
    starts = accumulate(lengths[:-1], initial=0)
    return Plan(
        n=workload.n,
        core_num=cores,
        isconj=0,
        # An idle core's offset is 0.
        start_offset=tuple(at if count else 0 for at, count in zip(starts, lengths, strict=True)),
        cal_num=lengths,
        block_dim=min(max(platform.cube_cores, 1), most_cube_cores),
        workspace_bytes=_WORKSPACE_BYTES,
    )
