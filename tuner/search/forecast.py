"""What the times so far say of any candidate on each workload, measured or not."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from tuner.noise import noise_of
from tuner.records import Planned
from tuner.search.cells import UNIT, Cells
from tuner.search.surrogate import MAX_OBSERVED, Floats, Indices, Observed, Surrogate

_GROWTH_BETWEEN_LESSONS = 1.005  # in a long search, one more time changes little elsewhere
_REPEATS_FOR_EACH_UNHEARD = 1000  # and one more repeat says little of the noise


class Outlook(NamedTuple):
    """Of log(time / current time), with a row for each candidate and a column a workload."""

    means: Floats
    variances: Floats
    counts: Indices  # of measurements


class Forecast:
    def __init__(self, cells: Cells) -> None:
        self.cells, self._memo = cells, cells.memo
        self._places = {index: place for place, index in enumerate(cells.workloads)}
        self._surrogate = Surrogate(self.cells.columns)
        self.noise = 0.0  # the standard deviation of one log time
        self._measured: dict[int, tuple[float, int]] = {}  # the log time, and how many
        self._repeats: dict[int, list[float]] = {}
        self._owners: dict[int, int] = {}  # of the cells that printed another's plan
        self._read = self._learnt = self._repeated = self._heard = 0

    def of(self, batch: Sequence[Planned]) -> Outlook:
        table = np.array([self.cells.of(planned) for planned in batch])
        self._catch_up()
        cells, back = np.unique(table, return_inverse=True)
        cells = self._owned(cells)
        points, expected, trends, places = self.cells.described(cells)
        means, variances, counts = self._as_measured(cells, places)
        # A time stands as it is, unless it is noisy and the surrogate has seen it.
        seen = np.array([self._observed.get(cell, 0) for cell in cells.tolist()])
        if (told := (counts == seen) & ((counts == 0) | (self.noise > 0))).any():
            trends = trends[told]
            rest, doubt = self._posterior.predict(
                points[told], trends @ self._trends.T, (trends**2).sum(axis=1)
            )
            means[told], variances[told] = (expected[told] + rest) * UNIT, doubt * UNIT**2
        back = back.reshape(table.shape)
        return Outlook(means[back], variances[back], counts[back])

    def _owned(self, cells: Indices) -> Indices:
        if not self._owners:
            return cells
        return np.array([self._owners.get(cell, cell) for cell in cells.tolist()], dtype=int)

    def _as_measured(self, cells: Indices, places: Indices) -> tuple[Floats, Floats, Indices]:
        cells = self._owned(cells)
        found = [self._measured.get(cell, (0, 0)) for cell in cells.tolist()]
        logs, counts = np.array(found).reshape(-1, 2).T
        shares = 1 / np.maximum(counts, 1) + 1 / self._current_counts[places]
        variances = np.where(cells == places, 0, self.noise**2 * shares)
        return logs - self._current_logs[places], variances, counts.astype(int)

    def _catch_up(self) -> None:
        history = self._memo.history
        if len(history) == self._read:
            return
        for planned, index in history[self._read :]:
            own = int(self.cells.of(planned)[self._places[index]])
            if (cell := self.cells.owner(planned, index)) != own:
                self._owners[own] = cell
            times = self._memo.times(planned, index)
            self._measured[cell] = log(self._memo.time(planned, index) or 1), len(times)
            if len(times) > 1:
                self._repeats[cell] = [*map(log, times)]
                self._repeated += 1
        if self._repeated > self._heard + self._heard // _REPEATS_FOR_EACH_UNHEARD:
            noise, steps = noise_of(self._repeats.values())
            self.noise = noise * (1 + 1 / (steps + 1))  # the fewer the steps, the more doubt
            self._heard = self._repeated
        self._read = len(history)
        current = [self._measured[place] for place in range(len(self._places))]
        self._current_logs, self._current_counts = np.array(current).T
        if self._read >= _GROWTH_BETWEEN_LESSONS * self._learnt:
            self._learn()

    def _learn(self) -> None:
        cells = self._telling()
        points, expected, self._trends, places = self.cells.described(cells)
        ratios, _, counts = self._as_measured(cells, places)
        # The error of a workload's current time is in each of that workload's ratios.
        errors = np.diag(1 / counts) + (places[:, None] == places) / self._current_counts[places]
        known = errors * (self.noise / UNIT) ** 2 + self._trends @ self._trends.T
        observed = Observed(points, self.cells.scaled(ratios) - expected, known)
        self._posterior = self._surrogate.learn(observed, self._read)
        self._observed = dict(zip(cells.tolist(), counts.tolist(), strict=True))
        self._learnt = self._read

    def _telling(self) -> Indices:
        """All measured cells, or else the latest, each workload's fastest and a spread of all."""
        # One that printed the current plan has no time of its own. Many such would make every
        # true difference pass for noise.
        every, first = (*self._measured, *self._owners), len(self._places)
        cells = np.array([c for c in every if self._owners.get(c, c) >= first], dtype=int)
        if len(cells) <= MAX_OBSERVED:
            return cells
        places = self.cells.described(cells)[3]
        order = np.lexsort((self._as_measured(cells, places)[0], places))
        ranks = np.arange(len(cells)) - np.searchsorted(places[order], places[order])
        third = MAX_OBSERVED // 3
        fastest = cells[order[np.argsort(ranks, kind="stable")[:third]]]
        return np.unique(np.r_[cells[-third:], fastest, cells[:: len(cells) // third + 1]])
