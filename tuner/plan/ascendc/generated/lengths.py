"""The numbers of a workload that may be lengths: read them, and replace some."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from tuner.io import limits
from tuner.plan.ascendc.records import Config
from tuner.records import Fields

Path = tuple[str | int, ...]
"""The keys and indices that lead to something in a workload's fields."""

_SIZE = re.compile(r"shape|size|len|num|count|depth|^[nmk]$", re.IGNORECASE)
_NO_SIZE = re.compile(r"ksize|kernel|window|block|group|ax[ie]s|stride", re.IGNORECASE)


class Lengths(NamedTuple):
    """A tensor's shape, or the integers of its `values` or of an attribute."""

    path: Path
    numbers: tuple[int, ...]
    # A tensor with `values` has a `fixed` shape. Integers are `sizes` if their name says so.
    kind: Literal["shape", "fixed", "sizes", "other"]
    is_list: bool = True
    name: str = ""  # of its parameter

    def place(self, position: int) -> Path:
        return (*self.path, position) if self.is_list else self.path


def lengths_in(fields: Fields, config: Config) -> list[Lengths]:
    found = []
    if fields.get("shape") is not None:
        found.append(Lengths(("shape",), tuple(fields["shape"]), "shape"))
    for path, name, tensor in tensors_of(fields, config):
        values = tensor.get("values")
        if values is None:
            found.append(Lengths((*path, "shape"), tuple(tensor["shape"]), "shape", name=name))
        elif len(values) > limits.DIMENSIONS or not _SIZE.search(name):
            found.append(Lengths((*path, "shape"), tuple(tensor["shape"]), "fixed"))
        found += _integers((*path, "values"), name, values)
    for name, value in (fields.get("attrs") or {}).items():
        found += _integers(("attrs", name), name, value)
    return found


def tensors_of(fields: Fields, config: Config) -> Iterator[tuple[Path, str, Fields]]:
    """Those of `inputs` and `outputs`, each with its parameter's name."""
    for key, parameters in (("inputs", config.inputs), ("outputs", config.outputs)):
        for at, (each, entry) in enumerate(zip(parameters, fields.get(key) or (), strict=False)):
            if isinstance(entry, list | tuple):
                yield from (((key, at, n), each.name, tensor) for n, tensor in enumerate(entry))
            elif entry:
                yield (key, at), each.name, entry


def replaced(fields: Fields, changes: Mapping[Path, Any]) -> Fields:
    for path, value in changes.items():
        fields = _put(fields, path, value)
    return fields


def _put(within: Any, path: Path, value: Any) -> Any:
    key = path[0]
    inner = _put(within[key], path[1:], value) if len(path) > 1 else value
    if isinstance(key, str):
        return {**within, key: inner}
    return (*within[:key], inner, *within[key + 1 :])


def _integers(path: Path, name: str, value: Any) -> list[Lengths]:
    is_list = isinstance(value, list | tuple)
    numbers = tuple(value) if is_list else (value,)
    if not 0 < len(numbers) <= limits.DIMENSIONS or any(type(n) is not int for n in numbers):
        return []
    is_size = _SIZE.search(name) and not _NO_SIZE.search(name)
    return [Lengths(path, numbers, "sizes" if is_size else "other", is_list)]
