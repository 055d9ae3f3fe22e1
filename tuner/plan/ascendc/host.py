"""An operator's host code, compiled for one family of chips: its plans, and their fields."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tuner.errors import InputError, TunerError
from tuner.plan.ascendc.calls import plan_from, request_for
from tuner.plan.ascendc.decoding import Decoder, decoder, scalars_in
from tuner.plan.ascendc.records import Call, Definition, HostPlan, Layouts, Member, Structure
from tuner.plan.ascendc.sources import host_sources, host_target
from tuner.plan.ascendc.structures import classes_in, describing_source, likely_types
from tuner.plan.ascendc.watching import Seen, Watched, watch
from tuner.plan.cpp.compiler import BuildError
from tuner.plan.cpp.includes import Recipe
from tuner.plan.cpp.program import Program
from tuner.plan.cpp.trees import Trees
from tuner.plan.planner import LOAD_SECONDS, Values
from tuner.plan.tiling_bytes import TilingBytes, of_two_runs
from tuner.records import Failure, Fields
from tuner.source.rules.written import without_rules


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
        self._made_by_macros = _LayoutCache(self._program, trees.folder)
        self._plain: dict[str, _LayoutCache | None] = {}  # by a plan's `structure`
        self._decoders: dict[Hashable, Decoder] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_decoders": {}}

    def plans(
        self, jobs: Sequence[tuple[Values, Sequence[Call]]], seconds: float
    ) -> list[list[HostPlan | Failure]]:
        # Jobs share their calls, and a call is slow to hash.
        distinct = {id(call): call for _, calls in jobs for call in calls}
        requests = {key: request_for(self._definition, call) for key, call in distinct.items()}
        replies = self._program.run(
            [(values, [requests[id(call)] for call in calls]) for values, calls in jobs], seconds
        )
        return [
            list(map(plan_from, answered, calls))
            for answered, (_, calls) in zip(replies, jobs, strict=True)
        ]

    def watched(self, watched: Watched, calls: Sequence[Call]) -> Seen:
        """The places are those of its files `without_rules`."""
        requests = [request_for(self._definition, call) for call in calls]
        return watch(self._program.linker.link, without_rules(self.files), watched, requests)

    def objects(self, changed: Mapping[Path, bytes]) -> list[Path]:
        """For the tiling tests to be linked with."""
        return self._program.linker.objects(changed)

    @property
    def builds(self) -> int:
        return self._program.builds

    def layouts(self, values: Values) -> Layouts:
        return self._made_by_macros.under(values)

    def fields(self, plan: HostPlan, values: Values) -> Fields:
        """Empty where the data's type or its members cannot be found."""
        data = bytes.fromhex(plan.tiling_data)
        name, structures = self._structure_of(plan, values)
        if name not in structures:
            return {}
        if (key := (name, len(data), id(structures))) not in self._decoders:
            self._decoders[key] = decoder(name, structures, len(data))
        return self._decoders[key](data)

    def tiling_bytes(self, values: Values, call: Call, seconds: float) -> TilingBytes | None:
        """A second run, in memory that holds other bytes, shows which the tiling never sets."""
        request = request_for(self._definition, call)
        # Each has a process of its own, as a leftover may be an address.
        runs = (self._program.run([(values, [r])], seconds) for r in (request, f"dirty_{request}"))
        plan, again = (plan_from(reply, call) for [[reply]] in runs)
        if isinstance(plan, Failure):
            return None
        data = bytes.fromhex(plan.tiling_data)
        name, structures = self._structure_of(plan, values)
        every = scalars_in(name, structures) if name in structures else ()
        scalars = sorted((s for s in every if s.span.stop <= len(data)), key=lambda s: s.offset)
        dirty = data if isinstance(again, Failure) else bytes.fromhex(again.tiling_data)
        return of_two_runs(data, dirty, scalars)

    def _structure_of(self, plan: HostPlan, values: Values) -> tuple[str, Mapping[str, Structure]]:
        """Data that was copied as bytes has no name, so its size must single out a structure."""
        name, structures = plan.structure.rpartition("::")[2], self.layouts(values).structures
        if name not in structures:
            if not (plain := self._plain_layouts(plan.structure)):
                return "", {}
            name, structures = plan.structure, plain.under(values).structures
        fitting = [own for own, s in structures.items() if 2 * s.size == len(plan.tiling_data)]
        return name or (fitting[0] if len(fitting) == 1 else ""), structures

    def _with_inference(self, files: Sequence[Path]) -> Program:
        """The last files are the least needed, as inference for graphs alone comes last."""
        try:
            return Program(replace(self._recipe, units=(*self._recipe.units, *files)))
        except BuildError:
            if not files:
                raise
        return self._with_inference(files[:-1])

    def _plain_layouts(self, name: str) -> "_LayoutCache | None":
        if name not in self._plain:
            self._plain[name] = None
            folder, classes = self._recipe.trees.folder, classes_in(self.files)
            if types := likely_types(name, classes, folder):
                unit = folder / "op_host" / "<structures>.cpp"
                generated = {unit: describing_source(types, classes)}
                with suppress(BuildError):
                    program = Program(replace(self._recipe, units=(unit,), generated=generated))
                    self._plain[name] = _LayoutCache(program, folder)
        return self._plain[name]


class _LayoutCache:
    """Only the length of an array can make a layout depend on a constant."""

    def __init__(self, program: Program, operator: Path) -> None:
        self._program, self._operator = program, operator
        self._known: dict[frozenset[object], Layouts] = {}

    def under(self, values: Values) -> Layouts:
        if values and not self._has_arrays:
            values = {}
        if (key := frozenset(values.items())) not in self._known:
            self._known[key] = self._ask(values)
        return self._known[key]

    @cached_property
    def _has_arrays(self) -> bool:
        structures = self.under({}).structures.values()
        return any(member.length is not None for each in structures for member in each.members)

    def _ask(self, values: Values) -> Layouts:
        [[reply]] = self._program.run([(values, ["layouts"])], LOAD_SECONDS)
        if isinstance(reply, Failure):
            raise TunerError(f"{self._operator}: its tiling data has no layout: {reply.cause}")
        structures = {
            name: Structure(each["size"], tuple(Member(**member) for member in each["members"]))
            for name, each in reply["structures"].items()
        }
        return Layouts(structures, reply["registered"])
