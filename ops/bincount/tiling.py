"""Bincount on Ascend 950: picks where the bins are summed, then splits the array or the bins."""

from typing import NamedTuple

# Bins that overflow the UB are still summed there, in passes, while the input is longer than
# the bins divided by this. A shorter input is added straight into GM.
GM_ATOMIC_ADD_FACTOR = 100
# The bytes of UB given up to the SIMT data cache.
SIMD_SIMT_DCACHE_SIZE = 32 * 1024
# The most passes over the input, as more have timed out. The C++ spells it so.
MAX_UB_LOOP_FOR_BATH = 8

# Fixed by the kernel.
WORK_SPACE_SIZE = 16 * 1024 * 1024
SCH_ID_SIMT_FULL_LOAD = 0
SCH_ID_SIMT_BATCH_LOAD = 1
SCH_ID_SIMT_NOT_FULL_LOAD = 2
SCH_ID_SIMT_DETERMIN = 3

BIN_BYTES = {"float32": 4, "int32": 4, "int64": 8}
_OUTPUT_CODES = {"float32": 0, "int32": 1, "int64": 2}
_INT32_MAX = 2**31 - 1
_INT64_MAX = 2**63 - 1


class Workload(NamedTuple):
    array_shape: tuple[int, ...]
    size: int
    dtype: str
    weights_shape: tuple[int, ...] = (0,)
    deterministic: bool = False
    bins_shape: tuple[int, ...] | None = None
    bins_dtype: str | None = None
    array_dtype: str = "int32"
    size_dtype: str = "int32"
    size_shape: tuple[int, ...] = (1,)


class Platform(NamedTuple):
    vector_cores: int
    ub_bytes: int
    family: str = "950"


class Plan(NamedTuple):
    sch_id: int
    output_dtype: int
    is_weight: int
    tiling_key: int
    block_dim: int
    size: int
    array_size: int
    ub_num_can_use: int
    ub_loop_num: int
    need_x_core_num: int
    former_length: int
    tail_length: int
    clear_y_core_num: int
    clear_y_factor: int
    clear_y_tail: int
    need_bins_core_num: int
    bins_former_length: int
    bins_tail_length: int
    local_memory_bytes: int
    workspace_bytes: int


class _Split(NamedTuple):
    cores: int = 0
    former: int = 0
    tail: int = 0


def plan(workload: Workload, platform: Platform) -> Plan:
    if not (0 < GM_ATOMIC_ADD_FACTOR <= _INT64_MAX and SIMD_SIMT_DCACHE_SIZE >= 0):
        raise ValueError("GM_ATOMIC_ADD_FACTOR must be a positive int64, and the DCache 0 or more")
    if not 0 < platform.vector_cores <= _INT32_MAX or platform.ub_bytes > _INT64_MAX:
        raise ValueError("the platform has an impossible core count or UB")
    _check(workload)
    (length,), (weights,), bins = workload.array_shape, workload.weights_shape, workload.size
    local_bytes = platform.ub_bytes - SIMD_SIMT_DCACHE_SIZE
    ub_bins = local_bytes // BIN_BYTES[workload.dtype]
    if ub_bins < 1:
        raise ValueError("the UB has no room for one bin after the DCache")

    schedule = _schedule(workload, ub_bins)
    array = cleared = owned = _Split()
    if schedule == SCH_ID_SIMT_DETERMIN:
        owned = _split(bins, platform.vector_cores)
    else:
        array = _split(length, platform.vector_cores)
        cleared = _split(bins, platform.vector_cores)
    output, is_weight = _OUTPUT_CODES[workload.dtype], int(weights != 0)
    return Plan(
        sch_id=schedule,
        output_dtype=output,
        is_weight=is_weight,
        tiling_key=schedule | output << 8 | is_weight << 16,
        block_dim=max(array.cores, cleared.cores, owned.cores),
        size=bins,
        array_size=length,
        ub_num_can_use=ub_bins,
        ub_loop_num=0 if schedule == SCH_ID_SIMT_DETERMIN else -(-bins // ub_bins),
        need_x_core_num=array.cores,
        former_length=array.former,
        tail_length=array.tail,
        clear_y_core_num=cleared.cores,
        clear_y_factor=cleared.former,
        clear_y_tail=cleared.tail,
        need_bins_core_num=owned.cores,
        bins_former_length=owned.former,
        bins_tail_length=owned.tail,
        local_memory_bytes=local_bytes,
        workspace_bytes=WORK_SPACE_SIZE,
    )


def _check(workload: Workload) -> None:
    if len(workload.array_shape) != 1 or len(workload.weights_shape) != 1:
        raise ValueError("array and weights must have one dimension")
    if len(workload.size_shape) > 1:
        raise ValueError("size must be a scalar or have one dimension")
    if min(*workload.array_shape, *workload.weights_shape, *workload.size_shape) < 0:
        raise ValueError("a dimension is negative")
    if workload.array_shape[0] + workload.weights_shape[0] > _INT64_MAX:
        raise ValueError("the lengths of array and weights together do not fit int64")
    if workload.array_dtype != "int32" or workload.size_dtype != "int32":
        raise ValueError("array and size must be int32")
    if workload.dtype not in BIN_BYTES:
        raise ValueError(f"dtype must be float32, int32 or int64, not {workload.dtype!r}")
    if workload.bins_dtype not in (None, workload.dtype):
        raise ValueError("bins must have the dtype of the weights")
    if not 0 < workload.size <= _INT32_MAX:
        raise ValueError("size must be from 1 to 2^31 - 1")
    if workload.bins_shape not in (None, (workload.size,)):
        raise ValueError("bins must have the shape [size]")
    if workload.array_shape[0] == 0 and not workload.deterministic:
        raise ValueError("the array is empty")


def _schedule(workload: Workload, ub_bins: int) -> int:
    if workload.deterministic:
        return SCH_ID_SIMT_DETERMIN
    if workload.dtype == "int64":
        return SCH_ID_SIMT_NOT_FULL_LOAD
    if workload.size < ub_bins:  # strict, as in the C++: bins that just fit take one pass instead
        return SCH_ID_SIMT_FULL_LOAD
    read = workload.array_shape[0] + workload.weights_shape[0]
    passes = -(-workload.size // ub_bins)
    if read > workload.size // GM_ATOMIC_ADD_FACTOR and passes <= MAX_UB_LOOP_FOR_BATH:
        return SCH_ID_SIMT_BATCH_LOAD
    return SCH_ID_SIMT_NOT_FULL_LOAD


def _split(total: int, cores: int) -> _Split:
    former = -(-total // cores)
    used = -(-total // former)
    return _Split(used, former, total - (used - 1) * former)
