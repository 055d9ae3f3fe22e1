"""The strategy of a space with a rule. A race would drop the very candidates that a rule needs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import exp, inf, log

from tuner.measure.evaluator import Evaluator
from tuner.noise import noise_of
from tuner.records import Candidate, Failure, Planned, Pruned, Request, Score, Trial
from tuner.score import Baseline, rebased
from tuner.search.rules.table import GainTable
from tuner.search.strategy import (
    FullEvaluation,
    SearchOptions,
    confirmation_seconds,
    enqueue_modelled,
)

_FIRST_SIZES = 6  # on a device, those on which every trial is timed
_FEW_SIZES = 9  # of so few, leaving some out would save little and may hide a gain
_PROMISING = 0.5  # of the best gain so far at a size
_REPEATS, _MAX_REPEATS = 3, 7  # of a noisy time that a rule rests on; and of one near the guard
_FOR_REPEATS = 0.2  # of the budgets


class RuleEvaluation(FullEvaluation):
    """Times each trial at a few sizes, and then at the others near those where it does well."""

    def __init__(self, evaluator: Evaluator, base: Baseline, options: SearchOptions) -> None:
        super().__init__(evaluator, base, options)
        problem, rule = self._problem, self._problem.space.rule
        assert rule is not None
        self._cache, self._pieces = evaluator.cache, rule.pieces
        self._noisy = not problem.backend.exact
        by_size = defaultdict[int, list[int]](list)
        for index in problem.searched_workloads:
            by_size[rule.size_of(problem.space.workloads[index])].append(index)
        self._by_size = [by_size[size] for size in sorted(by_size)]
        self._positions = {index: n for n, index in enumerate(problem.searched_workloads)}
        last, saves = len(by_size) - 1, problem.backend.devices() and not problem.backend.times_all
        steps = _FIRST_SIZES - 1 if saves and len(by_size) > _FEW_SIZES else last
        self._first = sorted({round(n * last / max(steps, 1)) for n in range(steps + 1)})
        self._slack = 0.0  # by which noise may put a time past its limit
        self._best_gains = [0.0] * len(by_size)
        budget = evaluator.remaining
        self._reserved = _FOR_REPEATS * budget if self._noisy and budget < inf else 0

    @property
    def noise(self) -> float:
        if not self._noisy:
            return 0
        times = {self._cache.owner(*r): self._cache.times(*r) for r in self._cache.history}
        return noise_of([*map(log, own)] for own in times.values())[0]

    def steps(self) -> Iterator[tuple[int, Candidate]]:
        current = [Request(self._problem.current, n) for n in self._problem.searched_workloads]
        for _ in range(_REPEATS - 1 if self._noisy and self._options.max_trials > 1 else 0):
            if self._problem.runs_for(len(current)) <= self._reserved or not self._reserved:
                self._evaluator.measure([[request] for request in current])
        self._rebase()
        enqueue_modelled(self._study, self._evaluator, self._base, self._options)
        yield from super().steps()
        while self._noisy and self._repeat():
            self._rebase()

    def _is_over(self) -> bool:
        """The trials end early, to leave room for the repeats."""
        seconds = (1 + _FOR_REPEATS) * confirmation_seconds(self._evaluator)
        is_spent = self._evaluator.remaining <= self._reserved
        return is_spent or self._evaluator.time.search_is_over(seconds)

    def _evaluate(self, candidate: Candidate) -> Trial | None:
        planned = self._problem.plans.get(candidate)
        if isinstance(planned, Failure) or len(self._first) == len(self._by_size):
            return super()._evaluate(candidate)
        for is_first in (True, False):
            sizes = self._first if is_first else self._promising(planned)
            workloads = [index for size in sizes for index in self._by_size[size]]
            if (times := self._evaluator.times(planned, workloads)) is None:
                return None
            if isinstance(times, Failure):
                return Trial(candidate, times)
        searched = self._problem.searched_workloads
        rows = zip(
            self._cache.known(planned, searched), self._base.times, self._base.limits, strict=True
        )
        known = [(time / now, time > limit) for time, now, limit in rows if time]
        if len(known) == len(searched):
            return super()._evaluate(candidate)
        return Trial(candidate, Pruned(len(known), max(known)[0], any(out for _, out in known)))

    def _promising(self, planned: Planned) -> list[int]:
        """The sizes that it should be timed at too: all, if it may do as a single value."""
        gains = {size: self._gain(planned, size) for size in self._first}
        if sum(gains.values()) > 0:
            return [*range(len(self._by_size))]
        good = {n for n, gain in gains.items() if gain > _PROMISING * self._best_gains[n]}
        # Its piece may have to reach over sizes at which it only does no harm.
        safe = {size for size, gain in gains.items() if good and gain > -inf}
        spans = (s for s in pairwise(self._first) if good.intersection(s) or safe.issuperset(s))
        return [size for low, high in spans for size in range(low + 1, high)]

    def _score_to_learn(self, trial: Trial) -> Score | None:
        """A sampler learns what a candidate gains over its best range of sizes."""
        planned = self._problem.plans.get(trial.candidate)
        if isinstance(trial.outcome, Failure) or isinstance(planned, Failure) or not self._learns:
            return None
        best = run = 0.0
        for size in range(len(self._by_size)):
            gain = self._gain(planned, size)
            self._best_gains[size] = max(self._best_gains[size], gain)
            best = max(best, run := max(run + gain, 0))
        return Score(exp(best), 1, 1)

    @property
    def _learns(self) -> bool:
        return self._options.sampler != "grid" or len(self._first) < len(self._by_size)

    def _gain(self, planned: Planned, size: int) -> float:
        """Its part of the log score. What was not timed gains nothing."""
        base, gain = self._base, 0.0
        for index in self._by_size[size]:
            at = self._positions[index]
            time = self._cache.time(planned, index) or base.times[at]
            if time > base.limits[at] + self._slack * base.times[at]:
                return -inf
            gain += base.weights[at] * log(base.times[at] / time)
        return gain / sum(base.weights)

    def _rebase(self) -> None:
        now = self._cache.known(self._problem.current, self._problem.searched_workloads)
        self._base, self._slack = rebased(self._base, [time or 0 for time in now]), self.noise

    def _repeat(self) -> bool:
        """Luck flatters the best rule, so take its times again. False once that settles it."""
        problem, cache, space = self._problem, self._cache, self._problem.space
        tried = sound_trials(self._evaluator, self._trials)
        table = GainTable(problem, cache, self._base, tried, self.noise, optimism=1)
        table.start_at_smallest()
        is_late = self._evaluator.time.search_is_over(confirmation_seconds(self._evaluator))
        if is_late or not (found := table.best(self._pieces)):
            return False
        jobs = []
        for index in problem.searched_workloads:
            own, now = (
                space.on(c, space.workloads[index]) for c in (found.candidate, space.current)
            )
            if own != now and isinstance(planned := problem.plans.get(own), Planned):
                wanted = _MAX_REPEATS if table.is_doubtful(own, index) else _REPEATS
                if len(cache.times(planned, index)) < wanted:
                    jobs.append([Request(planned, index), Request(problem.current, index)])
        jobs = jobs[: int(min(self._evaluator.remaining / 2, len(jobs)))]
        self._evaluator.keep_builds([job[0].planned.candidate for job in jobs])
        taken, faults = len(cache.history), len(self._evaluator.faults)
        self._evaluator.measure(jobs)
        return len(cache.history) > taken or len(self._evaluator.faults) > faults


def sound_trials(evaluator: Evaluator, trials: Sequence[Trial]) -> list[Planned]:
    """The trials that may have a part in a rule."""
    sound = (t.candidate for t in trials if not isinstance(t.outcome, Failure))
    plans = (evaluator.problem.plans.get(c) for c in sound if c not in evaluator.faults)
    return [planned for planned in plans if isinstance(planned, Planned)]
