"""What the Sdot kernel does with a plan."""

from math import ceil, prod

from tuner import Launch, Work

from .tiling import Plan, Platform, Workload

INTERFACE = 1
KERNEL_NAME = "Sdot"
CHIPS = ("ascend910b", "ascend910_93")  # its one kernel, built for the 910B, serves both

# The structure in which the C++ sends a plan to the kernel.
TILING_DATA = {
    "n": "uint32_t",
    "core_num": "uint32_t",
    "isconj": "uint32_t",
    "start_offset": "uint32_t[40]",
    "cal_num": "uint32_t[40]",
}

_CHUNK_FLOATS = 11776


def unsafe(plan: Plan, workload: Workload, platform: Platform) -> str | None:
    started = 2 * plan.block_dim
    if started > plan.core_num:
        return f"{started} vector cores start, but only {plan.core_num} have a slice in the table"
    if any(plan.cal_num[started:]):
        return f"only {started} of the {plan.core_num} slices run, so the sum is wrong"
    end = 0
    for start, count in zip(plan.start_offset, plan.cal_num, strict=True):
        if count and start != end:
            return "the slices overlap or leave a gap"
        end += count
    if end != workload.n:
        return f"the slices cover {end} of {workload.n} elements"
    return None


def work(plan: Plan, workload: Workload, platform: Platform) -> Work:
    share = max(plan.cal_num)
    chunks = ceil(share / _CHUNK_FLOATS)
    return Work(
        cores=2 * plan.block_dim,
        bytes=2 * 4 * plan.n,
        core_bytes=2 * 4 * share,
        # Each core clears the workspace and writes its sum; core 0 reads those and writes theirs.
        transfers=2 * chunks + 4,
        vector_calls=7 * chunks + 2,
        light_elements=share,  # the multiply
        heavy_elements=share,  # the reduction
        scalar_reads=2,
        syncs=2,
    )


def workload_of(launch: Launch) -> Workload:
    x = launch.inputs[0]
    if x.dtype not in ("float32", None):
        raise ValueError(f"x must be float32, not {x.dtype}")
    if any(length < 0 for length in x.shape):
        raise ValueError("a dimension is negative")
    return Workload(n=prod(x.shape))
