"""Gather pairs into rounds. A round has one pair of each workload, and its score is one gain.

A sum of gains that each fall evenly around their centre does so too, so rounds can be bet on.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import log
from statistics import median_low

from tuner.confirm.betting import Bet

_RECENT = 9
_WILD = 5  # noises
_MAX_PASSED_OVER = 2


class Rounds:
    def __init__(self, shares: Mapping[int, float]) -> None:
        self.bets: list[Bet] = []
        self._shares = shares
        self._gains: dict[int, float] = {}
        self._passed_over: dict[int, int] = defaultdict(int)
        self._levels: dict[int, list[float]] = defaultdict(list)
        self._expected: float | None = None

    def lacking(self) -> list[int]:
        return [index for index in self._shares if index not in self._gains]

    def add(self, index: int, pair: tuple[float, float], noise: float, round_noise: float) -> None:
        """The noises are a pair's and a round's, as they were known before this pair."""
        self._expected = round_noise if self._expected is None else self._expected
        if not self._disturbed(index, pair, noise):
            self._gains.setdefault(index, log(pair[0] / pair[1]))
        if len(self._gains) == len(self._shares):
            score = sum(self._shares[each] * gain for each, gain in self._gains.items())
            self.bets.append(Bet(score, self._expected))
            self._gains, self._expected = {}, None

    def _disturbed(self, index: int, pair: tuple[float, float], noise: float) -> bool:
        """One hiccup would drown a whole round, so its pair is passed over.

        Only the product of the two times is looked at. That says nothing of which was the slow
        one, so the pairs that remain favour neither side.
        """
        levels, level = self._levels[index], log(pair[0]) + log(pair[1])
        wild = bool(levels) and level > median_low(levels[-_RECENT:]) + _WILD * noise
        levels.append(level)
        wild = wild and len(self._shares) > 1 and self._passed_over[index] < _MAX_PASSED_OVER
        self._passed_over[index] = self._passed_over[index] + 1 if wild else 0
        return wild
