"""What a run's search saw, in brief: enough for pictures, with no source and no samples.

Its times are the search's. Where they are noisy they flatter the best, and confirm nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, log
from statistics import fmean
from typing import Literal

from pydantic import FiniteFloat, PositiveFloat

from tuner.piecewise import values_at
from tuner.records import Workload
from tuner.values import Value, Values
from tuner.verdict import Verdict

MAX_LOSS = 1_000.0  # a change from 0 is an infinite one, which JSON cannot spell


@dataclass(frozen=True)
class Axis:
    """One constant's range. Where it has `unordered` values, each stands at its index."""

    low: int | float
    high: int | float
    count: int
    # Spans of its values, both ends counted, that are invalid while the others are as chosen:
    # they break a constraint, the back end lacks them, or their plan is refused or unsafe.
    invalid: tuple[tuple[int | float, int | float], ...]
    # What stayed the same wherever it alone was changed, if anything did.
    no_difference: Literal["plan", "time"] | None
    unordered: tuple[Value, ...] = ()  # its bools or choices

    def __post_init__(self) -> None:
        ends = self.low, self.high, *(end for span in self.invalid for end in span)
        if self.unordered and not all(end in range(len(self.unordered)) for end in ends):
            raise ValueError("its range and spans should be indices into `unordered`")


@dataclass(frozen=True)
class Headroom:
    """The fastest that any trial ran one workload and kept its metrics, whatever the others."""

    workload: int  # an index into the subject's
    values: Values
    current_us: float
    best_us: float


@dataclass(frozen=True)
class Tradeoff:
    """One trial against current, on the workloads that it ran: a pruned one ran only some."""

    trial: int
    speedup: PositiveFloat | None  # None if its plan ruled it out before any
    losses: Mapping[str, FiniteFloat]  # each metric's worst


@dataclass(frozen=True)
class SearchSummary:
    axes: Mapping[str, Axis]
    # Each new best score inside the guard, after the measurements that it took to have it.
    progress: tuple[tuple[int, float], ...]
    headroom: tuple[Headroom, ...]
    tradeoffs: tuple[Tradeoff, ...] = ()


def with_headroom(
    verdict: Verdict, summary: SearchSummary, workloads: Sequence[Workload]
) -> Verdict:
    """Over the workloads that were searched, as no trial has a time for the others."""
    own = {
        identity(workloads[row.workload]): row.current_us / row.best_us
        for row in summary.headroom
        # Confirmation has timed the chosen values again, without the search's luck.
        if row.workload in range(len(workloads))
        and not _is_chosen(row.values, verdict, workloads[row.workload])
        and row.best_us > 0
    }
    if verdict.verdict == "repaired" or not (summary.headroom and verdict.comparisons):
        return verdict
    rows = verdict.comparisons
    gains = [max(1, 1 / row.ratio, own.get(identity(row.workload), 1)) for row in rows]
    weights = [row.workload.weight * (not row.workload.holdout) for row in rows]
    mean = exp(fmean(map(log, gains), weights if any(weights) else None))
    rows = tuple(
        row if row.workload.holdout else replace(row, best_us=row.current_us / gain)
        for row, gain in zip(rows, gains, strict=True)
    )
    return replace(verdict, comparisons=rows, headroom=max(round(mean, 12), verdict.speedup))


def _is_chosen(values: Values, verdict: Verdict, workload: Workload) -> bool:
    return values_at(values, workload.size) == values_at(verdict.chosen, workload.size)


def identity(workload: Workload) -> str:
    """Labels may repeat."""
    return repr((workload.label, workload.soc, workload.fields))
