"""A timing as the fit sees it, and the work of an element-wise kernel that has no op."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from tuner.cost.terms import Chip
from tuner.records import L2State, Work

Kind = Literal["isolated", "sweep_points", "in_model"]

WIDTHS = {
    **dict.fromkeys(["bool", "int8", "uint8"], 1),
    **dict.fromkeys(["float16", "bfloat16", "int16", "uint16"], 2),
    **dict.fromkeys(["float32", "int32", "uint32"], 4),
    **dict.fromkeys(["float64", "int64", "uint64"], 8),
}

# Where a timing does not say: the least of a tensor that a core takes, and the largest tile.
_CORE_BYTES, _TILE_BYTES = 2048, 16384
_BROADCAST_CALLS = 12  # spreading an operand goes row by row, far below the vector rate


class Timed(NamedTuple):
    work: Work
    chip: Chip
    time_us: float
    soc: str | None  # None where its source names no exact part
    family: str
    project: str  # its timings share a machine and a method, so they are held out together
    operator: str
    kernel: Hashable  # one implementation of the operator, on one SoC
    binary: Hashable  # one build of that kernel, such as for a dtype
    size: Hashable
    sweep: str | None = None  # its points do one job in several ways
    kind: Kind = "isolated"
    place: str = ""  # for a message
    l2: L2State | None = None  # None where its source does not tell

    @property
    def alone(self) -> bool:
        """Whether the kernel had the chip to itself. Other timings are predicted, never fitted."""
        return self.kind != "in_model"


class Calls(NamedTuple):
    """Vector calls for each element, and single reads for each core."""

    light: int = 0
    heavy: int = 0
    scalar_reads: int = 0


class ElementwiseKernel(NamedTuple):
    elements: int
    dtype: str
    bytes: int
    written_bytes: int
    calls: Calls
    blocks: int | None = None
    tile_elements: int | None = None
    broadcast: bool = False
    simt: bool = False
    single_buffered: bool = False


def work_of(kernel: ElementwiseKernel, chip_cores: int) -> Work:
    elements, width = kernel.elements, WIDTHS.get(kernel.dtype, 0)
    blocks = kernel.blocks or max(min(chip_cores, _ceil_div(elements * width, _CORE_BYTES)), 1)
    cores = min(blocks, chip_cores)
    if not elements:
        return Work(cores=cores, blocks=blocks)

    # Tiles are dealt to the blocks in turn, and blocks to the cores, so the first core has most.
    turns = _ceil_div(blocks, cores)
    if tile := kernel.tile_elements:
        rounds, odd = divmod(_ceil_div(elements, tile), blocks)
        tiles = turns * rounds + _ceil_div(odd, cores)
        share = min(tiles * tile, elements)
    else:
        block = _ceil_div(elements, blocks)
        tiles, share = turns * _ceil_div(block * width, _TILE_BYTES), turns * block
    work = Work(
        cores=cores,
        blocks=blocks,
        bytes=kernel.bytes,
        written_bytes=kernel.written_bytes,
        core_bytes=kernel.bytes * share // elements,
        scalar_reads=kernel.calls.scalar_reads,
    )
    if kernel.simt:
        return work._replace(simt_elements=share)

    tensors = max(round(kernel.bytes / (elements * width)), 1)
    light, heavy, width = kernel.calls.light, kernel.calls.heavy, max(width, 2)
    # Only simple sums stay in float16. For the rest, each tensor is cast to float32 or back.
    if width == 2 and light + heavy and (kernel.dtype != "float16" or (light and heavy)):
        light, width = light + tensors, 4
    if kernel.broadcast:
        light += _BROADCAST_CALLS
    if kernel.single_buffered:
        work = work._replace(single_buffered_bytes=work.core_bytes)
    return work._replace(
        transfers=tiles * tensors,
        vector_calls=tiles * (light + heavy),
        light_elements=light * share * width // 4,  # the rate is for float32
        heavy_elements=heavy * share,
    )


def _ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
