"""Judge a finalist on noisy times: in pairs with its reference, in random order on one device."""

import random
from collections.abc import Collection, Sequence
from math import exp
from statistics import fmean, median

from tuner.confirm.contest import Contest, Duel, Terms
from tuner.records import Failure, Interval, Planned, Request
from tuner.run.clock import Clock, OutOfTime
from tuner.run.confirming.confirm import (
    PASSES,
    Judged,
    breaks_guard,
    failed_again,
    gains_too_little,
    run_untried,
)
from tuner.run.measuring.measure import Measurer, Times
from tuner.verdict import Finalist


class PairedJudge:
    exact = False

    def __init__(
        self,
        measurer: Measurer,
        references: Sequence[Planned],
        limited: Collection[int],
        before: Times,
        terms: Terms,
        clock: Clock,
        seed: int,
        prints_plans: bool,
    ) -> None:
        """`references` are the current candidate and the one from before the first tuning.

        The latter works on the `limited` workloads.
        """
        self._limited, self._prints_plans = limited, prints_plans
        self._measurer, self._references, self.before = measurer, references, before
        self._terms, self._clock, self._coin = terms, clock, random.Random(f"pairs {seed}")

    def judge(self, planned: Planned) -> Judged:
        measurer, (current, original) = self._measurer, self._references
        values = measurer.space.named(planned.candidate)
        measurer.keep([original.candidate, planned.candidate])
        if self._prints_plans:
            run_untried(current, measurer, keep=True)
            run_untried(original, measurer, keep=True)  # where it fails, it is no limit
            if failure := run_untried(planned, measurer, keep=True):
                return Judged(Finalist(values, "failed", failed_again(failure)))
        key, every = measurer.memo.owner, range(len(self.before))
        if not (changed := [n for n in every if key(planned, n) != key(current, n)]):
            reason = "has the current plan on every workload"
            return Judged(Finalist(values, "failed", reason, 1.0, (1.0, 1.0)))
        limited = (n for n in changed if n in self._limited)
        retuned = [
            n for n in limited if key(original, n) not in (key(current, n), key(planned, n))
        ]
        contest = Contest(self._terms, changed, retuned)
        try:
            return self._held(planned, contest)
        except OutOfTime:
            return self._unsettled(planned, contest, "the time ran out", last=True)

    def _held(self, planned: Planned, contest: Contest) -> Judged:
        measurer = self._measurer
        while duels := contest.wanted():
            # With devices to spare, several rounds run at once. They count in the order begun.
            room = self._terms.most_pairs - max(len(contest.pairs[duel]) for duel in duels)
            rounds = min(max(measurer.workers.devices // len(duels), 1), room)
            if not self._clock.has_time_for(2 * measurer.seconds_for(rounds * len(duels))):
                raise OutOfTime
            pairs, failure = self._pairs(planned, duels * rounds)
            if failure and failure.is_fault:
                values = measurer.space.named(planned.candidate)
                return Judged(Finalist(values, "failed", failed_again(failure)))
            for start in range(0, len(pairs), len(duels)):
                taken = zip(duels, pairs[start:], strict=False)
                contest.add({duel: pair for duel, pair in taken if pair}, measurer.timer.tick_us)
            if failure and contest.wanted():
                return self._unsettled(planned, contest, "the table has no more samples")
        return self._ended(planned, contest)

    def _pairs(
        self, planned: Planned, duels: Sequence[Duel]
    ) -> tuple[list[tuple[float, float] | None], Failure | None]:
        # By the coin, neither a drift nor the luck of going second can favour one side.
        swaps = [self._coin.random() < 0.5 for _ in duels]
        jobs = []
        for duel, swap in zip(duels, swaps, strict=True):
            sides = self._references[duel.original], planned
            jobs.append([Request(side, duel.workload) for side in sides[:: -1 if swap else 1]])
        pairs: list[tuple[float, float] | None] = []
        failures = []
        for swap, outcomes in zip(swaps, self._measurer.take(jobs), strict=True):
            match outcomes[:: -1 if swap else 1]:
                case [int() | float() as reference, int() | float() as own]:
                    pairs.append((reference, own))
                case _:
                    pairs.append(None)
                    failures += [each for each in outcomes if isinstance(each, Failure)]
        return pairs, max(failures, key=lambda each: each.is_fault, default=None)

    def _ended(self, planned: Planned, contest: Contest) -> Judged:
        space, gain = self._measurer.space, contest.gain()
        values, speedup = space.named(planned.candidate), exp(gain.centre)
        if contest.passed():
            return self._passed(
                Finalist(values, "passed", PASSES, speedup, gain.interval()), contest
            )
        if (duel := contest.broken()) is not None:
            ratio = exp(-contest.guard(duel).centre)
            reason = breaks_guard(space.workloads[duel.workload].label, ratio)
            reason += " against the values from before the first tuning" * duel.original
        elif contest.gains_too_little():
            reason = gains_too_little(speedup, space.min_gain)
        elif contest.too_coarse():
            tick = max(self._measurer.timer.tick_us(each.workload) for each in contest.pairs)
            cause = f"the timer's tick of {tick:g} us is too coarse"
            return self._unsettled(planned, contest, cause)
        else:
            cause = f"at this noise, {self._terms.most_pairs} pairs a workload would be too few"
            return self._unsettled(planned, contest, cause)
        finalist = Finalist(values, "failed", reason, speedup, gain.interval())
        return Judged(finalist, barred=[duel.workload] if duel else [])

    def _passed(self, finalist: Finalist, contest: Contest) -> Judged:
        before, after, counts, warnings = [], [], [], []
        intervals: list[Interval] = []
        for index, workload in enumerate(self._measurer.space.workloads):
            pairs, guard = contest.pairs[Duel(index)], contest.guard(Duel(index))
            now, then = zip(*pairs, strict=True) if pairs else ((self.before[index],),) * 2
            before.append(median(now))
            after.append(before[-1] * exp(-guard.centre))
            intervals.append(guard.interval() if pairs else (1, 1))
            counts.append(len(pairs))
            if (ratio := fmean(then) / fmean(now)) > 1 + self._terms.max_slowdown:
                warnings.append(
                    f"in its pairs the mean time of {workload.label} rose by {ratio - 1:.1%}"
                )
        return Judged(finalist, tuple(before), tuple(after), intervals, counts, warnings=warnings)

    def _unsettled(
        self, planned: Planned, contest: Contest, cause: str, last: bool = False
    ) -> Judged:
        space, gain = self._measurer.space, contest.gain()
        measured = contest.has_every_workload()
        runs, pairs = (measured and contest.runs_to_settle()) or (None, None)
        finalist = Finalist(
            space.named(planned.candidate),
            "unsettled",
            f"is not settled: {cause}",
            exp(gain.centre) if measured else None,
            gain.interval(),
            tuple(space.workloads[index].label for index in contest.unsettled()),
            runs,
            pairs,
        )
        return Judged(finalist, barred=contest.out_of_reach(), last=last)
