"""What a gather of embedding rows does with its shards, on CPU threads."""

from math import ceil

from tuner import Work

from .tiling import Plan, Platform, Workload

INTERFACE = 1


def unsafe(plan: Plan, workload: Workload, platform: Platform) -> str | None:
    last_shard = workload.total - (plan.block_count - 1) * plan.block_size
    if not 0 < last_shard <= plan.block_size:
        return "the shards do not cover every unit once"
    return None


def work(plan: Plan, workload: Workload, platform: Platform) -> Work:
    cores = min(plan.threads, plan.block_count, max(platform.cpus, 1))
    shards = ceil(plan.block_count / cores)
    rows = min(shards * plan.block_size, workload.total)
    row_bytes = 2 * 4 * workload.row_floats  # read from the table, written to the output
    return Work(
        cores=cores,
        blocks=plan.block_count,
        bytes=workload.total * row_bytes,
        written_bytes=workload.total * row_bytes // 2,
        core_bytes=rows * row_bytes,
        transfers=rows,  # each row starts at a random address
        syncs=int(plan.block_count > 1),  # an inline run wakes no thread and waits for none
    )
