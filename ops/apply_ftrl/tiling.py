"""ApplyFtrl: one optimiser step, element by element, split over cores and then into tiles."""

from math import prod
from typing import NamedTuple

# The least that a core is given, so that a small tensor does not pay to start every core.
MIN_ELEM_PER_CORE = 512
# The largest tile wanted. The UB may allow less.
TILE_ELEM_NUM_TARGET = 2048
# The UB budget of one tile element, in float32 words.
UB_FP32_SLOTS = 24

# Fixed by the kernel.
SELECT_TMP_BYTES = 8192
TYPE_SIZE_FP32 = 4
kCmpAlignElem = 256 // TYPE_SIZE_FP32
USER_WORKSPACE_SIZE = 0
# What GetUbBlockSize returns. The split counts it in elements, whatever the dtype.
UB_BLOCK_SIZE = 32

_DTYPE_CODES = {"float32": 0, "float16": 1, "bfloat16": 27}
_INT64_MAX = 2**63 - 1


class Workload(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    accum_shape: tuple[int, ...] | None = None
    linear_shape: tuple[int, ...] | None = None
    grad_shape: tuple[int, ...] | None = None


class Platform(NamedTuple):
    vector_cores: int
    ub_bytes: int


class Plan(NamedTuple):
    total_elements: int
    block_factor: int
    ub_factor: int
    block_dim: int
    pad_tail: int
    has_l1: int
    tiling_key: int
    workspace_bytes: int


def plan(workload: Workload, platform: Platform) -> Plan:
    total = _count_elements(workload)
    least, target, slots = MIN_ELEM_PER_CORE, TILE_ELEM_NUM_TARGET, UB_FP32_SLOTS
    constants = least, target, slots, SELECT_TMP_BYTES
    if min(constants) < 0 or max(constants) > _INT64_MAX:
        raise ValueError("a constant is negative or does not fit int64")
    if slots == 0:
        raise ValueError("UB_FP32_SLOTS is 0")
    if platform.vector_cores < 1 or not 0 < platform.ub_bytes <= _INT64_MAX:
        raise ValueError("the platform has no vector cores, or an impossible UB")

    block_factor, ub_factor, block_dim = 0, 0, 1
    if total:
        share = max(ceil_div(total, platform.vector_cores), least)
        block_factor = ceil_div(share, UB_BLOCK_SIZE) * UB_BLOCK_SIZE
        if block_factor > _INT64_MAX:
            raise ValueError("a core's share does not fit int64")
        ub_factor = _tile_elements(min(target, block_factor), slots, platform.ub_bytes)
        block_dim = ceil_div(total, block_factor)

    pad_tail = int(total % UB_BLOCK_SIZE != 0)
    has_l1 = 1  # l1 lives on the device, so the host has to assume that it is set
    return Plan(
        total_elements=total,
        block_factor=block_factor,
        ub_factor=ub_factor,
        block_dim=block_dim,
        pad_tail=pad_tail,
        has_l1=has_l1,
        tiling_key=_DTYPE_CODES[workload.dtype] | pad_tail << 8 | has_l1 << 16,
        workspace_bytes=USER_WORKSPACE_SIZE,
    )


def _count_elements(workload: Workload) -> int:
    for other in (workload.accum_shape, workload.linear_shape, workload.grad_shape):
        if other is not None and other != workload.shape:
            raise ValueError("var, accum, linear and grad must have one shape")
    if workload.dtype not in _DTYPE_CODES:
        raise ValueError(f"dtype must be float32, float16 or bfloat16, not {workload.dtype!r}")
    if not all(0 <= length <= _INT64_MAX for length in workload.shape):
        raise ValueError("a dimension is negative or does not fit int64")
    total = prod(workload.shape)
    if total > _INT64_MAX:
        raise ValueError("the element count does not fit int64")
    return total


def _tile_elements(most: int, slots: int, ub_bytes: int) -> int:
    usable = ub_bytes - SELECT_TMP_BYTES
    if usable <= 0:
        raise ValueError("no UB is left after SELECT_TMP_BYTES")
    capacity = usable // TYPE_SIZE_FP32 // slots
    wanted = min(most, capacity)
    # A tile is never below one compare block, even where the UB cannot hold one.
    return max(wanted // kCmpAlignElem, 1) * kCmpAlignElem


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
