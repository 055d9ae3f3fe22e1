"""Write imported workloads as a space's TOML, and their timings as a replay table."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit

from tuner.errors import InputError
from tuner.records import Fields
from tuner.timings.importing.workloads import Imported


def workload_records(workloads: Sequence[Imported]) -> list[Fields]:
    total = sum(each.total_us for each in workloads)
    return [
        {
            "fields": each.fields,
            "weight": each.total_us,
            "launches": len(each.launches),
            "share": each.total_us / total,
        }
        for each in workloads
    ]


def workloads_toml(records: Sequence[Fields]) -> str:
    tables = tomlkit.aot()
    for record in records:
        table = tomlkit.table()
        launches = f"{record['launches']:,} launch{'es' * (record['launches'] > 1)}"
        weight = tomlkit.item(record["weight"]).comment(f"us in {launches}, {record['share']:.1%}")
        table.update(_joined(record["fields"], {"weight": weight}))
        tables.append(table)
    return tomlkit.dumps({"workloads": tables})


def timing_records(
    workloads: Sequence[Imported], constants: Mapping[str, int], defaults: Fields, soc: str | None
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
        for each in workload.launches:
            profiled = {
                "profiled_kernel": each.name,
                "profiled_blocks": each.blocks,
                "profiled_device": each.device,
                "time_us": each.duration_us,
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
