"""MulAdd: a + b * c, where c is one row a batch. Cores split the rows of a batch."""

from typing import NamedTuple

# The UB budget of one tile row, in 16-bit rows.
bufferCoeffPerRow = 6

# The C++ has the next four as bare literals.
# The float32 rows set aside in the UB, beside the one that holds c.
FIXED_FP32_ROWS = 3
MAX_ROWS_PER_TILE = 4095
# A core's share is rounded up to this, and then to whole rows.
CACHE_LINE_BYTES = 512
# Fixed by the kernel: its copies pad each row to this.
ALIGN_BYTES = 32

_DTYPE_FLAGS = {"bfloat16": 0, "float16": 1}
_DTYPE_BYTES = 2
_FP32_BYTES = 4
_INT64_MAX = 2**63 - 1


class Workload(NamedTuple):
    shape: tuple[int, ...]
    dtype: str


class Platform(NamedTuple):
    vector_cores: int
    ub_bytes: int


class Plan(NamedTuple):
    batch_size: int
    seq_len: int
    hidden_size: int
    hidden_size_align: int
    former_num: int
    former_length: int
    tail_length: int
    rows_per_tile: int
    dtype_flag: int
    block_dim: int
    tiling_key: int
    workspace_bytes: int


def plan(workload: Workload, platform: Platform) -> Plan:
    _check(workload, platform)
    batch, seq, hidden = workload.shape

    padded = round_up(hidden, ALIGN_BYTES // _DTYPE_BYTES)
    reserved = (1 + FIXED_FP32_ROWS) * _FP32_BYTES * padded
    row_bytes = bufferCoeffPerRow * _DTYPE_BYTES * padded
    # A tile is never below one row, even where the UB cannot hold one.
    rows_per_tile = min(max((platform.ub_bytes - reserved) // row_bytes, 1), MAX_ROWS_PER_TILE)

    length = seq * hidden
    even_share = -(-seq // platform.vector_cores) * hidden
    share = round_up(round_up(even_share, CACHE_LINE_BYTES // _DTYPE_BYTES), hidden) or hidden
    largest = (
        length + max(share, platform.vector_cores),
        max(FIXED_FP32_ROWS, 1) * _FP32_BYTES * padded,
        reserved - platform.ub_bytes - 1,
        row_bytes,
    )
    if max(largest) > _INT64_MAX:
        raise ValueError("the tiling's arithmetic does not fit int64")
    cores = max(-(-length // share), 1)
    return Plan(
        batch_size=batch,
        seq_len=seq,
        hidden_size=hidden,
        hidden_size_align=padded,
        former_num=cores - 1,
        former_length=share if cores > 1 else 0,
        tail_length=length - (cores - 1) * share,
        rows_per_tile=rows_per_tile,
        dtype_flag=_DTYPE_FLAGS[workload.dtype],
        block_dim=cores,
        tiling_key=0,
        workspace_bytes=0,
    )


def _check(workload: Workload, platform: Platform) -> None:
    if min(bufferCoeffPerRow, MAX_ROWS_PER_TILE) < 1 or FIXED_FP32_ROWS < 0:
        raise ValueError("a constant is negative, or bufferCoeffPerRow or MAX_ROWS_PER_TILE is 0")
    if min(ALIGN_BYTES, CACHE_LINE_BYTES) < _DTYPE_BYTES:
        raise ValueError("ALIGN_BYTES and CACHE_LINE_BYTES must be 2 or more")
    if max(MAX_ROWS_PER_TILE, CACHE_LINE_BYTES, ALIGN_BYTES) > _INT64_MAX:
        raise ValueError("a constant does not fit int64")
    if platform.vector_cores < 1 or not 0 <= platform.ub_bytes <= _INT64_MAX:
        raise ValueError("the platform has no vector cores, or an impossible UB")
    if workload.dtype not in _DTYPE_FLAGS:
        raise ValueError(f"dtype must be float16 or bfloat16, not {workload.dtype!r}")
    if len(workload.shape) != 3:
        raise ValueError("shape must be [batch, seq, hidden]")
    if min(workload.shape) < 0 or max(workload.shape) > _INT64_MAX:
        raise ValueError("a dimension is negative or does not fit int64")
    if workload.shape[2] == 0:
        raise ValueError("hidden is 0")


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
