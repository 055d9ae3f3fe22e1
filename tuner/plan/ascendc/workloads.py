"""An operator's workloads: check their fields, and fill in what its definition says."""

import json
import tomllib
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from math import prod
from typing import Annotated, Any, NotRequired

from pydantic import Field, StrictInt, StrictStr, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from tuner.errors import InputError, explain, unknown
from tuner.io import limits
from tuner.plan.ascendc.records import (
    Call,
    Config,
    Definition,
    Parameter,
    Platform,
    Tensor,
    Tensors,
)
from tuner.plan.planner import Refusal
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

_Kind = tuple[str, str]
"""A dtype and a format."""
_Said = tuple[str | None, str | None]
"""What a workload gives of them."""


class WorkloadFields:
    """The `Signature` of a workload: one tensor for every required input, or each in `inputs`."""

    names = (*_SHORTHAND, "inputs", "outputs", "attrs")
    numeric = ()
    defaults: Fields = dict.fromkeys(names)

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._attributes = {attribute.name: attribute for attribute in definition.attributes}
        self._kinds: dict[Hashable, list[_Kind]] = {}

    def check(self, fields: Fields) -> Fields:
        given = {name: fields[name] for name in self.names if fields.get(name) is not None}
        shorthand = {name: given[name] for name in _SHORTHAND if name in given}
        if bool(shorthand) == ("inputs" in given):
            raise InputError("give either `shape` and `dtype`, or `inputs`")
        checked = {**fields, **(_tensor("", shorthand) if shorthand else {})}
        for name in given.keys() & {"inputs", "outputs"}:
            checked[name] = _entries(name, given[name])
        attrs = given.get("attrs", {})
        if not isinstance(attrs, Mapping):
            raise InputError("attrs: should be a table, such as { axis = 0 }")
        if attrs:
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

    def call(self, fields: Fields, platform: Platform) -> Call:
        """`fields` have been checked."""
        config, listed = self._definition.configs[platform.chip], fields.get("outputs")
        outputs: list[list[Fields]] = [[]] * len(config.outputs)
        if listed is not None:
            outputs = _given("outputs", config.outputs, listed)
        if fields.get("inputs") is None:
            inputs = _alike(config, fields)
        else:
            inputs = _given("inputs", config.inputs, fields["inputs"])
        every = *inputs, *outputs
        said = [(own[0].get("dtype"), own[0].get("format")) if own else None for own in every]
        if (key := (platform.chip, *said)) not in self._kinds:
            self._kinds[key] = self._kinds_for(platform.chip, said)
        kinds = self._kinds[key]
        if listed is None:
            first = next(filter(None, inputs), [{"shape": ()}])
            shapes: list[Fields] = [{"shape": tensor["shape"]} for tensor in first]
            outputs = [shapes if each.kind == "dynamic" else shapes[:1] for each in config.outputs]
        attrs = fields.get("attrs") or {}
        return Call(
            platform,
            _filled(inputs, kinds),
            _filled(outputs, kinds[len(inputs) :]),
            tuple([attrs.get(each.name, each.default) for each in self._definition.attributes]),
            infers_outputs=listed is None,
        )

    def shown(self, fields: Fields) -> Fields:
        """Each input's shape under its name, then the dtypes and the attributes."""
        config = next(iter(self._definition.configs.values()))
        shown = {name: value for name, value in fields.items() if value is not None}
        inputs, outputs = shown.pop("inputs", ()), shown.pop("outputs", ())
        attrs, tensors = shown.pop("attrs", {}), list[Fields]()
        for parameter, entry in (*zip(config.inputs, inputs), *zip(config.outputs, outputs)):  # noqa: B905
            tensors += (own := _listed(entry))
            texts = [",".join(map(str, each.get("values", each["shape"]))) or "[]" for each in own]
            if len(own) == 1 and "values" not in own[0]:
                shown.setdefault(parameter.name, own[0]["shape"])
            elif own:
                shown.setdefault(parameter.name, "({})".format(";".join(texts)))
        for key in _SHORTHAND[1:]:
            if kinds := tuple(dict.fromkeys(each[key] for each in tensors if key in each)):
                shown[key] = kinds
        return {**shown, **attrs}

    def _kinds_for(self, chip: str, said: Sequence[_Said | None]) -> list[_Kind]:
        """Each parameter's, from the position in the definition's lists that suits best."""
        config = self._definition.configs[chip]
        parameters = *config.inputs, *config.outputs
        given = [(each, *own) for each, own in zip(parameters, said, strict=True) if own]
        for each, dtype, _ in given:
            if each.dtypes and dtype not in (None, *each.dtypes):
                raise Refusal(
                    f"{self._definition.type} takes {', '.join(dict.fromkeys(each.dtypes))} "
                    f"as {each.name} on {chip}, not {dtype!r:.60}"
                )
        usual = next((dtype for _, dtype, _ in given if dtype), None)

        def fit(column: int) -> tuple[int, int, int]:
            return (
                sum(_kind(each, column)[0] == dtype for each, dtype, _ in given),
                sum(_kind(each, column)[1] == (format_ or "ND") for each, _, format_ in given),
                sum(_kind(each, column)[0] == usual for each in parameters),
            )

        columns = range(max((len(each.dtypes) for each in parameters), default=0))
        column = max(columns, key=fit, default=0)
        return [_kind(each, column) for each in parameters]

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
    if not isinstance(fields, Mapping):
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


