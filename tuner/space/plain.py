"""What a caller passes in Python, as the plain data that a TOML file would give."""

import os
from collections.abc import Iterable, Mapping
from typing import Any


def plain(given: Any) -> Any:
    """Tuples, ranges and arrays become lists, paths texts, and numpy's scalars Python's."""
    if hasattr(given, "tolist"):
        given = given.tolist()
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    if isinstance(given, Mapping):
        return {plain(key): plain(value) for key, value in given.items()}
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return [*map(plain, given)]
    return given
