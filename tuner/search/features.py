"""Constants, plans and workloads as the surrogate's columns."""

from collections.abc import Callable, Hashable, Sequence
from math import asinh, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.records import Workload
from tuner.search.surrogate import Columns, Floats
from tuner.space.space import Constant

Integers = NDArray[np.int64]
_Column = tuple[float, bool, Callable[[Integers], Any]]  # its weight, whether ordered, its values

# First guesses of how far a column's whole range sets two points apart.
_POSITION, _SWITCH, _DIFFERS, _ALIGNMENT = 0.5, 0.3, 0.15, 0.1
_DOUBLED_FIELD, _CHANGED_FIELD = 0.15, 0.03
_TENFOLD_TIME, _OTHER_KIND, _OTHER_WORKLOAD = 0.4, 0.1, 0.2
_MAX_INSPECTED = 4096
_WIDE = 64  # a range with more values may matter on a log scale


class ConstantFeatures:
    def __init__(self, constants: Sequence[Constant]) -> None:
        self._columns = [
            (place, column) for place, each in enumerate(constants) for column in _columns(each)
        ]
        self.columns = Columns(
            np.array([weight for _, (weight, _, _) in self._columns]),
            np.array([ordered for _, (_, ordered, _) in self._columns]),
        )

    def points(self, candidates: Integers) -> Floats:
        columns = [values(candidates[:, place]) for place, (_, _, values) in self._columns]
        return np.stack(columns, axis=1, dtype=float)


def _columns(constant: Constant) -> list[_Column]:
    values = constant.values
    if len(values) <= 2:
        return [(_SWITCH, False, lambda each: each)]
    columns: list[_Column] = [
        (_POSITION, True, lambda each: positions(values, each)),
        (_DIFFERS, False, lambda each: each),
    ]
    if len(values) > _WIDE:
        span = asinh(values[-1]) - asinh(values[0])
        columns.append((_POSITION, True, lambda each: np.arcsinh(each) / span))
    # Hardware works in powers of two, so 64 is often more like 128 than like 80.
    some = np.array(values[:_MAX_INSPECTED])
    if len(values) > 3 and not _is_power_of_two(some).all():
        if spread := np.ptp(_alignment(some)):
            columns.append((_ALIGNMENT, True, lambda each: _alignment(each) / spread))
        columns.append((_ALIGNMENT, False, _is_power_of_two))
    return columns


def positions(values: Sequence[int], some: Integers) -> Floats:
    """From 0 at the first of `values` to 1 at the last."""
    known = [values[0], values[-1]] if isinstance(values, range) else values
    return np.interp(some, known, np.linspace(0, 1, len(known)))


def _alignment(values: Integers) -> Floats:
    return np.asarray(np.log2(np.maximum(values & -values, 1)))


def _is_power_of_two(values: Integers) -> NDArray[np.bool_]:
    return np.asarray(values == values & -values)


class PlanFeatures:
    """How a plan differs from the current one. Half the cores is alike for any workload."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._labels: dict[Hashable, int] = {}
        self.columns = Columns(
            np.repeat([_DOUBLED_FIELD, _CHANGED_FIELD], width), np.repeat([True, False], width)
        )

    def point(self, plan: Sequence[Any], current: Sequence[Any]) -> Floats:
        doublings, labels = np.zeros((2, self._width))
        for place, (new, old) in enumerate(zip(plan, current, strict=False)):
            if new == old:
                continue
            if isinstance(new, int | float) and isinstance(old, int | float):
                doublings[place] = labels[place] = (asinh(new) - asinh(old)) / log(2)
            else:
                labels[place] = self._labels.setdefault(new, len(self._labels) + 1)
        return np.asarray(np.nan_to_num([*doublings, *labels], posinf=0, neginf=0))


WORKLOAD_COLUMNS = Columns(
    np.array([_TENFOLD_TIME, _TENFOLD_TIME, _OTHER_KIND, _OTHER_WORKLOAD]),
    np.array([True, True, False, False]),
)


def workload_points(workloads: Sequence[Workload], times: Floats) -> Floats:
    kinds: dict[Hashable, int] = {}
    rows = []
    for number, (each, time) in enumerate(zip(workloads, times, strict=True)):
        kind = (each.soc, *(v for v in each.fields.values() if isinstance(v, str | bool)))
        size = np.log10(1 + (each.size or 0))
        rows.append([np.log10(time), size, kinds.setdefault(kind, len(kinds)), number])
    return np.array(rows, dtype=float)
