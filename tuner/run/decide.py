"""The measuring part of a run: the current constants, the search, and confirmation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tuner.confirm.contest import Terms
from tuner.pool.workers import Workers
from tuner.records import Failure, Planned
from tuner.run.clock import Clock, OutOfTime
from tuner.run.confirming.confirm import ExactJudge, Judge, Judged, confirm, out_of_time
from tuner.run.confirming.doubt import Doubter, DoubtingJudge
from tuner.run.confirming.own_best import own_bests
from tuner.run.confirming.paired import PairedJudge
from tuner.run.explore import Explored, Progress, explore
from tuner.run.measuring.baseline import measure_baseline
from tuner.run.measuring.ledger import Log
from tuner.run.measuring.loosen import loosen
from tuner.run.measuring.measure import Measurer, Seen
from tuner.run.prepare import Prepared
from tuner.session.settings import Settings
from tuner.verdict import Finalist, SocBest


@dataclass(frozen=True)
class Decision:
    explored: Explored
    judged: list[Judged]
    before: Sequence[float | None]  # the current candidate's, where there was time for one
    seen: Seen  # by the search
    searched: int  # measurements
    confirmed: int = 0
    tested: bool = False
    test_failure: Failure | None = None
    own_bests: Sequence[SocBest] = ()
    set_aside: Finalist | None = None

    @property
    def winner(self) -> Judged | None:
        return _winner(self.judged)


def decide(
    run: Prepared, settings: Settings, workers: Workers, log: Log, clock: Clock, progress: Progress
) -> Decision:
    space = run.space
    measurer = Measurer(space, workers, log, settings.measurements, run.recall)
    measurer.handling = measurer.handling._replace(deadline=clock.end)
    try:
        loosen(measurer, run.backend.loose)
        base, limited = measure_baseline(measurer, run.original)
    except OutOfTime:
        nothing = Explored([], [], False)
        return Decision(nothing, [], _current_times(measurer), measurer.seen, measurer.count)
    explored = explore(run, measurer, base, clock, progress)
    searched, before, seen = measurer.count, _current_times(measurer), measurer.seen
    doubter = Doubter(run, measurer, clock) if run.doubted else None
    ranked = doubter.sound_first(explored.finalists, measurer.workloads) if doubter else None
    bests = own_bests(run, measurer, base, explored.trials, doubter)
    try:
        judge = start_judging(run, settings, measurer, limited, explored.noise, clock)
    except OutOfTime:
        judged = [out_of_time(space.named(each)) for each, _ in explored.finalists[:1]]
        return Decision(explored, judged, before, seen, searched, measurer.count)

    judge = DoubtingJudge(judge, doubter) if doubter else judge
    judged = confirm(ranked or explored.finalists, measurer, judge, seen.memo)
    set_aside = doubter.set_aside(explored.finalists[0][0], judged) if doubter and judged else None
    winner = _winner(judged) if space.tree and space.command and space.command.test else None
    failure = measurer.test(tuple(winner.finalist.values.values())) if winner else None
    workers.discard()
    if winner and failure and not failure.is_fault:
        judged[-1], winner, failure = _untested(winner), None, None
    return Decision(
        explored,
        judged,
        judge.before,
        seen,
        searched,
        measurer.count,
        bool(winner),
        failure,
        bests,
        set_aside,
    )


def start_judging(
    run: Prepared,
    settings: Settings,
    measurer: Measurer,
    limited: Sequence[int],
    noise: float,
    clock: Clock,
) -> Judge:
    space, every = run.space, range(len(run.space.workloads))
    warn = len(limited) == len(measurer.workloads)  # or else the search has warned
    if run.backend.exact:
        measurer.start_confirmation(every, clock.end)
        return ExactJudge(measurer, measure_baseline(measurer, run.original, warn)[0])

    # These times are only shown, for workloads that keep their plan. The pairs decide.
    shown, prints_plans = _current_times(measurer), measurer.memo.has_printed_plans
    measurer.start_confirmation([index for index in every if shown[index] is None], clock.end)
    _, also_limited = measure_baseline(measurer, run.original, warn)
    before = tuple(a or b or 0 for a, b in zip(shown, _current_times(measurer), strict=True))
    current, [first] = measurer.current, measurer.plan([run.original])
    references = current, first if isinstance(first, Planned) else current
    weights = [each.weight for each in space.workloads]
    terms = Terms(weights, space.min_gain, space.max_slowdown, settings.pairs, noise, run.attempt)
    limited = [*limited, *also_limited]
    return PairedJudge(
        measurer, references, set(limited), before, terms, clock, settings.seed, prints_plans
    )


def _untested(winner: Judged) -> Judged:
    reason = "is not settled: the time ran out in the space's test"
    return Judged(replace(winner.finalist, outcome="unsettled", reason=reason))


def _current_times(measurer: Measurer) -> list[float | None]:
    current, every = measurer.current, range(len(measurer.space.workloads))
    return [measurer.memo.time(current, index) for index in every]


def _winner(judged: Sequence[Judged]) -> Judged | None:
    return next((each for each in judged if each.finalist.outcome == "passed"), None)
