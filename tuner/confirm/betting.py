"""An anytime-valid test of the centre of noisy gains, by betting (a test martingale).

A gambler starts with a wealth of 1, and before each gain stakes part of it on that gain lying
above a value. If the gains fall evenly around that value or a lower one, the game is at best fair,
and by Ville's inequality the wealth ever reaches 1 / alpha with a chance of alpha at most. That
holds however heavy the tails are, and however often one looks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import exp, inf, log, sqrt
from typing import NamedTuple

import numpy as np

from tuner.confirm.luck import BuildTest
from tuner.records import Interval

# Four gamblers share the wealth. The bold win soonest on a clear gain, the wary on a slight one.
_SHARES = np.array([2, 3, 2, 1]) / 8
_STAKES = np.array([0.98, 0.8, 0.45, 0.15])
_FULL_WIN = np.array([0.45, 0.9, 0.9, 0.9])  # the margin that wins a whole stake, in noises
_MIN_NOISE = 1e-9
_ERRORS_TO_REFUTE = 2  # of the builds, besides what the pairs must show


class Bet(NamedTuple):
    """One observed gain, with the noise that sets its stake."""

    gain: float  # log(reference time / candidate time)
    # What was expected before the gain was seen. A wrong value slows the game but leaves it fair.
    noise: float


@dataclass(frozen=True)
class Hypothesis:
    """The claim that the centre of a series of gains exceeds a value, and its evidence."""

    bets: list[Bet]
    value: float
    alpha: float
    centre: float  # the estimate
    noise: float  # of one gain
    tick: float  # the timer's, as a share of the time
    builds: BuildTest | None = None  # where the sides' code differs, these have to agree

    @property
    def speedup(self) -> float:
        return round(exp(self.centre), 12)  # less the last bits of a sum

    @property
    def margin(self) -> float:
        return self.centre - self.value

    @property
    def error(self) -> float:
        """The estimate's standard error. It steers what is measured, and proves nothing."""
        error = self.noise / sqrt(len(self.bets)) if self.bets else inf
        return max(error, self.builds.error) if self.builds else error

    @property
    def lacks_builds(self) -> bool:
        return self.builds is not None and self.builds.centre - self.builds.width <= self.value

    @property
    def confirmed(self) -> bool:
        if self.margin < self.tick or self.lacks_builds:
            return False
        return exceeds(self.bets, self.value, self.alpha)

    @property
    def refuted(self) -> bool:
        builds = self.builds
        if self.margin >= -self.tick or (
            builds and (builds.count < 2 or self.margin > -_ERRORS_TO_REFUTE * builds.error)
        ):
            return False
        return exceeds(reversed_bets(self.bets), -self.value, self.alpha)

    def bets_needed(self, slack: float = 0) -> float:
        """Bets in all to confirm or refute it, if the margin is `slack` wider."""
        width = abs(self.margin) + slack
        return bets_needed(width, self.noise, self.alpha) if width >= self.tick else inf

    def bets_to_go(self) -> float:
        """Bets still needed. A margin below its standard error counts as that error."""
        slack = max(self.error - abs(self.margin), 0) if self.bets else 0
        return max(self.bets_needed(slack) - len(self.bets), 1)

    def interval(self) -> Interval:
        """The speedup's confidence interval. No bound is within a tick of the estimate."""
        low = min(lower_bound(self.bets, self.alpha), self.centre - self.tick)
        against = reversed_bets(self.bets)
        high = max(-lower_bound(against, self.alpha), self.centre + self.tick)
        if builds := self.builds:
            low = min(low, builds.centre - builds.width)
            high = max(high, builds.centre + builds.width)
        return (exp(low) if low > -inf else None, exp(high) if high < inf else None)


def exceeds(bets: Sequence[Bet], value: float, alpha: float) -> bool:
    """Whether the gains show their centre to lie above `value`.

    The wealth at the end counts, and not its peak: later gains can undo an early streak.
    """
    gains, noises = np.fromiter(chain.from_iterable(bets), float).reshape(-1, 2).T
    margins = (gains - value) / np.maximum(noises, _MIN_NOISE)
    winnings = _STAKES * np.clip(margins[:, None] / _FULL_WIN, -1, 1)
    growth = np.log1p(winnings).sum(axis=0)
    enough = -log(alpha * _SHARES.min()) + 1  # so that a long streak cannot overflow
    return bool(np.exp(np.minimum(growth, enough)) @ _SHARES >= 1 / alpha)


def reversed_bets(bets: Sequence[Bet]) -> list[Bet]:
    """The same game, played for the reference."""
    return [Bet(-gain, noise) for gain, noise in bets]


def lower_bound(bets: Sequence[Bet], alpha: float) -> float:
    """The largest value that the gains exceed; minus infinity while they are too few."""
    if not bets or not exceeds(bets, low := min(bets).gain - 100, alpha):
        return -inf
    high = max(bets).gain
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if exceeds(bets, middle, alpha) else (low, middle)
    return low


def bets_needed(margin: float, noise: float, alpha: float) -> float:
    """About how many bets it takes to show a margin, with this standard deviation."""
    return log(3 / alpha) * (1.4 + 2 * (noise / margin) ** 2) if margin > 0 else inf
