"""A race drops a trial at its first loss, and never learns what it gains at other sizes."""

from collections.abc import Sequence
from math import inf, log, sqrt

from tuner.measure.evaluator import Evaluator
from tuner.records import Planned, Pruned, Request, Trial
from tuner.score import distance
from tuner.search.strategy import confirmation_seconds
from tuner.space.sizes import sizes_of

_MIN_SIZES, _MIN_RATIO = 4, 16  # of the largest to the smallest, for a rule to be of use
_MAX_TRIALS = 8  # each may cost a build
_ERRORS = 2


def time_at_the_ends(evaluator: Evaluator, trials: Sequence[Trial], noise: float) -> None:
    """Time a few dropped trials at the smallest and the largest size, to show the headroom.

    The best at each end is then timed inwards while it gains. Under a budget, trials come first.
    """
    problem, space = evaluator.problem, evaluator.problem.space
    dropped = [t.candidate for t in trials if isinstance(t.outcome, Pruned) and t.outcome.measured]
    if evaluator.remaining < inf or not dropped or not (size := next(sizes_of(space), None)):
        return
    order = sorted(problem.searched_workloads, key=size.values.__getitem__)
    sizes = [size.values[index] for index in order]
    if len({*sizes}) < _MIN_SIZES or sizes[-1] < _MIN_RATIO * sizes[0]:
        return
    dropped.sort(key=lambda candidate: distance(candidate, space.current))
    spread = map(problem.plans.get, dropped[:: -(-len(dropped) // _MAX_TRIALS)])
    some = [planned for planned in spread if isinstance(planned, Planned)]
    enough = space.min_gain + _ERRORS * sqrt(2) * noise

    def gain(planned: Planned, index: int) -> float:
        is_over = evaluator.time.search_is_over(confirmation_seconds(evaluator))
        if not (is_over or planned.candidate in evaluator.faults):
            evaluator.keep_builds([planned.candidate])
            evaluator.times(planned, [index])
        now, own = (evaluator.cache.time(side, index) for side in (problem.current, planned))
        return log(now / own) if now and own else -inf

    gains = [(gain(planned, order[0]), gain(planned, order[-1])) for planned in some]
    for end, inwards in enumerate((order, order[::-1])):
        best = max(zip(some, gains, strict=True), key=lambda pair: pair[1][end])[0]
        for index in inwards:
            if gain(best, index) < enough:
                break
            # One slow run of current would pass for a gain.
            if noise and len(evaluator.cache.times(problem.current, index)) < 2:
                evaluator.measure([[Request(problem.current, index)]])
