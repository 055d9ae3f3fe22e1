"""What the MulAdd kernel does with a plan."""

from math import ceil

from tuner import Launch, Work

from .tiling import Plan, Platform, Workload, round_up

INTERFACE = 1
KERNEL_NAME = "MulAdd"
CHIPS = ("ascend910b", "ascend910_93", "ascend950")

# The structure in which the C++ sends a plan to the kernel.
TILING_DATA = {
    "batch_size": "int64_t",
    "seq_len": "int64_t",
    "hidden_size": "int64_t",
    "hidden_size_align": "int64_t",
    "former_num": "int64_t",
    "former_length": "int64_t",
    "tail_length": "int64_t",
    "rows_per_tile": "int64_t",
    "dtype_flag": "int64_t",
}

_COPY_ELEMENTS = 16  # a copy pads each row to 32 bytes
_MOST_COPY_ROWS = 4095
_ROW_CALLS = 5  # three casts, a multiply and an add


def unsafe(plan: Plan, workload: Workload, platform: Platform) -> str | None:
    # Six 16-bit tile buffers and three float32 rows.
    need = 12 * plan.hidden_size_align * (plan.rows_per_tile + 1)
    if need > platform.ub_bytes:
        return f"a tile overflows the UB: it needs {need} bytes of {platform.ub_bytes}"
    if plan.rows_per_tile > _MOST_COPY_ROWS:
        return f"a tile has {plan.rows_per_tile} rows, and one copy moves {_MOST_COPY_ROWS}"
    if plan.hidden_size_align != round_up(plan.hidden_size, _COPY_ELEMENTS):
        return "the row stride differs from the 32-byte padding of the copies"
    if max(*workload.shape, plan.former_length, plan.tail_length) >= 2**31:
        return "a dimension or a core's share overflows the kernel's int32"
    covered = plan.former_num * plan.former_length + plan.tail_length
    if covered != plan.seq_len * plan.hidden_size or plan.former_length % plan.hidden_size:
        return "the cores' shares do not cover every row once"
    return None


def work(plan: Plan, workload: Workload, platform: Platform) -> Work:
    batches, hidden = plan.batch_size, plan.hidden_size
    rows = max(plan.former_length, plan.tail_length) // hidden
    tiles = ceil(rows / plan.rows_per_tile)
    copies_out = rows if hidden % _COPY_ELEMENTS else tiles
    calls = batches * (1 + _ROW_CALLS * rows)
    return Work(
        cores=plan.block_dim,
        bytes=batches * 2 * hidden * (3 * plan.seq_len + plan.block_dim),
        written_bytes=batches * 2 * hidden * plan.seq_len,
        core_bytes=batches * 2 * hidden * (3 * rows + 1),
        transfers=batches * (1 + 2 * tiles + copies_out),
        vector_calls=calls,
        light_elements=calls * round_up(hidden, 64),
        barriers=3 * batches,
    )


def workload_of(launch: Launch) -> Workload:
    if len(launch.inputs) != 3:
        raise ValueError("the inputs must be a, b and c")
    a = launch.inputs[0]
    return Workload(a.shape, a.dtype or "unknown")
