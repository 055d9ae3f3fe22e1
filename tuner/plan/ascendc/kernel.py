"""An operator's kernel, compiled for one chip against a stand-in that counts its work."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from tuner.ascend import standin
from tuner.plan.ascendc.counts import count_from, request_for
from tuner.plan.ascendc.dtypes import DTYPES
from tuner.plan.ascendc.entry import (
    Entry,
    entry_of,
    with_constant_branches,
    with_default_tiling_first,
    without_launches,
)
from tuner.plan.ascendc.entry_unit import definitions, parameter_macros, unit_source
from tuner.plan.ascendc.records import (
    Call,
    Count,
    Definition,
    HostPlan,
    Layouts,
    Structure,
    Uncounted,
)
from tuner.plan.ascendc.vector_functions import marked
from tuner.plan.cpp.compiler import BuildError, in_parallel
from tuner.plan.cpp.includes import Includes, Recipe
from tuner.plan.cpp.program import Program
from tuner.plan.cpp.trees import Target, Trees
from tuner.plan.planner import Values
from tuner.records import Failure
from tuner.source.architectures import ARCHITECTURES
from tuner.source.cpp.tokens import code

Job = tuple[Values, Layouts, Call, HostPlan]

# What the device compiler defines.
_MACROS = {
    "a2": ("__CCE_AICORE__=220", "__NPU_ARCH__=2201", "__DAV_C220_VEC__", "__DAV_VEC__"),
    "950": ("__CCE_AICORE__=310", "__NPU_ARCH__=3510", "__DAV_C310__", "__DAV_VEC__"),
    "310p": ("__CCE_AICORE__=200", "__NPU_ARCH__=2002", "__DAV_M200__"),
}
_KEY_NAMES = {"TILING_KEY_IS", "TILING_KEY_VAR", "KERNEL_TASK_TYPE", "ASCENDC_TPL_ARGS_DECL"}
_CUBE_NAMES = {"Mmad", "Matmul", "MatmulImpl", "MatmulType", "REGIST_MATMUL_OBJ", "Fixpipe"}
_CUBE = Uncounted("its kernel uses the cube")


class _Variant(NamedTuple):
    """What one build is for. It has only what the source can tell apart."""

    macros: tuple[tuple[str, str], ...]
    structures: tuple[tuple[str, Structure], ...]
    registered: str | None  # the structure that GET_TILING_DATA gives


class Kernel:
    def __init__(self, trees: Trees, definition: Definition, chip: str, family: str) -> None:
        self._trees, self._type, self._config = trees, definition.type, definition.configs[chip]
        flags = ("-O0", *(f"-D{macro}" for macro in _MACROS[family]))
        self._target = Target("kernel", ARCHITECTURES[family], flags)
        self._entry = entry_of(trees, definition.type, self._config, self._target)
        self.files: Mapping[Path, bytes] = self._included(self._entry) if self._entry else {}
        self._programs: dict[_Variant, Program | Uncounted] = {}

    def counts(self, jobs: Sequence[Job], seconds: float) -> list[Count | Uncounted | Failure]:
        counts: dict[int, Count | Uncounted | Failure] = {}
        groups = defaultdict(list)
        for number, (_, layouts, call, plan) in enumerate(jobs):
            if cause := self._obstacle(call, plan):
                counts[number] = Uncounted(cause)
            else:
                groups[self._variant(layouts, call, plan)].append(number)
        if new := [variant for variant in groups if variant not in self._programs]:
            with in_parallel() as pool:
                self._programs.update(zip(new, pool.map(self._build, new), strict=True))
        for variant, numbers in groups.items():
            own = self._run(self._programs[variant], [jobs[n] for n in numbers], seconds)
            counts.update(zip(numbers, own, strict=True))
        return [counts[number] for number in range(len(jobs))]

    @property
    def builds(self) -> int:
        return sum(p.builds if isinstance(p, Program) else 1 for p in self._programs.values())

    def _obstacle(self, call: Call, plan: HostPlan) -> str | None:
        if not self._entry:
            return f"no source in op_kernel/ has a kernel for {call.platform.chip}"
        given = call.inputs + (() if call.infers_outputs else call.outputs)
        for each, own in zip(self._config.inputs + self._config.outputs, given, strict=False):
            if own and each.dtypes and own[0].dtype not in each.dtypes:
                return f"no kernel is built for {own[0].dtype} as {each.name}"
        for tensor in (tensor for each in call.inputs + plan.outputs for tensor in each):
            if tensor.dtype not in DTYPES:
                return f"a kernel cannot be built here for {tensor.dtype}"
            if min(tensor.shape, default=0) < 0:
                return "the shape of an output depends on tensor data"
        return None

    def _variant(self, layouts: Layouts, call: Call, plan: HostPlan) -> _Variant:
        macros = parameter_macros(self._config, call._replace(outputs=plan.outputs))
        macros = {name: value for name, value in macros.items() if self._mentions(name)}
        if not self._words.isdisjoint(_KEY_NAMES):
            macros["TILING_KEY_VAR"] = f"{plan.tiling_key}UL"
        names = layouts.registered
        registered = names.get(f"{self._type}_{plan.tiling_key}", names.get(self._type))
        return _Variant(tuple(macros.items()), tuple(layouts.structures.items()), registered)

    def _mentions(self, macro: str) -> bool:
        """A word that ends in an underscore may be pasted to a parameter's name."""
        return macro in self._words or f"{macro.partition('_')[0]}_" in self._words

    def _build(self, variant: _Variant) -> Program | Uncounted:
        """A type that the source seems to define itself may yet be meant for tests alone."""
        structures, errors = dict(variant.structures), []
        for known in dict.fromkeys([frozenset(self._types & structures.keys()), frozenset()]):
            try:
                return Program(self._recipe(variant, known))
            except BuildError as error:
                errors.append(error)
        if self._may_use_cube:
            return _CUBE
        return Uncounted(f"its kernel does not compile against the stand-in: {errors[0]}")

    def _recipe(self, variant: _Variant, known: Collection[str]) -> Recipe:
        assert self._entry
        types = definitions(dict(variant.structures), known)
        source = unit_source(self._entry, dict(variant.macros), types, variant.registered)
        unit = self._entry.file.with_name("<entry>.cpp")
        return Recipe(self._trees, self._target, (unit,), {unit: source}, self._rewritten)

    def _rewritten(self, file: Path, data: bytes) -> bytes:
        assert self._entry
        data = self._entry.with_parameters_spelled_out(without_launches(data), self._code)
        data = with_default_tiling_first(self._entry.callable_in(data))
        return marked(with_constant_branches(data))

    def _run(
        self, program: Program | Uncounted, jobs: Sequence[Job], seconds: float
    ) -> Sequence[Count | Uncounted | Failure]:
        if isinstance(program, Uncounted):
            return [program] * len(jobs)
        requests = [(values, request_for(self._config, c, plan)) for values, _, c, plan in jobs]
        counts = map(count_from, _replies(program, requests, seconds))
        # The cube's side is not compiled, so a vector side that writes nothing has left it all.
        return [
            _CUBE if isinstance(each, Count) and not each.written and self._may_use_cube else each
            for each in counts
        ]

    def _included(self, entry: Entry) -> dict[Path, bytes]:
        unit = Includes(Recipe(self._trees, self._target, ())).unit(entry.file)
        files = unit.contents.items()
        return {file: data for file, data in files if not file.is_relative_to(standin.FOLDER)}

    @cached_property
    def _code(self) -> str:
        return "\n".join(map(code, self.files.values()))

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self._code))

    @cached_property
    def _types(self) -> set[str]:
        return set(re.findall(r"\b(?:struct|class)\s+(\w+)\s*[:{]", self._code))

    @property
    def _may_use_cube(self) -> bool:
        return not self._words.isdisjoint(_CUBE_NAMES)


def _replies(
    program: Program, requests: Sequence[tuple[Values, str]], seconds: float
) -> list[Any]:
    """Requests with equal values share a process. Those that a timeout cut off are sent again."""
    replies: dict[int, Any] = {}
    while waiting := [number for number in range(len(requests)) if number not in replies]:
        groups = [[*group] for _, group in groupby(waiting, key=lambda n: requests[n][0])]
        jobs = [(requests[group[0]][0], [requests[n][1] for n in group]) for group in groups]
        for number, reply in zip(waiting, chain(*program.run(jobs, seconds)), strict=True):
            if not (isinstance(reply, Failure) and reply.kind == "cut"):
                replies[number] = reply
    return [replies[number] for number in range(len(requests))]
