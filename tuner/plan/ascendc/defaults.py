"""From a workload to a call: what its fields leave out, the operator's definition gives."""

from collections.abc import Hashable, Sequence
from itertools import islice, zip_longest
from typing import Any

from tuner.errors import InputError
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

_Kind = tuple[str, str]
"""A dtype and a format."""
_Said = tuple[str | None, str | None]
"""What a workload gives of them."""


class Defaults:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._kinds: dict[Hashable, list[_Kind]] = {}
        self._forms: dict[Hashable, tuple[int, list[_Kind | None], set[_Kind]]] = {}

    def call(self, fields: Fields, platform: Platform) -> Call:
        """`fields` have been checked."""
        if fields.get("inputs") is None and fields.get("outputs") is None:
            inputs, outputs = self._of_one_shape(fields, platform.chip)
        else:
            inputs, outputs = self._tensors(fields, platform.chip)
        attrs = fields.get("attrs") or {}
        values = [attrs.get(each.name, each.default) for each in self._definition.attributes]
        return Call(platform, inputs, outputs, tuple(values), fields.get("outputs") is None)

    def _of_one_shape(self, fields: Fields, chip: str) -> tuple[Tensors, Tensors]:
        """Such workloads differ mostly in their shapes, so the rest is worked out once."""
        if (key := (chip, fields.get("dtype"), fields.get("format"))) not in self._forms:
            inputs, outputs = self._tensors(fields, chip)
            forms = [(own[0].dtype, own[0].format) if own else None for own in (*inputs, *outputs)]
            self._forms[key] = len(inputs), forms, {*filter(None, forms)}
        count, forms, distinct = self._forms[key]
        made = {form: (Tensor(fields["shape"], *form),) for form in distinct}
        tensors = tuple([made[form] if form else () for form in forms])
        return tensors[:count], tensors[count:]

    def _tensors(self, fields: Fields, chip: str) -> tuple[Tensors, Tensors]:
        config, listed = self._definition.configs[chip], fields.get("outputs")
        outputs: list[list[Fields]] = [[]] * len(config.outputs)
        if listed is not None:
            outputs = _given("outputs", config.outputs, listed)
        if fields.get("inputs") is None:
            inputs = _alike(config, fields)
        else:
            inputs = _given("inputs", config.inputs, fields["inputs"])
        every = *inputs, *outputs
        said = [(own[0].get("dtype"), own[0].get("format")) if own else None for own in every]
        if (key := (chip, *said)) not in self._kinds:
            self._kinds[key] = self._kinds_for(chip, said)
        if listed is None:
            first = next(filter(None, inputs), [{"shape": ()}])
            shapes: list[Fields] = [{"shape": tensor["shape"]} for tensor in first]
            outputs = [shapes if each.kind == "dynamic" else shapes[:1] for each in config.outputs]
        kinds = self._kinds[key]
        return _filled(inputs, kinds), _filled(outputs, kinds[len(inputs) :])

    def _kinds_for(self, chip: str, said: Sequence[_Said | None]) -> list[_Kind]:
        """Each parameter's, from the position in the definition's lists that suits best."""
        config = self._definition.configs[chip]
        parameters = *config.inputs, *config.outputs
        given = [(each, *own) for each, own in zip(parameters, said, strict=True) if own]
        # The first dtype picks the kernel. Operators' own tests are careless of the rest.
        for each, dtype, _ in [own for own in given if own[1]][:1]:
            if each.dtypes and dtype not in each.dtypes:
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


def tensors_in(entry: Any) -> list[Fields]:
    return [*entry] if isinstance(entry, list | tuple) else [entry] if entry else []


def grouped(entries: list[Any], parameters: Sequence[Parameter]) -> list[Any]:
    """A flat list of tensors is shared evenly among the dynamic parameters."""
    lists = sum(each.kind == "dynamic" for each in parameters)
    if not lists or len(entries) < len(parameters) or any(isinstance(e, list) for e in entries):
        return entries
    count, waiting = (len(entries) - len(parameters)) // lists + 1, iter(entries)
    own = [[*islice(waiting, count)] if p.kind == "dynamic" else next(waiting) for p in parameters]
    return [*own, *waiting]


def _given(
    key: str, parameters: Sequence[Parameter], entries: Sequence[Any]
) -> list[list[Fields]]:
    names = ", ".join(each.name for each in parameters)
    if len(entries) > len(parameters):
        advice = "the tensors of a dynamic one go in a list of their own"
        raise InputError(
            f"{key}: there are {len(entries)}, and the operator has {names}; {advice}"
        )
    given = [tensors_in(entry) for _, entry in zip_longest(parameters, entries)]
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
