"""Model uncertainty: assess a modelled change under every plausible calibration."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from tuner.cost.calibration import Calibrated
from tuner.cost.model import stacked, times_us
from tuner.cost.terms import Terms
from tuner.records import Work
from tuner.score import Floats, guard_limits, meets_min_gain
from tuner.verdict.model import ModelUncertainty

Soc = str | None
TermTable = Mapping[Soc, Floats]
"""For each SoC, a row for each calibration and a column for each term."""

_WIDE = 4  # a range with ends further apart than this is that of an unmeasured term
_DIGITS = 12  # so that the last bits of a sum decide nothing


class WorkloadChange(NamedTuple):
    """A workload's work before the first tuning, now, and with the candidate."""

    soc: Soc
    weight: float
    first: Work
    now: Work
    new: Work
    lone_tile: bool = False  # under the new plan

    def without_idle_buffers(self) -> "WorkloadChange":
        """The model credits a second buffer also where a core has no second tile to put in it."""
        share = self.now.single_buffered_bytes / max(self.now.core_bytes, 1)
        single = max(self.new.single_buffered_bytes, round(share * self.new.core_bytes))
        new = self.new._replace(single_buffered_bytes=single)
        return self._replace(new=new) if self.lone_tile else self


class Robustness(NamedTuple):
    """How a change fares over all the plausible calibrations."""

    speedup: float  # on the calibration in use
    interval: tuple[float, float]
    intervals: list[tuple[float, float]]  # each workload's
    broken: list[int]  # the workloads that break the guard on some calibration, the worst first
    robust: bool  # whether the gain and the guard hold on every one
    uncertainty: ModelUncertainty


class _Outcomes(NamedTuple):
    speedups: Floats  # by calibration
    ratios: Floats  # by workload and calibration
    excess: Floats  # likewise: above 1, the guard is broken


class PlausibleModels:
    """Times a change on every plausible calibration.

    Each fit is taken as it is, and with the unmeasured terms at every combination of their ranges'
    ends. With several SoCs, fits of one name go together.
    """

    def __init__(self, models: Mapping[Soc, Calibrated], min_gain: float, max_slowdown: float):
        self._models, self._min_gain, self._max_slowdown = models, min_gain, max_slowdown
        names = [*dict.fromkeys(name for model in models.values() for name in model.fit.plausible)]
        self._fits: TermTable = {
            soc: np.array([terms, *(Terms(**fit.plausible.get(n, fit.terms)) for n in names)])
            for soc, (_, terms, fit, _) in models.items()
        }
        self._ranged = [*dict.fromkeys(t for model in models.values() for t in model.fit.ranges)]

    def assess(self, changes: Sequence[WorkloadChange]) -> Robustness:
        table = self._table(changes)
        speedups, ratios, excess = self._outcomes(changes, table)
        worst = excess.max(axis=1)
        broken = [int(n) for n in np.argsort(-worst, kind="stable") if worst[n] > 1]
        least = float(speedups.min())
        if (real := [change.without_idle_buffers() for change in changes]) != [*changes]:
            least = min(least, float(self._outcomes(real, table).speedups.min()))
        gains = meets_min_gain(least, self._min_gain)

        # Blame the one term that, moved alone to its value in the worst calibration, does most.
        column = int(excess[broken[0]].argmax() if broken else speedups.argmin())
        alone = self._outcomes(
            changes, {soc: _one_by_one(t[0], t[column]) for soc, t in table.items()}
        )
        harm = alone.excess[broken[0]] - excess[broken[0], 0] if broken else speedups[0] - alone[0]
        term = Terms._fields[int(harm.argmax())] if harm.max() > 0 else None
        ranges = (model.fit.ranges.get(term or "", (1, 1)) for model in self._models.values())
        return Robustness(
            speedup=float(speedups[0]),
            interval=(least, float(speedups.max())),
            intervals=[(1 / float(row.max()), 1 / float(row.min())) for row in ratios],
            broken=broken,
            robust=gains and not broken,
            uncertainty=ModelUncertainty(
                plausible=len(speedups),
                worst_ratio=float(ratios.max()),
                hangs_on=term,
                unmeasured=any(high > _WIDE * low for low, high in ranges),
            ),
        )

    def _table(self, changes: Sequence[WorkloadChange]) -> TermTable:
        """The calibration in use comes first. A term that no workload pays for needs no rows."""
        probe = {soc: np.tile(t[0], (1 + len(self._ranged), 1)) for soc, t in self._fits.items()}
        for rows in probe.values():
            for row, term in enumerate(self._ranged, start=1):
                rows[row, Terms._fields.index(term)] *= 2
        times = self._times(changes, probe)
        moved = (times[..., 1:] != times[..., :1]).any(axis=(0, 1))
        paid = [term for term, matters in zip(self._ranged, moved, strict=True) if matters]

        table = {}
        for soc, fits in self._fits.items():
            ranges, blocks = self._models[soc].fit.ranges, [fits]
            for ends in product((0, 1), repeat=len(paid)) if paid else ():
                blocks.append(block := fits.copy())
                for term, end in zip(paid, ends, strict=True):
                    if term in ranges:
                        block[:, Terms._fields.index(term)] = ranges[term][end]
            table[soc] = np.concatenate(blocks)
        return table

    def _outcomes(self, changes: Sequence[WorkloadChange], table: TermTable) -> _Outcomes:
        first, now, new = self._times(changes, table)
        limits = guard_limits(now, first, self._max_slowdown)
        weights = np.array([change.weight for change in changes], dtype=float)
        speedups = np.exp(-weights @ np.log(new / now) / weights.sum())
        return _Outcomes(speedups.round(_DIGITS), new / now, (new / limits).round(_DIGITS))

    def _times(self, changes: Sequence[WorkloadChange], table: TermTable) -> Floats:
        """Times indexed by side (first, now, new), workload and calibration."""
        times = np.empty((3, len(changes), len(next(iter(table.values())))))
        for soc, rows in table.items():
            if own := [n for n, change in enumerate(changes) if change.soc == soc]:
                works = [work for n in own for work in changes[n][2:5]]
                rows_by_work = {work: n for n, work in enumerate(dict.fromkeys(works))}
                terms = Terms(*rows.T[:, :, None])
                distinct = times_us(stacked([*rows_by_work]), self._models[soc].chip, terms).T
                by_work = distinct[[rows_by_work[work] for work in works]]
                times[:, own] = by_work.reshape(len(own), 3, -1).swapaxes(0, 1)
        return times


def _one_by_one(usual: Floats, other: Floats) -> Floats:
    return np.where(np.eye(len(usual), dtype=bool), other, usual)
