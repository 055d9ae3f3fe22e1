"""Workloads as the test kit's cases, and the plugins that give an operator's reference results."""

import csv
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

from tuner.ascend import ttk
from tuner.plan.ascendc.records import Call, Definition, Parameter, Tensor, Tensors

_DECLARES = re.compile(rb"(?m)^__(golden|input|spec)__\s*=")
_ALL_ND = re.compile(r"(?:'ND'|[(), ])*")
_DEFAULTS = {
    "input_formats": _ALL_ND,
    "output_formats": _ALL_ND,
    "manual_input_binaries": re.compile(r"\(\)"),
}


class Case(NamedTuple):
    """A workload with every default filled in, and with the outputs that its operator infers."""

    definition: Definition
    call: Call

    @property
    def default_name(self) -> str:
        options = self.definition.configs[self.call.platform.chip].options
        return options.get("opInterface.value") or ttk.name_of(self.definition.type)

    @property
    def output_dtypes(self) -> list[str]:
        """By the places that the kit numbers, as does `input_count`."""
        return [t.dtype for own in self.call.outputs for t in own or [Tensor((), "")]]

    @property
    def input_count(self) -> int:
        return sum(len(own) or 1 for own in self.call.inputs)


def row_of(case: Case, name: str, op_name: str, inputs: Mapping[int, Path]) -> dict[str, str]:
    """With `inputs`, the kit reads those files, and makes no data of its own."""
    definition, call = case
    config = definition.configs[call.platform.chip]
    given = zip(definition.attributes, call.attributes, strict=True)
    attributes = {each.name: value for each, value in given if value is not None}
    # The kit takes a tensor's values among the attributes.
    for each, own in zip(config.inputs, call.inputs, strict=True):
        if own and all(tensor.values for tensor in own):
            values = [_nested(tensor.values or (), tensor.shape) for tensor in own]
            attributes[each.name] = values if each.kind == "dynamic" else values[0]
    files = tuple(str(inputs[n]) if n in inputs else None for n in range(case.input_count))
    return {
        "testcase_name": name,
        "op_name": op_name,
        **_side("input", config.inputs, call.inputs),
        **_side("output", config.outputs, call.outputs),
        "attributes": _literal(attributes),
        "manual_input_binaries": ascii(files if inputs else ()),
    }


def write_cases(file: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """A column that holds only its default is left out, as not every version of the kit has it."""
    names = [
        name
        for name in rows[0]
        if name not in _DEFAULTS or not all(_DEFAULTS[name].fullmatch(row[name]) for row in rows)
    ]
    with file.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def copy_plugins(op: Path, target: Path) -> None:
    """The Python of each folder of tests that has a plugin. The kit imports all that it finds."""
    scripts = [file for file in sorted((op / "tests").rglob("*.py")) if file.is_file()]
    folders = {
        file.parent
        for file in scripts
        if file.relative_to(op).parts[1] != "ut"
        and (file.name == "golden.py" or _DECLARES.search(file.read_bytes()))
    }
    for file in (file for file in scripts if file.parent in folders):
        (copy := target / file.relative_to(op / "tests")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _side(side: str, parameters: Sequence[Parameter], tensors: Tensors) -> dict[str, str]:
    """Each parameter has a place. A dynamic one's is a tuple, even of one tensor."""

    def column(of: Callable[[Tensor], object], absent: Callable[[Parameter], object]) -> str:
        places = (
            absent(each) if not own else (*map(of, own),) if each.kind == "dynamic" else of(own[0])
            for each, own in zip(parameters, tensors, strict=True)
        )
        return ascii(tuple(places))

    return {
        f"{side}_shapes": column(lambda t: tuple(t.shape), lambda _: None),
        f"{side}_dtypes": column(lambda t: t.dtype, lambda each: (*each.dtypes, "float32")[0]),
        f"{side}_formats": column(lambda t: t.format, lambda _: "ND"),
    }


def _nested(values: Sequence[float], shape: Sequence[int]) -> Any:
    """The tiling gets the shape of these lists, and not the tensor's."""
    if len(shape) < 2:
        return [*values] if shape else values[0]
    step = len(values) // shape[0]
    return [_nested(values[n : n + step], shape[1:]) for n in range(0, len(values), step)]


def _literal(value: Any) -> str:
    """The kit evaluates it as Python."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!a}: {_literal(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return (
        f"float('{value}')" if isinstance(value, float) and not isfinite(value) else ascii(value)
    )