def _listed(entry: Any) -> list[Fields]:
    return [*entry] if isinstance(entry, list | tuple) else [entry] if entry else []


def _given(
    key: str, parameters: Sequence[Parameter], entries: Sequence[Any]
) -> list[list[Fields]]:
    names = ", ".join(each.name for each in parameters)
    if len(entries) > len(parameters):
        advice = "the tensors of a dynamic one go in a list of their own"
        raise InputError(
            f"{key}: there are {len(entries)}, and the operator has {names}; {advice}"
        )
    given = [_listed(entry) for _, entry in zip_longest(parameters, entries)]
    for number, (each, tensors) in enumerate(zip(parameters, given, strict=True), start=1):
        if each.kind == "required" and not tensors:
            raise InputError(f"{key}[#{number}]: missing; the operator has {names}")
        if each.kind != "dynamic" and len(tensors) > 1:
            raise InputError(f"{key}[#{number}]: {each.name} is one tensor, not a list")
    return given


def _alike(config: Config, tensor: Fields) -> list[list[Fields]]:
    """The first input that can have the dtype gets it, and the others what goes with that."""
    needed = [each for each in config.inputs if each.kind != "optional"] or config.inputs[:1]
    dtype = tensor.get("dtype")
    others: list[Fields] = [{"shape": tensor["shape"]}]
    taker = next((each for each in needed if dtype in each.dtypes), needed and needed[0])
    return [
        [tensor] if each is taker else others if each in needed else [] for each in config.inputs
    ]


def _filled(given: Sequence[Sequence[Fields]], kinds: Sequence[_Kind]) -> Tensors:
    return tuple(
        [
            tuple(
                [
                    Tensor(
                        t["shape"],
                        t.get("dtype") or dtype,
                        t.get("format") or format_,
                        t.get("values"),
                    )
                    for t in own
                ]
            )
            for own, (dtype, format_) in zip(given, kinds, strict=False)
        ]
    )


def _kind(parameter: Parameter, column: int) -> _Kind:
    """A list that is shorter than the others ends in what goes with the rest."""
    dtypes, formats = parameter.dtypes or ("undefined",), parameter.formats or ("ND",)
    return dtypes[min(column, len(dtypes) - 1)], formats[min(column, len(formats) - 1)]


def _value(text: str, is_list: bool) -> Any:
    if is_list and not text.lstrip().startswith("["):
        text = f"[{text}]"
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError):
        return tomllib.loads(f"value = {text}")["value"]
    return text
