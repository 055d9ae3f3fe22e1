"""What a replay table holds, whatever its format."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.io.tables import Table, check_extent
from tuner.records import Evidence, Failure

RowResult = tuple[float, ...] | Failure
"""A row's samples, in microseconds, or its failure."""


@dataclass(frozen=True)
class Recording:
    table: Table  # every column but the samples
    outcomes: Sequence[RowResult]
    evidence: Evidence = "replayed"
    warnings: tuple[str, ...] = ()


class JsonRow(NamedTuple):
    """A row of a JSON file."""

    place: str
    values: Mapping[str, Any]
    outcome: RowResult


def result_of(samples_us: Sequence[float], where: str) -> RowResult:
    if not samples_us:
        return Failure("crash", f"{where}: it is recorded with no sample")
    for sample in samples_us:
        if not 0 < sample < math.inf:
            return Failure("bad_time", f"{where}: {sample:g} is not a positive, finite time")
    return tuple(samples_us)


def recording_of(
    file: Path,
    entries: Sequence[JsonRow],
    evidence: Evidence = "replayed",
    warnings: tuple[str, ...] = (),
) -> Recording:
    if not entries:
        raise InputError(f"{file}: it holds no measurement")
    names = list(dict.fromkeys(name for entry in entries for name in entry.values))
    check_extent(len(entries), len(names))
    columns = [[_cell(entry.values.get(name, "")) for entry in entries] for name in names]
    table = Table(file, names, columns, [entry.place for entry in entries])
    return Recording(table, [entry.outcome for entry in entries], evidence, warnings)


def _cell(value: Any) -> str:
    if type(value) is int:  # nearly all are, and JSON takes ten times as long
        return str(value)
    return value.strip() if isinstance(value, str) else json.dumps(value)
