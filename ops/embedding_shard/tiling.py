"""The embedding sharder: invents a cost a unit, from which Eigen's thread pool cuts the shards."""

import re
from typing import NamedTuple

# Roughly how many shards each thread gets.
kMaxOverShardingFactor = 4
# The least total cost claimed for work that has enough units for every thread.
kTotalCostFactor = 210000

# It mirrors Eigen's own task size. Only the product with the factor is read.
kTaskSize = 40000

# The pool's size is policy, not tiling.
kHalfCoresNum = 2
kPerformanceMulitCoresNum = 48
kPerformanceMulitCoresNumForLargeCores = 72
kDecimalScaleNum = 10

# Inside Eigen.
_EIGEN_TASK_CYCLES = 40000
_EIGEN_THREAD_CYCLES = 100000
_EIGEN_OVERSHARDING = 4

_INT32_MAX = 2**31 - 1
_UINT32_MAX = 2**32 - 1
_INT64_MAX = 2**63 - 1


class Workload(NamedTuple):
    total: int
    per_unit_size: int
    # The text of the thread-count variable, or None where it is unset.
    env_core_number: str | int | None = None
    # The width of an embedding row. It changes the work, never the plan.
    row_floats: int = 64


class Platform(NamedTuple):
    cpus: int


class Plan(NamedTuple):
    threads: int
    block_size: int
    block_count: int


def plan(workload: Workload, platform: Platform) -> Plan:
    task_cost, least_cost = costs(workload)
    total = workload.total
    if not (0 < total <= _INT64_MAX and 0 < workload.per_unit_size <= _INT64_MAX):
        raise ValueError("total and per_unit_size must be positive and fit int64")
    if workload.row_floats < 1:
        raise ValueError("row_floats must be positive")
    threads = _pool_size(workload.env_core_number, platform.cpus)

    # Doubles, in the order of the C++: at the edge of running inline the last bit decides.
    if workload.per_unit_size <= total // threads:
        cost = max(float(task_cost) * threads / total, float(least_cost) / total)
    else:
        cost = float(task_cost) / workload.per_unit_size

    threads_worth = (total * cost - _EIGEN_THREAD_CYCLES) / _EIGEN_THREAD_CYCLES + 0.9
    if total == 1 or threads == 1 or threads_worth < 2:
        return Plan(threads=threads, block_size=total, block_count=1)
    size = _block_size(total, cost, threads)
    return Plan(threads=threads, block_size=size, block_count=_ceil_div(total, size))


def costs(workload: Workload) -> tuple[int, int]:
    """The C++'s kMaxTaskSize, and the least total cost. build.sh asks for them too."""
    task_cost = kTaskSize * kMaxOverShardingFactor
    least_cost = kTotalCostFactor
    if not (kTaskSize > 0 and 0 < task_cost <= _UINT32_MAX):
        raise ValueError("kTaskSize * kMaxOverShardingFactor must be from 1 to 2^32 - 1")
    if not 0 <= least_cost <= _UINT32_MAX:
        raise ValueError("kTotalCostFactor must be from 0 to 2^32 - 1")
    policy = (kHalfCoresNum, kPerformanceMulitCoresNum, kPerformanceMulitCoresNumForLargeCores)
    if min(policy) < 0 or max(policy) > _INT32_MAX or kHalfCoresNum == 0:
        raise ValueError("a pool constant is negative or overflows int32, or kHalfCoresNum is 0")
    return task_cost, least_cost


def _pool_size(variable: str | int | None, cpus: int) -> int:
    if not 0 <= cpus <= _INT32_MAX:
        raise ValueError("cpus must be from 0 to 2^31 - 1")
    threads = min(cpus // kHalfCoresNum, kPerformanceMulitCoresNumForLargeCores)
    if variable not in (None, ""):
        # As strtol reads it: the leading number, or else 0.
        number = re.match(r"\s*([+-]?)0*(\d+)", str(variable), re.ASCII)
        threads = int(number[1] + number[2], kDecimalScaleNum) if number else 0
        if not -_INT32_MAX - 1 <= threads <= _INT32_MAX:
            raise ValueError("env_core_number does not fit int32")
    if not 0 < threads <= cpus:
        threads = kPerformanceMulitCoresNum
    if threads == 0:
        raise ValueError("the pool has no threads")
    return threads


def _block_size(total: int, cost: float, threads: int) -> int:
    """Eigen's search: coarsen the blocks while that keeps the threads as evenly loaded."""

    def efficiency(blocks: int) -> float:
        return blocks / (_ceil_div(blocks, threads) * threads)

    one_task = int(1.0 / (cost / _EIGEN_TASK_CYCLES))
    first = min(total, max(_ceil_div(total, _EIGEN_OVERSHARDING * threads), one_task))
    size, blocks = first, _ceil_div(total, first)
    best = efficiency(blocks)
    while best < 1 and blocks > 1:
        coarser = _ceil_div(total, blocks - 1)
        if coarser > 2 * first:
            break
        blocks = _ceil_div(total, coarser)
        if efficiency(blocks) + 0.01 >= best:
            size, best = coarser, max(best, efficiency(blocks))
    return size


def _ceil_div(dividend: int, divisor: int) -> int:
    if dividend + divisor > _INT64_MAX:
        raise ValueError("total is so large that Eigen's rounding overflows int64")
    return -(-dividend // divisor)
