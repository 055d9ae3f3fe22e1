"""Refine one kernel's terms with new timings, if that predicts timings it has not seen better."""

from collections.abc import Sequence
from math import log
from statistics import fmean, median
from typing import NamedTuple

from tuner.cost.accuracy import Predicted, predicted
from tuner.cost.calibrate import folds
from tuner.cost.fit import fit_own
from tuner.cost.terms import Values
from tuner.cost.timed import Timed

MAX_TIMINGS = 240
_MAX_NEW = 160  # so that one long night does not push out all the others
_FOLDS, _MIN_TIMINGS = 4, 4
_MIN_IMPROVEMENT = 0.05  # of the error; any refit changes it a little by luck
_CHANGED = 0.1  # the median log ratio of two nights' times of the same work, if more than noise


class HeldOutErrors(NamedTuple):
    """Mean absolute log errors on the new timings."""

    in_use: float
    refitted: float

    @property
    def is_better(self) -> bool:
        return self.refitted < (1 - _MIN_IMPROVEMENT) * self.in_use


def spread_of(timings: Sequence[Timed]) -> list[Timed]:
    """Not too many, and of every size alike. Of each size, the first timed come first."""
    seen: dict[object, int] = {}
    turns = []
    for timed in timings:
        seen[timed.size] = seen.get(timed.size, 0) + 1
        turns.append(seen[timed.size])
    order = sorted(range(len(timings)), key=turns.__getitem__)
    return [timings[number] for number in order[:_MAX_NEW]]


def still_valid(old: Sequence[Timed], new: Sequence[Timed]) -> list[Timed] | None:
    """The old timings to keep beside the new. None if work that both timed now takes another
    time, as after a change of the toolchain or of code that the op does not show."""
    times = {(timed.size, timed.work): timed.time_us for timed in new}
    again = [abs(log(t.time_us / us)) for t in old if (us := times.get((t.size, t.work)))]
    if again and median(again) > _CHANGED:
        return None
    kept = [timed for timed in old if (timed.size, timed.work) not in times]
    return kept[max(len(kept) + len(new) - MAX_TIMINGS, 0) :]


def held_out_errors(
    old: Sequence[Timed], new: Sequence[Timed], start: Values, in_use: Values
) -> HeldOutErrors | None:
    """Each new timing is predicted by a fit without its size, or, of too few sizes, without it.

    None if there are too few timings to tell.
    """
    if len(new) < _MIN_TIMINGS:
        return None
    if len({timed.size for timed in new}) < _FOLDS:
        new = [timed._replace(size=number) for number, timed in enumerate(new)]
    predictions = []
    for held, rest in folds(new, _FOLDS):
        sizes = {timed.size for timed in held}
        others = [timed for timed in old if timed.size not in sizes]
        predictions += predicted(held, fit_own([*others, *rest], start))
    return HeldOutErrors(_error(predicted(new, in_use)), _error(predictions))


def _error(predictions: Sequence[Predicted]) -> float:
    return fmean(abs(log(us / timed.time_us)) for timed, us in predictions)
