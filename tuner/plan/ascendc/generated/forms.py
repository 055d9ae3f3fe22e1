"""The same workload in its shortest form, or in another dtype."""

from collections.abc import Callable, Iterator, Sequence
from math import isclose, prod
from typing import Any

from tuner.plan.ascendc.dtypes import bits_of
from tuner.plan.ascendc.generated.current import Accepted, Current
from tuner.plan.ascendc.generated.lengths import Path, replaced, tensors_of
from tuner.plan.ascendc.records import Call, Config, Tensors
from tuner.records import Fields

_MAX_DTYPES = 4
_USUAL = ("float16", "float32", "bfloat16", "int8", "int64", "int32")


def main_input(config: Config) -> int:
    """The input whose dtype stands for a workload's: the first of floats, with a choice if any."""

    def rank(at: int) -> tuple[bool, bool, bool]:
        each = config.inputs[at]
        has_floats = any("float" in dtype for dtype in each.dtypes)
        return each.kind == "optional", len({*each.dtypes}) < 2, not has_floats

    return min(range(len(config.inputs)), key=rank)


def dtypes_of(config: Config) -> list[str]:
    """The main input's, the most usual first."""
    own = dict.fromkeys(config.inputs[main_input(config)].dtypes)
    return sorted(own, key=lambda dtype: (*_USUAL, dtype).index(dtype))


def spread(dtypes: Sequence[str]) -> list[str]:
    """One of each width, and bfloat16, which kernels often widen."""
    kinds = {(bits_of(dtype), dtype == "bfloat16"): dtype for dtype in reversed(dtypes)}
    return [dtype for dtype in dtypes if dtype in kinds.values()][:_MAX_DTYPES]


def dtype_of(call: Call, config: Config) -> str | None:
    return own[0].dtype if (own := call.inputs[main_input(config)]) else None


def in_dtype(fields: Fields, config: Config, dtype: str) -> Fields:
    """The other tensors get what the definition pairs with it."""
    if fields.get("inputs") is None:
        fields = {**fields, "dtype": dtype}
    main = "inputs", main_input(config)
    changes = {
        path: _without(tensor, "dtype") | ({"dtype": dtype} if path[:2] == main else {})
        for path, _, tensor in tensors_of(fields, config)
    }
    return replaced(fields, changes)


def has_defined_dtypes(call: Call, config: Config) -> bool:
    """Whether the definition pairs the inputs' dtypes. Tests are often careless of that."""
    given = [
        (p.dtypes, own[0].dtype)
        for p, own in zip(config.inputs, call.inputs, strict=True)
        if own and p.dtypes
    ]
    columns = range(max((len(dtypes) for dtypes, _ in given), default=1))
    return any(all(own[min(c, len(own) - 1)] == dtype for own, dtype in given) for c in columns)


def simplified(current: Current, workloads: Sequence[Accepted]) -> list[Accepted]:
    """Without outputs that inference gives, or formats and floats that do not matter."""
    steps: tuple[tuple[Callable[[Current, Fields], Fields], _Test], ...] = (
        (lambda _, fields: _without(fields, "outputs"), _is_inferred),
        (_without_formats, lambda old, new: old.plan[:4] == new.plan[:4]),
        (_without_floats, lambda old, new: old.plan[:3] == new.plan[:3]),
    )
    found = [*workloads]
    for step, holds in steps:
        tried = {n: f for n, e in enumerate(found) if (f := step(current, e.fields)) != e.fields}
        for number, new in zip(tried, current.plans([*tried.values()]), strict=True):
            if new and holds(found[number], new):
                found[number] = new
    return found


def shortest(current: Current, fields: Fields) -> Fields:
    """The fewest fields that make the same call."""
    if not (call := current.call(fields)):
        return fields
    defaults = {each.name: each.default for each in current.definition.attributes}
    attrs = {n: v for n, v in (fields.get("attrs") or {}).items() if not _same(v, defaults[n])}
    fields = _without(fields, "attrs") | ({"attrs": attrs} if attrs else {})
    if inputs := [*fields.get("inputs", ())]:
        while len(inputs) > 1 and not inputs[-1]:
            inputs.pop()
        fields = {**fields, "inputs": tuple(inputs)}

    def is_same(other: Fields) -> bool:
        made = current.call(other)
        return made is not None and made[:3] == call[:3]

    for shorthand in _shorthands(fields, call, current.config):
        if is_same(shorthand):
            fields = shorthand
            break
    main = "inputs", main_input(current.config)
    for path, _, tensor in reversed([*tensors_of(fields, current.config)]):
        for key in ("format",) if path[:2] == main else ("format", "dtype"):
            if key in tensor and is_same(bare := replaced(fields, {path: _without(tensor, key)})):
                fields, tensor = bare, _without(tensor, key)
    return fields


_Test = Callable[[Accepted, Accepted], bool]


def _shorthands(fields: Fields, call: Call, config: Config) -> Iterator[Fields]:
    if fields.get("inputs") and (own := call.inputs[main_input(config)]):
        bare = {"shape": own[0].shape, "dtype": own[0].dtype}
        yield bare | _without(fields, "inputs")
        yield bare | {"format": own[0].format} | _without(fields, "inputs")


def _is_inferred(given: Accepted, inferred: Accepted) -> bool:
    sizes = ([[*map(prod, own)] for own in _shapes(e.plan.outputs)] for e in (given, inferred))
    return has_inferred(inferred) or next(sizes) == next(sizes)


def has_inferred(workload: Accepted) -> bool:
    """With no inference, outputs get the first input's shape, which proves nothing."""
    return _shapes(workload.plan.outputs) != _shapes(workload.call.outputs)


def _shapes(tensors: Tensors) -> list[list[tuple[int, ...]]]:
    return [[tensor.shape for tensor in own] for own in tensors]


def _without_formats(current: Current, fields: Fields) -> Fields:
    tensors = tensors_of(fields, current.config)
    changes: dict[Path, Any] = {path: _without(tensor, "format") for path, _, tensor in tensors}
    return _without(replaced(fields, changes), "format")


def _without_floats(current: Current, fields: Fields) -> Fields:
    floats = {e.name for e in current.definition.attributes if isinstance(e.default, float)}
    attrs = fields.get("attrs") or {}
    return {**fields, "attrs": _without(attrs, *floats)} if floats & attrs.keys() else fields


def _same(value: Any, default: Any) -> bool:
    """A default has been through a float32."""
    if isinstance(value, float) and isinstance(default, int | float):
        return isclose(value, default, rel_tol=1e-6)
    return bool(value == default)


def _without(fields: Fields, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}
