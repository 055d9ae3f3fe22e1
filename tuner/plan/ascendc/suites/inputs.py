"""The calls that tests made, as standin/tests/operators.cpp writes them, as workloads.

Tests give only what their tiling reads, so they often list tensors and attributes carelessly.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from tuner.errors import InputError
from tuner.plan.ascendc.calls import unpacked_values
from tuner.plan.ascendc.records import Definition, Parameter
from tuner.plan.ascendc.workloads import WorkloadFields
from tuner.records import Fields

_Given = Mapping[str, Any]


def workloads_of(calls: Sequence[Any], definition: Definition, chip: str) -> list[Fields]:
    """Those that are valid, once each."""
    config, signature = definition.configs[chip], WorkloadFields(definition)
    workloads = {}
    for type_, call in calls:
        if type_ not in ("", definition.type):
            continue
        if (inputs := _entries(call["inputs"], config.inputs)) is None:
            continue
        fields: dict[str, Any] = {"inputs": inputs}
        if outputs := _entries(call["outputs"], config.outputs):
            fields["outputs"] = outputs
        given = zip(definition.attributes, call["attributes"], strict=False)
        values = {each.name: _as_type(value, each.type) for each, value in given}
        if attrs := {name: value for name, value in values.items() if value is not None}:
            fields["attrs"] = attrs
        with suppress(InputError):
            workloads[repr(fields)] = signature.check(fields)
    return [*workloads.values()]


def _entries(side: _Given, parameters: Sequence[Parameter]) -> tuple[Any, ...] | None:
    """None if a required one is missing, or one is a view, which no workload has."""
    tensors, counts = side["tensors"], side["counts"]
    lists = sum(each.kind == "dynamic" for each in parameters)
    extra = len(counts) - len(parameters)
    if lists and extra > 0 and extra % lists == 0 and set(counts) == {1}:  # each stands alone
        counts = [1 + extra // lists * (each.kind == "dynamic") for each in parameters]
    counts = [*counts, *[0] * len(parameters)][: len(parameters)]
    entries: list[Any] = []
    for each, count, end in zip(parameters, counts, accumulate(counts), strict=True):
        own = tensors[end - count : end]
        if (each.kind == "required" and not own) or any(tensor["is_view"] for tensor in own):
            return None
        fields = tuple(map(_tensor, own))
        entries.append(fields if each.kind == "dynamic" else fields[0] if fields else {})
    return tuple(entries)


def _tensor(given: _Given) -> Fields:
    fields = {"shape": tuple(given["shape"]), "dtype": given["dtype"], "format": given["format"]}
    values = unpacked_values(given["dtype"], bytes.fromhex(given["data"]))
    return fields | ({"values": values} if values else {})


def _as_type(value: Any, type_: str) -> Any:
    """None if it is of another type, and so the tiling cannot have used it."""
    if type_.startswith("list_"):
        if not isinstance(value, list):
            return None
        items = tuple(_as_type(item, type_.removeprefix("list_")) for item in value)
        return None if None in items else items
    if type_ == "string" or isinstance(value, str | list):
        return value if type_ == "string" and isinstance(value, str) else None
    if type_ == "float":
        return None if isinstance(value, bool) or math.isnan(value) else float(value)
    return None if isinstance(value, float) else bool(value) if type_ == "bool" else int(value)
