"""Read an operator's definition, by running it."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from tuner.errors import InputError
from tuner.plan.ascendc.records import Attribute, Config, Definition, Parameter
from tuner.plan.ascendc.sources import definition_sources, folded, host_target
from tuner.plan.cpp.includes import Recipe
from tuner.plan.cpp.program import Program
from tuner.plan.cpp.trees import Trees
from tuner.plan.planner import LOAD_SECONDS
from tuner.records import Failure
from tuner.source.architectures import ARCHITECTURES

_Declared = Mapping[str, Any]
"""Something as standin/host/definition.cpp writes it."""

_UNDECLARED = {"dtypes": {"by_position": []}, "formats": {"any_of": ["ND"]}}


def definition_of(trees: Trees) -> Definition:
    """Of several in one folder, that which the folder is named after."""
    definitions: dict[str, Definition] = {}
    for file in definition_sources(trees):
        family = next((f for f, own in ARCHITECTURES.items() if set(own) & set(file.parts)), "a2")
        program = Program(Recipe(trees, host_target(family), (file,)))
        [[reply]] = program.run([({}, ["definitions"])], LOAD_SECONDS)
        if isinstance(reply, Failure):
            verb = "needs " if reply.kind == "unsupported" else ""
            raise InputError(f"{file}: the definition {verb}{reply.cause}")
        for new in map(_definition, reply):  # each architecture may have its own
            known = definitions.get(new.type, new)
            definitions[new.type] = known._replace(configs={**new.configs, **known.configs})
    name = folded(trees.folder.name)
    chosen = [each for each in definitions.values() if each.type.lower() == name]
    if len(chosen := chosen or [*definitions.values()]) != 1:
        advice = "; to plan them, give each a folder of its own" if definitions else ""
        raise InputError(
            f"{trees.folder}: it should define one operator, or one that it is named after, "
            f"but it defines {', '.join(definitions) or 'none'}{advice}"
        )
    return chosen[0]


def _definition(declared: _Declared) -> Definition:
    attributes = (
        Attribute(**{**each, "default": _frozen(each["default"])})
        for each in declared["attributes"]
    )
    configs = {c: _config(declared["parameters"], own) for c, own in declared["configs"].items()}
    return Definition(declared["type"], tuple(attributes), configs)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _config(general: _Declared, of_chip: _Declared) -> Config:
    inputs, outputs = (_merged(general[side], of_chip[side]) for side in ("inputs", "outputs"))
    parameters = _parameters([*inputs, *outputs])
    return Config(parameters[: len(inputs)], parameters[len(inputs) :], of_chip["options"])


def _merged(general: Sequence[_Declared], of_chip: Sequence[_Declared]) -> list[_Declared]:
    by_name: dict[str, _Declared] = {}
    for each in (*general, *of_chip):
        by_name[each["name"]] = {**by_name.get(each["name"], _UNDECLARED), **each}
    return list(by_name.values())


def _parameters(declared: Sequence[_Declared]) -> tuple[Parameter, ...]:
    """With a position for every combination: DataTypeList and FormatList go with anything."""
    lists = {(n, key): each[key] for n, each in enumerate(declared) for key in _UNDECLARED}
    free = {place: own["any_of"] for place, own in lists.items() if "any_of" in own}
    positions = max((len(own.get("by_position", ())) for own in lists.values()), default=0)
    columns = [
        (position, dict(zip(free, chosen, strict=True)))
        for position in range(max(positions, 1))
        for chosen in product(*free.values())
    ]

    def row(number: int, key: str) -> tuple[str, ...]:
        if leader := lists[number, key].get("follows"):
            leaders = (n for n in range(len(declared)) if declared[n]["name"] == leader)
            number = next(leaders, number)
        if (number, key) in free:
            return tuple(chosen[number, key] for _, chosen in columns)
        own = lists[number, key].get("by_position")
        return tuple(own[min(position, len(own) - 1)] for position, _ in columns) if own else ()

    return tuple(
        Parameter(each["name"], each["kind"], row(number, "dtypes"), row(number, "formats"))
        for number, each in enumerate(declared)
    )
