"""Find a table's header, and its delimiter, under any title."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from tuner.io import limits, textfile

_DELIMITERS = ",;\t|"


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def fold(name: str) -> str:
    """Normalise a column name, so that `time_us`, `Time us` and `Time (µs)` are equal."""
    return re.sub(r"[\W_]", "", normalize("NFKC", name).casefold().replace("\u03bc", "u"))


def lines_of(text: str) -> Iterator[str]:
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


def has_header(text: str, numeric: str) -> bool:
    """Whether one stands near the start, so that a large table of another kind costs little."""
    return _first(_start_of(text), numeric) is not None


def header_of(text: str, numeric: str, described: str) -> Header:
    """The first line with a folded name that matches `numeric`. Raises `Malformed`."""
    header = _first(_start_of(text), numeric)
    if header is None or len(header.names) <= limits.COLUMNS:  # more are refused by their count
        header = _first(lines_of(text), numeric)
    if header is None:
        raise _absent(text, numeric, described)
    if header.line - 1 > limits.TITLE_LINES:
        cause = f"more than the limit of {limits.TITLE_LINES:,} lines stand above the header"
        raise textfile.Malformed(cause, header.line)
    return header


def _start_of(text: str) -> Iterator[str]:
    return io.StringIO(text[: limits.LINE_BYTES], newline="")


def _first(lines: Iterable[str], numeric: str) -> Header | None:
    pattern = re.compile(numeric)
    for line, content in enumerate(lines, start=1):
        if not pattern.search(fold(content)):
            continue
        splits = {mark: _split(content, mark) for mark in _DELIMITERS}
        if fits := [m for m in splits if any(pattern.fullmatch(fold(n)) for n in {*splits[m]})]:
            delimiter = max(fits, key=lambda mark: len(splits[mark]))
            return Header(line, delimiter, splits[delimiter])
    return None


def _absent(text: str, numeric: str, described: str) -> textfile.Malformed:
    if not text or text.isspace():
        return textfile.Malformed("it is empty")
    lines = islice(_start_of(text), limits.TITLE_LINES + 1)
    if spaced := _first(("\t".join(line.split()) for line in lines), numeric):
        cause = "spaces part its columns; use commas, semicolons, tabs or bars"
        return textfile.Malformed(f"no header: if this line is it, {cause}", spaced.line)
    return textfile.Malformed(f"no header: no line names {described}")


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a cell is over its limit
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]
