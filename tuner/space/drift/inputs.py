"""A port's workload as its operator takes it, going by the names of the fields."""

from typing import Any

from tuner.errors import InputError
from tuner.plan.ascendc.records import Config, Definition
from tuner.records import Fields
from tuner.space.drift.fields import normalised

_OF_A_TENSOR = ("shape", "dtype", "format")


def operator_workload(
    fields: Fields, defaults: Fields, definition: Definition, config: Config
) -> Fields:
    """Raises `InputError` rather than guess: a wrong input would look like drift."""
    left = {normalised(name): name for name, value in fields.items() if value is not None}

    def taken(*keys: str) -> Any:
        key = next((key for key in map(normalised, keys) if key in left), None)
        return fields[left.pop(key)] if key else None

    def tensor(prefix: str) -> dict[str, Any]:
        return {key: own for key in _OF_A_TENSOR if (own := taken(prefix + key)) is not None}

    attrs = {a.name: own for a in definition.attributes if (own := taken(a.name)) is not None}
    common, inputs = tensor(""), [tensor(each.name) for each in config.inputs]
    required = [name for name in left.values() if name not in defaults]
    has_shape = any("shape" in each for each in (common, *inputs))
    if not has_shape and len(required) == 1 and type(fields[required[0]]) is int:
        common["shape"] = (taken(required[0]),)  # its one size
    for name in left.values():
        if name not in defaults or fields[name] != defaults[name]:
            raise InputError(f"{definition.type} has no input or attribute for the field {name}")

    has_dtype = any("dtype" in each for each in (common, *inputs))
    if not has_dtype and any(len({*each.dtypes}) > 1 for each in config.inputs):
        raise InputError(f"{definition.type} takes several dtypes, and the workload names none")
    if not any(inputs):
        return {**common, "attrs": attrs}
    for number, (parameter, own) in enumerate(zip(config.inputs, inputs, strict=True)):
        if own or parameter.kind != "optional":
            fits = common.get("dtype") in parameter.dtypes
            inputs[number] = {k: v for k, v in common.items() if k != "dtype" or fits} | own
    return {"inputs": inputs, "attrs": attrs}
