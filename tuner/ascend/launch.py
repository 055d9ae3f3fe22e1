"""One launch of a kernel, as a profiler recorded it."""

from collections.abc import Iterable
from typing import NamedTuple

from tuner.records import L2State

_LOW_CLOCK = 0.95  # of the rated one; the profiler warns at the same point
SHORTEST_US, LONGEST_US = 1e-3, 1e12  # beyond these it is a broken counter, not a time


class Tensor(NamedTuple):
    shape: tuple[int, ...]  # () for a scalar
    dtype: str | None  # such as `float32`; `undefined` for an optional input that was not given


class Launch(NamedTuple):
    """One launch of a kernel. A field that the profiler did not record is None, or empty."""

    name: str
    duration_us: float  # 0 where there is none
    op_type: str | None = None
    core: str | None = None  # in the profiler's words: `vector`, `mix`, `AI_CORE`, `AI_CPU`, ...
    blocks: int | None = None  # cube cores, for a mixed kernel
    mix_blocks: int | None = None  # a mixed kernel's vector cores
    device: int | None = None
    pid: int | None = None
    mhz: float | None = None
    rated_mhz: float | None = None
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    unreadable: str | None = None  # why shapes that were recorded are missing here
    start_us: float | None = None
    place: str = ""  # the file and line
    broken: str | None = None  # what is wrong with its row, of which at most the name is read

    @property
    def timed(self) -> bool:
        return SHORTEST_US <= self.duration_us <= LONGEST_US

    @property
    def communication(self) -> bool:
        """Whether this is a transfer between devices, which has a row but is no kernel."""
        return self.core in ("COMMUNICATION", "HCCL") or self.name.startswith("hcom_")

    @property
    def l2(self) -> L2State:
        """`msprof op` clears the cache, and only its table has these fields."""
        replayed = self.rated_mhz or self.pid or self.core in ("vector", "cube", "mix")
        return "cold" if replayed else "warm"

    @property
    def throttled(self) -> str | None:
        if self.mhz and self.rated_mhz and self.mhz <= _LOW_CLOCK * self.rated_mhz:
            return f"the clock ran at {self.mhz:g} of {self.rated_mhz:g} MHz"
        return None


def distinct(values: Iterable[int | None]) -> tuple[int, ...]:
    """The distinct values that were recorded, in rising order."""
    return tuple(sorted({value for value in values if value is not None}))
