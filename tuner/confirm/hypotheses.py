"""A finalist's pairs of times, and the hypotheses on its gain and its guards that they bear on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf, log, log1p, sqrt
from statistics import median, median_low
from typing import NamedTuple

from tuner.confirm import luck
from tuner.confirm.betting import Bet, Hypothesis
from tuner.confirm.luck import BuildGain, BuildTest
from tuner.noise import noise_of, typical, untamed_noise_of
from tuner.records import Pair
from tuner.score import MAX_FINALISTS

GAIN_ALPHA = 0.01 / MAX_FINALISTS  # a false gain in at most one run of 100, over all finalists
GUARD_ALPHA = 0.025

_USUAL_NOISE = 0.03  # of a pair's gain, until pairs have shown it
_BORROWED_STEPS = 8  # a workload's noise leans this much on the others'
_BUILDS_PER_PAIR, _MIN_MAX_BUILDS = 0.15, 12
_LAXER_OVER_BUILDS = 7.5  # the builds' test has the gain's alpha, and the pairs' only backs it up

_RECENT = 9
_OUTLIER = 5  # noises
_MAX_PASSED_OVER = 2
MIN_STEPS = 10  # before the noise is known well enough to give up on


class Pairing(NamedTuple):
    """A workload, and the reference that the finalist is paired with there."""

    workload: int
    original: bool = False  # against the values from before the first tuning, not the current


@dataclass(frozen=True)
class Requirements:
    """What a finalist must show, and in how many pairs at most."""

    weights: Sequence[float]
    min_gain: float
    max_slowdown: float
    max_pairs: int
    noise: float = 0  # of one log time, if the search has seen it
    attempt: int = 1
    alpha: float = GAIN_ALPHA
    same_run: bool = False  # whether one run times all workloads, so that they share its luck

    @property
    def max_builds(self) -> int:
        return max(round(self.max_pairs * _BUILDS_PER_PAIR), _MIN_MAX_BUILDS)

    @property
    def strictness(self) -> int:
        """The divisor of alpha. Over all attempts, the inverses sum to under 1.65."""
        return self.attempt**2


class PairedTimes:
    """Takes pairs as they come in, and learns their noise."""

    def __init__(self, requirements: Requirements, changed: Sequence[int]) -> None:
        """Workloads outside `changed` keep their plan."""
        self.requirements, total = requirements, sum(requirements.weights)
        self._shares = {index: requirements.weights[index] / total for index in changed}
        self.pairs: dict[Pairing, list[tuple[float, float]]] = defaultdict(list)
        self._taken: list[Pair] = []  # those against the current values, in their order
        self._bets: dict[Pairing, list[Bet]] = defaultdict(list)
        self._rounds = RoundCollector(self._shares, may_mix=not requirements.same_run)
        self._centres: dict[Pairing, float] = defaultdict(float)
        self._noises: dict[Pairing, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._noise, self._steps = requirements.noise * sqrt(2) or _USUAL_NOISE, 0
        self._tail_factor, self._ticks_us = 1.0, dict[int, float]()
        self.over_builds = False  # whether the sides' code differs, so that a build has its luck
        self.build = 0  # the number of the last
        self._builds: dict[Pairing, list[int]] = defaultdict(list)  # of each pair
        self._by_build: dict[Pairing, dict[int, BuildGain]] = defaultdict(dict)
        self._hypotheses: dict[object, Hypothesis] = {}  # until the next pair

    @property
    def builds(self) -> int:
        """How many of each side were compared."""
        return len({build for builds in self._builds.values() for build in builds})

    def add(
        self,
        pairs: Mapping[Pairing, tuple[float, float]],
        tick_us: Callable[[int], float],
        build: int | None = None,
    ) -> None:
        """Take pairs of (reference's time, finalist's time), for some of those wanted.

        `build` numbers the builds that ran, unless both sides have the same code.
        """
        self.over_builds |= build is not None
        self.build = max(self.build, build or 0)
        self._hypotheses.clear()
        round_noise = self._round_noise()
        for pairing, pair in pairs.items():
            noise = self._noise_of(pairing)
            if not pairing.original:
                self._rounds.add(pairing.workload, pair, noise, round_noise)
                self._taken.append(Pair(pairing.workload, *pair, build))
            self.pairs[pairing].append(pair)
            self._bets[pairing].append(Bet(log(pair[0] / pair[1]), noise))
            series = [bet.gain for bet in self._bets[pairing]]
            self._centres[pairing], self._noises[pairing] = typical(series), noise_of([series])
            self._ticks_us[pairing.workload] = tick_us(pairing.workload)
            self._builds[pairing].append(build or 1)
            if self.over_builds:
                columns = self.pairs[pairing], self._builds[pairing]
                self._by_build[pairing] = luck.gains_by_build(*columns, noise)
        steps = [steps for _, steps in self._noises.values()]
        self._steps = max(steps, default=0) if self.requirements.same_run else sum(steps)
        if self._steps >= MIN_STEPS:
            every = [[bet.gain for bet in bets] for bets in self._bets.values()]
            self._noise = noise_of(every)[0]
            # A few outliers on one side can move a centre far, so giving up has to allow for them.
            self._tail_factor = max(untamed_noise_of(every) / (self._noise or inf), 1)

    def together(self, pairings: Sequence[Pairing]) -> list[Pairing]:
        """Those that the runs for these give. A round must not be pieced from several runs."""
        free = self.requirements.same_run and not all(pairing.original for pairing in pairings)
        return [*dict.fromkeys([*pairings, *map(Pairing, self._shares if free else ())])]

    def gain(self) -> Hypothesis:
        if None not in self._hypotheses:
            self._hypotheses[None] = self._gain()
        return self._hypotheses[None]

    def guard(self, pairing: Pairing, slowdown: float | None = None, ways: int = 1) -> Hypothesis:
        if (key := (pairing, slowdown, ways)) not in self._hypotheses:
            limit = self.requirements.max_slowdown if slowdown is None else slowdown
            alpha = GUARD_ALPHA / (ways * self.requirements.strictness)
            centre, noise = self._centres[pairing], self._noise_of(pairing)
            builds = self._build_test(self._by_build[pairing], noise, alpha)
            self._hypotheses[key] = Hypothesis(
                self._bets[pairing],
                -log1p(limit),
                alpha,
                builds.centre if builds and builds.count > 1 else centre,
                noise,
                self._tick(pairing),
                builds,
            )
        return self._hypotheses[key]

    def _gain(self) -> Hypothesis:
        requirements, noise = self.requirements, self._round_noise()
        alpha = requirements.alpha / requirements.strictness
        by_build = {index: self._by_build[Pairing(index)] for index in self._shares}
        builds = self._build_test(luck.scores_by_build(by_build, self._shares), noise, alpha)
        shares = [(Pairing(index), share) for index, share in self._shares.items()]
        return Hypothesis(
            self._rounds.bets,
            log1p(requirements.min_gain),
            alpha * _LAXER_OVER_BUILDS if builds else alpha,
            centre=sum(share * self.guard(pairing).centre for pairing, share in shares),
            noise=noise,
            tick=sum(share * self._tick(pairing) for pairing, share in shares),
            builds=builds,
        )

    def _build_test(
        self, gains: Mapping[int, BuildGain], noise: float, alpha: float
    ) -> BuildTest | None:
        return BuildTest(gains, noise, alpha) if self.over_builds else None

    def _noise_of(self, pairing: Pairing) -> float:
        own, steps = self._noises[pairing]
        return (steps * own + _BORROWED_STEPS * self._noise) / (steps + _BORROWED_STEPS)

    def _round_noise(self) -> float:
        parts = (share * self._noise_of(Pairing(index)) for index, share in self._shares.items())
        if not self.requirements.same_run:
            return sqrt(sum(part**2 for part in parts))
        # Until the rounds show how much of it averages out, none is taken to.
        own, steps = noise_of([[bet.gain for bet in self._rounds.bets]])
        return (steps * own + _BORROWED_STEPS * sum(parts)) / (steps + _BORROWED_STEPS)

    def _tick(self, pairing: Pairing) -> float:
        pairs = self.pairs[pairing]
        return log1p(self._ticks_us[pairing.workload] / median(map(min, pairs))) if pairs else 0.0


class RoundCollector:
    """Gathers pairs into rounds. A round has one pair of each workload, and its score is one gain.

    A sum of gains that each fall evenly around their centre does so too, so it can be bet on.
    """

    def __init__(self, shares: Mapping[int, float], may_mix: bool) -> None:
        """Unless it `may_mix`, no pair is passed over: two rounds would then share a run."""
        self.bets: list[Bet] = []
        self._shares, self._may_pass_over = shares, may_mix and len(shares) > 1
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
            score = sum(self._shares[workload] * gain for workload, gain in self._gains.items())
            self.bets.append(Bet(score, self._expected))
            self._gains, self._expected = {}, None

    def _disturbed(self, index: int, pair: tuple[float, float], noise: float) -> bool:
        """One outlier would drown a whole round, so its pair is passed over.

        Only the product of the two times is looked at. That says nothing of which was the slow
        one, so the pairs that remain favour neither side.
        """
        levels, level = self._levels[index], log(pair[0]) + log(pair[1])
        outlier = bool(levels) and level > median_low(levels[-_RECENT:]) + _OUTLIER * noise
        levels.append(level)
        outlier = outlier and self._may_pass_over and self._passed_over[index] < _MAX_PASSED_OVER
        self._passed_over[index] = self._passed_over[index] + 1 if outlier else 0
        return outlier
