"""Constants, plans and workloads as the surrogate's features, and their table.

A cell of the table is what one measurement tells about: a workload with one plan or, where plans
are not shared, with one candidate.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from math import asinh, log, log1p
from typing import Any

import numpy as np

from tuner.backends.model import model_key
from tuner.measure.cache import TimingCache
from tuner.measure.problem import Problem
from tuner.records import Candidate, Planned, Work, Workload
from tuner.score import Floats
from tuner.search.encoding import ConstantFeatures
from tuner.search.gaussian_process import Columns, Indices

# First guesses of how far a column's whole range sets two points apart.
_DOUBLED_FIELD, _CHANGED_FIELD = 0.15, 0.03
_TENFOLD_TIME, _OTHER_KIND, _OTHER_WORKLOAD = 0.4, 0.1, 0.2

UNIT = 0.1  # of log time: the size of difference that the surrogate first expects
_SOFT = 0.3  # this far beyond the guard, a slower time starts to count for less

# A difference on the cost model counts for this share, give or take that. The times can overrule
# it, down to reading the model backwards.
_MODEL_WEIGHT_MEAN, _MODEL_WEIGHT_SPREAD = 0.2, 0.3
_MODELLED_WEIGHT = 0.1
_COUNT_SHARE = 0.3  # of a time, what one count of the work or the plan may account for


WORKLOAD_COLUMNS = Columns(
    np.array([_TENFOLD_TIME, _TENFOLD_TIME, _OTHER_KIND, _OTHER_WORKLOAD]),
    np.array([True, True, False, False]),
)


class FeatureTable:
    """The features of each cell, a row each. The current candidate's rows come first."""

    def __init__(self, problem: Problem, cache: TimingCache) -> None:
        space, workloads, current = problem.space, problem.searched_workloads, problem.current
        self._models, self._plans = problem.models, problem.plans
        self._space, self.cache, self.workloads, self.current = space, cache, workloads, current
        self.times_all = problem.backend.times_all
        self._knee = _SOFT + log1p(space.max_slowdown)
        self._times = np.array([cache.time(current, index) for index in workloads], dtype=float)
        self._workload_points = workload_points(
            [space.workloads[i] for i in workloads], self._times
        )
        self._width = max(map(len, current.plans)) if current.plans else 0
        by_plan = cache.by_plan and self._width
        self._features = (
            PlanFeatures(self._width) if by_plan else ConstantFeatures(space.constants)
        )
        own = self._features.columns
        self.columns = Columns(
            np.r_[_MODELLED_WEIGHT, own.weights, WORKLOAD_COLUMNS.weights],
            np.r_[True, own.ordered, WORKLOAD_COLUMNS.ordered],
            np.repeat([True, False], [1 + len(own.weights), len(WORKLOAD_COLUMNS.weights)]),
        )

        self._counts_now = self._counts(current, range(len(workloads)))
        # No count can cost more than the whole of the time that has the most of it.
        densest = np.abs(self._counts_now[:, 1:] / self._times[:, None]).max(axis=0)
        self._priced = densest > 0
        self._prices = _COUNT_SHARE / densest[self._priced]

        self._numbers: dict[Hashable, int] = {}
        self._of: dict[Candidate, Indices] = {}
        self._rows = np.empty((0, len(self.columns.weights) + 3 + len(self._prices)))
        self.of(current)

    def of(self, planned: Planned) -> Indices:
        """A candidate's cell for each workload."""
        if (cells := self._of.get(planned.candidate)) is None:
            keys = [self.cache.key(planned, index) for index in self.workloads]
            if new := [position for position, key in enumerate(keys) if key not in self._numbers]:
                self._append(self._describe(planned, new), [keys[position] for position in new])
            cells = self._of[planned.candidate] = np.array([self._numbers[key] for key in keys])
        return cells

    def owner(self, planned: Planned, workload: int) -> int:
        """The cell that stands for a measured one: the first that printed its plan."""
        return self._numbers[self.cache.owner(planned, workload)]

    def described(self, cells: Indices) -> tuple[Floats, Floats, Floats, Indices]:
        """The cells' points, prior means, trends, and workloads' positions.

        A value is also expected to hold some multiple of each trend, the same in every cell.
        """
        rows, width = self._rows[cells], len(self.columns.weights)
        return rows[:, :width], rows[:, width], rows[:, width + 1 : -1], rows[:, -1].astype(int)

    def scaled(self, ratios: Floats) -> Floats:
        """Log ratios as values. Far outside the guard, their size would only drown the rest."""
        beyond = self._knee * (1 + np.log(np.maximum(ratios / self._knee, 1)))
        return np.asarray(np.minimum(ratios, beyond) / UNIT)

    def _describe(self, planned: Planned, positions: Sequence[int]) -> Floats:
        features, current = self._features, self.current
        if isinstance(features, PlanFeatures):
            assert planned.plans and current.plans
            indices = [self.workloads[position] for position in positions]
            own = [features.point(planned.plans[i], current.plans[i]) for i in indices]
        else:
            there, here = features.points([planned.candidate, current.candidate])
            own = [there - here] * len(positions)

        counts, now = self._counts(planned, positions), self._counts_now[positions]
        known = (counts[:, 0] > 0) & (now[:, 0] > 0)
        modelled = self.scaled(
            np.log(np.where(known, counts[:, 0], 1) / np.where(known, now[:, 0], 1))
        )
        costs = (
            (counts - now)[:, 1:][:, self._priced] * self._prices / self._times[positions, None]
        )
        trends = np.sign(costs) * self.scaled(np.abs(costs))
        point = modelled, np.array(own), self._workload_points[positions]
        return np.column_stack(
            [
                *point,
                _MODEL_WEIGHT_MEAN * modelled,
                _MODEL_WEIGHT_SPREAD * modelled,
                trends,
                positions,
            ]
        )

    def _counts(self, planned: Planned, positions: Sequence[int]) -> Floats:
        """The modelled time, the work and the plan's numbers. What cannot be had is 0."""
        work = len(Work._fields)
        counts = np.zeros((len(positions), 1 + work + self._width))
        if planned.plans is None:
            return counts
        indices = [self.workloads[position] for position in positions]
        works = self._plans.works(planned.candidate, indices)
        for row, index, done in zip(counts, indices, works, strict=True):
            with suppress(OverflowError):  # a hint is never worth a failure
                plan = [n if isinstance(n, int | float) else 0 for n in planned.plans[index]]
                row[1 + work : 1 + work + len(plan)] = plan[: self._width]
                row[1 : 1 + work] = done or 0
                key = model_key(self._models, self._space.workloads[index])
                if done and (model := self._models.get(key)):
                    row[0] = model.time_us(done)
        return np.nan_to_num(counts, posinf=0, neginf=0)

    def _append(self, rows: Floats, keys: Sequence[Hashable]) -> None:
        start, end = len(self._numbers), len(self._numbers) + len(keys)
        if end > len(self._rows):
            self._rows = np.resize(self._rows, (2 * end, self._rows.shape[1]))
        self._rows[start:end] = rows
        self._numbers.update(zip(keys, range(start, end), strict=True))


