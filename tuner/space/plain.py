"""What a caller passes in Python, as the plain data that a TOML file would give."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from enum import Enum
from typing import Any


def plain(given: Any) -> Any:
    """Tuples, ranges and arrays become lists, paths texts, and numpy's scalars Python's."""
    if isinstance(given, Enum):
        return plain(given.value)
    if getattr(given, "ndim", None) == 0 and hasattr(given, "item"):
        # A float32's 0.1 would otherwise be written back as 0.10000000149011612.
        short = isinstance(item := given.item(), float) and hasattr(given, "is_integer")
        return float(str(given)) if short else item
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    if isinstance(given, Mapping):
        return {plain(key): plain(value) for key, value in given.items()}
    if hasattr(given, "__array__"):  # a data frame would give only its columns' names
        return [*map(plain, given.__array__())]
    if isinstance(given, Sequence | Set | ValuesView | Iterator) and not isinstance(
        given, str | bytes
    ):
        return [*map(plain, sorted(given, key=repr) if isinstance(given, Set) else given)]
    return given
