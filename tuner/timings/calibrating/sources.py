"""Read each file or folder that a user names as what its content shows it to be."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tuner import socs
from tuner.ascend import console, profiles
from tuner.ascend.profiles import is_launch_table
from tuner.backends.replay.formats import read_delimited
from tuner.cost.timed import Timed
from tuner.errors import InputError, TunerError
from tuner.io.tables import Table
from tuner.plan.load import load_planner
from tuner.space.workspace import op_folder, port_folders
from tuner.timings.calibrating.described import Published, described_timings, is_described
from tuner.timings.calibrating.imported import add_table, constant_columns
from tuner.timings.calibrating.planned import PlanTimes, add_run, is_run, runs_on_devices
from tuner.timings.calibrating.profiled import add_op_launches, profiled_timings
from tuner.timings.importing.profile import read_profile
from tuner.timings.importing.workloads import own_launches


class Read(NamedTuple):
    timings: list[Timed]
    kernels: set[str]  # those of the ops at hand, which can have terms of their own


def read_timings(
    paths: Sequence[Path],
    soc: str | None,
    op: str | None,
    fields: Mapping[str, str],
    published: Published,
) -> Read:
    """`soc`, `op` and `fields` say what a table or a profile does not."""
    ops = _ops(op)
    timings, profiled = list[Timed](), list[Path]()
    distinct = {file.resolve(): file for named in paths for file in _within(named)}
    for path in distinct.values():
        if path.is_dir():
            add_run(path, ops)
        elif is_launch_table(text := profiles.read_text(path)) or console.is_console(text):
            profiled.append(path)
        elif is_described((recording := read_delimited(path, text)).table):
            timings += described_timings(recording, soc, published)
        else:
            times = ops[op_folder(op).resolve()] if op else _op_of(recording.table, ops, fields)
            add_table(recording, times, soc, fields)
    if profiled:
        if soc is None or not socs.platform_if_known(soc) or socs.is_host(soc):
            raise InputError(f"{profiled[0]}: a profile does not name its SoC; give --soc")
        launches = read_profile(profiled).launches
        if op:
            times = ops[op_folder(op).resolve()]
            own = own_launches(launches, times.op.kernel_key)
            add_op_launches(own, launches, times, soc, fields)
        else:
            timings += profiled_timings(launches, ops.values(), soc, fields, published)
    timings += [timed for times in ops.values() for timed in times.timings()]
    return Read(timings, {times.op.kernel_key for times in ops.values()})


def _ops(named: str | None) -> dict[Path, PlanTimes]:
    if named:
        return {op_folder(named).resolve(): PlanTimes(load_planner(op_folder(named)))}
    ops = {}
    for folder in port_folders():
        with suppress(TunerError):  # these timings may have nothing to do with it
            ops[folder.resolve()] = PlanTimes(load_planner(folder))
    return ops


def _within(path: Path) -> Iterator[Path]:
    if not path.is_dir() or is_run(path):
        yield path
        return
    tables = (file for file in sorted(path.glob("[!.~]*")) if ".csv" in file.name.lower())
    found = runs_on_devices(path) or profiles.find_tables(path) or [*filter(Path.is_file, tables)]
    if not found:
        raise InputError(
            f"{path}: it holds no run on the npu or cpu back end, no profile and no CSV table"
        )
    yield from found


def _op_of(table: Table, ops: Mapping[Path, PlanTimes], given: Mapping[str, str]) -> PlanTimes:
    def fits(times: PlanTimes) -> bool:
        signature = times.op.workload
        known = {*table.find(signature.names), *signature.defaults, *given}
        return known.issuperset(signature.names) and bool(constant_columns(times.op, table))

    fitting = [*filter(fits, ops.values())]
    if len(fitting) != 1:
        raise InputError(
            f"{table.file}: give --op to say whose timings these are; or else the table needs the "
            "columns elements, dtype, and either bytes_moved or inputs and outputs"
        )
    return fitting[0]
