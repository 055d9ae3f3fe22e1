"""The rows of a table that hold a time."""

import logging
from statistics import median

from tuner.ascend.launch import LONGEST_US, SHORTEST_US
from tuner.backends.replay.recording import Recording
from tuner.errors import InputError
from tuner.records import Failure
from tuner.report.summary import counted

_log = logging.getLogger(__name__)


def timed_rows(recording: Recording) -> list[tuple[int, float]]:
    """Each with its typical time. One with no sample is a failed run, and tells of no time."""
    table, rows, empty = recording.table, [], []
    for row, outcome in enumerate(recording.outcomes):
        if isinstance(outcome, Failure) and outcome.kind == "bad_time":
            raise InputError(outcome.cause)
        if isinstance(outcome, Failure):
            empty.append(row)
        elif SHORTEST_US <= (time_us := median(outcome)) <= LONGEST_US:
            rows.append((row, time_us))
        else:
            raise InputError(f"{table.where(row)}: {time_us:g} us is no possible time")
    if not rows:
        raise InputError(f"{table.file}: no row has a time")
    if empty:
        first = table.where(empty[0])
        _log.warning("left out %s with no time, first at %s", counted(len(empty), "row"), first)
    return rows
