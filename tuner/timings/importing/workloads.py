"""Sort one operator's launches into workloads, and write them as TOML or as a replay table."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tomlkit

from tuner.ascend import names
from tuner.ascend.launch import Launch
from tuner.errors import InputError, unknown
from tuner.plan.planner import Refusal
from tuner.records import Fields
from tuner.timings.importing.profile import LeftOut, spent_us
from tuner.timings.importing.target import KernelTarget, OpTarget

_NO_SHAPES = (
    "no shapes were recorded; profile with --task-time=l1 or torch_npu's Level1, "
    "or give the workload with --field NAME=VALUE"
)


@dataclass(frozen=True)
class Imported:
    """A workload, and its launches in order."""

    fields: Fields
    launches: Sequence[Launch]

    @cached_property
    def total_us(self) -> float:
        return spent_us(self.launches)


def own_launches(launches: Sequence[Launch], kernel: str | None) -> list[Launch]:
    """With no name, there must be only one operator to take."""
    kernels = [launch for launch in launches if not launch.communication]
    operators = dict.fromkeys(map(names.operator_of, kernels))
    if not kernels:
        raise InputError("the profile has no launch of a kernel")
    if kernel is None:
        if len(operators) > 1:
            raise InputError(f"pick an operator with --kernel NAME: {names.listed(operators)}")
        return kernels
    try:
        own = names.pick(kernel, kernels)
    except names.Ambiguous as error:
        raise InputError(f"{error}; pick one with --kernel NAME") from None
    if not own:
        cause = unknown("kernel", kernel, map(names.printable, operators))
        raise InputError(f"the profile has no such launch: {cause}")
    return own


def sort_launches(
    launches: Sequence[Launch], target: KernelTarget | OpTarget, timings: bool, top: int | None
) -> list[Imported]:
    """The workloads, by falling time. Warns of every launch that is in none of them."""
    left_out = LeftOut()
    launches = left_out.timed(launches)
    # One nameless workload is of use to replay, as long as no other has to be told from it.
    bare = timings and isinstance(target, KernelTarget) and not any(e.inputs for e in launches)
    known: dict[Hashable, tuple[Fields, str] | str] = {}
    groups: dict[str, tuple[Fields, list[Launch]]] = {}
    for launch in launches:
        key = (launch.name, launch.core, launch.inputs, launch.outputs, launch.unreadable)
        if key not in known:
            known[key] = _fields_or_cause(launch, target, bare)
        if isinstance(outcome := known[key], str):
            left_out.add(outcome, [launch])
        elif timings and launch.throttled:
            left_out.add(launch.throttled, [launch])
        else:
            groups.setdefault(outcome[1], (outcome[0], []))[1].append(launch)

    found = sorted((Imported(*group) for group in groups.values()), key=lambda w: -w.total_us)
    for workload in found[top or len(found) :]:
        left_out.add(f"not in the top {top}", workload.launches)
    found = [_warm(workload, left_out) if timings else workload for workload in found[:top]]
    if not found:
        raise InputError(f"no launch can be used: left out {'; '.join(left_out.lines())}")
    left_out.warn()
    return found


def workload_records(workloads: Sequence[Imported]) -> list[Fields]:
    total = sum(workload.total_us for workload in workloads)
    return [
        {
            "fields": workload.fields,
            "weight": workload.total_us,
            "launches": len(workload.launches),
            "share": workload.total_us / total,
        }
        for workload in workloads
    ]


def workloads_toml(records: Sequence[Fields]) -> str:
    tables = tomlkit.aot()
    for record in records:
        table = tomlkit.table()
        launches = f"{record['launches']:,} {'launches' if record['launches'] > 1 else 'launch'}"
        weight = tomlkit.item(record["weight"]).comment(f"us in {launches}, {record['share']:.1%}")
        table.update(_joined(record["fields"], {"weight": weight}))
        tables.append(table)
    return tomlkit.dumps({"workloads": tables})


def timing_records(
    workloads: Sequence[Imported], constants: Fields, defaults: Fields, soc: str | None
) -> list[Fields]:
    """One a launch, so that the tables of several candidates have one header and can be joined.

    Defaults are spelt out: replay takes a row to fit any value of a field that has no column.
    """
    records: list[Fields] = []
    for workload in workloads:
        unset = {k: v for k, v in defaults.items() if v is not None and k not in workload.fields}
        fields = {**workload.fields, **unset}
        ordered = {name: fields[name] for name in sorted(fields, key=defaults.__contains__)}
        keys = _joined(constants, ordered, {"soc": soc.lower()} if soc else {})
        for launch in workload.launches:
            profiled = {
                "profiled_kernel": launch.name,
                "profiled_blocks": launch.blocks,
                "profiled_device": launch.device,
                "time_us": launch.duration_us,
            }
            records.append(_joined(keys, profiled))
    return records


def timings_csv(records: Sequence[Fields]) -> str:
    names = dict.fromkeys(name for record in records for name in record)
    header = sorted(names, key=lambda name: name.startswith("profiled_") or name == "time_us")
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(record.get(name)) for name in header] for record in records)
    return stream.getvalue()


def _fields_or_cause(
    launch: Launch, target: KernelTarget | OpTarget, bare: bool
) -> tuple[Fields, str] | str:
    """The fields come with a key, as they may hold tables."""
    if launch.unreadable:
        return launch.unreadable
    if not (launch.inputs or target.given or bare):
        return _NO_SHAPES
    try:
        return (fields := dict(target.fields_of(launch))), repr(fields)
    except Refusal as refusal:
        return f"the op refuses it: {refusal}"


def _warm(workload: Imported, left_out: LeftOut) -> Imported:
    by_device = defaultdict(list)
    for launch in workload.launches:
        by_device[launch.device].append(launch)
    cold = [group.pop(0) for group in by_device.values() if len(group) > 1]
    left_out.add("a workload's first launch on a device is cold", cold)
    return Imported(workload.fields, [launch for group in by_device.values() for launch in group])


def _joined(*parts: Fields) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for part in parts:
        if both := joined.keys() & part.keys():
            raise InputError(f"{min(both)} would name two things; give one of them another name")
        joined.update(part)
    return joined


def _cell(value: Any) -> str:
    if isinstance(value, str):
        value = value.replace("\r", " ")  # it would end the row, as csv does not quote it
        # A spreadsheet would run it as a formula.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    # In brackets, a shape is no number to a spreadsheet.
    return "" if value is None else json.dumps(value, separators=(",", ":"))
