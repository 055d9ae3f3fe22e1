"""Keep timings with the L2 cache in different states out of one calibration."""

import logging
from collections.abc import Sequence
from typing import cast, get_args

from tuner.cost.timed import Timed
from tuner.errors import InputError, unknown
from tuner.io.tables import EMPTY, Table
from tuner.records import L2State
from tuner.report.text import counted

_log = logging.getLogger(__name__)


def states_in(table: Table) -> list[L2State | None]:
    """Each row's, where the table has a column for it."""
    column = next(iter(table.find(["l2", "profiled_l2"]).values()), None)
    cells = [""] * len(table.places) if column is None else table.columns[column]
    for row, cell in enumerate(cells):
        if cell.lower() not in (*EMPTY, *get_args(L2State)):
            raise InputError(f"{table.where(row)}: {unknown('L2 state', cell, get_args(L2State))}")
    return [None if cell.lower() in EMPTY else cast(L2State, cell.lower()) for cell in cells]


def in_one_state(
    timings: Sequence[Timed], wanted: L2State | None
) -> tuple[list[Timed], L2State | None]:
    """The timings to fit, and their state. With none `wanted`, they must not differ in it."""
    places = {timed.l2: timed.place for timed in reversed(timings)}
    known = [state for state in places if state]
    if wanted is None and len(known) > 1:
        first, second, *_ = sorted(known)
        raise InputError(
            f"{places[first]}: its L2 state is {first}, and that of {places[second]} is {second}; "
            "one calibration takes one state, so pick it with --l2"
        )
    if wanted is None and known and None in places:
        _log.warning(
            "%s: it does not tell its L2 state, and is taken to be %s like the other timings; "
            "a column l2 tells it",
            places[None],
            known[0],
        )
    state = wanted or next(iter(known), None)
    if others := [timed for timed in timings if timed.l2 not in (None, state)]:
        count = counted(len(others), "timing")
        _log.warning("left out %s whose L2 was not %s, first at %s", count, state, others[0].place)
    return [timed for timed in timings if timed.l2 in (None, state)], state
