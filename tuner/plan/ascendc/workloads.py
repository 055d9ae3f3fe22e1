"""An operator's workloads: check their fields, parse them, and show them."""

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from math import prod
from typing import Annotated, Any, NotRequired

from pydantic import Field, StrictInt, StrictStr, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from tuner.errors import InputError, explain, unknown
from tuner.io import limits
from tuner.plan.ascendc.defaults import tensors_in
from tuner.plan.ascendc.records import (
    Definition,
)
from tuner.records import Fields

_Int64 = Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)]
_Real = Annotated[float, Field(strict=True)]


class _TensorFields(TypedDict):
    shape: Annotated[
        tuple[Annotated[_Int64, Field(ge=0)], ...], Field(max_length=limits.DIMENSIONS)
    ]
    dtype: NotRequired[StrictStr]
    format: NotRequired[StrictStr]
    values: NotRequired[tuple[Any, ...]]


_TENSOR = TypeAdapter(_TensorFields)
_TENSOR_KEYS = tuple(_TensorFields.__annotations__)
_SCALARS: dict[str, Any] = {
    "bool": Annotated[bool, Field(strict=True)],
    "int": _Int64,
    "float": _Real,
    "string": StrictStr,
}
_SHORTHAND = ("shape", "dtype", "format")


class WorkloadFields:
    """The `Signature` of a workload: one tensor for every required input, or each in `inputs`."""

    names = (*_SHORTHAND, "inputs", "outputs", "attrs")
    numeric = ()
    defaults: Fields = dict.fromkeys(names)

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._attributes = {attribute.name: attribute for attribute in definition.attributes}

    def check(self, fields: Fields) -> Fields:
        given = {name: value for name, value in fields.items() if value is not None}
        shorthand = {name: given[name] for name in _SHORTHAND if name in given}
        if bool(shorthand) == ("inputs" in given):
            raise InputError("give either `shape` and `dtype`, or `inputs`")
        checked = {**fields, **(_tensor("", shorthand) if shorthand else {})}
        for name in ("inputs", "outputs"):
            if name in given:
                checked[name] = _entries(name, given[name])
        if attrs := given.get("attrs", {}):
            if not isinstance(attrs, Mapping):
                raise InputError("attrs: should be a table, such as { axis = 0 }")
            checked["attrs"] = {name: self._attribute(name, attrs[name]) for name in attrs}
        for attribute in self._definition.attributes:
            if attribute.default is None and attribute.required and attribute.name not in attrs:
                raise InputError(f"attrs.{attribute.name}: missing, and it has no default")
        return checked

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """Tables and lists are TOML or JSON. An attribute may stand alone, as in `axis=1`."""
        fields: dict[str, Any] = {}
        attrs = {}
        for name, text in texts.items():
            if name in self.names:
                fields[name] = _value(text, name in ("shape", "inputs", "outputs"))
            elif attribute := self._attributes.get(name.removeprefix("attrs.")):
                is_list = attribute.type.startswith("list")
                attrs[attribute.name] = (
                    text if attribute.type == "string" else _value(text, is_list)
                )
            else:
                raise InputError(unknown("field", name, [*self.names, *self._attributes]))
        if attrs and isinstance(given := fields.get("attrs", {}), dict):
            fields["attrs"] = given | attrs
        return fields

    def shown(self, fields: Fields) -> Fields:
        """Each input's shape under its name, then the dtypes and the attributes."""
        config = next(iter(self._definition.configs.values()))
        shown = {name: value for name, value in fields.items() if value is not None}
        inputs, outputs = shown.pop("inputs", ()), shown.pop("outputs", ())
        attrs, tensors = shown.pop("attrs", {}), list[Fields]()
        for parameter, entry in (*zip(config.inputs, inputs), *zip(config.outputs, outputs)):  # noqa: B905
            tensors += (own := tensors_in(entry))
            texts = [",".join(map(str, each.get("values", each["shape"]))) or "[]" for each in own]
            if len(own) == 1 and "values" not in own[0]:
                shown.setdefault(parameter.name, own[0]["shape"])
            elif own:
                shown.setdefault(parameter.name, "({})".format(";".join(texts)))
        for key in _SHORTHAND[1:]:
            if kinds := tuple(dict.fromkeys(each[key] for each in tensors if key in each)):
                shown[key] = kinds
        return {**shown, **attrs}

    def _attribute(self, name: str, value: Any) -> Any:
        if name not in self._attributes:
            raise InputError(f"attrs: {unknown('attribute', name, self._attributes)}")
        try:
            return _adapter(self._attributes[name].type).validate_python(value)
        except ValidationError as error:
            raise InputError(f"attrs.{name}{_place(explain(error))}") from None


@cache
def _adapter(type_: str) -> TypeAdapter[Any]:
    *lists, scalar = type_.split("_")
    kind = _SCALARS[scalar]
    for _ in lists:
        kind = tuple[kind, ...]  # type: ignore[valid-type]
    return TypeAdapter(kind)


def _place(explained: str) -> str:
    return explained if explained.startswith("[") else f": {explained}"


def _entries(key: str, entries: Any) -> tuple[Any, ...]:
    """Each is a tensor, a list of them, or an empty table for one that is absent."""
    if not isinstance(entries, list | tuple):
        raise InputError(f"{key}: should be a list of tensors, not {entries!r:.60}")
    checked: list[Any] = []
    for number, entry in enumerate(entries, start=1):
        where = f"{key}[#{number}]"
        if isinstance(entry, list | tuple):
            checked.append(tuple(_tensor(f"{where}[#{n}].", t) for n, t in enumerate(entry, 1)))
        else:
            checked.append({} if entry in (None, {}) else _tensor(f"{where}.", entry))
    return tuple(checked)


def _tensor(where: str, fields: Any) -> Fields:
    if not isinstance(fields, dict | Mapping):  # the first is far quicker to test for
        raise InputError(f"{where[:-1]}: should be a table with a `shape`, not {fields!r:.60}")
    for key in fields:
        if key not in _TENSOR_KEYS:
            raise InputError(f"{where[:-1]}: {unknown('key', key, _TENSOR_KEYS)}")
    try:
        tensor = _TENSOR.validate_python(fields)
    except ValidationError as error:
        raise InputError(where + explain(error).replace("a valid tuple", "a list")) from None
    if (values := tensor.get("values")) is not None:
        if not all(isinstance(value, int | float) for value in values):
            raise InputError(f"{where}values: should be a flat list of numbers")
        if len(values) != (count := prod(tensor["shape"])):
            raise InputError(f"{where}values: there are {len(values)}, and the shape has {count}")
    return tensor


def _value(text: str, is_list: bool) -> Any:
    if is_list and not text.lstrip().startswith("["):
        text = f"[{text}]"
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError):
        return tomllib.loads(f"value = {text}")["value"]
    return text
