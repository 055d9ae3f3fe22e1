"""The luck of the build: a t-test whose unit is a build of each side, however often it ran.

Where code lies in memory moves its time by several percent, and every run of one binary shares
that luck (Mytkowicz et al., 2009; Curtsinger and Berger, 2013). Only more builds average it out.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri, stdtrit

from tuner.backends.command.layout import OFFSETS
from tuner.score import Floats

Ints = NDArray[np.int64]

MIN_BUILDS = 3

# A few builds can agree by chance, so their spread is taken to include one this far off.
_USUAL_LUCK = 0.03
# The test is repeated after each build, so a look gets a share of alpha, and a late one less.
# The shares are set by simulation: `tests/confirm/test_luck.py` has the error of all together.
_SHARE_OF_A_LOOK, _EARLY_LOOKS = 0.38, 9
_BY_CHANCE = 0.002
_HICCUP_NOISES, _HICCUP_RANGE = 4, (0.15, 0.6)


class BuildGain(NamedTuple):
    """The mean gain of one build's pairs."""

    gain: float
    pairs: float


class BuildTest:
    """What the builds say of the gain that is to be expected of any build."""

    def __init__(self, builds: Mapping[int, BuildGain], noise: float, alpha: float) -> None:
        """`noise` is a pair's. A build with more pairs weighs more, up to what luck allows."""
        self.count, self.alpha, self._freedom = len(builds), alpha, len(builds) - 1
        self.centre = self.spread = 0.0  # the spread is one build's standard deviation
        if not builds:
            return
        gains, pairs = np.array([*builds.values()]).T
        weights = 1 / ((_USUAL_LUCK / 2) ** 2 + noise**2 / pairs)
        weights /= weights.mean()
        self.centre = float(gains[0] + np.mean(weights * (gains - gains[0])))
        squares = float(weights @ (gains - self.centre) ** 2)
        self.spread = sqrt(squares / max(self._freedom, 1))
        if self.count >= 2 * OFFSETS:
            self._stratify(np.array([*builds]) % OFFSETS, gains, weights, squares)

    @property
    def error(self) -> float:
        return self.spread / sqrt(max(self.count, 1))

    @property
    def width(self) -> float:
        """How far the truth may lie from `centre`."""
        return width_after(self.count, self.spread, self.alpha, self._freedom)

    def _stratify(self, offsets: Ints, gains: Floats, weights: Floats, squares: float) -> None:
        """Luck that plainly follows the offset in a cache line cancels over all offsets."""
        if not (totals := _sums(offsets, weights, OFFSETS)).all():
            return
        means, freedom = _sums(offsets, weights * gains, OFFSETS) / totals, self.count - OFFSETS
        within = float(weights @ (gains - means[offsets]) ** 2)
        between = (squares - within) / (OFFSETS - 1)
        if between > fdtri(OFFSETS - 1, freedom, 1 - _BY_CHANCE) * within / freedom:
            self.centre, self._freedom = float(means.mean()), freedom
            self.spread = sqrt(within / freedom * self.count * (1 / totals).sum()) / OFFSETS


def width_after(count: int, spread: float, alpha: float, freedom: int | None = None) -> float:
    """The least margin that so many builds with this spread can show."""
    if count < MIN_BUILDS:
        return inf
    freedom = freedom or count - 1
    share = _SHARE_OF_A_LOOK * min(_EARLY_LOOKS / count, 1) ** 1.5
    return _critical(freedom, alpha * share) * sqrt((spread**2 + _USUAL_LUCK**2 / freedom) / count)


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
    If all of a build's pairs are like that, it is the build's luck, and counts.
    """
    times = np.log(pairs)
    gains, levels = times[:, 0] - times[:, 1], times.sum(axis=1)
    far = np.clip(_HICCUP_NOISES * noise, *_HICCUP_RANGE)
    calm = levels <= np.quantile(levels, 0.3, method="lower") + far
    off, numbers = abs(gains - np.median(gains[calm])), np.array(builds)
    calm |= off <= far
    for build in set(numbers[~calm]):
        own = numbers == build
        calm |= own & (own.sum() > 1 and not calm[own].any() and off[own].max() < _HICCUP_RANGE[1])
    numbers, kept = numbers[calm], gains[calm]
    counts, sums = (_sums(numbers, v, max(builds) + 1) for v in (1, kept - kept[0]))
    return {
        int(n): BuildGain(kept[0] + sums[n] / counts[n], counts[n]) for n in np.flatnonzero(counts)
    }


def scores_by_build(
    workloads: Mapping[int, Mapping[int, BuildGain]], shares: Mapping[int, float]
) -> dict[int, BuildGain]:
    """The score of each build that ran on most workloads. They stand in for the others."""
    if not all(workloads.values()):
        return {}
    total, scores = sum(shares.values()), {}
    usual = {n: sum(b.gain for b in own.values()) / len(own) for n, own in workloads.items()}
    score = sum(shares[n] * gain for n, gain in usual.items())
    for build in sorted({build for own in workloads.values() for build in own}):
        ran = {n: own[build] for n, own in workloads.items() if build in own}
        if (share := sum(shares[n] for n in ran)) > total * 0.7:
            off = sum(shares[n] * (gain - usual[n]) for n, (gain, _) in ran.items())
            pairs = min(pairs for _, pairs in ran.values())
            scores[build] = BuildGain(score + off * total / share, pairs)
    return scores


def _sums(groups: Ints, values: Floats | int, count: int) -> Floats:
    sums = np.zeros(count)
    np.add.at(sums, groups, values)
    return sums


@lru_cache(maxsize=4096)
def _critical(freedom: int, alpha: float) -> float:
    return -float(stdtrit(freedom, alpha))
