"""Read any program's output by a regular expression."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from itertools import islice

from tuner.backends.command.results.rows import MAX_ROWS, Row, Unusable
from tuner.records import Failure
from tuner.space.schema import TEXTS, TIMES

_MICROSECONDS = {"time_ns": -3, "time_us": 0, "time_ms": 3, "time_s": 6}  # as powers of ten
_MAX_DIGITS = 40
_AROUND_GROUPS = r"(?:(?<=[\s=:(])-)?\d+(?:[%s]\d{3}(?!\d))*(?:\.\d+)?(?:[eE][-+]?\d+)?"
_PRINTED, _PRINTED_WITH_COMMAS = (re.compile(_AROUND_GROUPS % marks) for marks in ("'", "',"))
_DECIMALS = re.compile(r"(\.\d+)?")  # without them, a number is only coarser
_ESCAPE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,'\u2019\s])\d{3}(\1\d{3})*(\.\d*)?")
_NUMBER = re.compile(r"[-+]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,3})?")


def read_pattern(pattern: str, streams: Sequence[str]) -> list[Row]:
    compiled = re.compile(pattern, re.MULTILINE)
    found = (row for text in streams for row in _rows(compiled, _as_shown(compiled, text)))
    if len(rows := [*islice(found, MAX_ROWS + 1)]) > MAX_ROWS:
        raise Unusable(f"`pattern` matches over {MAX_ROWS:,} times", "flood")
    if not (timed := [row for row in rows if row.times_us or row.failure]):
        raise Unusable("`pattern` finds no time in what it printed")
    if "workload" in compiled.groupindex and timed[0].name is None:
        raise Unusable("`pattern` finds a time before any workload's name")
    return rows


def _rows(pattern: re.Pattern[str], text: str) -> Iterator[Row]:
    """A match that names no workload is of the last one named, as under a heading."""
    name = None
    for match in pattern.finditer(text):
        groups = {key: part.strip() for key, part in match.groupdict().items() if part}
        if groups:
            name = groups.pop("workload", name)
            row, cut = _row(name, groups), _cut_number(match)
            yield row._replace(failure=Failure("bad_time", cut)) if cut else row


def _cut_number(match: re.Match[str]) -> str | None:
    """Describe a group that has only a part of a number: the 200 of 1,200 would be a false gain.

    A pattern with a comma of its own knows which commas part two numbers.
    """
    text, numbers = match.string, _PRINTED if "," in match.re.pattern else _PRINTED_WITH_COMMAS
    for key, part in match.groupdict().items():
        if part and key not in TEXTS:
            start, end = match.span(key)
            for number in numbers.finditer(text, max(start - _MAX_DIGITS, 0), end + _MAX_DIGITS):
                lacks_head = number.start() < start < number.end()
                rest = text[end : number.end()] if number.start() < end else ""
                if lacks_head or not _DECIMALS.fullmatch(rest):
                    return f"the group {key} has only {part.strip()} of the number {number[0]}"
    return None


def _row(name: str | None, groups: Mapping[str, str]) -> Row:
    parts = {key: text if key in TEXTS else _ungrouped(text) for key, text in groups.items()}
    row = Row(name, values={key: [text] for key, text in parts.items() if key not in TIMES})
    try:
        times = [_time(key, text) for key, text in parts.items() if key in TIMES]
    except Unusable as error:  # it may be of a case that is no workload
        return row._replace(failure=error.failure)
    if not times:
        return row
    lengths, ticks = zip(*times, strict=True)  # several, as in "2 s 500 ms"
    return row._replace(times_us=[float(sum(lengths))], tick_us=float(min(ticks)))


def _time(group: str, text: str) -> tuple[Decimal, Decimal]:
    """In microseconds, the time and what its last digit is worth. A rate's is for one unit."""
    if not (_NUMBER.fullmatch(text) and (number := Decimal(text)) >= 0):
        raise Unusable(f"{group}={text:.40} is not a positive number")
    digit = Decimal(1).scaleb(int(number.as_tuple().exponent))
    if group != "rate":
        return number.scaleb(_MICROSECONDS[group]), digit.scaleb(_MICROSECONDS[group])
    if not number:
        raise Unusable("its rate is 0")
    return 10**6 / number, 10**6 / number * digit / number


def _ungrouped(text: str) -> str:
    """Without thousands separators. A decimal comma stays, and is then no number."""
    return text.replace(found[1], "") if (found := _GROUPED.fullmatch(text)) else text


def _as_shown(pattern: re.Pattern[str], text: str) -> str:
    """As on a terminal, where a carriage return lets a result cover the progress before it."""

    def covered(line: str, part: str) -> str:
        return part if not line or pattern.search(part) else part + line[len(part) :]

    lines = _ESCAPE.sub("", text).split("\n")
    return "\n".join(reduce(covered, filter(None, line.split("\r")), "") for line in lines)
