"""Bound the centre of noisy gains by betting on them.

A gambler starts with a wealth of 1, and before each gain stakes part of it on that gain lying
above a value. If the gains fall evenly around that value or a lower one, the game is at best fair,
and by Ville's inequality the wealth ever reaches `odds` in at most one run of `odds`. That holds
however heavy the tails are, and however often one looks.
"""

from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

import numpy as np

# Four gamblers share the wealth. The bold win soonest on a clear gain, the wary on a slight one.
_SHARES = np.array([2, 3, 2, 1]) / 8
_STAKES = np.array([0.98, 0.8, 0.45, 0.15])
_FULL_WIN = np.array([0.45, 0.9, 0.9, 0.9])  # the margin that wins a whole stake, in noises
_MIN_NOISE = 1e-9


class Bet(NamedTuple):
    gain: float  # log(reference time / candidate time)
    # What was expected before the gain was seen. A wrong value slows the game but leaves it fair.
    noise: float


def exceeds(bets: Sequence[Bet], value: float, odds: float) -> bool:
    """Whether the gains have shown their centre to lie above `value`."""
    gains, noises = np.array(bets).reshape(-1, 2).T
    margins = (gains - value) / np.maximum(noises, _MIN_NOISE)
    winnings = _STAKES * np.clip(margins[:, None] / _FULL_WIN, -1, 1)
    growth = np.cumsum(np.log1p(winnings), axis=0)
    enough = log(odds / _SHARES.min()) + 1  # so that a long streak cannot overflow
    return bool((np.exp(np.minimum(growth, enough)) @ _SHARES >= odds).any())


def reversed_bets(bets: Sequence[Bet]) -> list[Bet]:
    """The same game, played for the reference."""
    return [Bet(-gain, noise) for gain, noise in bets]


def lower_bound(bets: Sequence[Bet], odds: float) -> float:
    """The largest value that the gains exceed; minus infinity while they are too few."""
    if not bets or not exceeds(bets, low := min(bets).gain - 100, odds):
        return -inf
    high = max(bets).gain
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if exceeds(bets, middle, odds) else (low, middle)
    return low


def bets_needed(margin: float, noise: float, odds: float) -> float:
    """About how many it takes to show a margin, with this standard deviation."""
    return log(3 * odds) * (1.4 + 2 * (noise / margin) ** 2) if margin > 0 else inf
