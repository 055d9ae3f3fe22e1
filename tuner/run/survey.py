"""Sum up a search for its pictures. It takes no measurement."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby, pairwise
from math import log, sqrt
from statistics import fmean
from typing import Literal, TypeVar

from tuner.pool.worker import checked_plans
from tuner.records import Candidate, Failure, Planned, Score, Trial
from tuner.run.decide import Decision
from tuner.run.measuring.measure import Seen
from tuner.run.prepare import Prepared
from tuner.score import distance
from tuner.store.summary import Axis, Headroom, SearchSummary

_MAX_VALUES = 32  # of one constant, that are planned only for the survey
_MAX_PLANS = 5_000  # likewise, over all constants and workloads
_MAX_CHECKED = 2_048  # values of one constant, against the constraints
_SAME_TIME = 0.001
_MIN_NOISY_PAIRS = 8
_NOISES = 1.5
_SHIFT_NOISES = 3
_MIN_LEANING = 4  # pairs; the mean of fewer follows one hiccup

T = TypeVar("T")
Timed = dict[Candidate, Planned]


def survey(run: Prepared, decision: Decision, chosen: Candidate) -> SearchSummary:
    seen, trials = decision.seen, decision.explored.trials
    sound = (each.candidate for each in trials if not isinstance(each.outcome, Failure))
    planned = (seen.planned.get(each) or Planned(each, None) for each in sound)
    timed = {each.candidate: each for each in planned if isinstance(each, Planned)}
    noise = None if run.backend.exact else decision.explored.noise
    axes = {
        key: _axis(run, seen, timed, chosen, place, noise)
        for place, key in enumerate(run.space.keys)
    }
    return SearchSummary(axes, _progress(seen, trials, timed), _headroom(run, seen, timed))


def _progress(seen: Seen, trials: Sequence[Trial], timed: Timed) -> tuple[tuple[int, float], ...]:
    first: dict[Hashable, int] = {}
    for request, count in zip(seen.memo.history, seen.counts, strict=True):
        first.setdefault(seen.memo.key(*request), count)
    scored = []
    for each in trials:
        score = each.outcome
        if isinstance(score, Score) and score.guarded and score.speedup >= 1:
            keys = (seen.memo.key(timed[each.candidate], n) for n in seen.workloads)
            scored.append((max(first.get(key, 0) for key in keys), -score.speedup))
    records: list[tuple[int, float]] = []
    for count, loss in sorted(scored):
        if not records or -loss > records[-1][1]:
            records.append((count, -loss))
    return tuple(records)


def _headroom(run: Prepared, seen: Seen, timed: Timed) -> tuple[Headroom, ...]:
    space = run.space
    if space.current not in timed:
        return ()
    current = seen.memo.known(timed[space.current], seen.workloads)
    bests = [(time or 0, space.current) for time in current]
    for candidate in sorted(timed, key=lambda each: distance(each, space.current)):
        for place, time in enumerate(seen.memo.known(timed[candidate], seen.workloads)):
            if time and time < bests[place][0]:
                bests[place] = time, candidate
    rows = zip(seen.workloads, current, bests, strict=True)
    return tuple(Headroom(n, space.named(c), now, best) for n, now, (best, c) in rows if now)


def _axis(
    run: Prepared, seen: Seen, timed: Timed, chosen: Candidate, place: int, noise: float | None
) -> Axis:
    space = run.space
    values = space.constants[place].values
    line = [(*chosen[:place], v, *chosen[place + 1 :]) for v in _spread(values, _MAX_CHECKED)]
    valid = [each for each in line if each in run.candidates]
    plans = {each: seen.planned[each] for each in valid if each in seen.planned}
    room = _MAX_PLANS // (len(space.constants) * len(space.workloads))
    for each in _spread(valid, min(max(room, 2), _MAX_VALUES)) if space.op else ():
        if each not in plans:
            made = checked_plans(space, each)
            plans[each] = made if isinstance(made, Failure) else Planned(each, made)

    # A value that was not planned is taken to be refused only between two that were.
    refused = {each for each, made in plans.items() if isinstance(made, Failure)}
    between = [(a, b) for a, b in pairwise(sorted(plans)) if a in refused and b in refused]
    allowed = {c for c in valid if c not in refused and not any(a < c < b for a, b in between)}
    spans = ([*each] for good, each in groupby(line, allowed.__contains__) if not good)
    invalid = tuple((each[0][place], each[-1][place]) for each in spans)

    known = timed | {c: made for c, made in plans.items() if isinstance(made, Planned)}
    same = _no_difference(seen, _neighbours(known, place), place, noise)
    return Axis(values[0], values[-1], len(values), invalid, same)


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    if len(items) <= most:
        return items
    return [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]


def _neighbours(known: Timed, place: int) -> Iterator[tuple[Planned, Planned]]:
    """Pairs that differ in one constant alone. Each meets the first of its line."""
    firsts: dict[Candidate, Planned] = {}
    for candidate, planned in known.items():
        first = firsts.setdefault(candidate[:place] + candidate[place + 1 :], planned)
        if first is not planned:
            yield first, planned


def _no_difference(
    seen: Seen, pairs: Iterator[tuple[Planned, Planned]], place: int, noise: float | None
) -> Literal["plan", "time"] | None:
    memo, any_pair, untimed, gaps = seen.memo, False, False, []
    by_values: dict[tuple[int, int], list[float]] = defaultdict(list)
    for a, b in pairs:
        any_pair = True
        if memo.by_plan and a.plans is not None and a.plans == b.plans:
            continue
        for index in range(len(a.plans)) if a.plans else seen.workloads:
            if memo.owner(a, index) == memo.owner(b, index):
                continue
            if not ((one := memo.time(a, index)) and (other := memo.time(b, index))):
                untimed = True
                continue
            gaps.append(log(one / other))
            low, high = sorted(each.candidate[place] for each in (a, b))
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
