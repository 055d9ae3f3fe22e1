"""The one reader of delimited tables, as programs write them and as spreadsheets save them."""

import csv
import gzip
import io
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple, Self, TypeVar

from tuner.errors import InputError
from tuner.io import decimals, limits, textfile
from tuner.io.header import fold, header_of, lines_of
from tuner.values import Kind, Value

T = TypeVar("T")
_Row = tuple[int, list[str]]  # with its line
_reader = partial(csv.reader, skipinitialspace=True, strict=True)

EMPTY = frozenset(["", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
_BOOLS = {"true": True, "false": False, "yes": True, "no": False}


class BrokenRow(NamedTuple):
    line: int
    cause: str
    cells: Sequence[str]  # as far as they can be read, and perhaps not under their names


@dataclass(frozen=True)
class Table:
    """Cells as text, by column. Rows and columns count from 0."""

    file: Path
    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    places: Sequence[int] | Sequence[str]  # each row's line, or its name in a file without lines
    decimal_mark: str | None = "."  # None where the table does not show which it uses
    broken: Sequence[BrokenRow] = ()  # those that were left out

    def where(self, row: int) -> str:
        place = self.places[row]
        return f"{self.file}:{place}" if isinstance(place, int) else f"{self.file}: {place}"

    def find(self, wanted: Iterable[str]) -> dict[str, int]:
        """Map each wanted name to its column, if any. Exact spelling only breaks ties."""
        names, found = dict.fromkeys(wanted), dict[str, int]()
        by_fold = defaultdict(list)
        for name in filter(fold, names):
            by_fold[fold(name)].append(name)
        for column, spelt in enumerate(self.names):
            like = [spelt] if spelt in names else by_fold[fold(spelt)]
            if len(like) > 1:
                raise InputError(f"{self.file}: the column {spelt!r} could be {' or '.join(like)}")
            if like and found.setdefault(like[0], column) != column:
                both = f"{found[like[0]] + 1} and {column + 1}"
                raise InputError(f"{self.file}: the columns {both} are both named {like[0]}")
        return found

    def number(self, cell: str) -> float | None:
        """Parse a cell as a number, or return None. Raises `ValueError` if it is ambiguous."""
        readings = decimals.readings(cell)
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), None)
        if self.decimal_mark is None:
            either = " or ".join(f"{value:.15g}" for value in sorted(readings.values()))
            raise ValueError(f"{cell!r} could be {either}; write no marks between thousands")
        return readings[self.decimal_mark]

    def integer(self, cell: str) -> int:
        """Parse a cell such as `16`, `16.0`, `0x10` or `true`. Raises `ValueError`."""
        try:
            number: float | None = int(cell, 0)
        except ValueError:
            number = _BOOLS.get(cell.casefold(), self.number(cell))
        if number is None or number % 1:
            raise ValueError(f"{cell!r:.60} is not an integer" if cell else "it is empty")
        if int(number).bit_length() > limits.INTEGER_BITS:
            raise ValueError(f"{cell!r:.60} is over the limit of {limits.INTEGER_BITS} bits")
        return int(number)

    def values(self, column: int, kind: Kind) -> Sequence[Value]:
        """Parse a column as the values of a constant."""
        if kind == "choice":
            return self.columns[column]
        own = self.with_mark_of(column) if kind == "float" else self
        parse = {"bool": own._bool, "int": own.integer, "float": own._float}[kind]
        return self.parsed(column, parse)

    def with_mark_of(self, column: int) -> Self:
        """With the decimal mark that a column shows, if it does: whole times show none."""
        shown = decimals.shown_marks([self.columns[column]])
        return replace(self, decimal_mark=shown[0]) if len(shown) == 1 else self

    def numbers(self, column: int) -> list[float]:
        """Parse a column as numbers, with NaN for an empty cell."""
        cells, mark = self.columns[column], self.decimal_mark
        if mark == "." or (mark == "," and not any("." in cell for cell in cells)):
            try:  # the quick way, for the usual column
                return [float(cell.replace(mark, ".") or "nan") for cell in cells]
            except ValueError:
                pass
        return self.parsed(column, self._required_number)

    def parsed(self, column: int, parse: Callable[[str], T]) -> list[T]:
        """Parse each distinct cell of a column once. An error names the cell's place."""
        cells, values = self.columns[column], {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                where = self.where(cells.index(cell))
                raise InputError(f"{where}: {self.names[column]}: {error}") from None
        return [values[cell] for cell in cells]

    def _bool(self, cell: str) -> bool:
        if (flag := _BOOLS.get(cell.casefold(), self.number(cell))) not in (0, 1):
            raise ValueError(f"{cell!r:.60} is neither true nor false")
        return bool(flag)

    def _float(self, cell: str) -> float:
        if (number := self.number(cell)) is None or math.isinf(number):
            raise ValueError(f"{cell!r:.60} is not a number")
        return number

    def _required_number(self, cell: str) -> float:
        if (number := math.nan if cell.lower() in EMPTY else self.number(cell)) is None:
            raise ValueError(f"{cell!r:.60} is not a number")
        return number


def read(file: Path) -> bytes:
    return textfile.read(file, limits.TABLE_BYTES)


def decode(file: Path, data: bytes) -> str:
    """The text of a table's bytes, which may be gzipped."""
    with textfile.naming(file):
        return textfile.text_of(_unzipped(data) if data[:2] == b"\x1f\x8b" else data)


def check_extent(rows: int, columns: int) -> None:
    """Refuse an oversized table up front: short rows are padded, so a small file can be one."""
    textfile.check_count(rows, limits.ROWS, "rows")
    textfile.check_count(columns, limits.COLUMNS, "columns")
    textfile.check_count(rows * columns, limits.CELLS, "cells")


def parse_table(
    file: Path, text: str, numeric: str, described: str, skip_broken: bool = False
) -> Table:
    """Parse a table, detecting its header line, its delimiter and its decimal mark.

    The pattern `numeric` matches the folded names of the columns of numbers, and `described` names
    them for a message. The header is the first line with such a name. With `skip_broken`, a row
    that is cut short or runs into the next is left out, as long as another is whole.
    """
    with textfile.naming(file):
        line, delimiter, names = header_of(text, numeric, described)
        ends = max(text.count("\n"), text.count("\r"))
        check_extent(ends + (text[-1] not in "\r\n") - line, len(names))
        broken: list[BrokenRow] = []
        try:
            rows = _rows(file, islice(lines_of(text), line, None), delimiter, line)
            columns, lines = _body(file, rows, delimiter, names, exact=skip_broken)
        except InputError:
            if not skip_broken:
                raise
            whole, broken = _sorted_rows(
                islice(lines_of(text), line, None), delimiter, names, line
            )
            columns, lines = _body(file, whole, delimiter, names, exact=False)
    if broken and not lines:
        raise InputError(f"{file}:{broken[0].line}: {broken[0].cause}")
    if not lines:
        raise InputError(f"{file}:{line}: there is no row under the header")
    numbers = [
        c for name, c in zip(names, columns, strict=True) if re.fullmatch(numeric, fold(name))
    ]
    return Table(file, names, columns, lines, decimals.decimal_mark(numbers, delimiter), broken)


def _unzipped(data: bytes) -> bytes:
    try:
        return textfile.drain(gzip.GzipFile(fileobj=io.BytesIO(data)), limits.TABLE_BYTES)
    except textfile.Malformed as error:
        raise textfile.Malformed(f"once unzipped, {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise textfile.Malformed(f"not a whole gzip file: {error}") from None


def _rows(file: Path, stream: Iterable[str], delimiter: str, above: int) -> Iterator[_Row]:
    reader, line = _reader(stream, delimiter=delimiter), above + 1
    try:
        for raw in reader:
            yield line, [cell.strip() for cell in raw]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{file}:{line}: {_malformed(error)}") from None


def _body(
    file: Path, rows: Iterable[_Row], delimiter: str, names: list[str], exact: bool
) -> tuple[list[list[str]], list[int]]:
    """Unless it is `exact`, rows are padded: some writers drop trailing empty cells."""
    width, least = len(names), _named(names) if exact else 0
    cells: list[str] = []  # flat, as a list for each row would keep the collector busy
    lines = []
    for line, row in rows:
        if any(row) and row != names:  # tables that were joined repeat their header
            if len(row) != width:
                if cause := _why_unfit(row, width, least, delimiter):
                    raise InputError(f"{file}:{line}: {cause}")
                row = row[:width] + [""] * (width - len(row))
            cells += row
            lines.append(line)
    return [cells[column::width] for column in range(width)], lines


def _sorted_rows(
    stream: Iterable[str], delimiter: str, names: list[str], above: int
) -> tuple[list[_Row], list[BrokenRow]]:
    """Each line is read by itself, so that a quote that is left open takes no other."""
    rows, broken = [], []
    for line, text in enumerate(stream, start=above + 1):
        try:
            rows.append(
                (line, [cell.strip() for cell in next(_reader([text], delimiter=delimiter), [])])
            )
        except csv.Error as error:
            broken.append(BrokenRow(line, _malformed(error), text.split(delimiter)))
    rows = [(line, row) for line, row in rows if any(row)]
    # Where short rows are the writer's habit, only those shorter than most are cut.
    least = _named(names)
    if len(rows) > 1:
        least = min(least, median_high(len(row) for _, row in rows))
    whole = []
    for line, row in rows:
        if cause := _why_unfit(row, len(names), least, delimiter):
            broken.append(BrokenRow(line, cause, row))
        else:
            whole.append((line, row))
    return whole, sorted(broken)


def _named(names: Sequence[str]) -> int:
    """The width up to the last column that has a name."""
    return max(column for column, name in enumerate(names, start=1) if name)


def _why_unfit(row: list[str], width: int, least: int, delimiter: str) -> str | None:
    if len(row) >= least and not any(row[width:]):
        return None
    advice = f"; put quotes around a cell that holds {delimiter!r}" if len(row) > width else ""
    return f"it has {len(row)} cells, and the header has {width}{advice}"


def _malformed(error: csv.Error) -> str:
    if "limit" in str(error):
        limit = csv.field_size_limit()
        return f"a cell is over the limit of {limit:,} characters, or lacks its closing quote"
    return f"a quoted cell is malformed: {error}"
