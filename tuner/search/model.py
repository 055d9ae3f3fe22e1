"""A race's surrogate model of each time, and the acquisition function over it."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tuner.measure.metrics import MetricGuard
from tuner.noise import noise_of
from tuner.records import Planned
from tuner.score import Baseline, Floats
from tuner.search.features import UNIT, FeatureTable
from tuner.search.gaussian_process import (
    MAX_OBSERVED,
    GaussianProcess,
    Indices,
    Observed,
    expected_improvement,
)
from tuner.search.metrics import MetricModel

_GROWTH_BETWEEN_UPDATES = 1.005  # in a long search, one more time changes little elsewhere
_REPEATS_PER_SKIPPED_UPDATE = 1000  # and one more repeat says little of the noise

RULED_OUT = 0.005  # with less chance than this of being inside the guard

_CORRELATION = 0.7  # how far the errors of one candidate's predictions go together
# A prediction that is taken at its word creeps through a space in small, safe steps.
_EXPLORATION, _GUARD_EXPLORATION, _GUARD_WEIGHT = 2.5, 1.5, 0.5
_CAUTION = 0.5  # standard deviations that an incumbent's gain is taken down by
_GUARD_FIRST = 2  # the weight of ruling a candidate out, against sharpening its score
_TINY = 1e-12


class Prediction(NamedTuple):
    """Of log(time / current time), with a row for each candidate and a column a workload."""

    means: Floats
    variances: Floats
    counts: Indices  # of measurements
    metric_chances: Floats  # of its metrics being inside their guards


class Assessment(NamedTuple):
    """What the acquisition function makes of a prediction, with a row for each candidate."""

    prediction: Prediction
    gains: Floats  # the log of the score
    chances: Floats  # of being inside the guard, on each workload
    utilities: Floats  # what it is worth as a finalist


class SurrogateModel:
    """Predicts each candidate's time on each workload from the measurements so far."""

    def __init__(self, cells: FeatureTable, guard: MetricGuard) -> None:
        self.guard, self._metrics = guard, MetricModel(cells, guard)
        self.cells, self._cache = cells, cells.cache
        self._positions = {index: position for position, index in enumerate(cells.workloads)}
        self._process = GaussianProcess(self.cells.columns)
        self.noise = 0.0  # the standard deviation of one log time
        self._measured: dict[int, tuple[float, int]] = {}  # the log time, and how many
        self._repeats: dict[int, list[float]] = {}
        self._owners: dict[int, int] = {}  # of the cells that printed another's plan
        self._read = self._learnt = self._repeated = self._repeats_used = 0

    def of(self, batch: Sequence[Planned]) -> Prediction:
        """Predict a batch of candidates, after taking in any new measurements."""
        table = np.array([self.cells.of(planned) for planned in batch])
        self._update()
        cells, back = np.unique(table, return_inverse=True)
        cells = self._owned(cells)
        points, expected, trends, positions = self.cells.described(cells)
        means, variances, counts = self._as_measured(cells, positions)
        # A time stands as it is, unless it is noisy and the surrogate has seen it.
        seen = np.array([self._observed.get(cell, 0) for cell in cells.tolist()])
        # But it would take the times of one run for independent, and average their noise away.
        smooths = self.noise > 0 and not self.cells.times_all
        if (observe := (counts == seen) & ((counts == 0) | smooths)).any():
            trends = trends[observe]
            rest, variance = self._posterior.predict(
                points[observe], trends @ self._trends.T, (trends**2).sum(axis=1)
            )
            means[observe], variances[observe] = (
                (expected[observe] + rest) * UNIT,
                variance * UNIT**2,
            )
        back = back.reshape(table.shape)
        return Prediction(means[back], variances[back], counts[back], self._metrics.chances(batch))

    def _owned(self, cells: Indices) -> Indices:
        if not self._owners:
            return cells
        return np.array([self._owners.get(cell, cell) for cell in cells.tolist()], dtype=int)

    def _as_measured(self, cells: Indices, positions: Indices) -> tuple[Floats, Floats, Indices]:
        cells = self._owned(cells)
        found = [self._measured.get(cell, (0, 0)) for cell in cells.tolist()]
        logs, counts = np.array(found).reshape(-1, 2).T
        shares = 1 / np.maximum(counts, 1) + 1 / self._current_counts[positions]
        variances = np.where(cells == positions, 0, self.noise**2 * shares)
        return logs - self._current_logs[positions], variances, counts.astype(int)

    def _update(self) -> None:
        history = self._cache.history
        if len(history) == self._read:
            return
        for planned, index in history[self._read :]:
            own = int(self.cells.of(planned)[self._positions[index]])
            if (cell := self.cells.owner(planned, index)) != own:
                self._owners[own] = cell
            times = self._cache.times(planned, index)
            self._measured[cell] = log(self._cache.time(planned, index) or 1), len(times)
            if len(times) > 1:
                self._repeats[cell] = [*map(log, times)]
                self._repeated += 1
            else:
                self._repeats.pop(cell, None)  # they were stale
        if self._repeated > self._repeats_used + self._repeats_used // _REPEATS_PER_SKIPPED_UPDATE:
            noise, steps = noise_of(self._repeats.values())
            self.noise = noise * (1 + 1 / (steps + 1))  # the fewer the steps, the less certain
            self._repeats_used = self._repeated
        self._read = len(history)
        current = [self._measured[position] for position in range(len(self._positions))]
        self._current_logs, self._current_counts = np.array(current).T
        if self._read >= _GROWTH_BETWEEN_UPDATES * self._learnt:
            self._learn()

    def _learn(self) -> None:
        cells = self._training_set()
        points, expected, self._trends, positions = self.cells.described(cells)
        ratios, _, counts = self._as_measured(cells, positions)
        # The error of a workload's current time is in each of that workload's ratios.
        errors = (
            np.diag(1 / counts)
            + (positions[:, None] == positions) / self._current_counts[positions]
        )
        known = errors * (self.noise / UNIT) ** 2 + self._trends @ self._trends.T
        observed = Observed(points, self.cells.scaled(ratios) - expected, known)
        self._posterior = self._process.learn(observed, self._read)
        self._observed = dict(zip(cells.tolist(), counts.tolist(), strict=True))
        self._learnt = self._read

    def _training_set(self) -> Indices:
        """All measured cells, or else the latest, each workload's fastest and a spread of all."""
        # One that printed the current plan has no time of its own. Many such would make every
        # true difference pass for noise.
        every, first = (*self._measured, *self._owners), len(self._positions)
        cells = np.array([c for c in every if self._owners.get(c, c) >= first], dtype=int)
        if len(cells) <= MAX_OBSERVED:
            return cells
        positions = self.cells.described(cells)[3]
        order = np.lexsort((self._as_measured(cells, positions)[0], positions))
        ranks = np.arange(len(cells)) - np.searchsorted(positions[order], positions[order])
        third = MAX_OBSERVED // 3
        fastest = cells[order[np.argsort(ranks, kind="stable")[:third]]]
        return np.unique(np.r_[cells[-third:], fastest, cells[:: len(cells) // third + 1]])


class Acquisition:
    """Rates candidates by their expected improvement, and measurements by what they tell."""

    def __init__(self, model: SurrogateModel, base: Baseline) -> None:
        self.model = model
        self._weights = np.divide(base.weights, sum(base.weights))
        # A little over, so that a time right at its limit is inside it, as in the verdict.
        self._limits = np.log(np.divide(base.limits, base.times)) + 100 * _TINY
        self.incumbent: Planned | None = None
        self._threshold = self._caution = 0.0

    def assess(self, batch: Sequence[Planned]) -> Assessment:
        prediction = self.model.of(batch)
        gains = -(prediction.means * self._weights).sum(axis=1)
        chances = self._chances(prediction, 1)
        sure = gains - _CAUTION * self.spread(prediction.variances)
        utilities = sure - np.abs(sure) * (1 - np.minimum(2 * chances.min(axis=1), 1) ** 2)
        return Assessment(prediction, gains, chances, utilities)

    def set_incumbent(self, batch: Sequence[Planned], assessment: Assessment) -> None:
        """Make the best of these the one to beat, or else the current candidate."""
        best = int(assessment.utilities.argmax())
        self._threshold = max(float(assessment.utilities[best]), 0)
        self.incumbent = batch[best] if self._threshold else None
        self._caution = float(assessment.gains[best]) - self._threshold if self.incumbent else 0

    def expected_improvement(
        self, batch: Sequence[Planned], assessment: Assessment, optimistic: bool
    ) -> Floats:
        """Expected gain over the incumbent. `optimistic` widens the errors, to explore."""
        variances = assessment.prediction.variances
        if self.incumbent:  # what a candidate shares with the incumbent cannot set it apart
            cells = self.model.cells
            variances = variances * (np.array([*map(cells.of, batch)]) != cells.of(self.incumbent))
        margins, spread = assessment.gains - self._threshold, self.spread(variances)
        if not optimistic:
            gains = expected_improvement(margins - self._caution, spread)
            return np.asarray(gains * assessment.chances.min(axis=1))
        chances = self._chances(assessment.prediction, _GUARD_EXPLORATION).min(axis=1)
        return np.asarray(
            expected_improvement(margins, _EXPLORATION * spread) * chances**_GUARD_WEIGHT
        )

    def information(self, assessment: Assessment) -> Floats:
        """What measuring a candidate on each workload tells of its score and guard."""
        variances = assessment.prediction.variances[0]
        learnt = np.sqrt(variances / (variances + self.model.noise**2 + _TINY))
        stake = _GUARD_FIRST * max(assessment.gains[0] - self._threshold, 0.01)
        information = self._weights * np.sqrt(variances) + stake * (1 - assessment.chances[0])
        return np.asarray(learnt * information)

    def spread(self, variances: Floats) -> Floats:
        """The standard deviation of each candidate's gain."""
        apart, together = variances @ self._weights**2, (np.sqrt(variances) @ self._weights) ** 2
        return np.asarray(np.sqrt((1 - _CORRELATION) * apart + _CORRELATION * together))

    def _chances(self, prediction: Prediction, exploration: float) -> Floats:
        deviations = exploration * np.sqrt(prediction.variances) + _TINY
        of_times = ndtr((self._limits - prediction.means) / deviations)
        return np.asarray(of_times * prediction.metric_chances)
