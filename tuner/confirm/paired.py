"""Confirm a finalist on noisy times: measure pairs until the tests end, and say how it fared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import exp, inf
from statistics import median

from tuner.confirm.finalists import (
    PASSES,
    Contribution,
    FinalistResult,
    breaks_guard,
    failed,
    gains_too_little,
    guard_text,
)
from tuner.confirm.hypotheses import Pairing, Requirements
from tuner.confirm.luck import MIN_BUILDS
from tuner.confirm.metrics import MetricTests
from tuner.confirm.pairs import PairRunner, Sides
from tuner.confirm.sequential import SequentialTest
from tuner.confirm.slow_runs import SlowRuns, Suspect
from tuner.errors import InputError, OutOfTime
from tuner.measure.cache import TimingCache
from tuner.measure.evaluator import Evaluator
from tuner.measure.metrics import MetricGuard
from tuner.piecewise import is_rule
from tuner.records import Candidate, Carried, Failure, Interval, Pair, Planned, Times
from tuner.values import Values
from tuner.verdict.candidates import Finalist

_CONTRIBUTION_ALPHA = 0.005
_CONTRIBUTION_SHARE = 0.5  # of `min_gain`, that a constant has to add
_ERRORS_TO_BE_NEEDED = 4
_MOST_LUCK = 1.1  # the speedup that one layout's luck may give


class PairedConfirmer:
    """The `Confirmer` for noisy times."""

    def __init__(
        self,
        evaluator: Evaluator,
        requirements: Requirements,
        current_times: Times,
        original_works_on: Collection[int],
        seed: int | str,
        searched: TimingCache,
        carried: Mapping[Candidate, Carried],
    ) -> None:
        problem = evaluator.problem
        self._evaluator, self._space, self._requirements = evaluator, problem.space, requirements
        self.current_times, self._original_works_on = current_times, original_works_on
        self._runner = PairRunner(evaluator, seed)
        self._searched, self._carried = searched, carried
        original = problem.plans.get(problem.original)
        self._original = original if isinstance(original, Planned) else problem.current

    def confirm(self, planned: Planned) -> FinalistResult:
        evaluator, values = self._evaluator, self._space.named(planned.candidate)
        sides = Sides(planned, evaluator.problem.current, self._original)
        attempt, carried = self._carried.get(planned.candidate, (self._requirements.attempt, ()))
        if isinstance(changed := self._begin(sides, carried), Failure):
            return failed(values, changed)
        if not changed:
            reason = "has the current plan on every workload"
            return FinalistResult(Finalist(values, "failed", reason, 1.0, (1.0, 1.0)))
        key = evaluator.cache.owner
        retuned = [
            n
            for n in changed
            if n in self._original_works_on
            and key(sides.original, n) not in (key(sides.reference, n), key(planned, n))
            and not self._keeps_values(planned, n)
        ]
        test = SequentialTest(replace(self._requirements, attempt=attempt), changed, retuned)
        test.carry(carried, evaluator.log.timer.tick_us)
        slow_runs = SlowRuns(changed, self._requirements.max_slowdown, self._requirements.same_run)
        for n in changed:
            before = self._searched.times(sides.reference, n), self._searched.times(planned, n)
            slow_runs.add_earlier(n, *before)
            slow_runs.add_earlier(n, *([*zip(*test.pairs[Pairing(n)], strict=True)] or ((), ())))
        try:
            result = self._run_tests(values, test, slow_runs)
            if result.passed and self._space.metrics:
                result = self._with_metrics(result, test)
        except OutOfTime:
            result = replace(self._undecided(values, test, "the time ran out"), last=True)
        return replace(result, builds=test.builds, carried=test.carried)

    def contribution(self, planned: Planned, without: Planned) -> Contribution | None:
        requirements = self._requirements
        if isinstance(changed := self._begin(Sides(planned, without, without)), Failure):
            return None
        if not changed:
            return Contribution(1.0, needed=False)
        share = replace(
            requirements,
            min_gain=requirements.min_gain * _CONTRIBUTION_SHARE,
            max_slowdown=inf,
            attempt=1,
            alpha=_CONTRIBUTION_ALPHA,
        )
        test, failure = SequentialTest(share, changed, ()), None
        while not failure and (pairings := test.wanted()):
            failure = self._runner.take_pairs(pairings, test, SlowRuns(changed, inf))
        if failure:
            return None
        guards = {n: test.guard(Pairing(n)) for n in changed}
        least = {n: exp(g.centre - _ERRORS_TO_BE_NEEDED * g.error) for n, g in guards.items()}
        speedup = test.gain().speedup
        by_luck = self._runner.fixed_layout and speedup < _MOST_LUCK
        return Contribution(speedup, test.passed() and not by_luck, least)

    def _with_metrics(self, result: FinalistResult, test: SequentialTest) -> FinalistResult:
        evaluator, (own, current, original) = self._evaluator, self._runner.sides
        guard = MetricGuard(evaluator.problem, evaluator.cache, self._searched)
        works_on = self._original_works_on if original not in (own, current) else ()
        retuned = [n for n in works_on if not self._keeps_values(own, n)]
        tests = MetricTests(evaluator, guard, self._runner, test.requirements, retuned)
        if not isinstance(outcome := tests.applied(result), Failure):
            return outcome
        if outcome.is_fault:
            return failed(result.finalist.values, outcome)
        return self._undecided(result.finalist.values, test, "the table has no more samples")

    def _keeps_values(self, planned: Planned, index: int) -> bool:
        """A rule may. It is then no worse than at present, which noisy pairs could never show."""
        space, workload = self._space, self._space.workloads[index]
        try:
            return space.on(planned.candidate, workload) == space.on(space.current, workload)
        except InputError:  # an unlisted input that `by` does not fit
            return False

    def _begin(self, sides: Sides, carried: Sequence[Pair] = ()) -> list[int] | Failure:
        """The workloads on which the two sides have different plans."""
        self._runner.begin(sides, max((pair.build or 0 for pair in carried), default=0))
        if self._searched.has_printed_plans and (failure := self._runner.learn_plans()):
            return failure
        key, every = self._evaluator.cache.owner, range(len(self.current_times))
        # A compiler folds a constant and not a rule, so one plan may take two times.
        own, other = ([*map(is_rule, side.candidate)] for side in sides[:2])
        if own != other and self._evaluator.problem.backend.times_host_code:
            return [*every]
        return [n for n in every if key(sides.own, n) != key(sides.reference, n)]

    def _run_tests(
        self, values: Values, test: SequentialTest, slow_runs: SlowRuns
    ) -> FinalistResult:
        """What a median hides is looked for only once the medians have passed."""
        runner, timer, looked = self._runner, self._evaluator.log.timer, False
        while True:
            suspects, pairings = list[Suspect](), test.wanted()
            if not pairings and not test.passed():
                return self._not_passed(values, test)
            if (
                runner.fixed_layout
                and test.builds >= MIN_BUILDS
                and 1 + self._space.min_gain < test.gain().speedup < _MOST_LUCK
            ):
                cause = "its code has one layout, whose luck could explain so small a gain"
                return replace(self._undecided(values, test, cause), open_pairs=None)
            if not pairings:
                ticks = [*map(timer.tick_us, range(len(self.current_times)))]
                suspects = slow_runs.suspects(ticks)
                pairings = [*dict.fromkeys(Pairing(suspect.workload) for suspect in suspects)]
            if suspects and (suspects[0].proven or not test.room_for(pairings)):
                return self._with_suspects(values, test, slow_runs, suspects)
            if pairings:
                failure = runner.take_pairs(pairings, test, slow_runs)
            elif not looked and (workloads := slow_runs.lacking()):
                failure, looked = runner.take_runs(workloads, slow_runs), True
            else:
                return self._passed(values, test, slow_runs)
            if failure and failure.is_fault:
                return failed(values, failure)
            if failure and test.wanted():
                return self._undecided(values, test, "the table has no more samples")
            if failure and suspects and test.passed():
                return self._with_suspects(values, test, slow_runs, suspects)

    def _not_passed(self, values: Values, test: SequentialTest) -> FinalistResult:
        space, gain = self._space, test.gain()
        if (pairing := test.broken()) is not None:
            reason = breaks_guard(space, pairing.workload, exp(-test.guard(pairing).centre))
            if pairing.original:
                reason += " than before the first tuning"
        elif test.gains_too_little():
            reason = gains_too_little(gain.speedup, space.min_gain)
        elif test.too_coarse():
            timer = self._evaluator.log.timer
            tick = max(timer.tick_us(pairing.workload) for pairing in test.pairs)
            return self._undecided(values, test, f"the timer's tick of {tick:g} us is too coarse")
        elif test.out_of_builds():
            cause = f"at this noise and luck, {test.max_builds} builds a side were too few"
            return self._undecided(values, test, cause)
        else:
            cause = f"at this noise, {test.max_pairs} pairs a workload would be too few"
            return self._undecided(values, test, cause)
        finalist = Finalist(values, "failed", reason, gain.speedup, gain.interval())
        if pairing:
            return FinalistResult(finalist, barred=[pairing.workload])
        return FinalistResult(finalist, open_pairs=test.to_carry())

    def _with_suspects(
        self,
        values: Values,
        test: SequentialTest,
        slow_runs: SlowRuns,
        suspects: Sequence[Suspect],
    ) -> FinalistResult:
        """No more can be measured, or need be."""
        if (suspect := next((s for s in suspects if s.proven or not s.lone), None)) is None:
            return self._passed(values, test, slow_runs, suspects)
        gain, label = test.gain(), self._space.workloads[suspect.workload].label
        finalist = Finalist(values, "failed", "", gain.speedup, gain.interval())
        if suspect.proven:
            reason = f"breaks the guard on {label}, as {suspect.what}: {guard_text(self._space)}"
            finalist = replace(finalist, reason=reason)
        else:
            reason = f"could not be confirmed: on {label}, {suspect.what}"
            finalist = replace(finalist, outcome="unsettled", reason=reason, unsettled=(label,))
        return FinalistResult(finalist, barred=[suspect.workload])

    def _passed(
        self,
        values: Values,
        test: SequentialTest,
        slow_runs: SlowRuns,
        excused: Sequence[Suspect] = (),
    ) -> FinalistResult:
        before, after, counts, workloads = [], [], [], self._space.workloads
        intervals: list[Interval] = []
        for index in range(len(workloads)):
            pairs, guard = test.pairs[Pairing(index)], test.guard(Pairing(index))
            before.append(median([now for now, _ in pairs] or [self.current_times[index]]))
            after.append(before[-1] * exp(-guard.centre))
            intervals.append(guard.interval() if pairs else (1, 1))
            counts.append(len(pairs))
        are_rounds = self._space.command and self._space.command.names_workloads  # of one case
        warnings = [
            f"on {workloads[suspect.workload].label}, {suspect.what}, which was taken for noise"
            for suspect in excused
        ] + [
            f"a run of {workloads[index].label} prints times from {least:.4g} to {most:.4g} us, "
            "and the speedup is that of their median; make each case a workload"
            for index, least, most in (() if are_rounds else slow_runs.unlike_lines())
        ]
        gain = test.gain()
        return FinalistResult(
            Finalist(values, "passed", PASSES, gain.speedup, gain.interval()),
            tuple(before),
            tuple(after),
            intervals,
            counts,
            warnings=warnings,
            open_pairs=test.to_carry() if test.carried else None,
        )

    def _undecided(self, values: Values, test: SequentialTest, cause: str) -> FinalistResult:
        space, gain = self._space, test.gain()
        measured = test.has_every_workload()
        runs, pairs = (measured and test.runs_to_settle()) or (None, None)
        finalist = Finalist(
            values,
            "unsettled",
            f"could not be confirmed: {cause}",
            gain.speedup if measured else None,
            gain.interval(),
            tuple(space.workloads[index].label for index in test.unsettled()),
            runs,
            pairs,
        )
        return FinalistResult(finalist, barred=test.too_near_guard(), open_pairs=test.to_carry())
