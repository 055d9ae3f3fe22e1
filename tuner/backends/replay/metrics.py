"""The figures that a table's rows give for a space's metrics."""

from collections.abc import Sequence
from math import isfinite
from statistics import median

from tuner.backends.replay.recording import Recording
from tuner.errors import InputError
from tuner.records import Failure, Metric


class MetricColumns:
    def __init__(self, metrics: Sequence[Metric], recording: Recording) -> None:
        self._table = table = recording.figures_table() if metrics else recording.table
        found = table.find(metric.name for metric in metrics)
        for metric in metrics:
            if metric.name not in found:
                raise InputError(
                    f"{table.file}: no column names the metric {metric.name}; "
                    f"its columns: {', '.join(table.names) or 'only samples'}"
                )
        self.columns = {*found.values()} if table is recording.table else set()
        self._numbers = {name: table.with_mark_of(n).numbers(n) for name, n in found.items()}

    def __bool__(self) -> bool:
        return bool(self._numbers)

    def of(self, rows: Sequence[int]) -> dict[str, float] | Failure:
        """Each metric's median over rows that share a key. What has none cannot be guarded."""
        figures = {}
        for name, numbers in self._numbers.items():
            if not (known := [numbers[row] for row in rows if isfinite(numbers[row])]):
                return Failure("bad_time", f"{self._table.where(rows[0])}: it has no {name}")
            figures[name] = median(known)
        return figures
