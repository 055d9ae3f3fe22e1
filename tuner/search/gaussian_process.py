"""A Gaussian process over points, whether they stand for constants or for plans.

Two points are as alike as exp(-distance). Each column adds a learnt multiple of its gap to the
distance, so a column that does not matter is soon ignored.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import ndtr

from tuner.score import Floats

Indices = NDArray[np.intp]

# Learning costs the cube of these.
MAX_OBSERVED = 240
_MAX_FITTED = 120
_GROWTH_BETWEEN_FITS = 1.1
_FIT_STEPS = 12
_JITTER = 1e-6


@dataclass(frozen=True)
class Columns:
    """What the columns of some points mean."""

    weights: Floats  # the first guess of each one's share of the distance
    ordered: NDArray[np.bool_]  # the gap is the difference; otherwise 1 if there is any
    # Where set, the function is known to be 0 at the points that have 0 in all these columns.
    anchored: NDArray[np.bool_] | None = None
    # The function is a sum of parts, each with its share of the variance and multiple of distance.
    scales: tuple[tuple[float, float], ...] = ((1, 1),)


@dataclass(frozen=True)
class Observed:
    """Values of about unit size."""

    points: Floats
    values: Floats
    covariance: Floats  # of whatever else is in the values, such as known noise


def expected_improvement(margins: Floats, deviations: Floats) -> Floats:
    """The mean of the positive part of a normal value: expected improvement."""
    ratios = margins / np.maximum(deviations, 1e-12)
    gains = margins * ndtr(ratios) + deviations * np.exp(-(ratios**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray(np.maximum(gains, 0))


class GaussianProcess:
    """Fits the kernel's weights to observations, and gives the posterior."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        # The logarithms of the weights, of the shared variance, and of each point's own.
        self._guess = np.log(np.r_[columns.weights, 1, 0.01])
        self._prior_spread = np.r_[np.ones(len(columns.weights) + 1), 1.5]
        self._learnt, self._fitted_at = self._guess, 0

    def learn(self, observed: Observed, count: int) -> "Posterior":
        """Condition on `observed`, which may hold only some of the `count` values."""
        if count >= _GROWTH_BETWEEN_FITS * self._fitted_at and len(observed.values) > 2:
            self._learnt, self._fitted_at = self._fit(observed), count
        return Posterior(self._columns, np.exp(self._learnt), observed)

    def _fit(self, observed: Observed) -> Floats:
        """The most probable weights, given the first guess and the values."""
        count = len(observed.values)
        some = np.linspace(0, 1, min(count, _MAX_FITTED)) * (count - 1)
        kept = some.round().astype(int)
        points, values = observed.points[kept], observed.values[kept]
        known, identity = observed.covariance[np.ix_(kept, kept)], np.eye(len(kept))
        routes = [
            (sign * share, scale * gaps)
            for sign, gaps in self._routes(points)
            for share, scale in self._columns.scales
        ]

        def misfit(logs: Floats) -> tuple[float, Floats]:
            weights, variance, own = np.exp(logs[:-2]), *np.exp(logs[-2:])
            parts = [size * variance * np.exp(-weights @ gaps) for size, gaps in routes]
            whole = np.sum(parts, axis=0).reshape(known.shape) + known + (own + _JITTER) * identity
            root = cholesky(whole, lower=True, check_finite=False)
            inverse = cho_solve((root, True), identity, check_finite=False)
            pull = inverse @ values
            slope = (inverse - np.outer(pull, pull)) / 2
            shares = [slope.ravel() * part for part in parts]
            by_weight = sum(gaps @ share for (_, gaps), share in zip(routes, shares, strict=True))
            gradient = np.r_[-weights * by_weight, np.sum(shares), own * np.trace(slope)]
            stray = (logs - self._guess) / self._prior_spread
            loss = (values @ pull + stray @ stray) / 2 + np.log(np.diag(root)).sum()
            return float(loss), gradient + stray / self._prior_spread

        from scipy.optimize import minimize  # slow to import, and a small space needs no model

        bounds = [(-9, 5)] * len(self._guess)
        return minimize(
            misfit, self._learnt, jac=True, bounds=bounds, options={"maxiter": _FIT_STEPS}
        ).x

    def _routes(self, points: Floats) -> list[tuple[int, Floats]]:
        """Each column's gap between every two points: directly, and by way of the anchor."""
        ordered, anchored = self._columns.ordered, self._columns.anchored
        differences = np.abs(points.T[:, :, None] - points.T[:, None, :])
        direct = np.where(ordered[:, None, None], differences, differences > 0)
        if anchored is None:
            return [(1, direct.reshape(len(direct), -1))]
        out = np.where(ordered, np.abs(points), points != 0).T
        detour = np.where(anchored[:, None, None], out[:, :, None] + out[:, None, :], direct)
        return [(1, direct.reshape(len(direct), -1)), (-1, detour.reshape(len(direct), -1))]


