"""Match the fields of a port's plan with those of an operator's, and tell which differ."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tuner.records import Fields

# For a port that does not use the operator's own name.
_ALIASES = {
    "blockdim": ("numblocks", "cores"),
    "workspacebytes": ("workspacesize", "workspace"),
    "localmemorybytes": ("localmemorysize",),
}
_FLOAT32_ERROR = 1e-6


class Pair(NamedTuple):
    name: str  # in the port
    port: Any
    cpp: Any

    @property
    def differs(self) -> bool:
        return not _equal(self.port, self.cpp)


def normalised(name: str) -> str:
    """`block_factor`, `blockFactor` and `BLOCK_FACTOR` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


def pairs(port: Fields, cpp: Fields) -> list[Pair]:
    """The fields that both plans have as numbers, or as lists of them."""
    ours, theirs = _by_name(port), _by_name(cpp)
    for key, aliases in _ALIASES.items():
        alias = next((each for each in aliases if each in ours and each not in theirs), None)
        if alias and key not in ours:
            ours[key] = ours.pop(alias)
    every = (Pair(*ours[key], theirs[key][1]) for key in ours if key in theirs)
    return [pair for pair in every if _are_comparable(pair.port, pair.cpp)]


def _by_name(fields: Fields) -> dict[str, tuple[str, Any]]:
    """A member of a nested structure counts if nothing else has its name."""
    nested = [leaf for own in fields.values() if isinstance(own, Mapping) for leaf in _leaves(own)]
    counts = Counter(normalised(name) for name, _ in nested)
    unique = [leaf for leaf in nested if counts[normalised(leaf[0])] == 1]
    found: dict[str, tuple[str, Any]] = {}
    for leaf in (*fields.items(), *unique):
        found.setdefault(normalised(leaf[0]), leaf)
    return found


def _leaves(fields: Fields) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        yield from _leaves(value) if isinstance(value, Mapping) else [(name, value)]


def _are_comparable(port: Any, cpp: Any) -> bool:
    if isinstance(port, list) and isinstance(cpp, list):
        return all(map(_are_comparable, port, cpp))
    return isinstance(port, int | float) and isinstance(cpp, int | float)


def _equal(port: Any, cpp: Any) -> bool:
    if isinstance(port, list):  # a table of a fixed size may be only partly in use
        return len(port) <= len(cpp) and all(map(_equal, port, cpp))
    if isinstance(cpp, float):
        return math.isclose(port, cpp, rel_tol=_FLOAT32_ERROR)
    return bool(port == cpp)
