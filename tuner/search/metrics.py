"""A race's model of which candidates keep their metrics inside the guard."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from tuner.measure.metrics import MetricGuard
from tuner.records import Planned
from tuner.score import Floats
from tuner.search.features import UNIT, FeatureTable
from tuner.search.gaussian_process import (
    MAX_OBSERVED,
    GaussianProcess,
    Indices,
    Observed,
)

_DOUBT = 1.5  # widens a prediction's error, so that the guard's edge is still explored
_MIN_CHANCE = 1e-9  # only a measurement rules a candidate out


class MetricModel:
    """Predicts each cell's worst loss beyond a metric's limit, from those measured so far."""

    def __init__(self, cells: FeatureTable, guard: MetricGuard) -> None:
        self._cells, self._guard, self._cache = cells, guard, cells.cache
        self._positions = {index: position for position, index in enumerate(cells.workloads)}
        self._process = GaussianProcess(cells.columns)
        self._excesses: dict[int, float] = {}  # by cell
        self._read = 0
        self._reported = [
            position
            for index, position in self._positions.items()
            if guard.excess(cells.current, [index]) is not None
        ]
        # An op's own metrics are known before any measurement.
        self._all_planned = not any(map(guard.is_measured, cells.workloads))

    def chances(self, batch: Sequence[Planned]) -> Floats:
        """Of being inside the guard, with a row for each candidate and a column a workload."""
        chances = np.ones((len(batch), len(self._positions)))
        if not self._reported:
            return chances
        table = np.array([self._cells.of(planned) for planned in batch])[:, self._reported]
        self._update(batch, table)
        cells, back = np.unique(table, return_inverse=True)
        known = np.array([self._excesses.get(cell, np.nan) for cell in cells.tolist()])
        inside = (known <= 0).astype(float)
        if (unknown := np.isnan(known)).any():
            inside[unknown] = self._predicted(cells[unknown])
        chances[:, self._reported] = inside[back.reshape(table.shape)]
        return chances

    def _update(self, batch: Sequence[Planned], table: Indices) -> None:
        if self._all_planned:
            for planned, row in zip(batch, table.tolist(), strict=True):
                for position, cell in zip(self._reported, row, strict=True):
                    if cell not in self._excesses:
                        self._note(planned, self._cells.workloads[position])
        elif len(history := self._cache.history) > self._read:
            for planned, index in history[self._read :]:
                self._note(planned, index)
            self._read = len(history)
            self._learn()

    def _note(self, planned: Planned, workload: int) -> None:
        if (excess := self._guard.excess(planned, [workload])) is not None:
            self._excesses[int(self._cells.of(planned)[self._positions[workload]])] = excess

    def _learn(self) -> None:
        current = self._cells.of(self._cells.current)[self._reported].tolist()
        self._prior = max(self._excesses[cell] for cell in current)
        others = [cell for cell in self._excesses if cell >= len(self._positions)]
        cells = np.array(others[-MAX_OBSERVED:], dtype=int)
        values = self._scaled(np.array([self._excesses[cell] for cell in cells.tolist()]))
        observed = Observed(self._cells.described(cells)[0], values, np.zeros((len(cells),) * 2))
        self._posterior = self._process.learn(observed, self._read)
        self._has_moved = bool(values.any())

    def _predicted(self, cells: Indices) -> Floats:
        if self._all_planned or not self._has_moved:  # most constants leave a metric as it is
            return np.ones(len(cells))
        means, variances = self._posterior.predict(self._cells.described(cells)[0])
        margins = self._scaled(np.zeros(1)) - means
        return np.maximum(ndtr(margins / (_DOUBT * np.sqrt(variances) + 1e-12)), _MIN_CHANCE)

    def _scaled(self, excesses: Floats) -> Floats:
        """From the current candidate's. A huge loss would only drown the rest."""
        return np.asarray(np.arcsinh((excesses - self._prior) / UNIT))
