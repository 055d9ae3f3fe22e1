"""Candidates as numbers, for a surrogate and for the pool's neighbourhoods."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.records import Candidate
from tuner.score import Floats
from tuner.search.gaussian_process import Columns
from tuner.space.domain import Domain
from tuner.space.space import Constant
from tuner.values import Value

Numbers = NDArray[Any]  # one constant's, for some candidates; integers stay integers

# First guesses of how far a column's whole range sets two points apart.
_POSITION, _SWITCH, _DIFFERS, _ALIGNMENT = 0.5, 0.3, 0.15, 0.1
_MAX_INSPECTED = 4096
_WIDE = 64  # a range with more values may matter on a log scale
_MAX_COUNT = 32  # a constant that stays this small counts things, and 3 serves as well as 4


class _Column(NamedTuple):
    weight: float
    ordered: bool
    values: Callable[[Numbers], Any]
    aligns_size: bool = False  # it is a size's alignment, which is likely to be best at 1


class ConstantFeatures:
    """Encodes a candidate by its values: whether they differ, and any position and alignment."""

    def __init__(self, constants: Sequence[Constant]) -> None:
        self._constants = constants
        self._columns = [
            (position, column)
            for position, constant in enumerate(constants)
            for column in _columns(constant.domain)
        ]
        self.columns = Columns(
            np.array([column.weight for _, column in self._columns]),
            np.array([column.ordered for _, column in self._columns]),
        )
        self._aligns_size = np.array([column.aligns_size for _, column in self._columns])

    def points(self, candidates: Sequence[Candidate]) -> Floats:
        numbers = as_numbers(self._constants, candidates)
        columns = [column.values(numbers[position]) for position, column in self._columns]
        return np.stack(columns, axis=1, dtype=float)

    def misalignment(self, points: Floats) -> Floats:
        """How far each point's sizes fall short of their best alignment, by up to 1 each."""
        return np.asarray(np.maximum(1 - points[:, self._aligns_size], 0).sum(axis=1))


def as_numbers(constants: Sequence[Constant], candidates: Sequence[Candidate]) -> list[Numbers]:
    """Each constant's values in the candidates. An unordered value's number is only a label."""
    columns = zip(constants, zip(*candidates, strict=True), strict=True)
    return [_numbers(constant.domain, column) for constant, column in columns]


def unit_positions(domain: Domain, some: Numbers) -> Floats:
    """Where `some` lie in a domain: from 0 at the first to 1 at the last. With no order, at 0."""
    if not domain.ordered:
        return np.zeros(len(some))
    values = domain.numbers
    known = [values[0], values[-1]] if isinstance(values, range) else values
    return np.asarray(np.interp(some.astype(float), known, np.linspace(0, 1, len(known))))


def _numbers(domain: Domain, some: Sequence[Value]) -> Numbers:
    if not domain.ordered:
        labels = {value: label for label, value in enumerate(domain.values)}
        return np.array([labels.get(value, -1) for value in some])  # current may lie outside
    numbers = np.array(some)
    if domain.kind == "int" and numbers.dtype != np.int64:  # such as UINT64_MAX
        return np.asarray(np.clip(numbers, -(2**62), 2**62).astype(np.int64))
    return numbers


def _columns(domain: Domain) -> list[_Column]:
    if len(domain) <= 2 or not domain.ordered:
        return [_Column(_SWITCH, False, lambda column: column)]
    columns = [
        _Column(_POSITION, True, lambda column: unit_positions(domain, column)),
        _Column(_DIFFERS, False, lambda column: column),
    ]
    if len(domain) > _WIDE:
        columns.append(_log_scale(domain))
    if len(domain) > 3 and domain.kind == "int":
        columns += _alignments(_numbers(domain, domain.values[:_MAX_INSPECTED]))
    return columns


def _log_scale(domain: Domain) -> _Column:
    """It is linear only between 0 and the smallest step from there."""
    values = domain.numbers
    unit = 1 if domain.kind == "int" else min(abs(value) for value in values if value)

    def scaled(some: Numbers) -> Floats:
        return np.asarray(np.arcsinh(np.nan_to_num(some / unit)))

    span = np.ptp(scaled(np.array([values[0], values[-1]], dtype=float))) or 1
    return _Column(_POSITION, True, lambda column: scaled(column) / span)


def _alignments(some: Numbers) -> list[_Column]:
    """Hardware works in powers of two, so 64 is often more like 128 than like 80."""
    if _is_power_of_two(some).all():
        return []
    power = _Column(_ALIGNMENT, False, _is_power_of_two)
    least, spread = _alignment(some).min(), np.ptp(_alignment(some))
    if not spread:
        return [power]

    def share(column: Numbers) -> Floats:
        return np.asarray((_alignment(column) - least) / spread)

    return [_Column(_ALIGNMENT, True, share, some.max() > _MAX_COUNT), power]


def _alignment(values: Numbers) -> Floats:
    return np.asarray(np.log2(np.maximum(values & -values, 1)))


def _is_power_of_two(values: Numbers) -> NDArray[np.bool_]:
    return np.asarray(values == values & -values)
