"""How each workload fares under the chosen constants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tuner.records import (
    Fields,
    Interval,
    Workload,
)


@dataclass(frozen=True)
class MetricChange:
    """One metric on one workload, under the current and the chosen constants."""

    before: float
    after: float


@dataclass(frozen=True)
class Comparison:
    """One workload before and after, with the chosen candidate's plan for it."""

    workload: Workload
    current_us: float
    chosen_us: float
    plan: Fields | None
    interval: Interval = (None, None)
    pairs: int = 0
    metrics: Mapping[str, MetricChange] = field(default_factory=dict)  # by name
    best_us: float | None = None  # with its own best candidate, if searched; unconfirmed

    @property
    def ratio(self) -> float:
        return self.chosen_us / self.current_us


@dataclass(frozen=True)
class WorkloadFigures:
    """One entry of `workloads` in `--json`."""

    workload: str  # its label
    current_us: float | None  # None where the current constants fail
    chosen_us: float
    speedup: float | None
    interval: Interval
    pairs: int
    metrics: Mapping[str, MetricChange]
    best_us: float | None = None


@dataclass(frozen=True)
class MetricFigures:
    """One entry of `metrics` in `--json`: a metric on the workload where it fares worst."""

    name: str
    better: Literal["lower", "higher"]
    max_loss: float
    workload: str
    before: float
    after: float
    loss: float  # as a share of `before`; a gain is negative


@dataclass(frozen=True)
class UnlistedCheck:
    """How the chosen candidate fared at sizes, and on chips, that the space does not list."""

    planned: int  # the inputs on which its safety was checked
    measured: int  # of those, the ones that were also timed on a device
    worst_ratio: float | None  # None where no time is known
    worst_workload: str | None


@dataclass(frozen=True)
class PlanChange:
    """The fields of one workload's plan that the chosen candidate changes."""

    gains: Literal["most", "least"]
    workload: str  # its label
    speedup: float
    before: Fields
    after: Fields
    work: str | None = None  # a sentence on what the kernel does differently
