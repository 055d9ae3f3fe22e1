"""A timing as the fit sees it: work, its chip, its time, and what it shares with others."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from tuner.cost.terms import Chip
from tuner.records import Work

Kind = Literal["isolated", "sweep_points", "in_model"]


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

    @property
    def alone(self) -> bool:
        """Whether the kernel had the chip to itself. Other timings are predicted, never fitted."""
        return self.kind != "in_model"
