"""The luck of the build: a t-test whose unit is a build of each side, however often it ran.

Where code lies in memory moves its time by several percent, and every run of one binary shares
that luck (Mytkowicz et al., 2009; Curtsinger and Berger, 2013). Only more builds average it out.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

MIN_BUILDS = 3

# A few builds can agree by chance, so their spread is taken to include one this far off.
_USUAL_LUCK = 0.03
# The test is repeated after each build, so a look gets a share of alpha, and a late one less.
# The shares are set by simulation: `tests/confirm/test_luck.py` has the error of all together.
_SHARE_OF_A_LOOK, _EARLY_LOOKS = 0.4, 9
_HICCUP_NOISES, _HICCUP_RANGE = 4, (0.15, 0.6)


class BuildGain(NamedTuple):
    """The mean gain of one build's pairs."""

    gain: float
    pairs: float


class BuildTest:
    """What the builds say of the gain that is to be expected of any build."""

    def __init__(self, builds: Sequence[BuildGain], noise: float, alpha: float) -> None:
        """`noise` is a pair's. A build with more pairs weighs more, up to what luck allows."""
        self.count, self.alpha = len(builds), alpha
        self.centre, self._squares = 0.0, 0.0
        if builds:
            gains, pairs = np.array(builds).T
            weights = 1 / ((_USUAL_LUCK / 2) ** 2 + noise**2 / pairs)
            weights /= weights.mean()
            self.centre = float(gains[0] + np.mean(weights * (gains - gains[0])))
            self._squares = float(weights @ (gains - self.centre) ** 2)

    @property
    def spread(self) -> float:
        """The standard deviation that the builds have shown."""
        return sqrt(self._squares / (self.count - 1)) if self.count > 1 else 0.0

    @property
    def error(self) -> float:
        return self.spread / sqrt(max(self.count, 1))

    @property
    def width(self) -> float:
        """How far the truth may lie from `centre`."""
        return width_after(self.count, self.spread, self.alpha)


def width_after(count: int, spread: float, alpha: float) -> float:
    """The least margin that so many builds with this spread can show."""
    if count < MIN_BUILDS:
        return inf
    variance = spread**2 + _USUAL_LUCK**2 / (count - 1)
    share = _SHARE_OF_A_LOOK * min(_EARLY_LOOKS / count, 1) ** 1.5
    return _critical(count - 1, alpha * share) * sqrt(variance / count)


def builds_needed(margin: float, noise: float, pairs: float, alpha: float, most: int) -> int:
    """Over how many builds so many pairs must be spread to show a margin, if there is no luck."""
    counts = range(MIN_BUILDS, most)
    enough = (n for n in counts if width_after(n, noise * sqrt(n / pairs), alpha) < margin)
    return next(enough, most)


def gains_by_build(
    pairs: Sequence[tuple[float, float]], builds: Sequence[int], noise: float
) -> dict[int, BuildGain]:
    """One workload's gains. A hiccup would drown a t-test, so its pair is left out.

    That takes a pair whose two times together are far above the usual, whichever side was slow.
    """
    reference, own = np.log(pairs).T
    gains, levels = reference - own, reference + own
    far = np.clip(_HICCUP_NOISES * noise, *_HICCUP_RANGE)
    calm = levels <= np.quantile(levels, 0.3, method="lower") + far
    calm |= abs(gains - np.median(gains[calm])) <= far
    numbers, kept = np.array(builds)[calm], gains[calm]
    counts, sums = np.bincount(numbers), np.bincount(numbers, kept - kept[0])
    return {
        int(n): BuildGain(kept[0] + sums[n] / counts[n], counts[n]) for n in np.flatnonzero(counts)
    }


def scores_by_build(
    workloads: Mapping[int, Mapping[int, BuildGain]], shares: Mapping[int, float]
) -> list[BuildGain]:
    """The score of each build that ran on most workloads. They stand in for the others."""
    if not all(workloads.values()):
        return []
    total, scores = sum(shares.values()), []
    usual = {n: sum(b.gain for b in own.values()) / len(own) for n, own in workloads.items()}
    score = sum(shares[n] * gain for n, gain in usual.items())
    for build in sorted({build for own in workloads.values() for build in own}):
        ran = {n: own[build] for n, own in workloads.items() if build in own}
        if (share := sum(shares[n] for n in ran)) > total * 0.7:
            off = sum(shares[n] * (gain - usual[n]) for n, (gain, _) in ran.items())
            pairs = min(pairs for _, pairs in ran.values())
            scores.append(BuildGain(score + off * total / share, pairs))
    return scores


@lru_cache(maxsize=4096)
def _critical(freedom: int, alpha: float) -> float:
    return -float(stdtrit(freedom, alpha))
