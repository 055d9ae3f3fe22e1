"""Confirm a finalist on noisy times: paired with its reference, in random order on one device."""

import random
from collections.abc import Collection, Sequence
from math import exp
from statistics import fmean, median

from tuner.confirm.finalists import (
    PASSES,
    FinalistResult,
    breaks_guard,
    failed,
    gains_too_little,
    run_untried,
)
from tuner.confirm.sequential import Pairing, Requirements, SequentialTest
from tuner.errors import OutOfTime
from tuner.measure.evaluator import Evaluator
from tuner.records import Failure, Interval, Planned, Request, Times
from tuner.verdict import Finalist


class PairedConfirmer:
    """The `Confirmer` for noisy times: it measures pairs until a sequential test ends."""

    def __init__(
        self,
        evaluator: Evaluator,
        requirements: Requirements,
        current_times: Times,
        original_works_on: Collection[int],
        seed: int,
        prints_plans: bool,
    ) -> None:
        problem = evaluator.problem
        self._evaluator, self._space, self._requirements = evaluator, problem.space, requirements
        self.current_times, self._original_works_on = current_times, original_works_on
        self._coin, self._prints_plans = random.Random(f"pairs {seed}"), prints_plans
        original = problem.plans.get(problem.original)
        self._references = (
            problem.current,
            original if isinstance(original, Planned) else problem.current,
        )

    def confirm(self, planned: Planned) -> FinalistResult:
        evaluator, (current, original) = self._evaluator, self._references
        values = self._space.named(planned.candidate)
        evaluator.keep_builds([original.candidate, planned.candidate])
        if self._prints_plans:
            run_untried(current, evaluator, cached=True)
            run_untried(original, evaluator, cached=True)  # where it fails, it is no limit
            if failure := run_untried(planned, evaluator, cached=True):
                return failed(values, failure)
        key, every = evaluator.cache.owner, range(len(self.current_times))
        if not (changed := [n for n in every if key(planned, n) != key(current, n)]):
            reason = "has the current plan on every workload"
            return FinalistResult(Finalist(values, "failed", reason, 1.0, (1.0, 1.0)))
        limited = (n for n in changed if n in self._original_works_on)
        retuned = [
            n for n in limited if key(original, n) not in (key(current, n), key(planned, n))
        ]
        test = SequentialTest(self._requirements, changed, retuned)
        try:
            return self._run_test(planned, test)
        except OutOfTime:
            return self._undecided(planned, test, "the time ran out", last=True)

    def _run_test(self, planned: Planned, test: SequentialTest) -> FinalistResult:
        evaluator = self._evaluator
        while pairings := test.wanted():
            # With devices to spare, several rounds run at once. They count in the order begun.
            room = self._requirements.max_pairs - max(
                len(test.pairs[pairing]) for pairing in pairings
            )
            rounds = min(max(evaluator.devices.device_count // len(pairings), 1), room)
            if not evaluator.time.has_time_for(
                2 * evaluator.log.seconds_for(rounds * len(pairings))
            ):
                raise OutOfTime
            pairs, failure = self._pairs(planned, pairings * rounds)
            if failure and failure.is_fault:
                values = self._space.named(planned.candidate)
                return failed(values, failure)
            for start in range(0, len(pairs), len(pairings)):
                taken = zip(pairings, pairs[start:], strict=False)
                test.add(
                    {pairing: pair for pairing, pair in taken if pair}, evaluator.log.timer.tick_us
                )
            if failure and test.wanted():
                return self._undecided(planned, test, "the table has no more samples")
        return self._conclude(planned, test)

    def _pairs(
        self, planned: Planned, pairings: Sequence[Pairing]
    ) -> tuple[list[tuple[float, float] | None], Failure | None]:
        # By the coin, neither a drift nor the luck of going second can favour one side.
        swaps = [self._coin.random() < 0.5 for _ in pairings]
        jobs = []
        for pairing, swap in zip(pairings, swaps, strict=True):
            sides = self._references[pairing.original], planned
            jobs.append([Request(side, pairing.workload) for side in sides[:: -1 if swap else 1]])
        pairs: list[tuple[float, float] | None] = []
        failures = []
        for swap, outcomes in zip(swaps, self._evaluator.measure(jobs), strict=True):
            match outcomes[:: -1 if swap else 1]:
                case [int() | float() as reference, int() | float() as own]:
                    pairs.append((reference, own))
                case _:
                    pairs.append(None)
                    failures += [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        return pairs, max(failures, key=lambda failure: failure.is_fault, default=None)

    def _conclude(self, planned: Planned, test: SequentialTest) -> FinalistResult:
        space, gain = self._space, test.gain()
        values, speedup = space.named(planned.candidate), exp(gain.centre)
        if test.passed():
            return self._passed(Finalist(values, "passed", PASSES, speedup, gain.interval()), test)
        if (pairing := test.broken()) is not None:
            ratio = exp(-test.guard(pairing).centre)
            reason = breaks_guard(space, pairing.workload, ratio)
            if pairing.original:
                reason += " than before the first tuning"
        elif test.gains_too_little():
            reason = gains_too_little(speedup, space.min_gain)
        elif test.too_coarse():
            tick = max(
                self._evaluator.log.timer.tick_us(pairing.workload) for pairing in test.pairs
            )
            cause = f"the timer's tick of {tick:g} us is too coarse"
            return self._undecided(planned, test, cause)
        else:
            cause = (
                f"at this noise, {self._requirements.max_pairs} pairs a workload would be too few"
            )
            return self._undecided(planned, test, cause)
        finalist = Finalist(values, "failed", reason, speedup, gain.interval())
        return FinalistResult(finalist, barred=[pairing.workload] if pairing else [])

    def _passed(self, finalist: Finalist, test: SequentialTest) -> FinalistResult:
        before, after, counts, warnings = [], [], [], []
        intervals: list[Interval] = []
        for index, workload in enumerate(self._space.workloads):
            pairs, guard = test.pairs[Pairing(index)], test.guard(Pairing(index))
            now, then = zip(*pairs, strict=True) if pairs else ((self.current_times[index],),) * 2
            before.append(median(now))
            after.append(before[-1] * exp(-guard.centre))
            intervals.append(guard.interval() if pairs else (1, 1))
            counts.append(len(pairs))
            if (ratio := fmean(then) / fmean(now)) > 1 + self._requirements.max_slowdown:
                warnings.append(
                    f"in its pairs the mean time of {workload.label} rose by {ratio - 1:.1%}"
                )
        return FinalistResult(
            finalist, tuple(before), tuple(after), intervals, counts, warnings=warnings
        )

    def _undecided(
        self, planned: Planned, test: SequentialTest, cause: str, last: bool = False
    ) -> FinalistResult:
        space, gain = self._space, test.gain()
        measured = test.has_every_workload()
        runs, pairs = (measured and test.runs_to_settle()) or (None, None)
        finalist = Finalist(
            space.named(planned.candidate),
            "unsettled",
            f"could not be confirmed: {cause}",
            exp(gain.centre) if measured else None,
            gain.interval(),
            tuple(space.workloads[index].label for index in test.unsettled()),
            runs,
            pairs,
        )
        return FinalistResult(finalist, barred=test.too_near_guard(), last=last)
