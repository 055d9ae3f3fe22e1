"""Fit the terms that kernels share, and then one kernel's own, in logs with random effects.

A timing's terms are those that all share, times a factor for each group that it is in. Groups
keep their oddities to themselves that way: a slow kernel with many timings moves the shared
terms no more than one with few.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import hypot, prod
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from tuner.cost.model import stacked, times_us
from tuner.cost.terms import Prior, Terms, Values, priors_of
from tuner.cost.timed import Timed
from tuner.score import Floats

# The log errors that count as usual: over many kernels, and along one kernel's own curve.
_MISFIT, _OWN_MISFIT = 0.15, 0.05
_BINARY_SHARE = 0.5  # of a kernel's spread, what its builds differ by

_DEGREES_OF_FREEDOM = 4  # of the residuals' Student distribution, whose tails forgive an outlier
_DIFFERENCE_STEP = 1e-6
_MAX_STEPS = 100
_TOLERANCE = 1e-6  # a step that lowers the cost by a smaller share is the last
_MAX_DAMPING = 1e9


class General(NamedTuple):
    terms: Mapping[str, Values]  # by family
    projects: Mapping[Hashable, Values]  # the factors of each one's machine and method
    left: Values  # the share of each term's spread that the timings leave


def fit_general(timings: Sequence[Timed], starts: Mapping[str, Values]) -> General:
    """Fit the terms that kernels share, from `starts`, which are by family."""
    timings = [timed for timed in timings if timed.alone]
    priors = priors_of(next(iter(starts)))
    if not timings:
        return General(starts, {}, dict.fromkeys(priors, 1))

    def level(group: Callable[[Timed], Hashable], spread: Callable[[Prior], float]) -> Level:
        return Level([*map(group, timings)], {name: spread(priors[name]) for name in priors})

    levels = [
        level(lambda _: None, lambda prior: prior.spread),
        level(lambda timed: timed.family, lambda prior: prior.family),
        level(lambda timed: timed.project, lambda prior: prior.project),
        level(lambda timed: timed.kernel, lambda prior: prior.kernel),
        level(
            lambda timed: (timed.kernel, timed.binary), lambda prior: _BINARY_SHARE * prior.kernel
        ),
    ]
    solution = solve(timings, [starts[timed.family] for timed in timings], levels, _MISFIT)
    shared, families, projects, *_ = solution.factors
    terms = {
        family: scaled(start, shared[None], families.get(family, {}))
        for family, start in starts.items()
    }
    return General(terms, projects, solution.left)


def fit_own(timings: Sequence[Timed], general: Values) -> Values:
    """Fit one kernel's terms to its timings on one family of chips."""
    priors = priors_of(timings[0].family)
    spreads = {name: hypot(prior.project, prior.kernel) for name, prior in priors.items()}
    level = Level([None] * len(timings), spreads)
    [factors] = solve(timings, [general] * len(timings), [level], _OWN_MISFIT).factors
    return scaled(general, factors[None])


def scaled(terms: Values, *factors: Values) -> Values:
    return {
        name: value * prod(factor.get(name, 1) for factor in factors)
        for name, value in terms.items()
    }


class Level(NamedTuple):
    groups: Sequence[Hashable]  # each timing's
    spreads: Values  # how far a group's terms stray, as standard deviations of the logarithm


class Solution(NamedTuple):
    factors: list[Mapping[Hashable, Values]]  # for each level, those of each group
    left: Values  # for the first group of all, the share of each spread that the timings leave


def solve(
    timings: Sequence[Timed], starts: Sequence[Values], levels: Sequence[Level], misfit: float
) -> Solution:
    """Find each group's factors.

    `starts` are each timing's terms before any factor, and `misfit` is a typical log error.
    """
    problem = _Problem(timings, starts, levels, misfit)
    point, damping = np.zeros(problem.size), 1.0
    cost = problem.cost(point)
    for _ in range(_MAX_STEPS):  # Levenberg and Marquardt's, with weights that follow the errors
        curvature, slope = problem.linearised(point)
        while damping < _MAX_DAMPING:
            tried = point - _factored(curvature, damping).solve(slope)
            if (lower := problem.cost(tried)) <= cost:
                break
            damping = 5 * damping + 0.1
        else:
            break
        point, damping, gain, cost = tried, damping / 3, cost - lower, lower
        if gain <= _TOLERANCE * cost:
            break
    count = len(problem.names)
    variances = _factored(curvature, 0).solve(np.eye(problem.size, count)).diagonal()
    left = dict(zip(problem.names, np.sqrt(variances).tolist(), strict=True))
    return Solution(problem.factors(point), left)


