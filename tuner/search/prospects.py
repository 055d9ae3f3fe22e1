"""Weigh candidates by their forecast: which one leads, and what another might still gain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tuner.records import Planned
from tuner.score import Baseline
from tuner.search.forecast import Forecast, Outlook
from tuner.search.surrogate import Floats, expected_gain

RULED_OUT = 0.005  # with less chance than this of being inside the guard

_ALIKE = 0.7  # how far the errors of one candidate's forecasts go together
# A forecast that is taken at its word creeps through a space in small, safe steps.
_BOLDNESS, _GUARD_BOLDNESS, _GUARD_WEIGHT = 2.5, 1.5, 0.5
_CAUTION = 0.5  # standard deviations that a leader's gain is taken down by
_GUARD_FIRST = 2  # the weight of ruling a candidate out, against sharpening its score
_TINY = 1e-12


class Assessed(NamedTuple):
    """A row for each candidate."""

    outlook: Outlook
    gains: Floats  # the log of the score
    chances: Floats  # of being inside the guard, on each workload
    merits: Floats  # what it is worth as a finalist


class Prospects:
    def __init__(self, forecast: Forecast, base: Baseline) -> None:
        self.forecast = forecast
        self._weights = np.divide(base.weights, sum(base.weights))
        # A little over, so that a time right at its limit is inside it, as in the verdict.
        self._limits = np.log(np.divide(base.limits, base.times)) + 100 * _TINY
        self.leader: Planned | None = None
        self._bar = self._caution = 0.0

    def assess(self, batch: Sequence[Planned]) -> Assessed:
        outlook = self.forecast.of(batch)
        gains = -(outlook.means * self._weights).sum(axis=1)
        chances = self._chances(outlook, 1)
        sure = gains - _CAUTION * self.spread(outlook.variances)
        merits = sure - np.abs(sure) * (1 - np.minimum(2 * chances.min(axis=1), 1) ** 2)
        return Assessed(outlook, gains, chances, merits)

    def crown(self, batch: Sequence[Planned], assessed: Assessed) -> None:
        """Make the best of these the one to beat, or else the current candidate."""
        best = int(assessed.merits.argmax())
        self._bar = max(float(assessed.merits[best]), 0)
        self.leader = batch[best] if self._bar else None
        self._caution = float(assessed.gains[best]) - self._bar if self.leader else 0

    def promise(self, batch: Sequence[Planned], assessed: Assessed, bold: bool) -> Floats:
        """By how much each may be expected to raise the bar."""
        variances = assessed.outlook.variances
        if self.leader:  # what a candidate shares with the leader cannot set it apart
            cells = self.forecast.cells
            variances = variances * (np.array([*map(cells.of, batch)]) != cells.of(self.leader))
        margins, spread = assessed.gains - self._bar, self.spread(variances)
        if not bold:
            gains = expected_gain(margins - self._caution, spread)
            return np.asarray(gains * assessed.chances.min(axis=1))
        chances = self._chances(assessed.outlook, _GUARD_BOLDNESS).min(axis=1)
        return np.asarray(expected_gain(margins, _BOLDNESS * spread) * chances**_GUARD_WEIGHT)

    def worth(self, assessed: Assessed) -> Floats:
        """Of measuring one candidate on each workload: for its score, and for ruling it out."""
        variances = assessed.outlook.variances[0]
        learnt = np.sqrt(variances / (variances + self.forecast.noise**2 + _TINY))
        stake = _GUARD_FIRST * max(assessed.gains[0] - self._bar, 0.01)
        worth = self._weights * np.sqrt(variances) + stake * (1 - assessed.chances[0])
        return np.asarray(learnt * worth)

    def spread(self, variances: Floats) -> Floats:
        """The standard deviation of each candidate's gain."""
        apart, together = variances @ self._weights**2, (np.sqrt(variances) @ self._weights) ** 2
        return np.asarray(np.sqrt((1 - _ALIKE) * apart + _ALIKE * together))

    def _chances(self, outlook: Outlook, boldness: float) -> Floats:
        deviations = boldness * np.sqrt(outlook.variances) + _TINY
        return np.asarray(ndtr((self._limits - outlook.means) / deviations))
