"""The one reader of delimited tables, as programs write them and as spreadsheets save them."""

import csv
import gzip
import io
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.values import Kind, Value

T = TypeVar("T")

_DELIMITERS = ",;\t|"
EMPTY = frozenset(["", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
_BOOLS = {"true": True, "false": False, "1": True, "0": False}
# A number as it is written with each decimal mark, with or without marks between the thousands.
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{other}'\u2019\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Table:
    """Cells as text, by column. Rows and columns count from 0."""

    file: Path
    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    places: Sequence[int] | Sequence[str]  # each row's line, or its name in a file without lines
    decimal_mark: str | None = "."  # None where the table does not show which it uses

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
        readings = _readings(cell)
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), None)
        if self.decimal_mark is None:
            either = " or ".join(f"{value:.15g}" for value in sorted(readings.values()))
            raise ValueError(f"{cell!r} could be {either}; write no marks between thousands")
        return readings[self.decimal_mark]

    def value(self, cell: str, kind: Kind) -> Value:
        """Parse a cell as a constant's value. Raises `ValueError` if it is of another kind."""
        if kind == "choice":
            return cell
        if kind == "bool":
            if (flag := _BOOLS.get(cell.lower())) is None:
                raise ValueError(f"{cell!r:.60} is neither true nor false")
            return flag
        if kind == "int":
            with suppress(ValueError):  # a float would round a long one
                return int(cell)
        number = self.number(cell)
        if number is None or not math.isfinite(number) or (kind == "int" and number % 1):
            raise ValueError(
                f"{cell!r:.60} is not {'an integer' if kind == 'int' else 'a number'}"
            )
        return int(number) if kind == "int" else number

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

    def _required_number(self, cell: str) -> float:
        if (number := math.nan if cell.lower() in EMPTY else self.number(cell)) is None:
            raise ValueError(f"{cell!r:.60} is not a number")
        return number


def fold(name: str) -> str:
    """Normalise a column name, so that `time_us`, `Time us` and `Time (µs)` are equal."""
    return re.sub(r"[\W_]", "", name.casefold().replace("\u03bc", "u"))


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


def parse_table(file: Path, text: str, numeric: str, described: str) -> Table:
    """Parse a table, detecting its header line, its delimiter and its decimal mark.

    The pattern `numeric` matches the folded names of the columns of numbers, and `described` names
    them for a message. The header is the first line with such a name.
    """
    pattern = re.compile(numeric)
    if (header := _header(text, pattern)) is None:
        cause = f"no header: no line names {described}" if text else "it is empty"
        raise InputError(f"{file}: {cause}")
    line, delimiter, names = header
    with textfile.naming(file):
        ends = max(text.count("\n"), text.count("\r"))
        check_extent(ends + (text[-1] not in "\r\n") - line, len(names))
        columns, lines = _body(file, islice(_lines(text), line, None), delimiter, names, line)
    if not lines:
        raise InputError(f"{file}:{line}: there is no row under the header")
    numbers = [c for name, c in zip(names, columns, strict=True) if pattern.fullmatch(fold(name))]
    return Table(file, names, columns, lines, _decimal_mark(numbers, delimiter))


def has_header(text: str, numeric: str) -> bool:
    return _header(text, re.compile(numeric)) is not None


def _unzipped(data: bytes) -> bytes:
    try:
        return textfile.drain(gzip.GzipFile(fileobj=io.BytesIO(data)), limits.TABLE_BYTES)
    except textfile.Malformed as error:
        raise textfile.Malformed(f"once unzipped, {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise textfile.Malformed(f"not a whole gzip file: {error}") from None


def _lines(text: str) -> Iterator[str]:
    """Yield the text's lines in chunks, as a `StringIO` takes four bytes for each character."""
    start = 0
    while start < len(text):
        end = start + limits.LINE_BYTES
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or text.rfind("\r", start, end) + 1
        if not end:
            line = max(text.count(mark, 0, start) for mark in "\r\n") + 1
            raise textfile.Malformed(textfile.LONG_LINE, line)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def _header(text: str, numeric: re.Pattern[str]) -> tuple[int, str, list[str]] | None:
    """Find the header, and return its line number, its delimiter and its names."""
    head = io.StringIO(text[: limits.LINE_BYTES], newline="")
    for line, content in enumerate(islice(head, limits.TITLE_LINES + 1), start=1):
        if not numeric.search(fold(content)):
            continue
        splits = {mark: _split(content, mark) for mark in _DELIMITERS}
        if fits := [m for m in splits if any(numeric.fullmatch(fold(n)) for n in {*splits[m]})]:
            delimiter = max(fits, key=lambda mark: len(splits[mark]))
            whole = content.endswith(("\r", "\n")) or len(text) <= limits.LINE_BYTES
            if whole or len(splits[delimiter]) > limits.COLUMNS:  # which is refused by name
                return line, delimiter, splits[delimiter]
    return None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _body(
    file: Path, stream: Iterable[str], delimiter: str, names: list[str], above: int
) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    width, line = len(names), above + 1
    cells: list[str] = []  # flat, as a list for each row would keep the collector busy
    lines = []
    try:
        for raw in reader:
            row = [cell.strip() for cell in raw]
            if any(row) and row != names:  # tables that were joined repeat their header
                if len(row) != width:
                    row = _padded(row, width, f"{file}:{line}", delimiter)
                cells += row
                lines.append(line)
            line = above + reader.line_num + 1
    except csv.Error as error:
        cause = f"a quoted cell is malformed: {error}"
        if "limit" in str(error):
            limit = csv.field_size_limit()
            cause = f"a cell is over the limit of {limit:,} characters, or lacks its closing quote"
        raise InputError(f"{file}:{line}: {cause}") from None
    return [cells[column::width] for column in range(width)], lines


def _padded(row: list[str], width: int, where: str, delimiter: str) -> list[str]:
    """Pad or trim a row to `width`: some writers drop trailing empty cells, and some add them."""
    if any(row[width:]):
        raise InputError(
            f"{where}: it has {len(row)} cells, and the header has {width}; "
            f"put quotes around a cell that holds {delimiter!r}"
        )
    return row[:width] + [""] * (width - len(row))


def _decimal_mark(columns: Sequence[Sequence[str]], delimiter: str) -> str | None:
    texts = ["\n".join(column) for column in columns]
    commas = any("," in text for text in texts)
    if delimiter != ";" and not commas:
        return "."
    # A mark is surely decimal unless it stands as it would between thousands, as in 1,234.
    sure = r"(?m)[{0}](?!\d{{3}}(?!\d))|(^[+-]?0?|\d{{4}}|[.,\s']\d{{3}}(?<![{0}]...))[{0}]"
    shown = [m for m in ".," if any(m in t and re.search(sure.format(m), t) for t in texts)]
    if shown or delimiter != ";":
        return shown[0] if len(shown) == 1 else None
    points = any("." in text for text in texts)
    whole = any(cell.isdecimal() for column in columns for cell in column)
    if points:  # beside 987, 1.234 may well be thousands
        return None if commas or whole else "."
    return ","


def _readings(cell: str) -> dict[str, float]:
    """The number that `cell` is under each decimal mark that can read it."""
    readings = {}
    for mark, written in _NUMBER_PATTERNS.items():
        if written.fullmatch(cell) or cell.lower() == "inf":
            with suppress(ValueError):
                readings[mark] = float(re.sub(rf"[^\w{mark}+-]", "", cell).replace(mark, "."))
    return readings
