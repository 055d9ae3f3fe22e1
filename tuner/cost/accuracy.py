"""How well predictions match their timings: in time, and in the pick that they lead to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from tuner.cost.model import time_us
from tuner.cost.terms import Terms, Values
from tuner.cost.timed import Kind, Timed
from tuner.records import L2State

GOOD_PICK = 0.05


class Predicted(NamedTuple):
    timed: Timed
    modelled_us: float


@dataclass(frozen=True)
class Errors:
    """Quantiles of the relative error, `abs(modelled / measured - 1)`."""

    timings: int
    median: float
    p90: float
    worst: float


@dataclass(frozen=True)
class Picks:
    """How much is lost, against a sweep's best point, by picking the one modelled as fastest."""

    sweeps: int
    within_5_percent: int
    worst_loss: float
    mean_loss: float
    losses: Mapping[str, float]


@dataclass(frozen=True)
class Accuracy:
    errors: Mapping[Kind, Errors]
    picks: Picks | None


@dataclass(frozen=True)
class CalibrationReport:
    """The files that calibrating wrote, and how accurate the calibration is."""

    files: tuple[Path, ...]
    plot: Path
    timings: int
    projects: tuple[str, ...]
    cores: tuple[int, ...]
    afresh: bool  # whether it owes nothing to the shipped calibration
    held_out: Accuracy
    given_other_sizes: Accuracy
    fitted: Mapping[str, Accuracy]  # kernels' own terms, on the timings that they were fitted to
    l2: L2State | None = None


def predicted(timings: Iterable[Timed], values: Values) -> list[Predicted]:
    terms = Terms(**values)
    return [Predicted(timed, time_us(timed.work, timed.chip, terms)) for timed in timings]


def accuracy_of(predictions: Sequence[Predicted]) -> Accuracy:
    errors = {}
    for kind in get_args(Kind):
        own = [abs(us / timed.time_us - 1) for timed, us in predictions if timed.kind == kind]
        if own:
            errors[kind] = Errors(len(own), *np.quantile(own, [0.5, 0.9, 1]).tolist())
    return Accuracy(errors, _picks(predictions))


def _picks(predictions: Sequence[Predicted]) -> Picks | None:
    sweeps: dict[str, list[tuple[float, float]]] = {}
    for timed, modelled_us in predictions:
        if timed.sweep is not None:
            sweeps.setdefault(timed.sweep, []).append((modelled_us, timed.time_us))
    losses = {name: _loss(points) for name, points in sweeps.items() if len(points) > 1}
    if not losses:
        return None
    good = sum(loss <= GOOD_PICK for loss in losses.values())
    mean = sum(losses.values()) / len(losses)
    return Picks(len(losses), good, max(losses.values()), mean, losses)


def _loss(points: Sequence[tuple[float, float]]) -> float:
    """The loss of the model's pick. Among points that the model ties, the worst is taken."""
    least, best = map(min, zip(*points, strict=True))
    return float(max(measured for us, measured in points if us <= least * (1 + 1e-9)) / best - 1)
