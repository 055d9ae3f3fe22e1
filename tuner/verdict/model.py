"""What a verdict says of the cost model."""

from collections.abc import Mapping
from dataclasses import dataclass

from tuner.records import (
    L2State,
)


@dataclass(frozen=True)
class CalibrationSource:
    """The calibration behind modelled times."""

    file: str
    own_terms: bool  # whether it has terms for this very kernel
    cores: tuple[int, ...]  # the counts that its timings were taken on
    l2: L2State | None = None  # that of its own timings, if they tell
    refined: int = 0  # the timings with which nights have refined it


@dataclass(frozen=True)
class ModelledTimes:
    current_us: float
    chosen_us: float


@dataclass(frozen=True)
class ModelError:
    """How far the cost model, as it was before a run, is from that run's times.

    The errors are `abs(modelled / measured - 1)`, over each workload's distinct works.
    """

    timings: int
    median: float
    p90: float
    worst: float
    calibrations: tuple[CalibrationSource, ...]
    modelled_speedup: float | None  # of the chosen candidate, if that improved
    modelled_us: Mapping[str, ModelledTimes]  # by workload


@dataclass(frozen=True)
class ModelUncertainty:
    """How a modelled change fares over the plausible calibrations."""

    plausible: int
    worst_ratio: float
    hangs_on: str | None  # the term that brings it nearest to failing
    unmeasured: bool  # whether no timing has pinned that term down
