"""What a reader finds in a run's output, and the timing that a case's rows come to."""

from collections.abc import Mapping, Sequence
from math import inf, isfinite, nan
from statistics import mean
from typing import NamedTuple

import numpy as np

from tuner.records import Failure, FailureKind, Metric, Timing

MAX_ROWS = 100_000
_MAX_TEXT = 2**20
_MAX_SAMPLES = 32
_UNLIKE = 1.5  # figures so many times apart are no repeats


class Unusable(Exception):
    """The output gives no timing."""

    def __init__(self, cause: str, kind: FailureKind = "bad_time") -> None:
        self.failure = Failure(kind, cause)


class Row(NamedTuple):
    """Rows with one name are of one case. One with no name speaks for every case."""

    name: str | None = None
    times_us: Sequence[float] = ()
    values: Mapping[str, Sequence[object]] = {}  # `check`, `plan` and metrics, as printed
    tick_us: float = 0
    failure: Failure | None = None
    skipped: bool = False  # whether the program chose not to time the case, which is its failure
    alias: str | None = None  # another name, which other cases may share


def timing_of(rows: Sequence[Row], metrics: Sequence[Metric], condensed: bool) -> Timing:
    """A tool repeats a case as often as it likes, so its rows are `condensed`."""
    if failure := next((row.failure for row in rows if row.failure), None):
        raise Unusable(failure.cause, failure.kind)
    samples = [time for row in rows for time in row.times_us]
    if impossible := [time for time in samples if not 0 < time < inf]:
        raise Unusable(f"{impossible[0]} is not a positive, finite time")
    texts = ([*map(str, _values(rows, key))] for key in ("check", "plan"))
    check, plan = ("\n".join(dict.fromkeys(t) if condensed else t) or None for t in texts)
    if len(check or "") + len(plan or "") > _MAX_TEXT:
        raise Unusable("its check and its plan are over 1 MiB", "flood")
    own = [row for row in rows if row.name is not None]
    figures = {
        metric.name: [_finite(metric.name, value) for value in values]
        for metric in metrics
        if (values := _values(own, metric.name) or _values(rows, metric.name))
    }
    return Timing(
        tuple(_batch_means(samples) if condensed else samples),
        check,
        plan,
        warning=next(filter(None, map(_unlike, figures, figures.values())), None),
        # Several figures may be of several cases, and a median would hide a loss in one.
        metrics={name: mean(values) for name, values in figures.items()},
        tick_us=min((row.tick_us for row in rows if row.times_us), default=0),
    )


def _unlike(name: str, figures: Sequence[float]) -> str | None:
    if max(map(abs, figures)) <= _UNLIKE * min(map(abs, figures)):
        return None
    return (
        f"a run gives unlike figures for {name}, and only their mean is guarded; make each case "
        "a workload, or each figure a metric"
    )


def _values(rows: Sequence[Row], key: str) -> list[object]:
    return [value for row in rows for value in row.values.get(key, ())]


def _finite(name: str, value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = nan
    if not isfinite(number):
        raise Unusable(f"{name}={value!s:.40} is not a finite number")
    return number


def _batch_means(samples: Sequence[float]) -> Sequence[float]:
    """Unlike a choice among the samples, these keep what rare slow rounds cost."""
    if len(samples) <= _MAX_SAMPLES:
        return samples
    return [float(batch.mean()) for batch in np.array_split(np.array(samples), _MAX_SAMPLES)]
