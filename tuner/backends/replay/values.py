"""One form for a value, however a space, a plan or a table's cell spells it."""

import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from tuner.io import limits, textfile
from tuner.io.tables import Table

_WORDS: dict[str, Hashable] = {"true": 1, "false": 0, "yes": 1, "no": 0, "null": (), "none": ()}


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


def integer_of(cell: str, table: Table) -> int:
    """Parse a cell as a constant's value. Raises `ValueError`."""
    try:
        value: Hashable = int(cell, 0)
    except ValueError:
        number = table.number(cell)
        value = canonical(cell if number is None else number)
    if not isinstance(value, int):
        raise ValueError(f"{cell!r:.60} is not an integer" if cell else "it is empty")
    if value.bit_length() > limits.INTEGER_BITS:
        raise ValueError(f"{cell!r:.60} is over the limit of {limits.INTEGER_BITS} bits")
    return value
