"""What a replay table holds, whatever its format, and the canonical form of its values."""

import json
import math
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.io import textfile
from tuner.io.tables import Table, check_extent
from tuner.records import Evidence, Failure, Fields

RowResult = tuple[float, ...] | Failure
"""A row's samples, in microseconds, or its failure."""

_WORDS: dict[str, Hashable] = {"true": 1, "false": 0, "yes": 1, "no": 0, "null": (), "none": ()}


@dataclass(frozen=True)
class Recording:
    table: Table  # every column but the samples
    outcomes: Sequence[RowResult]
    evidence: Evidence = "replayed"
    warnings: tuple[str, ...] = ()
    figures: Sequence[Fields] | None = None  # of a JSON file: what else each row measured

    def figures_table(self) -> Table:
        """The table in which a metric's column is."""
        file, places = self.table.file, self.table.places
        return self.table if self.figures is None else _table_of(file, self.figures, places)


class JsonRow(NamedTuple):
    """A row of a JSON file."""

    place: str
    values: Fields
    figures: Fields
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
    places, values, figures, outcomes = map(list, zip(*entries, strict=True))
    return Recording(_table_of(file, values, places), outcomes, evidence, warnings, figures)


def _table_of(file: Path, rows: Sequence[Fields], places: Sequence[int] | Sequence[str]) -> Table:
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_extent(len(rows), len(names))
    return Table(file, names, [[_cell(row.get(n, "")) for row in rows] for n in names], places)


def _cell(value: Any) -> str:
    if type(value) is int:  # nearly all are, and JSON takes ten times as long
        return str(value)
    return value.strip() if isinstance(value, str) else json.dumps(value)


def canonical(value: Any) -> Hashable:
    if isinstance(value, list | tuple):
        return tuple(map(canonical, value))
    if isinstance(value, dict):
        return tuple(sorted((str(key), canonical(item)) for key, item in value.items()))
    if isinstance(value, str):
        for number in (int, float):
            with suppress(ValueError):
                return canonical(number(value))
        return _WORDS.get(word := value.strip().casefold(), word or ())
    if isinstance(value, float) and not value.is_integer():
        return value if value == value else "nan"
    return () if value is None else int(value)


def field_of(cell: str, table: Table, listed: bool) -> Hashable:
    """Parse a workload field. If it is `listed`, `64,64` is a list and not a decimal."""
    if not listed:
        number = None if cell.isdecimal() else table.number(cell)
        return canonical(cell if number is None else number)
    with suppress(textfile.Malformed):
        if cell.startswith(("[", "{")):
            return canonical(textfile.json_of(cell))
    inner = cell.strip("[]() ")
    between = r"[,;\s]+" if re.search(r"[^\W\dxX]", inner) else r"[,;\sxX*\u00d7]+"
    return tuple(canonical(item.strip("'\"")) for item in re.split(between, inner) if item)
