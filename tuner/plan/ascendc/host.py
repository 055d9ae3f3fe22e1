"""An operator's host code, compiled for one family of chips: its plans, and their fields."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tuner.errors import InputError, TunerError
from tuner.plan.ascendc.calls import plan_from, request_for
from tuner.plan.ascendc.definition import definition_of
from tuner.plan.ascendc.records import Call, Definition, HostPlan, Layouts, Structure
from tuner.plan.ascendc.sources import host_sources, host_target
from tuner.plan.ascendc.structures import (
    Class,
    classes_in,
    decoded,
    describing_source,
    layouts_from,
    likely_types,
)
from tuner.plan.cpp.compiler import BuildError
from tuner.plan.cpp.includes import Recipe
from tuner.plan.cpp.program import Program
from tuner.plan.cpp.trees import Trees
from tuner.plan.planner import LOAD_SECONDS, Values
from tuner.records import Failure, Fields

__all__ = ["Host", "definition_of"]


class Host:
    """Raises `BuildError` if the tiling does not build. Inference that does not is left out."""

    def __init__(self, trees: Trees, definition: Definition, family: str) -> None:
        tiling, inference = host_sources(trees, definition.type, family)
        if not tiling:
            raise InputError(
                f"{trees.folder}: no source has a tiling of {definition.type} "
                f"for the {family} family of chips"
            )
        self._definition = definition
        self._recipe = Recipe(trees, host_target(family), tiling)
        self._program = self._with_inference(inference)
        self.files: Mapping[Path, bytes] = self._program.files
        self._requests: dict[Call, str] = {}
        self._layouts: dict[frozenset[object], Layouts] = {}
        self._describers: dict[str, Program | None] = {}  # by a plan's `structure`

    def plans(
        self, jobs: Sequence[tuple[Values, Sequence[Call]]], seconds: float
    ) -> list[list[HostPlan | Failure]]:
        # Jobs share their calls, and a call is slow to hash.
        distinct = {id(call): call for _, calls in jobs for call in calls}
        requests = {key: self._request(call) for key, call in distinct.items()}
        replies = self._program.run(
            [(values, [requests[id(call)] for call in calls]) for values, calls in jobs], seconds
        )
        return [
            list(map(plan_from, answered, calls))
            for answered, (_, calls) in zip(replies, jobs, strict=True)
        ]

    def layouts(self, values: Values) -> Layouts:
        key = frozenset(values.items() if self._has_arrays else ())
        if key not in self._layouts:
            self._layouts[key] = self._layouts_of(self._program, values)
        return self._layouts[key]

    def fields(self, plan: HostPlan, values: Values) -> Fields:
        """Empty where the data's type or its members cannot be found."""
        data = bytes.fromhex(plan.tiling_data)
        name, structures = plan.structure.rpartition("::")[2], self.layouts(values).structures
        if name not in structures:
            structures = self._plain_structures(plan.structure, values)
            fitting = [name for name, each in structures.items() if each.size == len(data)]
            name = plan.structure or (fitting[0] if len(fitting) == 1 else "")
        return decoded(data, name, structures) if name in structures else {}

    def _with_inference(self, files: Sequence[Path]) -> Program:
        """The last files are the least needed, as inference for graphs alone comes last."""
        try:
            return Program(replace(self._recipe, units=(*self._recipe.units, *files)))
        except BuildError:
            if not files:
                raise
        return self._with_inference(files[:-1])

    def _request(self, call: Call) -> str:
        if (request := self._requests.get(call)) is None:
            request = self._requests[call] = request_for(self._definition, call)
        return request

    def _layouts_of(self, program: Program, values: Values) -> Layouts:
        [[reply]] = program.run([(values, ["layouts"])], LOAD_SECONDS)
        if isinstance(reply, Failure):
            folder = self._recipe.trees.folder
            raise TunerError(f"{folder}: its tiling data cannot be laid out: {reply.cause}")
        return layouts_from(reply)

    def _plain_structures(self, name: str, values: Values) -> Mapping[str, Structure]:
        if name not in self._describers:
            self._describers[name] = self._describer(name)
        program = self._describers[name]
        return self._layouts_of(program, values).structures if program else {}

    def _describer(self, name: str) -> Program | None:
        folder = self._recipe.trees.folder
        if not (types := likely_types(name, self._classes, folder)):
            return None
        unit = folder / "op_host" / "<structures>.cpp"
        generated = {unit: describing_source(types, self._classes)}
        try:
            return Program(replace(self._recipe, units=(unit,), generated=generated))
        except BuildError:
            return None

    @cached_property
    def _classes(self) -> list[Class]:
        return classes_in(self.files)

    @cached_property
    def _has_arrays(self) -> bool:
        """Only an array's length can make a layout depend on a constant."""
        return any(b"TILING_DATA_FIELD_DEF_ARR" in data for data in self.files.values())