class Posterior:
    """Predicts means and variances, given the observations."""

    def __init__(self, columns: Columns, learnt: Floats, observed: Observed) -> None:
        self._columns, self._points = columns, observed.points
        self._weights, self._variance, self._own = learnt[:-2], learnt[-2], learnt[-1]
        self._labels = [np.unique(column) for column in self._points.T]
        jitter = _JITTER * np.eye(len(observed.values))
        whole = self._covariance(self._points) + observed.covariance + jitter
        self._root = cholesky(whole, lower=True, check_finite=False)
        self._pull = solve_triangular(self._root, observed.values, lower=True, check_finite=False)

    def predict(
        self, points: Floats, shared: Floats | float = 0, own: Floats | float = 0
    ) -> tuple[Floats, Floats]:
        """Means and variances. The caller may add an effect of its own to the function.

        `shared` is that effect's covariance with the observed points, and `own` its variance.
        """
        across = (self._covariance(points) + shared).T
        seen = solve_triangular(self._root, across, lower=True, check_finite=False)
        before = self._variance * (1 - self._alike(2 * self._to_anchor(points))) + self._own + own
        return self._pull @ seen, np.maximum(before - np.einsum("ij,ij->j", seen, seen), 1e-12)

    def _covariance(self, points: Floats) -> Floats:
        anchored = self._columns.anchored
        if anchored is None:
            distance = self._distance(points, np.ones_like(self._columns.ordered))
            shared = self._alike(distance)
        else:
            across = self._distance(points, ~anchored)
            distance = self._distance(points, anchored) + across
            detour = self._to_anchor(points)[:, None] + self._to_anchor(self._points) + across
            shared = self._alike(distance) - self._alike(detour)
        return np.asarray(self._variance * shared + self._own * (distance == 0))

    def _alike(self, distance: Floats) -> Floats:
        scales = self._columns.scales
        return np.asarray(sum(share * np.exp(-scale * distance) for share, scale in scales))

    def _distance(self, points: Floats, among: NDArray[np.bool_]) -> Floats:
        from scipy.spatial.distance import cdist

        among = among & (points.any(axis=0) | self._points.any(axis=0))  # many never vary
        ordered, labels = among & self._columns.ordered, among & ~self._columns.ordered
        steps, observed = self._weights[ordered], self._points
        distance = cdist(points[:, ordered] * steps, observed[:, ordered] * steps, "cityblock")
        # Labels are matched by one product of matrices, which is several times quicker than cdist.
        pairs = [
            (column, value) for column in np.flatnonzero(labels) for value in self._labels[column]
        ]
        columns, values = [column for column, _ in pairs], [value for _, value in pairs]
        these, those = points[:, columns] == values, observed[:, columns] == values
        distance += ~these @ (those * self._weights[columns]).T
        return np.asarray(distance)

    def _to_anchor(self, points: Floats) -> Floats:
        anchored = self._columns.anchored
        if anchored is None:
            return np.full(len(points), np.inf)
        out = np.where(self._columns.ordered, np.abs(points), points != 0)
        return out @ (self._weights * anchored)
