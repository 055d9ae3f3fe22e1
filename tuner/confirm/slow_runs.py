"""Guard what a run's median hides: its mean, each of its lines, and a rare slow run.

To prove a mean on a machine with hiccups would take thousands of runs. So a finalist passes
unless something looks too slow, and is then measured until that is shown to be its own or not.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import exp, log, log1p, sqrt
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from tuner.confirm.betting import Bet, Hypothesis
from tuner.confirm.hypotheses import GUARD_ALPHA
from tuner.noise import noise_of, typical

Samples = Sequence[float]

_RATE = 0.1  # of the slow runs that are looked for
# The runs that look for them, by the room that the gain leaves. 30 find one 24 times in 25.
_RUNS_BY_ROOM = (0.085, 0.12, 1, 1.01), (30, 16, 16, 0)
_MIN_EXCESS, _EXCESS_NOISES = 0.1, 4  # a run that is less far above the usual is not slow
_RARER = 0.01  # the chance of only one slow run at that rate. Several have to be far rarer
# Slow runs are the finalist's if they are this many times as common there, and else the machine's.
_OWN_RATE, _ODDS_OWN, _ODDS_SHARED = 9, 50, 2
_UNLIKE = 2  # lines this many times apart are no repeats of one case


class Suspect(NamedTuple):
    """Something that may break the guard on a workload."""

    workload: int
    what: str
    proven: bool
    lone: bool = False  # it rests on what a hiccup could have done


class SlowRuns:
    """Collects a finalist's and its reference's runs, and finds what is too slow in them."""

    def __init__(
        self, workloads: Iterable[int], max_slowdown: float, same_run: bool = False
    ) -> None:
        """With `same_run`, one run times all workloads, so they are no further evidence."""
        self._limit, self._same_run = log1p(max_slowdown), same_run
        self._pairs: dict[int, list[tuple[Samples, Samples]]] = {n: [] for n in workloads}
        # For the reference and the finalist: each run's mean, and earlier times over their median.
        self._means = defaultdict[tuple[int, bool], list[float]](list)
        self._earlier = defaultdict[tuple[int, bool], list[float]](list)

    def add_pair(self, workload: int, reference: Samples, own: Samples) -> None:
        self._pairs[workload].append((reference, own))
        self._means[workload, False].append(fmean(reference))
        self.add_run(workload, own)

    def add_run(self, workload: int, own: Samples) -> None:
        self._means[workload, True].append(fmean(own))

    def add_earlier(self, workload: int, reference: Sequence[float], own: Sequence[float]) -> None:
        """Times from another stage or run. One alone cannot show whether it was slow."""
        for is_own, times in ((False, reference), (True, own)):
            if len(times) > 1:
                self._earlier[workload, is_own] += [t / median_low(times) for t in times]

    def lacking(self) -> list[int]:
        """A workload for each more run of the finalist that a rare slow one would need to show."""
        tightest = sorted(self._pairs, key=self._room)
        wanted = float(np.interp(self._room(tightest[0]), *_RUNS_BY_ROOM))
        if self._same_run:
            return tightest * max(round(wanted) - len(self._excesses(tightest[0], True)), 0)
        count = round(wanted) - sum(len(self._excesses(n, True)) for n in tightest)
        return (tightest * count)[: max(count, 0)]

    def suspects(self, ticks_us: Sequence[float]) -> list[Suspect]:
        """The proven come first, and those that rest on more runs."""
        pooled = np.concatenate([self._excesses(n, False) for n in self._pairs])
        found = (
            suspect
            for n in self._pairs
            for suspect in (*self._in_a_run(n, ticks_us[n]), *self._among_runs(n, pooled))
        )
        return sorted(found, key=lambda suspect: suspect.proven)[::-1]

    def unlike_lines(self) -> Iterator[tuple[int, float, float]]:
        """The workloads whose lines seem to time different cases, with their least and most."""
        for workload in self._pairs:
            if (lines := self._lines(workload)) is not None:
                usual = np.median(lines[:, 0], axis=0)[self._counted(lines)]
                if usual.max() > _UNLIKE * usual.min() and len(lines) >= 5:
                    yield workload, usual.min(), usual.max()

    def _in_a_run(self, workload: int, tick_us: float) -> Iterator[Suspect]:
        pairs = self._pairs[workload]
        if all(len(reference) == len(own) == 1 for reference, own in pairs):
            return
        means = np.array([(fmean(reference), fmean(own)) for reference, own in pairs])
        yield from self._too_slow(workload, "the mean of its samples", means, tick_us, 1)
        if (lines := self._lines(workload)) is None:
            return
        # Among many lines some look slow by chance, so one has to stand out from their noise.
        counted, gains = self._counted(lines), np.log(lines[:, 0] / lines[:, 1])
        centres = np.median(gains, axis=0)
        errors = 1.86 * np.median(abs(gains - centres), axis=0) / sqrt(len(pairs))
        errors = np.maximum(errors, np.median(errors)) * (1 + sqrt(2 * log(len(centres))))
        line = counted[np.argmin((centres + errors)[counted])]
        if centres[line] + errors[line] < -self._limit:
            what = f"sample {line + 1} of each run"
            yield from self._too_slow(workload, what, lines[:, :, line], tick_us, len(counted))

    def _too_slow(
        self, workload: int, what: str, pairs: NDArray[np.float64], tick_us: float, ways: int
    ) -> Iterator[Suspect]:
        gains = np.log(pairs[:, 0] / pairs[:, 1]).tolist()
        centre, (noise, _) = typical(gains), noise_of([gains])
        bets, tick = [Bet(gain, noise) for gain in gains], log1p(tick_us / np.median(pairs))
        guard = Hypothesis(bets, -self._limit, GUARD_ALPHA / ways, centre, noise, tick)
        if guard.margin < -tick:
            yield Suspect(workload, f"{what} takes {exp(-centre) - 1:+.1%} time", guard.refuted)

    def _among_runs(self, workload: int, pooled: NDArray[np.float64]) -> Iterator[Suspect]:
        own, reference = (self._excesses(workload, is_own) for is_own in (True, False))
        pooled = reference if self._same_run else pooled
        noise, _ = noise_of(np.log(self._means[workload, side]).tolist() for side in (True, False))
        slow = np.sort(own[own > max(_MIN_EXCESS, _EXCESS_NOISES * noise)])[::-1]
        room, runs = self._room(workload), len(own)
        for count, excess in enumerate(slow.tolist(), start=1):
            harmless = excess * max(count / runs, _RATE) <= room
            rare = (
                bdtr(count, runs, _RATE) <= _RARER / count**3
                and excess * (count - 1) / runs <= room
            )
            odds, overall = (
                _odds(count, runs, some >= excess / 2) for some in (reference, pooled)
            )
            if not (harmless or rare or min(odds, overall) <= -log(_ODDS_SHARED)):
                what = f"{count} of its {runs} runs took {1 + excess:.2g} times as long or more"
                proven = odds >= log(_ODDS_OWN) and excess * count / runs > room
                yield Suspect(workload, what, proven, count == 1 or odds < 0)

    def _room(self, workload: int) -> float:
        """The share by which slow runs may raise the finalist's mean."""
        gains = [log(fmean(reference) / fmean(own)) for reference, own in self._pairs[workload]]
        return exp(self._limit + typical(gains or [0])) - 1

    def _excesses(self, workload: int, is_own: bool) -> NDArray[np.float64]:
        """For each run, the share by which it took longer than is usual on its side."""
        means = self._means[workload, is_own]
        ratios = np.array(means) / median_low(means or [1])
        return np.array([ratio - 1 for ratio in (*ratios, *self._earlier[workload, is_own])])

    def _lines(self, workload: int) -> NDArray[np.float64] | None:
        """Samples by pair, side and line, as far as every run printed them."""
        pairs = self._pairs[workload]
        count = min((len(samples) for pair in pairs for samples in pair), default=0)
        return np.array([(a[:count], b[:count]) for a, b in pairs]) if count > 1 else None

    @staticmethod
    def _counted(lines: NDArray[np.float64]) -> NDArray[np.intp]:
        """The lines to guard: not a first that is slow before repeats, which is their warm-up."""
        first, *rest = np.median(lines[:, 0], axis=0)
        warm_up = len(rest) > 1 and first > np.median(rest) > max(rest) / _UNLIKE
        return np.arange(warm_up, len(rest) + 1)


def _odds(count: int, runs: int, slow_references: NDArray[np.bool_]) -> float:
    """The log odds that `count` slow runs are the finalist's own, against the machine's."""
    others, slow = len(slow_references), int(slow_references.sum())
    each = log((runs + others) / (_OWN_RATE * runs + others))
    return (count + slow) * each + count * log(_OWN_RATE)
