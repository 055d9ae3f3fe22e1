"""Sum up a search for its plots. It takes no measurement."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from math import exp, inf, log, sqrt
from statistics import fmean
from typing import Literal, TypeVar

from tuner.errors import OutOfTime
from tuner.measure.cache import TimingCache
from tuner.measure.metrics import MetricGuard
from tuner.measure.problem import Problem, TimeBudget
from tuner.piecewise import is_rule, values_at
from tuner.records import Candidate, Failure, Planned, Score
from tuner.score import distance
from tuner.search.run import SearchResult
from tuner.store.summary import MAX_LOSS, Axis, Headroom, SearchSummary, Tradeoff
from tuner.values import Value
from tuner.verdict import Verdict

_MAX_VALUES = 32  # of one constant, that are planned only for the summary
_MAX_PLANS = 5_000  # likewise, over all constants and workloads
_MAX_CHECKED = 2_048  # values of one constant, against the constraints
_SAME_TIME = 0.001
_MIN_NOISY_PAIRS = 8
_NOISES = 1.5
_SHIFT_NOISES = 3
_MIN_LEANING = 4  # pairs; the mean of fewer follows one outlier

T = TypeVar("T")
Timed = dict[Candidate, Planned]


def summarise(
    problem: Problem, search: SearchResult, verdict: Verdict, time: TimeBudget
) -> SearchSummary:
    """It plans some more candidates near the chosen one, while there is `time`."""
    chosen = tuple(values_at(verdict.chosen, inf).values())  # of a rule, the last piece
    sound = (trial.candidate for trial in search.trials if not isinstance(trial.outcome, Failure))
    timed = {p.candidate: p for p in map(problem.plans.get, sound) if isinstance(p, Planned)}
    plain = {c: planned for c, planned in timed.items() if not any(map(is_rule, c))}
    axes = {
        key: _axis(problem, search, plain, chosen, column, time)
        for column, key in enumerate(problem.space.keys)
    }
    guard = MetricGuard(problem, search.cache)
    headroom = _headroom(problem, search.cache, guard, timed)
    tradeoffs = tuple(_tradeoffs(problem, search, guard, timed)) if guard.metrics else ()
    return SearchSummary(axes, _progress(problem, search, timed), headroom, tradeoffs)


def _tradeoffs(
    problem: Problem, search: SearchResult, guard: MetricGuard, timed: Timed
) -> Iterator[Tradeoff]:
    workloads = problem.searched_workloads
    weights = [problem.space.workloads[index].weight for index in workloads]
    current = search.cache.known(problem.current, workloads)
    for number, trial in enumerate(search.trials):
        if (planned := timed.get(trial.candidate)) is None:
            continue
        losses: dict[str, float] = {}
        with suppress(OutOfTime):  # a metric of the plan may need it to be made again
            for metric, _, value, before, _ in [*guard.readings(planned, workloads)]:
                loss = min(metric.loss(before, value), MAX_LOSS)
                losses[metric.name] = max(loss, losses.get(metric.name, -MAX_LOSS))
        rows = zip(current, search.cache.known(planned, workloads), weights, strict=True)
        gains = [(log(now / own), weight) for now, own, weight in rows if now and own]
        speedup = exp(fmean(*zip(*gains, strict=True))) if gains else None
        if isinstance(trial.outcome, Score):
            speedup = trial.outcome.speedup
        yield Tradeoff(number, speedup, losses)


def _progress(
    problem: Problem, search: SearchResult, timed: Timed
) -> tuple[tuple[int, float], ...]:
    cache, first = search.cache, dict[Hashable, int]()
    for request, count in zip(cache.history, cache.counts, strict=True):
        first.setdefault(cache.key(*request), count)
    scored = []
    for trial in search.trials:
        score = trial.outcome
        if isinstance(score, Score) and score.guarded and score.speedup >= 1:
            keys = (cache.key(timed[trial.candidate], n) for n in problem.searched_workloads)
            scored.append((max(first.get(key, 0) for key in keys), -score.speedup))
    records: list[tuple[int, float]] = []
    for count, loss in sorted(scored):
        if not records or -loss > records[-1][1]:
            records.append((count, -loss))
    return tuple(records)


def _headroom(
    problem: Problem, cache: TimingCache, guard: MetricGuard, timed: Timed
) -> tuple[Headroom, ...]:
    space, workloads = problem.space, problem.searched_workloads
    if space.current not in timed:
        return ()
    current = cache.known(timed[space.current], workloads)
    bests = [(time or 0, space.current) for time in current]
    for candidate in sorted(timed, key=lambda other: distance(other, space.current)):
        for position, time in enumerate(cache.known(timed[candidate], workloads)):
            faster = time and time < bests[position][0]
            if time and faster and not guard.is_broken(timed[candidate], [workloads[position]]):
                bests[position] = time, candidate
    rows = zip(workloads, current, bests, strict=True)
    return tuple(Headroom(n, space.named(c), now, best) for n, now, (best, c) in rows if now)


def _axis(
    problem: Problem,
    search: SearchResult,
    timed: Timed,
    chosen: Candidate,
    column: int,
    time: TimeBudget,
) -> Axis:
    space, so_far = problem.space, problem.plans.so_far
    domain = space.constants[column].domain
    places = domain.numbers if domain.ordered else range(len(domain))
    line = {
        (*chosen[:column], domain.values[n], *chosen[column + 1 :]): places[n]
        for n in _spread(range(len(domain)), _MAX_CHECKED)
    }
    valid = [candidate for candidate in line if candidate in problem.candidates]
    room = _MAX_PLANS // (len(space.constants) * len(space.workloads))
    with suppress(OutOfTime):
        for candidate in _spread(valid, min(max(room, 2), _MAX_VALUES)) if space.op else ():
            if time.has_time_for(0):
                problem.plans.get(candidate)
    plans = {candidate: so_far[candidate] for candidate in valid if candidate in so_far}

    # A value that was not planned is taken to be refused only between two that were.
    refused = {candidate for candidate, made in plans.items() if isinstance(made, Failure)}
    between = [(a, b) for a, b in pairwise(plans) if domain.ordered and {a, b} <= refused]
    allowed = {c for c in valid if c not in refused and not any(a < c < b for a, b in between)}
    spans = ([*span] for good, span in groupby(line, allowed.__contains__) if not good)
    invalid = tuple((line[span[0]], line[span[-1]]) for span in spans)

    known = timed | {c: made for c, made in plans.items() if isinstance(made, Planned)}
    noise = None if problem.backend.exact else search.noise
    pairs = _neighbours(known, column)
    same = _no_difference(search.cache, problem.searched_workloads, pairs, column, noise)
    unordered = () if domain.ordered else tuple(domain.values)
    return Axis(places[0], places[-1], len(domain), invalid, same, unordered)


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    if len(items) <= most:
        return items
    return [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]


def _neighbours(known: Timed, column: int) -> Iterator[tuple[Planned, Planned]]:
    """Pairs that differ in one constant alone. Each meets the first of its line."""
    firsts: dict[Candidate, Planned] = {}
    for candidate, planned in known.items():
        first = firsts.setdefault(candidate[:column] + candidate[column + 1 :], planned)
        if first is not planned:
            yield first, planned


def _no_difference(
    cache: TimingCache,
    searched: Sequence[int],
    pairs: Iterator[tuple[Planned, Planned]],
    column: int,
    noise: float | None,
) -> Literal["plan", "time"] | None:
    any_pair, untimed, gaps = False, False, []
    by_values: dict[tuple[Value, Value], list[float]] = defaultdict(list)
    for a, b in pairs:
        any_pair = True
        if cache.by_plan and a.plans is not None and a.plans == b.plans:
            continue
        for index in range(len(a.plans)) if a.plans else searched:
            if cache.owner(a, index) == cache.owner(b, index):
                continue
            if not ((one := cache.time(a, index)) and (other := cache.time(b, index))):
                untimed = True
                continue
            gaps.append(log(one / other))
            low, high = sorted(planned.candidate[column] for planned in (a, b))
            by_values[low, high].append(gaps[-1] if a.candidate < b.candidate else -gaps[-1])
            if noise is None and abs(gaps[-1]) > _SAME_TIME:
                return None
    if not gaps:
        return "plan" if any_pair and not untimed else None
    if noise is None:
        return "time"
    spread, usual = sqrt(fmean(gap**2 for gap in gaps)), sqrt(2) * noise
    quiet = spread <= max(_NOISES * usual, _SAME_TIME)
    # An effect that hides in each pair's noise still shows if the pairs lean one way.
    leans = any(
        abs(fmean(own)) > max(_SHIFT_NOISES * usual / sqrt(len(own)), _SAME_TIME)
        for own in by_values.values()
        if len(own) >= _MIN_LEANING
    )
    return "time" if quiet and not leans and len(gaps) >= _MIN_NOISY_PAIRS else None
