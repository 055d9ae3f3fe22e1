"""Sort one operator's launches into workloads, and write them as TOML or as a replay table."""

import csv
import io
import json
import logging
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tomlkit

from tuner.ascend import calls, names
from tuner.ascend.launch import Launch
from tuner.errors import InputError, unknown
from tuner.plan.planner import Refusal
from tuner.records import Fields
from tuner.timings.importing.profile import LeftOut, spent_us
from tuner.timings.importing.target import KernelTarget, OpTarget

_log = logging.getLogger(__name__)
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
    launches: Sequence[Launch],
    target: KernelTarget | OpTarget,
    timings: bool,
    top: int | None,
    profile: Sequence[Launch] = (),
    count: int | None = None,
) -> list[Imported]:
    """The workloads, by falling time. Warns of every launch that is in none of them.

    With `timings`, each has a launch for each of its `count` calls in the whole `profile`.
    """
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
        else:
            groups.setdefault(outcome[1], (outcome[0], []))[1].append(launch)

    found = sorted((Imported(*group) for group in groups.values()), key=lambda w: -w.total_us)
    for workload in found[top or len(found) :]:
        left_out.add(f"not in the top {top}", workload.launches)
    found = found[:top]
    if timings:
        places = {id(launch): place for place, launch in enumerate(profile)}
        found = [_timings(workload, count, places, left_out) for workload in found]
        found = [workload for workload in found if workload.launches]
    left_out.conclude(any_used=bool(found))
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
    """One a call, so that the tables of several candidates have one header and can be joined.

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
                "profiled_l2": launch.l2,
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


def _timings(
    workload: Imported, count: int | None, places: Mapping[int, int], left_out: LeftOut
) -> Imported:
    by_device, kept = defaultdict(list), list[Launch]()
    for launch in workload.launches:
        by_device[launch.device, launch.l2].append(launch)
    for launches in by_device.values():
        steady = []
        for call in _calls(launches, count, places):
            if slow := next((launch.throttled for launch in call if launch.throttled), None):
                left_out.add(slow, call)
            else:
                steady.append(call)
        if len(steady) > 1:
            left_out.add("a workload's first launch on a device is cold", steady.pop(0))
        kept += map(_as_one, steady)
    return Imported(workload.fields, kept)


def _calls(
    launches: Sequence[Launch], count: int | None, places: Mapping[int, int]
) -> Sequence[calls.Call]:
    if count:
        if len(launches) % count:
            cause = f"its workload has {len(launches)} launches, which {count} calls cannot share"
            raise InputError(f"{launches[0].place}: {cause}")
        return calls.grouped(launches, count)
    found = calls.repeating(launches)
    if (size := len(found[0])) > 1:
        # In a model's trace, the same shapes recur in each step, with other kernels in between.
        spans = (places.get(id(call[-1]), 0) - places.get(id(call[0]), 0) for call in found)
        if any(span >= size for span in spans):
            return calls.chunks(launches, 1)
        cause = f"each {size} launches repeat, so they are summed as one call"
        _log.warning("%s: %s; --calls N says otherwise", launches[0].place, cause)
    return found


def _as_one(call: calls.Call) -> Launch:
    """The longest launch stands for its call."""
    if len(call) == 1:
        return call[0]
    return max(call, key=lambda launch: launch.duration_us)._replace(duration_us=spent_us(call))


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
