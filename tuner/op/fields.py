"""Check a workload's or a platform's fields against the record that an op declares."""

import json
from collections.abc import Mapping
from types import ModuleType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from tuner.errors import InputError, unknown
from tuner.records import Fields


class Signature:
    """The fields of an op's `Workload` or `Platform`, with their types and defaults."""

    def __init__(self, module: ModuleType, name: str) -> None:
        record: Any = getattr(module, name, None)
        if not (isinstance(record, type) and hasattr(record, "_field_defaults")):
            raise InputError(f"{module.__file__}: it must define {name} as a NamedTuple")
        self.defaults: Fields = record._field_defaults
        try:
            self.types = get_type_hints(record, vars(module))
            self._adapters = {field: TypeAdapter(kind) for field, kind in self.types.items()}
        except (NameError, PydanticUserError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{module.__file__}: {name} has an unusable type: {cause}") from None

    def check(self, fields: Fields) -> Fields:
        """`fields` with lists as tuples. Those that the op does not declare pass through."""
        checked = dict(fields)
        for name, adapter in self._adapters.items():
            if name not in fields:
                if name not in self.defaults:
                    raise InputError(f"{name}: missing, and the op needs it")
                continue
            try:
                checked[name] = adapter.validate_json(_as_json(fields[name]), strict=True)
            except ValidationError:
                raise self._wrong_type(name, fields[name]) from None
        return checked

    def parse(self, name: str, text: str) -> Any:
        """A field as it is typed on a command line: a list is `64,64` or `[64,64]`."""
        kinds = _alternatives(self.types[name])
        value: Any = text
        if any(get_origin(kind) is tuple for kind in kinds):
            value = [each for each in text.strip("[]").split(",") if each.strip()]
        try:
            return self._adapters[name].validate_python(value)
        except ValidationError:
            raise self._wrong_type(name, text) from None

    def given(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """The fields of `--field`."""
        for name in texts:
            if name not in self.types:
                raise InputError(f"--field: {unknown('field', name, self.types)}")
        return {name: self.parse(name, text) for name, text in texts.items()}

    def _wrong_type(self, name: str, value: Any) -> InputError:
        kinds = [each for each in _alternatives(self.types[name]) if each is not type(None)]
        wanted = " or ".join(map(_describe, kinds))
        return InputError(f"{name}: should be {wanted}, not {_as_json(value):.60}")


def _as_json(value: Any) -> str:
    """A script may pass numpy's numbers and arrays."""
    return json.dumps(value, default=lambda each: getattr(each, "tolist", each.__repr__)())


def _alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if isinstance(kind, UnionType) else (kind,)


def _describe(kind: Any) -> str:
    words = {
        int: "an integer",
        float: "a number",
        str: "a string",
        bool: "true or false",
        tuple[int, ...]: "a list of integers",
    }
    return words.get(kind, str(kind))