def _factored(curvature: sparse.csc_array, damping: float) -> SuperLU:
    prior = (1 + damping) * sparse.eye_array(curvature.shape[0], format="csc")
    # The matrix is positive definite, so it needs no pivoting, which would fill it in.
    return splu((curvature + prior).tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)


class _Problem:
    """A point holds each group's log factors in units of their spreads, so its prior is 0 ± 1."""

    def __init__(
        self,
        timings: Sequence[Timed],
        starts: Sequence[Values],
        levels: Sequence[Level],
        misfit: float,
    ) -> None:
        self.names, self._misfit = list(levels[0].spreads), misfit
        self._work = stacked([timed.work for timed in timings])
        self._chip = stacked([timed.chip for timed in timings])
        self._measured = np.log([timed.time_us for timed in timings])
        self._starts = np.log([[start[name] for name in self.names] for start in starts])
        self._spreads = np.array([[level.spreads[n] for n in self.names] for level in levels])

        self._firsts: list[dict[Hashable, int]] = []  # where each group's factors are in a point
        self.size, count = 0, len(self.names)
        for level in levels:
            groups = dict.fromkeys(level.groups)
            self._firsts.append({group: self.size + count * n for n, group in enumerate(groups)})
            self.size += count * len(groups)
        pairs = zip(self._firsts, levels, strict=True)
        firsts = np.array([[first[group] for group in level.groups] for first, level in pairs])
        self._places = firsts.T[:, :, None] + np.arange(count)  # by timing, level and term

    def cost(self, point: Floats) -> float:
        with np.errstate(all="ignore"):  # a wild step costs NaN, and is not taken
            errors = self._errors(self._logs(point))
        return float(
            (_DEGREES_OF_FREEDOM + 1) * np.log1p(errors**2 / _DEGREES_OF_FREEDOM).sum()
            + point @ point
        )

    def linearised(self, point: Floats) -> tuple[sparse.csc_array, Floats]:
        """The timings' curvature, and the slope of the whole cost."""
        logs = self._logs(point)
        errors = self._errors(logs)
        nudged = self._errors(logs + _DIFFERENCE_STEP * np.eye(len(self.names))[:, None, :])
        roots = np.sqrt((_DEGREES_OF_FREEDOM + 1) / (_DEGREES_OF_FREEDOM + errors**2))
        slopes = (roots * (nudged - errors) / _DIFFERENCE_STEP).T[:, None, :] * self._spreads
        rows = np.arange(len(errors) + 1) * self._spreads.size
        jacobian = sparse.csr_array(
            (slopes.flatten(), self._places.flatten(), rows), shape=(len(errors), self.size)
        )
        jacobian.eliminate_zeros()
        return (jacobian.T @ jacobian).tocsc(), jacobian.T @ (roots * errors) + point

    def factors(self, point: Floats) -> list[Mapping[Hashable, Values]]:
        def of(first: int, spreads: Floats) -> Values:
            factors = np.exp(point[first : first + len(spreads)] * spreads)
            return dict(zip(self.names, factors.tolist(), strict=True))

        return [
            {group: of(first, spreads) for group, first in firsts.items()}
            for firsts, spreads in zip(self._firsts, self._spreads, strict=True)
        ]

    def _logs(self, point: Floats) -> Floats:
        return np.asarray(self._starts + (point[self._places] * self._spreads).sum(axis=1))

    def _errors(self, logs: Floats) -> Floats:
        terms = Terms(**dict(zip(self.names, np.exp(np.moveaxis(logs, -1, 0)), strict=True)))
        modelled = times_us(self._work, self._chip, terms)
        return np.asarray((np.log(modelled) - self._measured) / self._misfit)
