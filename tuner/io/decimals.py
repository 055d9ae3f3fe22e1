"""Numbers as each country writes them, and which decimal mark a table uses."""

import re
from collections.abc import Sequence
from contextlib import suppress

Columns = Sequence[Sequence[str]]

# A number as it is written with each decimal mark, with or without marks between the thousands.
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{other}'\u2019\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
# A mark is surely decimal unless it stands as it would between thousands, as in 1,234.
_SURE = r"(?m)[{0}](?!\d{{3}}(?!\d))|(^[+-]?0?|\d{{4}}|[.,\s']\d{{3}}(?<![{0}]...))[{0}]"


def readings(cell: str) -> dict[str, float]:
    """The number that `cell` is under each decimal mark that can read it."""
    found = {}
    for mark, written in _NUMBER_PATTERNS.items():
        if written.fullmatch(cell) or cell.lower() == "inf":
            with suppress(ValueError):
                found[mark] = float(re.sub(rf"[^\w{mark}+-]", "", cell).replace(mark, "."))
    return found


def shown_marks(columns: Columns) -> list[str]:
    """The marks that some cell surely uses as a decimal one."""
    texts = ["\n".join(column) for column in columns]
    return [m for m in ".," if any(m in t and re.search(_SURE.format(m), t) for t in texts)]


def decimal_mark(columns: Columns, delimiter: str) -> str | None:
    """None where the columns do not show which they use."""
    points, commas = (any(mark in "".join(column) for column in columns) for mark in ".,")
    if delimiter != ";" and not commas:
        return "."
    if (shown := shown_marks(columns)) or delimiter != ";":
        return shown[0] if len(shown) == 1 else None
    whole = any(cell.isdecimal() for column in columns for cell in column)
    if points:  # beside 987, 1.234 may well be thousands
        return None if commas or whole else "."
    return ","
