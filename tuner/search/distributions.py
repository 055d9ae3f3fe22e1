"""A constant's values as an Optuna distribution, widened to hold others, such as current."""

from collections.abc import Collection, Sequence
from math import gcd, sqrt

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from tuner.space.domain import Domain
from tuner.values import Value

MAX_EXACT = 2**53  # Optuna holds an integer as a double

_MIN_LOG_RATIO = 8


def distribution_of(values: Sequence[Value], also: Collection[Value]) -> BaseDistribution:
    """To sample from: a list stays one, so that it gives no value in between."""
    if not isinstance(values, range):
        return CategoricalDistribution(Domain.of([*values, *also]).values)
    return _integers({*values[:2], values[-1], *map(int, also)})


def axis_of(values: Sequence[Value], also: Collection[Value]) -> BaseDistribution:
    """Numeric if the values are ordered, and logarithmic if they grow by a factor."""
    if isinstance(values, range) or not (domain := Domain.of([*values, *also])).ordered:
        return distribution_of(values, also)
    numbers = domain.numbers
    low, high = numbers[0], numbers[-1]
    middle = (numbers[len(numbers) // 2] + numbers[(len(numbers) - 1) // 2]) / 2
    wide = 0 < low * _MIN_LOG_RATIO <= high
    log = wide and abs(middle - sqrt(low * high)) < abs(middle - (low + high) / 2)
    if domain.kind == "float":
        return FloatDistribution(low, high, log=log)
    if log and high <= MAX_EXACT:
        return IntDistribution(int(low), int(high), log=True)
    return _integers({*map(int, numbers)})


def _integers(some: Collection[int]) -> IntDistribution:
    low, high = min(some), max(some)
    if max(-low, high, high - low) > MAX_EXACT:
        return IntDistribution(min(low, int(float(low))), max(high, int(float(high))))
    return IntDistribution(low, high, step=gcd(*(value - low for value in some)) or 1)
