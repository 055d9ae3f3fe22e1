"""The sequential test of one finalist on noisy times: what to measure next, and when to stop.

Only `Hypothesis.confirmed` lets a finalist pass. Every other rule here saves measurements, and at
worst loses a true gain.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, inf, log, log1p, sqrt
from statistics import median, median_low
from typing import NamedTuple

from scipy.special import stdtrit

from tuner.confirm import betting, luck
from tuner.confirm.betting import Bet, Hypothesis
from tuner.confirm.luck import BuildGain, BuildTest
from tuner.noise import noise_of, typical, untamed_noise_of
from tuner.records import Carried, Pair
from tuner.score import MAX_FINALISTS

GAIN_ALPHA = 0.01 / MAX_FINALISTS  # a false gain in at most one run of 100, over all finalists
GUARD_ALPHA = 0.025
MIN_PAIRS = 12  # fewer could confirm next to nothing

_USUAL_NOISE = 0.03  # of a pair's gain, until pairs have shown it
_BORROWED_STEPS = 8  # a workload's noise leans this much on the others'
_MIN_STEPS = 10  # before the noise is known well enough to give up on
_SURE_OF_NO_GAIN = 0.93
_SUSPECT_ERRORS = 1.5
_HOPELESS_ERRORS = 2.5
_WORKLOADS_FOR_EACH_SUSPECT = 100  # that is measured at once, as a choice weighs every workload
_SLIGHT = 0.03  # a finalist that can hope for no more above `min_gain` has been seen well enough

_BUILDS_PER_PAIR, _MIN_MAX_BUILDS = 0.15, 12
_LAXER_OVER_BUILDS = 7.5  # the builds' test has the gain's alpha, and the pairs' only backs it up
_PAIRS_FOR_A_SETTLED_BUILD = 5

_RECENT = 9
_OUTLIER = 5  # noises
_MAX_PASSED_OVER = 2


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

    @property
    def max_builds(self) -> int:
        return max(round(self.max_pairs * _BUILDS_PER_PAIR), _MIN_MAX_BUILDS)

    @property
    def strictness(self) -> int:
        """The divisor of alpha. Over all attempts, the inverses sum to under 1.65."""
        return self.attempt**2


class SequentialTest:
    """Tests a finalist's gain and each workload's guard as pairs of times come in."""

    def __init__(
        self, requirements: Requirements, changed: Sequence[int], retuned: Collection[int]
    ) -> None:
        """Workloads outside `changed` keep their plan. `retuned` ones also face the original."""
        self.requirements, self._retuned = requirements, set(retuned)
        total = sum(requirements.weights)
        self._shares = {index: requirements.weights[index] / total for index in changed}
        self.pairs: dict[Pairing, list[tuple[float, float]]] = defaultdict(list)
        self._bets: dict[Pairing, list[Bet]] = defaultdict(list)
        self._rounds = RoundCollector(self._shares)
        self._centres: dict[Pairing, float] = defaultdict(float)
        self._noises: dict[Pairing, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._noise, self._steps = requirements.noise * sqrt(2) or _USUAL_NOISE, 0
        self._tail_factor, self._ticks_us = 1.0, dict[int, float]()
        self.over_builds = False  # whether the sides' code differs, so that a build has its luck
        self.build = 0  # the number of the last
        self._builds: dict[Pairing, list[int]] = defaultdict(list)  # of each pair
        self._by_build: dict[Pairing, dict[int, BuildGain]] = defaultdict(dict)
        self._hypotheses: dict[object, Hypothesis] = {}  # until the next pair
        self._taken: list[Pair] = []  # those against the current values, in their order
        self.carried, self._min_rounds = 0, 0
        self.max_pairs, self.max_builds = requirements.max_pairs, requirements.max_builds

    def wanted(self) -> list[Pairing]:
        """The pairings to measure next. With none, the test is over."""
        lacking = [Pairing(index) for index in self._rounds.lacking()]
        if len(self._rounds.bets) < self._min_rounds and self.room_for(lacking):
            return lacking
        if self.broken() is not None or self.gains_too_little():
            return []
        guards, gain = dict(self._open_guards()), self.gain()
        suspects = [
            pairing
            for pairing, hypothesis in guards.items()
            if hypothesis.margin < -_SUSPECT_ERRORS * hypothesis.error
        ]
        if suspects and self._steps >= _MIN_STEPS:
            suspects.sort(key=lambda pairing: guards[pairing].margin)
            pairings = suspects[: max(len(self._shares) // _WORKLOADS_FOR_EACH_SUSPECT, 1)]
        elif self._too_noisy(gain, guards):
            return []
        elif gain.confirmed:
            pairings = list(guards)
        else:
            pairings = lacking
        return pairings if self.room_for(pairings) and not self.out_of_builds() else []

    def carry(self, pairs: Sequence[Pair], tick_us: Callable[[int], float]) -> None:
        """Go on from an earlier run's pairs, with a new allowance.

        It is not dropped before it has had as many rounds again, so no run repeats the last.
        """
        taken = [pair for pair in pairs if pair.workload in self._shares]
        for build, some in groupby(taken, key=lambda pair: pair.build):
            batch: dict[Pairing, tuple[float, float]] = {}
            for workload, current, finalist, _ in some:
                if Pairing(workload) in batch:
                    self.add(batch, tick_us, build)
                    batch = {}
                batch[Pairing(workload)] = current, finalist
            self.add(batch, tick_us, build)
        if taken:
            rounds = len(self._rounds.bets)
            fresh = min(max(rounds, MIN_PAIRS), self.requirements.max_pairs // 2)
            self.carried, self._min_rounds = len(taken), rounds + fresh
            most = max(map(len, self.pairs.values())) + self.requirements.max_pairs
            self.max_pairs, self.max_builds = most, self.max_builds + self.build

    def room_for(self, pairings: Sequence[Pairing]) -> int:
        """How many more pairs each of them may have."""
        most = max((len(self.pairs[pairing]) for pairing in pairings), default=0)
        return max(self.max_pairs - most, 0)

    def out_of_builds(self) -> bool:
        hypotheses = self.gain(), *(hypothesis for _, hypothesis in self._open_guards())
        last = self.build >= self.max_builds
        return last and any(hypothesis.lacks_builds for hypothesis in hypotheses)

    @property
    def builds(self) -> int:
        """How many of each side were compared."""
        return len({build for builds in self._builds.values() for build in builds})

    def wants_new_build(self, pairings: Sequence[Pairing]) -> bool:
        """Whether the last build has had its share of the pairs of those that are wanted."""
        if not self.over_builds or self.build >= self.max_builds:
            return False
        hypotheses = self._open(pairings) or [self.gain()]
        share = max(map(self._pairs_a_build, hypotheses))
        if not any(hypothesis.lacks_builds for hypothesis in hypotheses):
            share = max(2 * share, _PAIRS_FOR_A_SETTLED_BUILD)
        return all(self._builds[pairing].count(self.build) >= share for pairing in pairings)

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
            self._builds[pairing].append(build or 0)
            if self.over_builds:
                columns = self.pairs[pairing], self._builds[pairing]
                self._by_build[pairing] = luck.gains_by_build(*columns, noise)
        self._steps = sum(steps for _, steps in self._noises.values())
        if self._steps >= _MIN_STEPS:
            every = [[bet.gain for bet in bets] for bets in self._bets.values()]
            self._noise = noise_of(every)[0]
            # A few outliers on one side can move a centre far, so giving up has to allow for them.
            self._tail_factor = max(untamed_noise_of(every) / (self._noise or inf), 1)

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

    def has_every_workload(self) -> bool:
        return all(self.pairs[Pairing(index)] for index in self._shares)

    def passed(self) -> bool:
        return self.gain().confirmed and not self.unsettled()

    def broken(self) -> Pairing | None:
        return next(
            (pairing for pairing, hypothesis in self._open_guards() if hypothesis.refuted), None
        )

    def gains_too_little(self) -> bool:
        """Whether it has been shown to, or shows no gain and could hope for only a slight one."""
        gain = self.gain()
        hope = gain.margin + gain.tick + self._slack(gain)
        going = self.room_for([*map(Pairing, self._shares)]) and self.build < self.max_builds
        # One that earlier runs left open is followed up while it shows half of `min_gain`.
        shows_none = (
            gain.margin + gain.tick + (gain.value / 2 if going and self.carried else 0) < 0
        )
        return hope < 0 or (shows_none and hope < _SLIGHT and (not going or self._hopeless(gain)))

    def to_carry(self) -> Carried | None:
        """The pairs so far, unless they have shown that it gains too little."""
        gain = self.gain()
        if not self._taken or gain.margin + gain.tick + self._slack(gain) < 0:
            return None
        return Carried(self.requirements.attempt, tuple(self._taken))

    def too_coarse(self) -> bool:
        """Whether the timer stands in the way more than the noise."""
        hypotheses = [self.gain(), *(hypothesis for _, hypothesis in self._open_guards())]
        return any(
            hypothesis.tick > max(abs(hypothesis.margin), hypothesis.error)
            for hypothesis in hypotheses
            if not hypothesis.confirmed
        )

    def unsettled(self) -> list[int]:
        return [pairing.workload for pairing, _ in self._open_guards()]

    def too_near_guard(self) -> list[int]:
        """The workloads that lie too near the guard for the pairs allowed."""
        most, guards = self.max_pairs, self._open_guards()
        return [
            pairing.workload
            for pairing, hypothesis in guards
            if hypothesis.bets and max(hypothesis.bets_needed(), len(hypothesis.bets)) >= most
        ]

    def runs_to_settle(self) -> tuple[int, int] | None:
        """How many more runs, and the most pairs of a workload. None if no number would do."""
        gain = self.gain()
        hoped_for = self._rounds_with_luck(gain) - len(gain.bets)
        rounds = 0 if gain.confirmed else max(gain.bets_to_go(), hoped_for)
        more = {Pairing(index): rounds for index in self._shares}
        for pairing, hypothesis in self._open_guards():
            more[pairing] = max(more.get(pairing, 0), hypothesis.bets_to_go())
        if inf in more.values():
            return None
        pairs = max(len(self._bets[pairing]) + ceil(count) for pairing, count in more.items())
        return 2 * sum(map(ceil, more.values())), max(pairs, MIN_PAIRS)

    def _open_guards(self) -> Iterator[tuple[Pairing, Hypothesis]]:
        for index in self._shares if self.requirements.max_slowdown < inf else ():
            now, then = Pairing(index), Pairing(index, original=True)
            if not (hypothesis := self.guard(now)).confirmed:
                yield now, hypothesis
            elif index in self._retuned:
                # Either will do: no slower than now, or within the limit of the first values.
                ways = {now: self.guard(now, slowdown=0, ways=2), then: self.guard(then, ways=2)}
                if not any(way.confirmed for way in ways.values()):
                    hope = {pairing: way.margin + way.error for pairing, way in ways.items()}
                    best = max(hope, key=hope.__getitem__)
                    yield best, ways[best]

    def _open(self, pairings: Collection[Pairing]) -> list[Hypothesis]:
        guards = (guard for pairing, guard in self._open_guards() if pairing in pairings)
        whole = not self.gain().confirmed and len(pairings) == len(self._shares)
        return [self.gain()] if whole else [*guards]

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

    def _pairs_a_build(self, hypothesis: Hypothesis) -> int:
        """Spread the pairs that the noise demands over the builds that the margin demands."""
        builds = hypothesis.builds
        assert builds is not None
        margin, noise = max(abs(hypothesis.margin), hypothesis.error / 2), hypothesis.noise
        pairs = min(betting.bets_needed(margin, noise, builds.alpha), self.max_pairs)
        count = luck.builds_needed(margin, noise, pairs, builds.alpha, self.max_builds)
        left = (pairs - len(hypothesis.bets)) / (self.max_builds - self.build + 1)
        return max(round(min(pairs / count, self.requirements.max_pairs / 10)), ceil(left), 1)

    def _too_noisy(self, gain: Hypothesis, guards: Mapping[Pairing, Hypothesis]) -> bool:
        """Whether some hypothesis needs more than is allowed, even with luck.

        A slight gain is measured as long as it shows, as a later run can go on from its pairs.
        """
        most = self.max_pairs
        if self._steps < _MIN_STEPS:
            return False
        if any(
            hypothesis.bets_needed(_HOPELESS_ERRORS * hypothesis.error) > most
            for hypothesis in guards.values()
        ):
            return True
        hope = gain.margin + self._slack(gain)
        if gain.confirmed or abs(hope) < gain.tick:
            return not gain.confirmed
        return hope >= _SLIGHT and self._rounds_with_luck(gain) > most

    def _hopeless(self, gain: Hypothesis) -> bool:
        builds, hope = gain.builds, gain.margin + self._slack(gain)
        most = luck.width_after(self.max_builds, builds.spread, builds.alpha) if builds else 0
        if hope < min(most, _SLIGHT / 2):
            return True
        return self._rounds_with_luck(gain) > self.max_pairs

    def _rounds_with_luck(self, gain: Hypothesis) -> float:
        # Where the noise is slight, a few more rounds may yet show that there is no gain.
        hope = max(gain.margin + self._slack(gain), gain.value)
        return betting.bets_needed(hope, gain.noise, (gain.builds or gain).alpha)

    def _slack(self, gain: Hypothesis) -> float:
        """How far the truth may well lie above the estimate."""
        builds = gain.builds.count if gain.builds else inf
        if builds < 2 or (self._steps < _MIN_STEPS and not luck.MIN_BUILDS <= builds < inf):
            return inf
        errors = float(stdtrit(self._steps, _SURE_OF_NO_GAIN))
        # The builds' estimate leaves hiccups out.
        return errors * gain.error * min(self._tail_factor, 1.5 if gain.builds else inf)

    def _noise_of(self, pairing: Pairing) -> float:
        own, steps = self._noises[pairing]
        return (steps * own + _BORROWED_STEPS * self._noise) / (steps + _BORROWED_STEPS)

    def _round_noise(self) -> float:
        parts = (share * self._noise_of(Pairing(index)) for index, share in self._shares.items())
        return sqrt(sum(part**2 for part in parts))

    def _tick(self, pairing: Pairing) -> float:
        pairs = self.pairs[pairing]
        return log1p(self._ticks_us[pairing.workload] / median(map(min, pairs))) if pairs else 0.0


class RoundCollector:
    """Gathers pairs into rounds. A round has one pair of each workload, and its score is one gain.

    A sum of gains that each fall evenly around their centre does so too, so it can be bet on.
    """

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
        outlier = outlier and len(self._shares) > 1 and self._passed_over[index] < _MAX_PASSED_OVER
        self._passed_over[index] = self._passed_over[index] + 1 if outlier else 0
        return outlier
