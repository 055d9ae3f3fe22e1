"""Read an operator's case files in tests/st/ as workloads: the test kit's CSV, and ATK's JSON."""

import ast
import csv
import io
import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.io.header import fold
from tuner.plan.ascendc.defaults import grouped
from tuner.plan.ascendc.records import Attribute, Config, Definition, Parameter
from tuner.records import Fields

_log = logging.getLogger(__name__)

_MAX_CASES = 60  # of one file
_DTYPES = {
    **{f"fp{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "float": "float32",
    "half": "float16",
    "double": "float64",
}
# What a value of the wrong form raises, wherever it stands in a case.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, SyntaxError, RecursionError)

_Reader = Callable[[str, Definition, Config], Iterator[Fields]]


def kit_cases(folder: Path, definition: Definition, config: Config) -> list[Fields]:
    return _read(folder, "*.csv", _kit_cases, definition, config)


def atk_cases(folder: Path, definition: Definition, config: Config) -> list[Fields]:
    """They call an aclnn function, whose arguments may be other than the operator's."""
    return _read(folder, "*.json", _atk_cases, definition, config)


def _read(
    folder: Path, pattern: str, reader: _Reader, definition: Definition, config: Config
) -> list[Fields]:
    cases: list[Fields] = []
    for file in sorted((folder / "tests" / "st").rglob(f"[!.]{pattern}")):
        try:
            # Only remarks are not ASCII, and they may be in any encoding.
            text = textfile.read(file, limits.SOURCE_BYTES).decode("utf-8-sig", errors="replace")
            cases += islice(reader(text, definition, config), _MAX_CASES)
        except (InputError, csv.Error, *_MALFORMED) as error:
            _log.warning("%s: its cases are not used: %s", file, error)
    return cases


def _kit_cases(text: str, definition: Definition, config: Config) -> Iterator[Fields]:
    for row in csv.DictReader(io.StringIO(text, newline=None), skipinitialspace=True):
        with suppress(*_MALFORMED):
            is_own = fold(row.get("op_name") or definition.type) == fold(definition.type)
            if is_own and (row.get("is_enabled") or "").lower() not in ("0", "false"):
                yield _kit_case(row, definition, config)


def _kit_case(row: Mapping[str, str], definition: Definition, config: Config) -> Fields:
    """Its `attributes` also hold the values of inputs that the tiling reads."""
    given = _literal(row.get("attributes")) or {}

    def side(name: str, parameters: Sequence[Parameter]) -> list[Any]:
        shapes = _literal(row[f"{name}_shapes"])
        dtypes, formats = (_literal(row.get(f"{name}_{key}")) for key in ("dtypes", "formats"))
        entries = [_entry(s, _item(dtypes, n), _item(formats, n)) for n, s in enumerate(shapes)]
        entries = grouped(entries, parameters)
        for each, entry in zip(parameters, entries, strict=False):
            if isinstance(entry, dict) and entry and (values := given.get(each.name)) is not None:
                values = _flat(values)
                entry |= {"values": values} if len(values) == prod(entry["shape"]) else {}
        return entries

    fields = {"inputs": side("input", config.inputs), "attrs": _attrs(given, definition)}
    with suppress(*_MALFORMED):  # inference may give them
        fields["outputs"] = side("output", config.outputs)
    return fields


def _literal(cell: str | None) -> Any:
    if not (cell := (cell or "").strip()):
        return None
    return cell if cell.isidentifier() else ast.literal_eval(cell)


def _item(values: Any, index: int) -> Any:
    """One stands for all."""
    if isinstance(values, list | tuple):
        return values[min(index, len(values) - 1)] if values else None
    return values


def _flat(value: Any) -> list[Any]:
    is_list = isinstance(value, list | tuple)
    return [item for each in value for item in _flat(each)] if is_list else [value]


def _entry(shape: Any, dtype: Any, format_: Any = None) -> Any:
    if shape is None:
        return {}
    if shape and isinstance(shape[0], list | tuple):
        return [_entry(own, _item(dtype, n), _item(format_, n)) for n, own in enumerate(shape)]
    dtype, format_ = _item(dtype, 0), _item(format_, 0)
    kinds = {"dtype": _DTYPES.get(dtype, dtype), "format": format_}
    return {"shape": shape} | {key: value for key, value in kinds.items() if value}


def _attrs(given: Mapping[str, Any], definition: Definition) -> Fields:
    named = {fold(name): value for name, value in given.items() if value is not None}
    own = [
        (each, named[fold(each.name)])
        for each in definition.attributes
        if fold(each.name) in named
    ]
    return {each.name: _as_type(value, each) for each, value in own}


def _as_type(value: Any, attribute: Attribute) -> Any:
    if attribute.type.startswith("list"):
        return value if isinstance(value, list | tuple) else [value]
    if attribute.type == "bool" and value in (0, 1):
        return bool(value)
    return int(value) if attribute.type == "int" and isinstance(value, bool) else value


def _atk_cases(text: str, definition: Definition, config: Config) -> Iterator[Fields]:
    cases = json.loads(text)
    if not isinstance(cases, list):
        return
    for case in cases[:: len(cases) // _MAX_CASES + 1]:  # they are often in order of size
        with suppress(*_MALFORMED):
            yield _atk_case(case["inputs"], definition, config)


def _atk_case(arguments: Sequence[Any], definition: Definition, config: Config) -> Fields:
    """Tensors go to the inputs of their names, and the others in order."""
    tensors, others = {}, {}
    for argument in arguments:
        items = argument if isinstance(argument, list) else [argument]
        name, is_list = items[0]["name"], isinstance(argument, list)
        if items[0]["type"].startswith("tensor"):
            own = [_entry(item["shape"], item["dtype"]) for item in items]
            tensors[fold(name)] = own if is_list else own[0]
        else:
            values = [_item(item["range_values"], 0) for item in items]
            others[name] = values if is_list else values[0]
    named = {each.name: tensors.pop(fold(each.name), None) for each in config.inputs}
    waiting = iter(tensors.values())
    inputs = [
        named[each.name] or next(waiting, {"shape": (1,)} if each.kind == "required" else {})
        for each in config.inputs
    ]
    return {"inputs": inputs, "attrs": _attrs(others, definition)}
