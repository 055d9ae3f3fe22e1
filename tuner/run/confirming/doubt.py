"""On the model, a candidate must hold on every plausible calibration, not only the one in use."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from math import exp

from tuner.confirm.doubt import Case, Scales, Weighed
from tuner.errors import InputError
from tuner.records import Candidate, Planned, Work
from tuner.run.clock import Clock
from tuner.run.confirming.confirm import PASSES, Judge, Judged
from tuner.run.measuring.measure import Measurer
from tuner.run.prepare import Prepared
from tuner.score import reaches
from tuner.search.memo import Memo
from tuner.verdict import Finalist

Scored = tuple[Candidate, float]
"""With its log score."""
Barred = dict[int, set[Work | None]]


class Doubter:
    def __init__(self, run: Prepared, measurer: Measurer, clock: Clock) -> None:
        self._space, self._original = run.space, run.original
        self._measurer, self._clock = measurer, clock
        self._every = range(len(run.space.workloads))
        self._scales = Scales(run.models, run.space.min_gain, run.space.max_slowdown)
        self._keys = Memo(run.space.memo, False)
        self._variant = lru_cache(maxsize=8)(run.space.variant)
        self._works: dict[Hashable, Work | None] = {}
        # By workload: the works that may break its guard, and those that a finalist failed with.
        self._risky: Barred = {}
        self._refuted: Barred = {}

    def sound_first(self, ranked: Iterable[Scored], searched: Sequence[int]) -> Iterator[Scored]:
        """The model's best sits at the guard's edge, and any other calibration pushes it out.

        So those that hold under doubt come first. Each is weighed only when it is asked for.
        """
        rest = []
        for candidate, gain in ranked:
            if (
                reaches(round(exp(gain), 12), self._space.min_gain)
                and not self._has(candidate, self._refuted, self._every)
                and self.holds(candidate, searched)
            ):
                yield candidate, gain
            else:
                rest.append((candidate, gain))
        yield from (each for each in rest if not self._has(each[0], self._refuted, self._every))

    def holds(self, candidate: Candidate, workloads: Sequence[int]) -> Weighed | None:
        if not self._clock.has_time_for(0) or self._has(candidate, self._risky, workloads):
            return None
        weighed = self._weigh(candidate, workloads)
        return weighed if weighed and weighed.sound else None

    def judged(self, candidate: Candidate) -> Judged | None:
        """Over all workloads, and with no times."""
        if (weighed := self._weigh(candidate, self._every)) is None:
            return None
        finalist = Finalist(
            values=self._space.named(candidate),
            outcome="passed" if weighed.sound else "failed",
            reason=self._reason(weighed),
            speedup=weighed.speedup,
            interval=weighed.interval,
            doubt=weighed.doubt,
        )
        return Judged(finalist, intervals=weighed.intervals, barred=weighed.broken)

    def refute(self, planned: Planned, workloads: Iterable[int]) -> None:
        """Plans can differ in ways that the model does not see, and would fail alike."""
        for index in workloads:
            self._refuted.setdefault(index, set()).add(self.work(planned, index))

    def set_aside(self, best: Candidate, judged: Sequence[Judged]) -> Finalist | None:
        """The model's best, if doubt put others first. With a device, it is worth measuring."""
        finalists = [each.finalist for each in judged]
        if any(each.values == self._space.named(best) for each in finalists):
            return None
        chosen = max((e.speedup or 1 for e in finalists if e.outcome == "passed"), default=1)
        bold = self.judged(best)
        if bold and bold.finalist.outcome == "failed" and (bold.finalist.speedup or 1) > chosen:
            return bold.finalist
        return None

    def work(self, planned: Planned, index: int) -> Work | None:
        """None if it has no safe plan there."""
        if (key := self._keys.key(planned, index)) not in self._works:
            workload = self._space.workloads[index]
            try:
                variant = self._variant(planned.candidate)
                tiling = variant.tile(workload.fields, workload.platform)
                self._works[key] = None if variant.unsafe(tiling) else variant.work(tiling)
            except InputError:
                self._works[key] = None
        return self._works[key]

    def _weigh(self, candidate: Candidate, workloads: Sequence[int]) -> Weighed | None:
        space, cases = self._space, []
        three = [*map(self._planned, (self._original, space.current, candidate))]
        for index in workloads:
            first, now, new = (self.work(planned, index) for planned in three)
            if now is None or new is None:
                return None
            workload = space.workloads[index]
            cases.append(Case(workload.soc, workload.weight, first or now, now, new))
        weighed = self._scales.weigh(cases)
        for case in weighed.broken:
            self._risky.setdefault(workloads[case], set()).add(cases[case].new)
        return weighed

    def _has(self, candidate: Candidate, barred: Barred, workloads: Sequence[int]) -> bool:
        planned = self._planned(candidate)
        among = set(workloads) if barred else ()
        return any(self.work(planned, n) in barred[n] for n in barred if n in among)

    def _planned(self, candidate: Candidate) -> Planned:
        """One that fails on some workload may still serve the others, so it goes by its values."""
        [planned] = self._measurer.plan([candidate])
        return planned if isinstance(planned, Planned) else Planned(candidate, None)

    def _reason(self, weighed: Weighed) -> str:
        if weighed.sound:
            return f"{PASSES}, on every plausible calibration"
        trouble = f"gains {weighed.interval[0] - 1:.2%}"
        if weighed.broken:
            worst = weighed.broken[0]
            label, ratio = self._space.workloads[worst].label, 1 / weighed.intervals[worst][0]
            trouble = f"breaks the guard on {label} ({ratio - 1:+.1%} time)"
        blame = f"; that hangs on {weighed.doubt.blame}" * bool(weighed.doubt.hangs_on)
        return f"gains {weighed.speedup - 1:.2%}, but on a plausible calibration {trouble}{blame}"


class DoubtingJudge:
    """It passes only what `inner` does."""

    exact = True

    def __init__(self, inner: Judge, doubter: Doubter) -> None:
        self._inner, self._doubter, self.before = inner, doubter, inner.before

    def judge(self, planned: Planned) -> Judged:
        result = self._inner.judge(planned)
        passed = result.finalist.outcome == "passed"
        if passed and (doubted := self._doubter.judged(planned.candidate)):
            finalist = replace(doubted.finalist, speedup=result.finalist.speedup)
            intervals, barred = doubted.intervals, doubted.barred
            result = replace(result, finalist=finalist, intervals=intervals, barred=barred)
        self._doubter.refute(planned, result.barred)
        return result
