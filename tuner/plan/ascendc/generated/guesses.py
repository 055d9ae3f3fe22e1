"""Workloads that an operator may take, from its definition alone."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

from tuner.plan.ascendc.generated.forms import dtypes_of, in_dtype
from tuner.plan.ascendc.records import Attribute, Config, Definition
from tuner.records import Fields

# No two lengths are equal, so that ties can be told.
_SHAPES = ((48, 256), (4096,), (6, 48, 256), (6, 32, 48, 64), (6, 32, 8, 48, 64))
_MAX_SUBSETS = 40
_AXIS = re.compile(r"dim|ax[ie]s", re.IGNORECASE)
_PLAIN: dict[str, Any] = {"bool": False, "int": 1, "float": 1.0, "string": ""}


def guesses(definition: Definition, config: Config) -> Iterator[list[Fields]]:
    """In rounds, the likeliest first: one shape for all, then scalars or vectors for some."""
    dtypes = dtypes_of(config)[:2]

    def completed(forms: list[Fields], rank: int) -> list[Fields]:
        attrs = required_attributes(definition, rank)
        every = [{**form, "attrs": own} for own in attrs for form in forms]
        return [in_dtype(fields, config, dtype) for dtype in dtypes for fields in every]

    for shapes in (_SHAPES[:2], _SHAPES[2:]):
        yield [f for shape in shapes for f in completed([{"shape": shape}], len(shape))]
    for shape in _SHAPES:
        yield completed([*_unequal(config, shape)], len(shape))


def required_attributes(definition: Definition, rank: int) -> list[Fields]:
    """A few ways to give those that have no default."""
    required = [e for e in definition.attributes if e.required and e.default is None]
    every = [{each.name: _value(each, n, rank) for each in required} for n in range(3)]
    return [own for number, own in enumerate(every) if own not in every[:number]]


def _unequal(config: Config, shape: tuple[int, ...]) -> Iterator[Fields]:
    needed = [at for at, each in enumerate(config.inputs) if each.kind != "optional"]
    # The fewest first: a tensor that is too large does no harm, and one too small is overrun.
    subsets = (
        own for count in range(1, len(needed)) for own in combinations(reversed(needed), count)
    )
    runs = [tuple(needed[a:b]) for b in range(len(needed), 1, -1) for a in range(b - 1, 0, -1)]
    chosen = sorted(dict.fromkeys([*islice(subsets, _MAX_SUBSETS), *runs[:_MAX_SUBSETS]]), key=len)
    smaller = (1,), shape[-1:], shape[1:2], shape[:1], (*shape[:-1], 1)
    for small in dict.fromkeys(own for own in smaller if own and own != shape):
        for subset in chosen:
            tensors = {at: {"shape": small if at in subset else shape} for at in needed}
            yield {"inputs": [tensors.get(at, {}) for at in range(len(config.inputs))]}


def _value(attribute: Attribute, attempt: int, rank: int) -> Any:
    *lists, scalar = attribute.type.split("_")
    is_axis = scalar == "int" and _AXIS.search(attribute.name)
    value = (rank - 1, 0, 1)[attempt] if is_axis else _PLAIN[scalar]
    for _ in lists:
        value = [value] * (1 if is_axis else (rank, max(rank - 2, 1), 1)[attempt])
    return value