class PlanFeatures:
    """Encodes a plan by its change from the current one, which is alike across workloads."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._labels: dict[Hashable, int] = {}
        self.columns = Columns(
            np.repeat([_DOUBLED_FIELD, _CHANGED_FIELD], width), np.repeat([True, False], width)
        )

    def point(self, plan: Sequence[Any], current: Sequence[Any]) -> Floats:
        doublings, labels = np.zeros((2, self._width))
        for position, (new, old) in enumerate(zip(plan, current, strict=False)):
            if new == old:
                continue
            if isinstance(new, int | float) and isinstance(old, int | float):
                doublings[position] = labels[position] = (asinh(new) - asinh(old)) / log(2)
            else:
                labels[position] = self._labels.setdefault(new, len(self._labels) + 1)
        return np.asarray(np.nan_to_num([*doublings, *labels], posinf=0, neginf=0))


def workload_points(workloads: Sequence[Workload], times: Floats) -> Floats:
    """Encode each workload by its time, size, kind and identity."""
    kinds: dict[Hashable, int] = {}
    rows = []
    for number, (workload, time) in enumerate(zip(workloads, times, strict=True)):
        kind = (workload.soc, *(v for v in workload.fields.values() if isinstance(v, str | bool)))
        size = np.log10(1 + (workload.size or 0))
        rows.append([np.log10(time), size, kinds.setdefault(kind, len(kinds)), number])
    return np.array(rows, dtype=float)
