"""One finalist against the current constants, on noisy times: what to measure, and when to stop.

Only `Hurdle.cleared` lets a finalist pass. Every other rule here saves measurements, and at worst
loses a true gain.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, inf, log, log1p, sqrt
from statistics import median
from typing import NamedTuple

from scipy.special import stdtrit

from tuner.confirm import betting
from tuner.confirm.betting import Bet
from tuner.confirm.hurdle import Hurdle
from tuner.confirm.rounds import Rounds
from tuner.noise import noise_of, typical, untamed_noise_of

MAX_FINALISTS = 3
GAIN_ODDS = 100 * MAX_FINALISTS  # a false gain in at most one run of 100, over all finalists
GUARD_ODDS = 40
MIN_PAIRS = 12  # fewer could confirm next to nothing

_USUAL_NOISE = 0.03  # of a pair's gain, until pairs have shown it
_BORROWED_STEPS = 8  # a workload's noise leans this much on the others'
_MIN_STEPS = 10  # before the noise is known well enough to give up on
_SURE_OF_NO_GAIN = 0.93
_SUSPECT_ERRORS = 1.5
_HOPELESS_ERRORS = 2.5
_WORKLOADS_FOR_EACH_SUSPECT = 100  # that is measured at once, as a choice weighs every workload


class Duel(NamedTuple):
    workload: int
    original: bool = False  # against the values from before the first tuning, not the current


@dataclass(frozen=True)
class Terms:
    weights: Sequence[float]
    min_gain: float
    max_slowdown: float
    most_pairs: int
    noise: float = 0  # of one log time, if the search has seen it
    attempt: int = 1

    @property
    def strictness(self) -> int:
        """It multiplies the odds. The inverse squares sum to under 1.65, however many nights."""
        return self.attempt**2


class Contest:
    def __init__(self, terms: Terms, changed: Sequence[int], retuned: Collection[int]) -> None:
        """Workloads outside `changed` keep their plan. `retuned` ones also face the original."""
        self._terms, self._retuned = terms, set(retuned)
        total = sum(terms.weights)
        self._shares = {index: terms.weights[index] / total for index in changed}
        self.pairs: dict[Duel, list[tuple[float, float]]] = defaultdict(list)
        self._bets: dict[Duel, list[Bet]] = defaultdict(list)
        self._rounds = Rounds(self._shares)
        self._centres: dict[Duel, float] = defaultdict(float)
        self._noises: dict[Duel, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._noise, self._steps = terms.noise * sqrt(2) or _USUAL_NOISE, 0
        self._wildness, self._ticks_us = 1.0, dict[int, float]()

    def wanted(self) -> list[Duel]:
        """A pair is wanted for each of these. With none, the contest is over."""
        if self.broken() is not None or self.gains_too_little():
            return []
        guards, gain = dict(self._open_guards()), self.gain()
        suspects = [d for d, h in guards.items() if h.margin < -_SUSPECT_ERRORS * h.error]
        if suspects and self._steps >= _MIN_STEPS:
            suspects.sort(key=lambda duel: guards[duel].margin)
            duels = suspects[: max(len(self._shares) // _WORKLOADS_FOR_EACH_SUSPECT, 1)]
        elif self._too_noisy(gain, guards):
            return []
        elif gain.cleared:
            duels = list(guards)
        else:
            duels = [Duel(index) for index in self._rounds.lacking()]
        return duels if all(len(self._bets[d]) < self._terms.most_pairs for d in duels) else []

    def add(
        self, pairs: Mapping[Duel, tuple[float, float]], tick_us: Callable[[int], float]
    ) -> None:
        """The reference's time and the finalist's, for those last wanted or for some of them."""
        round_noise = self._round_noise()
        for duel, pair in pairs.items():
            noise = self._noise_of(duel)
            if not duel.original:
                self._rounds.add(duel.workload, pair, noise, round_noise)
            self.pairs[duel].append(pair)
            self._bets[duel].append(Bet(log(pair[0] / pair[1]), noise))
            series = [bet.gain for bet in self._bets[duel]]
            self._centres[duel], self._noises[duel] = typical(series), noise_of([series])
            self._ticks_us[duel.workload] = tick_us(duel.workload)
        self._steps = sum(steps for _, steps in self._noises.values())
        if self._steps >= _MIN_STEPS:
            every = [[bet.gain for bet in each] for each in self._bets.values()]
            self._noise = noise_of(every)[0]
            # A few hiccups on one side can move a centre far, so giving up has to allow for them.
            self._wildness = max(untamed_noise_of(every) / (self._noise or inf), 1)

    def gain(self) -> Hurdle:
        shares = [(Duel(index), share) for index, share in self._shares.items()]
        return Hurdle(
            self._rounds.bets,
            log1p(self._terms.min_gain),
            GAIN_ODDS * self._terms.strictness,
            centre=sum(share * self._centres[duel] for duel, share in shares),
            noise=self._round_noise(),
            tick=sum(share * self._tick(duel) for duel, share in shares),
        )

    def guard(self, duel: Duel, slowdown: float | None = None, ways: int = 1) -> Hurdle:
        limit = self._terms.max_slowdown if slowdown is None else slowdown
        centre, noise, tick = self._centres[duel], self._noise_of(duel), self._tick(duel)
        odds = ways * GUARD_ODDS * self._terms.strictness
        return Hurdle(self._bets[duel], -log1p(limit), odds, centre, noise, tick)

    def has_every_workload(self) -> bool:
        return all(self.pairs[Duel(index)] for index in self._shares)

    def passed(self) -> bool:
        return self.gain().cleared and not self.unsettled()

    def broken(self) -> Duel | None:
        return next((duel for duel, hurdle in self._open_guards() if hurdle.missed), None)

    def gains_too_little(self) -> bool:
        gain = self.gain()
        return gain.margin + gain.tick + self._slack(gain) < 0

    def too_coarse(self) -> bool:
        """Whether the timer stands in the way more than the noise."""
        hurdles = [self.gain(), *(hurdle for _, hurdle in self._open_guards())]
        return any(h.tick > max(abs(h.margin), h.error) for h in hurdles if not h.cleared)

    def unsettled(self) -> list[int]:
        return [duel.workload for duel, _ in self._open_guards()]

    def out_of_reach(self) -> list[int]:
        """The workloads that lie too near the guard for the pairs allowed."""
        most, guards = self._terms.most_pairs, self._open_guards()
        return [
            d.workload for d, h in guards if h.bets and max(h.bets_needed(), len(h.bets)) >= most
        ]

    def runs_to_settle(self) -> tuple[int, int] | None:
        """How many more runs, and the most pairs of a workload. None if no number would do."""
        gain = self.gain()
        hoped_for = self._rounds_with_luck(gain) - len(gain.bets)
        rounds = 0 if gain.cleared else max(gain.bets_to_go(), hoped_for)
        more = {Duel(index): rounds for index in self._shares}
        for duel, hurdle in self._open_guards():
            more[duel] = max(more.get(duel, 0), hurdle.bets_to_go())
        if inf in more.values():
            return None
        pairs = max(len(self._bets[duel]) + ceil(count) for duel, count in more.items())
        return 2 * sum(map(ceil, more.values())), max(pairs, MIN_PAIRS)

    def _open_guards(self) -> Iterator[tuple[Duel, Hurdle]]:
        for index in self._shares:
            now, then = Duel(index), Duel(index, original=True)
            if not (hurdle := self.guard(now)).cleared:
                yield now, hurdle
            elif index in self._retuned:
                # Either will do: no slower than now, or within the limit of the first values.
                ways = {now: self.guard(now, slowdown=0, ways=2), then: self.guard(then, ways=2)}
                if not any(way.cleared for way in ways.values()):
                    hope = {duel: way.margin + way.error for duel, way in ways.items()}
                    best = max(hope, key=hope.__getitem__)
                    yield best, ways[best]

    def _too_noisy(self, gain: Hurdle, guards: Mapping[Duel, Hurdle]) -> bool:
        """Whether some hurdle is out of reach of the pairs allowed, even with luck."""
        most = self._terms.most_pairs
        if self._steps < _MIN_STEPS:
            return False
        if any(h.bets_needed(_HOPELESS_ERRORS * h.error) > most for h in guards.values()):
            return True
        hope = gain.margin + self._slack(gain)
        if gain.cleared or abs(hope) < gain.tick:
            return not gain.cleared
        return self._rounds_with_luck(gain) > most

    def _rounds_with_luck(self, gain: Hurdle) -> float:
        # Where the noise is slight, a few more rounds may yet show that there is no gain.
        hope = max(gain.margin + self._slack(gain), gain.value)
        return betting.bets_needed(hope, gain.noise, gain.odds)

    def _slack(self, gain: Hurdle) -> float:
        if self._steps < _MIN_STEPS:
            return inf
        return float(stdtrit(self._steps, _SURE_OF_NO_GAIN)) * gain.error * self._wildness

    def _noise_of(self, duel: Duel) -> float:
        own, steps = self._noises[duel]
        return (steps * own + _BORROWED_STEPS * self._noise) / (steps + _BORROWED_STEPS)

    def _round_noise(self) -> float:
        parts = (share * self._noise_of(Duel(index)) for index, share in self._shares.items())
        return sqrt(sum(part**2 for part in parts))

    def _tick(self, duel: Duel) -> float:
        pairs = self.pairs[duel]
        return log1p(self._ticks_us[duel.workload] / median(map(min, pairs))) if pairs else 0.0
