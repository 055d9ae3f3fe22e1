"""Check a workload's or a platform's fields against the record that an op declares."""

import json
from collections.abc import Mapping
from types import ModuleType, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from tuner.errors import InputError, unknown
from tuner.records import Fields


class FieldTypes:
    """The fields of a port's `Workload` or `Platform`, with their types and defaults."""

    def __init__(self, module: ModuleType, name: str) -> None:
        record: Any = getattr(module, name, None)
        if not (isinstance(record, type) and hasattr(record, "_field_defaults")):
            raise InputError(f"{module.__file__}: it must define {name} as a NamedTuple")
        self.defaults: Fields = record._field_defaults
        try:
            self.hints = get_type_hints(record, vars(module))
            self._adapters = {field: TypeAdapter(kind) for field, kind in self.hints.items()}
        except (NameError, PydanticUserError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{module.__file__}: {name} has an unusable type: {cause}") from None

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.hints if self._kinds(name) in ([int], [float])]

    def check(self, fields: Fields) -> Fields:
        """`fields` are as JSON gives them."""
        checked = {}
        for name, adapter in self._adapters.items():
            if name in fields:
                try:
                    value = adapter.validate_json(json.dumps(fields[name]), strict=True)
                except ValidationError:
                    raise self._wrong_type(name, fields[name]) from None
                checked[name] = adapter.dump_python(value)
            elif name not in self.defaults:
                raise InputError(f"{name}: missing, and the op needs it")
        return checked

    def typed(self, fields: Fields) -> dict[str, Any]:
        """The record's arguments, from fields that have been checked."""
        return {name: self._typed(name, fields[name]) for name in self.hints if name in fields}

    def parse(self, texts: Mapping[str, str]) -> dict[str, Any]:
        parsed = {}
        for name, text in texts.items():
            if name not in self.hints:
                raise InputError(unknown("field", name, self.hints))
            value: Any = text
            if any(get_origin(kind) is tuple for kind in self._kinds(name)):
                value = [item for item in text.strip("[]").split(",") if item.strip()]
            parsed[name] = self._typed(name, value, text)
        return parsed

    def _typed(self, name: str, value: Any, text: str | None = None) -> Any:
        try:
            return self._adapters[name].validate_python(value)
        except ValidationError:
            raise self._wrong_type(name, value if text is None else text) from None

    def _kinds(self, name: str) -> list[Any]:
        hint = self.hints[name]
        union = get_origin(hint) in (UnionType, Union)
        return [kind for kind in (get_args(hint) if union else [hint]) if kind is not NoneType]

    def _wrong_type(self, name: str, value: Any) -> InputError:
        wanted = " or ".join(map(_describe, self._kinds(name)))
        return InputError(f"{name}: should be {wanted}, not {json.dumps(value, default=str):.60}")


def _describe(kind: Any) -> str:
    words = {
        int: "an integer",
        float: "a number",
        str: "a string",
        bool: "true or false",
        tuple[int, ...]: "a list of integers",
    }
    return words.get(kind, str(kind))
