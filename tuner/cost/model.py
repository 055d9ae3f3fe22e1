"""The analytic model. It sees a kernel's work and its platform, and never a constant or a plan."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from tuner.cost.terms import Chip, Terms
from tuner.records import Work
from tuner.score import Floats

Record = TypeVar("Record", Work, Chip, Terms)

# The vendor's rates for float32. `vector_factor` is what real kernels lose against them.
_CALL_CYCLES = 8
_LIGHT_PER_CYCLE = 64
_HEAVY_PER_CYCLE = 32


def time_us(work: Work, chip: Chip, terms: Terms) -> float:
    return float(_time_us(work, chip, terms, min, max))


def times_us(work: Work, chip: Chip, terms: Terms) -> Floats:
    """`time_us` for records whose fields are arrays, which broadcast."""
    return np.asarray(_time_us(work, chip, terms, np.minimum, np.maximum))


def stacked(records: Sequence[Record]) -> Record:
    """Stack records into one, with an array for each field."""
    return type(records[0])(*np.array(records, dtype=float).T)


def _time_us(
    work: Work, chip: Chip, terms: Terms, minimum: Callable[..., Any], maximum: Callable[..., Any]
) -> Any:
    # Work for more cores than the platform has takes turns on those that it does have.
    wanted = maximum(work.cores, 1)
    cores = minimum(wanted, chip.cores)
    turns, blocks = -(-wanted // cores), maximum(work.blocks, wanted)

    # Cores are started one by one while the launch is under way, so the first few are free.
    start = (
        (terms.launch_us**2 + (terms.core_cycles * cores / chip.mhz) ** 2) ** 0.5
        + terms.setup_cycles / chip.mhz
        + terms.extra_block_us * (blocks - cores)
    )
    waits = turns * (
        terms.scalar_read_cycles * work.scalar_reads / chip.mhz
        + terms.scalar_access_cycles * work.scalar_accesses / chip.mhz
        + terms.barrier_us * work.barriers
        + (terms.sync_us + terms.sync_core_us * cores) * work.syncs
    )

    # What fits the L2 is written there, and goes out to memory after the kernel has ended.
    held = minimum(terms.l2_share * chip.l2_mib * 2**20 / maximum(work.bytes, 1), 1)
    read = maximum(work.bytes - work.written_bytes, 0)
    reaching = held * terms.l2_miss * read + (1 - held) * work.bytes
    memory = reaching / (terms.gm_share * chip.gm_gb_s * 1e3)
    memory = memory + terms.atomic_mb_us * work.atomic_bytes / 1e6
    core = (turns * (1 + terms.uncached_loss * (1 - held))) * (
        work.core_bytes / (terms.core_gb_s * 1e3)
        + terms.transfer_cycles * work.transfers / chip.mhz
    )
    cycles = (
        _CALL_CYCLES * work.vector_calls
        + work.light_elements / _LIGHT_PER_CYCLE
        + work.heavy_elements / _HEAVY_PER_CYCLE
    )
    compute = turns * (
        terms.vector_factor * cycles / chip.mhz
        + terms.simt_element_us * work.simt_elements
        + terms.ub_atomic_us * work.ub_atomics
        + terms.gm_atomic_us * work.gm_atomics
    )
    # Maxima with rounded corners. A core's copies queue behind the others', so those two limits
    # get in each other's way more than copies and compute, which have a pipe each.
    overlapped = ((memory**2 + core**2) ** 2 + compute**4) ** 0.25

    # With one buffer, a core's copies and compute take turns, and each copy is waited for. The
    # other cores use the memory meanwhile, so a kernel that is bound by memory loses little.
    stalls = turns * terms.stall_cycles * work.transfers / chip.mhz
    serial = (memory**2 + (core + stalls + compute) ** 2) ** 0.5
    single_buffered = minimum(work.single_buffered_bytes / maximum(work.core_bytes, 1), 1)
    busy = overlapped + single_buffered * (serial - overlapped)

    # Cores do not keep pace, so the launch ends with a wait for part of one block.
    one_block = (cores > 1) * busy / -(-blocks // cores)
    return start + waits + busy + terms.straggle * one_block
