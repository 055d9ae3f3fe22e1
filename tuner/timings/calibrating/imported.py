"""Read a replay table of an op's candidates, such as `tuner import --timings` writes."""

import json
import logging
from collections.abc import Mapping
from functools import partial

from tuner import socs
from tuner.backends.replay.recording import Recording, field_of
from tuner.errors import InputError
from tuner.io.tables import Table
from tuner.plan.given import given_fields
from tuner.plan.planner import Planner, Tiling
from tuner.records import Site
from tuner.report.text import counted
from tuner.space.load import load_space
from tuner.space.workspace import SPACES
from tuner.timings.calibrating.described import timed_rows
from tuner.timings.calibrating.l2 import states_in
from tuner.timings.calibrating.planned import PlanTimes

_log = logging.getLogger(__name__)


def constant_columns(op: Planner, table: Table) -> dict[Site, int]:
    """A column goes by a constant's key in the op's space, or by its name in the source."""
    tuned = _tuned(op)
    taken = {(site.file, site.name) for site in tuned}
    names = {site: site.name for site in op.literals() if site[:2] not in taken} | tuned
    found = table.find(names.values())
    return {site: found[name] for site, name in names.items() if name in found}


def _tuned(op: Planner) -> dict[Site, str]:
    """The constants of the space with the op's name, each with its key."""
    file = SPACES / f"{op.folder.resolve().name}.toml"
    try:
        sites = load_space(file).op_sites if file.is_file() else {}
    except InputError as error:
        _log.warning("going on without the op's space: %s", error)
        return {}
    return {own: key for site, key in sites.items() if (own := op.own(site))}


def add_table(
    recording: Recording, times: PlanTimes, soc: str | None, given: Mapping[str, str]
) -> None:
    """`soc` and the `given` fields are for a table that has no such column."""
    table, signature = recording.table, times.op.workload
    usual = given_fields(signature, given)
    constants = {
        site: table.values(column, site.kind or "int")
        for site, column in constant_columns(times.op, table).items()
    }
    fields = {
        name: table.parsed(n, partial(_plain, table, name in signature.numeric))
        for name, n in table.find(signature.names).items()
    }
    labels = next(
        (table.columns[n] for n in table.find(["soc"]).values()), [""] * len(table.places)
    )
    checks: dict[str, int] | None = None
    unsafe, states = [], states_in(table)
    if absent := [key for site, key in _tuned(times.op).items() if site not in constants]:
        names = ", ".join(dict.fromkeys(absent))
        _log.warning("%s: no column for %s, so it is taken as it is now", table.file, names)

    for row, time_us in timed_rows(recording):
        place = table.where(row)
        try:
            if not (label := labels[row] or soc):
                raise InputError("it names no SoC; give --soc a SoC's name")
            own_soc, platform = socs.timed_on(label)
            cells = {name: cell for name, column in fields.items() if (cell := column[row])}
            workload = usual | signature.parse(cells)
            values = {site: column[row] for site, column in constants.items()}
            tiling = times.tiling(values, workload, platform)
            checks = _plan_columns(table, tiling) if checks is None else checks
            _check(table, row, tiling, checks)
            if cause := tiling.unsafe:  # it may be quick for skipping work
                unsafe.append(f"{place}: {cause}")
                continue
            times.add(tiling, own_soc, platform, table.file.stem, time_us, place, states[row])
        except (InputError, ValueError) as error:
            raise InputError(f"{place}: {error}") from None
    if unsafe:
        count = counted(len(unsafe), "row")
        _log.warning("left out %s with an unsafe plan, first at %s", count, unsafe[0])


def _plain(table: Table, is_number: bool, cell: str) -> str:
    """A number as it is typed on a command line, whatever marks the table uses."""
    number = table.number(cell) if is_number and not cell.lstrip("-").isdecimal() else None
    return cell if number is None else repr(number)


def _plan_columns(table: Table, tiling: Tiling) -> dict[str, int]:
    """Those that show what plan really ran."""
    numbers = [name for name, value in tiling.fields.items() if type(value) is int]
    found = table.find([*numbers, "profiled_blocks"])
    if (blocks := found.pop("profiled_blocks", None)) is not None and "block_dim" in numbers:
        found["block_dim"] = blocks
    return found


def _check(table: Table, row: int, tiling: Tiling, columns: Mapping[str, int]) -> None:
    for name, column in columns.items():
        cell = table.columns[column][row]
        planned = tiling.fields[name]
        if cell and field_of(cell, table, listed=False) != planned:
            raise InputError(
                f"{table.names[column]} is {cell}, but the op plans {name} {json.dumps(planned)}; "
                "the row's SoC, constants or fields are not those that were timed"
            )
