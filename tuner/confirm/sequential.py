"""The sequential test of one finalist on noisy times: what to measure next, and when to stop.

Only `Hypothesis.confirmed` lets a finalist pass. Every other rule here saves measurements, and at
worst loses a true gain.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import ceil, inf

from scipy.special import stdtrit

from tuner.confirm import betting, luck
from tuner.confirm.betting import Hypothesis
from tuner.confirm.hypotheses import MIN_STEPS, PairedTimes, Pairing, Requirements
from tuner.records import Carried, Pair

MIN_PAIRS = 12  # fewer could confirm next to nothing

_SURE_OF_NO_GAIN = 0.93
_SUSPECT_ERRORS = 1.5
_HOPELESS_ERRORS = 2.5
_WORKLOADS_FOR_EACH_SUSPECT = 100  # that is measured at once, as a choice weighs every workload
_SLIGHT = 0.03  # a finalist that can hope for no more above `min_gain` has been seen well enough

_PAIRS_FOR_A_SETTLED_BUILD = 5
_MAX_TAIL_FACTOR = 1.5


class SequentialTest(PairedTimes):
    """Tests a finalist's gain and each workload's guard as pairs of times come in."""

    def __init__(
        self, requirements: Requirements, changed: Sequence[int], retuned: Collection[int]
    ) -> None:
        """`retuned` workloads also face the original."""
        super().__init__(requirements, changed)
        self._retuned, self.carried, self._min_rounds = set(retuned), 0, 0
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
        if suspects and self._steps >= MIN_STEPS:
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

    def wants_new_build(self, pairings: Sequence[Pairing]) -> bool:
        """Whether the last build has had its share of the pairs of those that are wanted."""
        if not self.over_builds or self.build >= self.max_builds or self.passed():
            return False
        hypotheses = self._open(pairings) or [self.gain()]
        share = max(map(self._pairs_a_build, hypotheses))
        if not any(hypothesis.lacks_builds for hypothesis in hypotheses):
            share = max(2 * share, _PAIRS_FOR_A_SETTLED_BUILD)
        return all(self._builds[pairing].count(self.build) >= share for pairing in pairings)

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
        counts = [*map(ceil, more.values())]
        return 2 * (max if self.requirements.same_run else sum)(counts), max(pairs, MIN_PAIRS)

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
        if self._steps < MIN_STEPS:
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
        if builds < 2 or (self._steps < MIN_STEPS and not luck.MIN_BUILDS <= builds < inf):
            return inf
        errors = float(stdtrit(self._steps, _SURE_OF_NO_GAIN))
        if gain.builds is None:
            return errors * gain.error * self._tail_factor
        # The builds' estimate leaves the worst outliers out.
        of_pairs = replace(gain, builds=None).error * min(self._tail_factor, _MAX_TAIL_FACTOR)
        return errors * max(of_pairs, gain.builds.error)
