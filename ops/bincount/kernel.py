"""What the Bincount kernel does with a plan."""

from math import ceil, prod

from tuner import Launch, Work

from .tiling import (
    BIN_BYTES,
    SCH_ID_SIMT_BATCH_LOAD,
    SCH_ID_SIMT_DETERMIN,
    SCH_ID_SIMT_FULL_LOAD,
    SCH_ID_SIMT_NOT_FULL_LOAD,
    Plan,
    Platform,
    Workload,
)

INTERFACE = 1
KERNEL_NAME = "Bincount"
CHIPS = ("ascend950",)

# The structure in which the C++ sends a plan to the kernel.
TILING_DATA = {
    "size": "int64_t",
    "ub_num_can_use": "int64_t",
    "ub_loop_num": "int64_t",
    "need_x_core_num": "int64_t",
    "former_length": "int64_t",
    "tail_length": "int64_t",
    "clear_y_core_num": "int64_t",
    "clear_y_factor": "int64_t",
    "clear_y_tail": "int64_t",
    "bins_former_length": "int64_t",
    "need_bins_core_num": "int64_t",
    "bins_tail_length": "int64_t",
    "array_size": "int64_t",
}

_THREADS = 1024


def unsafe(plan: Plan, workload: Workload, platform: Platform) -> str | None:
    if platform.family != "950":
        return "the kernel runs on SIMT threads, which only the Ascend 950 has"
    dcache = platform.ub_bytes - plan.local_memory_bytes
    if not 32 * 1024 <= dcache <= 128 * 1024 or dcache % 1024:
        return f"the DCache gets {dcache} bytes, and it takes whole KiB from 32 to 128"
    if plan.is_weight and workload.weights_shape[0] < plan.array_size:
        return "the weights are shorter than the array, so the kernel reads past their end"
    if plan.sch_id == SCH_ID_SIMT_DETERMIN:
        owned = (plan.need_bins_core_num - 1) * plan.bins_former_length + plan.bins_tail_length
        return None if owned == plan.size else "the cores' shares do not cover every bin once"

    if (plan.need_x_core_num - 1) * plan.former_length + plan.tail_length != plan.array_size:
        return "the cores' shares do not cover every element once"
    if (plan.clear_y_core_num - 1) * plan.clear_y_factor + plan.clear_y_tail != plan.size:
        return "the cores do not clear every bin once"
    if plan.sch_id == SCH_ID_SIMT_NOT_FULL_LOAD:
        return None

    passes = 1 if plan.sch_id == SCH_ID_SIMT_FULL_LOAD else plan.ub_loop_num
    if passes * plan.ub_num_can_use < plan.size:
        return "the passes do not cover every bin"
    if plan.ub_num_can_use * BIN_BYTES[workload.dtype] > plan.local_memory_bytes:
        return "the bins overflow the UB"
    if plan.sch_id == SCH_ID_SIMT_BATCH_LOAD and plan.block_dim > plan.clear_y_core_num:
        return "in this mode every core clears a share of the bins, and some shares lie past them"
    return None


def work(plan: Plan, workload: Workload, platform: Platform) -> Work:
    bin_bytes = BIN_BYTES[workload.dtype]
    element_bytes = 4 + plan.is_weight * bin_bytes
    if plan.sch_id == SCH_ID_SIMT_DETERMIN:
        # One thread a bin scans the whole array, which a core's threads share through the cache.
        # A round of threads takes as long however few of them have a bin.
        rounds = ceil(plan.bins_former_length / _THREADS)
        core_bytes = plan.array_size * element_bytes + plan.bins_former_length * bin_bytes
        return Work(
            cores=plan.block_dim,
            bytes=plan.block_dim * core_bytes,
            written_bytes=plan.size * bin_bytes,
            core_bytes=core_bytes,
            simt_elements=rounds * _THREADS * plan.array_size,
        )

    all_bins, cleared = plan.size * bin_bytes, plan.clear_y_factor * bin_bytes
    if plan.sch_id == SCH_ID_SIMT_NOT_FULL_LOAD:
        return Work(
            cores=plan.block_dim,
            bytes=all_bins + plan.array_size * (element_bytes + bin_bytes),
            written_bytes=all_bins + plan.array_size * bin_bytes,
            core_bytes=cleared + plan.former_length * (element_bytes + bin_bytes),
            transfers=1,
            simt_elements=plan.former_length,
            # The values are taken to spread evenly over the bins.
            gm_atomics=max(plan.former_length, plan.array_size // plan.size),
            syncs=1,
        )

    # Each pass zeroes the UB bins, reads the core's whole share, and adds those bins to GM.
    passes = plan.ub_loop_num
    return Work(
        cores=plan.block_dim,
        bytes=(1 + plan.need_x_core_num) * all_bins + passes * plan.array_size * element_bytes,
        written_bytes=(1 + plan.need_x_core_num) * all_bins,
        atomic_bytes=plan.need_x_core_num * all_bins,
        core_bytes=cleared + all_bins + passes * plan.former_length * element_bytes,
        transfers=1 + passes,
        vector_calls=passes,
        light_elements=plan.size,
        simt_elements=passes * plan.former_length,
        ub_atomics=plan.former_length,
        syncs=1,
    )


def workload_of(launch: Launch) -> Workload:
    if launch.core == "AI_CPU":
        raise ValueError("it ran on the AI CPU, which has no tiling")
    if len(launch.inputs) != 3:
        raise ValueError("the inputs must be array, size and weights")
    if not launch.outputs:
        raise ValueError("only the output's shape shows the number of bins, and the row has none")
    (array, _, weights), bins = launch.inputs, launch.outputs[0]
    dtype = bins.dtype if weights.dtype == "undefined" else weights.dtype
    return Workload(
        array_shape=array.shape,
        size=prod(bins.shape),
        dtype=dtype or "unknown",
        weights_shape=weights.shape or (0,),
        array_dtype=array.dtype or "unknown",
    )


def operator_workload(workload: Workload) -> dict[str, object] | None:
    if workload.deterministic:
        return None  # a setting of the runtime, which no input or attribute carries
    array = {"shape": workload.array_shape, "dtype": workload.array_dtype}
    size = {"shape": (), "dtype": workload.size_dtype, "values": (workload.size,)}
    return {"inputs": [array, size, {"shape": workload.weights_shape, "dtype": workload.dtype}]}
