"""Describe cells for the surrogate. A cell is what one measurement tells about: a workload with
one plan or, where plans are not shared, with one candidate."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from math import log1p

import numpy as np

from tuner.cost.calibration import Calibrated
from tuner.cost.model import time_us
from tuner.errors import InputError
from tuner.records import Candidate, Planned, Work
from tuner.search.features import (
    WORKLOAD_COLUMNS,
    ConstantFeatures,
    PlanFeatures,
    workload_points,
)
from tuner.search.memo import Memo
from tuner.search.surrogate import Columns, Floats, Indices
from tuner.space.space import Space

UNIT = 0.1  # of log time: the size of difference that the surrogate first expects
_SOFT = 0.3  # this far beyond the guard, a slower time starts to count for less

# A difference on the cost model counts for this share, give or take that. The times can overrule
# it, down to reading the model backwards.
_TRUST, _DOUBT = 0.2, 0.3
_MODELLED_WEIGHT = 0.1
_COUNT_SHARE = 0.3  # of a time, what one count of the work or the plan may account for


class Cells:
    """The current candidate's come first, in the order of `workloads`. Its times are known."""

    def __init__(
        self,
        space: Space,
        memo: Memo,
        workloads: Sequence[int],
        current: Planned,
        models: Mapping[str | None, Calibrated],
    ) -> None:
        self._models = models
        self._space, self.memo, self.workloads, self.current = space, memo, workloads, current
        self._knee = _SOFT + log1p(space.max_slowdown)
        self._times = np.array([memo.time(current, index) for index in workloads], dtype=float)
        self._places = workload_points([space.workloads[i] for i in workloads], self._times)
        self._width = max(map(len, current.plans)) if current.plans else 0
        by_plan = memo.by_plan and self._width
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
            keys = [self.memo.key(planned, index) for index in self.workloads]
            if new := [place for place, key in enumerate(keys) if key not in self._numbers]:
                self._append(self._describe(planned, new), [keys[place] for place in new])
            cells = self._of[planned.candidate] = np.array([self._numbers[key] for key in keys])
        return cells

    def owner(self, planned: Planned, workload: int) -> int:
        """The cell that stands for a measured one: the first that printed its plan."""
        return self._numbers[self.memo.owner(planned, workload)]

    def described(self, cells: Indices) -> tuple[Floats, Floats, Floats, Indices]:
        """Their points; the values expected there; their trends; and their workloads' places.

        A value is also expected to hold some multiple of each trend, the same in every cell.
        """
        rows, width = self._rows[cells], len(self.columns.weights)
        return rows[:, :width], rows[:, width], rows[:, width + 1 : -1], rows[:, -1].astype(int)

    def scaled(self, ratios: Floats) -> Floats:
        """Log ratios as values. Far outside the guard, their size would only drown the rest."""
        beyond = self._knee * (1 + np.log(np.maximum(ratios / self._knee, 1)))
        return np.asarray(np.minimum(ratios, beyond) / UNIT)

    def _describe(self, planned: Planned, places: Sequence[int]) -> Floats:
        features, current = self._features, self.current
        if isinstance(features, PlanFeatures):
            assert planned.plans and current.plans
            indices = [self.workloads[place] for place in places]
            own = [features.point(planned.plans[i], current.plans[i]) for i in indices]
        else:
            there, here = features.points(np.array([planned.candidate, current.candidate]))
            own = [there - here] * len(places)

        counts, now = self._counts(planned, places), self._counts_now[places]
        known = (counts[:, 0] > 0) & (now[:, 0] > 0)
        modelled = self.scaled(
            np.log(np.where(known, counts[:, 0], 1) / np.where(known, now[:, 0], 1))
        )
        costs = (counts - now)[:, 1:][:, self._priced] * self._prices / self._times[places, None]
        trends = np.sign(costs) * self.scaled(np.abs(costs))
        point = modelled, np.array(own), self._places[places]
        return np.column_stack([*point, _TRUST * modelled, _DOUBT * modelled, trends, places])

    def _counts(self, planned: Planned, places: Sequence[int]) -> Floats:
        """The modelled time, the work and the plan's numbers. What cannot be had is 0."""
        work = len(Work._fields)
        counts = np.zeros((len(places), 1 + work + self._width))
        if planned.plans is None:
            return counts
        variant = self._space.variant(planned.candidate)
        for row, place in zip(counts, places, strict=True):
            workload = self._space.workloads[index := self.workloads[place]]
            with suppress(InputError, OverflowError):  # a hint is never worth a failure
                plan = [n if isinstance(n, int | float) else 0 for n in planned.plans[index]]
                row[1 + work : 1 + work + len(plan)] = plan[: self._width]
                row[1 : 1 + work] = done = variant.work(
                    variant.tile(workload.fields, workload.platform)
                )
                if model := self._models.get(workload.soc):
                    row[0] = time_us(done, model.chip, model.terms)
        return np.nan_to_num(counts, posinf=0, neginf=0)

    def _append(self, rows: Floats, keys: Sequence[Hashable]) -> None:
        start, end = len(self._numbers), len(self._numbers) + len(keys)
        if end > len(self._rows):
            self._rows = np.resize(self._rows, (2 * end, self._rows.shape[1]))
        self._rows[start:end] = rows
        self._numbers.update(zip(keys, range(start, end), strict=True))
