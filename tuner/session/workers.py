"""Whether Ray pays for a command's offline spaces, and with how many actors."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from tuner.measure.executor import usable_cores
from tuner.session.schedule import ScheduledSpace
from tuner.session.settings import Settings

_RAY_SECONDS = 12  # what Ray must save to be worth its start and its actors' imports
_MAX_AUTO_WORKERS = 8  # unless there are operators to compile


def actors_that_pay(
    first: ScheduledSpace, waiting: Sequence[ScheduledSpace], settings: Settings, correction: float
) -> int:
    """For the offline spaces from `first` up to the next that needs a device.

    `correction` is the time that spaces have taken so far, over their estimates.
    """
    offline = [space for space in waiting if space.capabilities.offline]
    if settings.has_callers_objects:
        return 0
    if settings.workers is not None:
        return min(settings.workers, len(offline))
    most = max(_MAX_AUTO_WORKERS, sum(bool(space.op_folders) for space in offline))
    count = min(usable_cores(), most, len(offline))
    rest = dropwhile(lambda space: space is not first, waiting)
    spaces = [*takewhile(lambda space: space.capabilities.offline, rest)]
    seconds = [space.estimated_seconds * correction for space in spaces]
    saved = sum(seconds) - max(*seconds, sum(seconds) / count)
    one_by_one = settings.apply and all(map(first.shares_files, spaces))
    pays = saved > _RAY_SECONDS and settings.has_time_for_ray and not one_by_one
    return count if pays or settings.address else 0
