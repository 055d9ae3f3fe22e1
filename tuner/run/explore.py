"""The search: choose its sampler, and run it until its budget or its space is used up."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf, log

from threadpoolctl import threadpool_limits

from tuner.pool.collector import seldom_collected
from tuner.records import Candidate, Failure, Planned, Plans, Request, Trial
from tuner.run.clock import Clock, OutOfTime
from tuner.run.drive import drive
from tuner.run.measuring.measure import Measurer, TimedBatches
from tuner.run.prepare import Prepared
from tuner.score import Baseline, better_than_current, scores
from tuner.search.cells import Cells
from tuner.search.forecast import Forecast
from tuner.search.guided import Guide, GuidedSampler
from tuner.search.probes import Probes
from tuner.search.prospects import Prospects
from tuner.search.race import Race
from tuner.search.ranks import RankGuide
from tuner.search.sampler import ValidSampler, ValidTpeSampler
from tuner.search.standings import Standings
from tuner.search.study import Search

Progress = Callable[[int, Candidate], None]
"""Takes the number of trials so far, and the candidate that leads."""

_MAX_AT_ONCE = 512
_TRIALS_FOR_EACH_AT_ONCE = 150  # a sampler that learns asks for few at once until it knows much
_NOISE_PROBES = 3
_PAIRS_EXPECTED = 30  # for each workload, over all finalists


@dataclass(frozen=True)
class Explored:
    trials: list[Trial]
    finalists: list[tuple[Candidate, float]]  # the best first, each with its expected log score
    whole_space: bool
    noise: float = 0


def explore(
    run: Prepared, measurer: Measurer, base: Baseline, clock: Clock, progress: Progress
) -> Explored:
    space, backend = run.space, run.backend
    # Where a measurement costs no device time, or one decides a trial, there is none to save.
    simple = backend.exact and len(measurer.workloads) == 1 and space.op is None
    # The surrogate's matrices are small: more threads only fight the workers for the cores.
    with threadpool_limits(1):
        if simple or not backend.devices():
            return _by_trials(run, measurer, base, clock, progress)
        return _by_measurements(run, measurer, base, clock, progress)


@seldom_collected()
def _by_trials(
    run: Prepared, measurer: Measurer, base: Baseline, clock: Clock, progress: Progress
) -> Explored:
    space = run.space
    search = Search(_sampler(run, measurer, RankGuide(space.constants)))
    if run.sampler in ("gp", "tpe"):
        batches = _batches(search.ask, run.most_trials, _TRIALS_FOR_EACH_AT_ONCE)
        timed: TimedBatches = ((batch, measurer.times(measurer.plan(batch))) for batch in batches)
    else:  # the order is fixed, so the workers need not wait for a score
        timed = measurer.sweep(_batches(search.ask_in_order, run.most_trials, 1))
    trials: dict[Candidate, Trial] = {}
    leader = space.current
    for batch, results in timed:
        scored = iter(scores(base, [each for each in results if not isinstance(each, Failure)]))
        for candidate, times in zip(batch, results, strict=False):
            outcome = times if isinstance(times, Failure) else next(scored)
            trials[candidate] = Trial(candidate, outcome)
            search.tell(trials[candidate])
        rivals = (trials[each] for each in (leader, *batch[: len(results)]))
        leader = next(iter(better_than_current(rivals, space.current)), [leader])[0]
        progress(len(trials), leader)
        if len(results) < len(batch) or clock.search_is_over(0):
            break
    ranked = better_than_current(trials.values(), space.current)
    finalists = [(candidate, log(speedup)) for candidate, speedup in ranked]
    return Explored([*trials.values()], finalists, len(trials) == run.whole_trials)


def _batches(
    ask: Callable[[int], list[Candidate]], most: int, trials_for_each: int
) -> Iterator[list[Candidate]]:
    """Their sizes never depend on the workers, so a seed gives one search.

    They start small, so that no batch can run far past a near deadline.
    """
    asked = 0
    while batch := ask(min(1 + asked // trials_for_each, _MAX_AT_ONCE, most - asked)):
        asked += len(batch)
        yield batch


def _by_measurements(
    run: Prepared, measurer: Measurer, base: Baseline, clock: Clock, progress: Progress
) -> Explored:
    space, noisy, current = run.space, not run.backend.exact, measurer.current
    forecast = Forecast(Cells(space, measurer.memo, measurer.workloads, current, run.models))
    prospects = Prospects(forecast, base)
    standings = Standings(prospects, base, measurer.plan)
    by_score = len(measurer.workloads) == 1 and space.op is None
    search = Search(_sampler(run, measurer, RankGuide(space.constants) if by_score else standings))
    builds = space.command and space.command.build and space.tree
    fixed = all(c.key in measurer.handling.loose or len(c.values) == 1 for c in space.constants)
    at_hand = measurer.is_at_hand if builds and not fixed else None
    lanes = measurer.workers.lanes
    race = Race(search, standings, Probes(prospects, noisy), lanes, run.most_trials, at_hand)
    with suppress(OutOfTime):
        if noisy and run.most_trials > 1:
            _probe_noise(measurer, current)
        pairs = len(space.workloads) * _PAIRS_EXPECTED if noisy else 0
        for _ in drive(run, race, measurer, clock, 2 * pairs):
            progress(len(standings.trials), standings.leaders()[0])
    trials = race.finish()
    finalists = standings.finalists(space.min_gain)
    if noisy and run.confirming:  # their pairs are waiting
        rest = [each for each in finalists if each[0] not in run.confirming]
        finalists = [*((each, inf) for each in run.confirming), *rest]
    return Explored(trials, finalists, race.swept, forecast.noise)


def _probe_noise(measurer: Measurer, current: Planned) -> None:
    """Without a few repeats, noise could not be told from a broken guard."""
    workloads = measurer.workloads
    count = int(min(_NOISE_PROBES, measurer.room // 4))
    measurer.take(
        [[Request(current, workloads[n * len(workloads) // count])] for n in range(count)]
    )


def _sampler(run: Prepared, measurer: Measurer, guide: Guide) -> ValidSampler:
    space, valid = run.space, run.candidates

    def plans(candidate: Candidate) -> Plans | None:
        [planned] = measurer.plan([candidate])
        return planned.plans if space.memo and isinstance(planned, Planned) else None

    if run.sampler == "gp":
        return GuidedSampler(space, valid, run.seed, run.starts, guide, plans)
    if run.sampler == "tpe":
        return ValidTpeSampler(space, valid, run.seed, run.starts)
    order = valid.in_grid_order() if run.sampler == "grid" else valid.in_random_order(run.seed)
    return ValidSampler(space, valid, order, run.starts)
