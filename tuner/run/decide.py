"""The measuring part of a run: the current constants, the search, and confirmation."""

from collections.abc import Sequence
from dataclasses import dataclass

from tuner.pool.pool import Workers
from tuner.records import Planned
from tuner.run.baseline import measure_baseline
from tuner.run.clock import Clock
from tuner.run.confirm import ExactJudge, Judge, Judged, confirm
from tuner.run.explore import Explored, Progress, explore
from tuner.run.measure import Log, Measurer, Times
from tuner.run.paired import PairedJudge
from tuner.run.prepare import Prepared
from tuner.run.settings import Settings
from tuner.verdict.contest import Terms


@dataclass(frozen=True)
class Decision:
    explored: Explored
    judged: list[Judged]
    before: Times  # the current candidate's, on every workload
    searched: int  # measurements
    confirmed: int

    @property
    def winner(self) -> Judged | None:
        return next((each for each in self.judged if each.finalist.outcome == "passed"), None)


def decide(
    run: Prepared, settings: Settings, workers: Workers, log: Log, clock: Clock, progress: Progress
) -> Decision:
    with Measurer(run.space, workers, log, settings.measurements) as measurer:
        base, limited = measure_baseline(measurer, run.original)
        explored = explore(run, measurer, base, clock, progress)
        searched = measurer.count
        judge = start_judging(run, settings, measurer, limited, explored.noise, clock)
        judged = confirm(explored.finalists, measurer, judge)
    return Decision(explored, judged, judge.before, searched, measurer.count)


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
        measurer.start_confirmation(every)
        return ExactJudge(measurer, measure_baseline(measurer, run.original, warn)[0])

    # These times are only shown, for workloads that keep their plan. The pairs decide.
    current = measurer.current
    shown = dict(zip(measurer.workloads, measurer.known(current), strict=True))
    measurer.start_confirmation([index for index in every if index not in shown])
    held_out, also_limited = measure_baseline(measurer, run.original, warn)
    shown.update(zip(measurer.workloads, held_out.times, strict=True))
    [first] = measurer.plan([run.original])
    references = current, first if isinstance(first, Planned) else current
    weights = [each.weight for each in space.workloads]
    terms = Terms(weights, space.min_gain, space.max_slowdown, settings.pairs, noise)
    before = tuple(shown[index] or 0 for index in every)
    return PairedJudge(
        measurer, references, {*limited, *also_limited}, before, terms, clock, settings.seed
    )
