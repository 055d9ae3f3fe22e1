"""Which spaces the test kit times, and what they need not say: their library and its build."""

import os
from dataclasses import replace
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.cpp.trees import library_of
from tuner.space.reading import Reading
from tuner.space.schema import CommandTable, NpuTable, SpaceFile
from tuner.space.space import Space

BUILD = "TUNER_BUILD"

_BY_KIT = {"launcher": "ttk"}
_CALL_SECONDS = 3600  # as one call times every workload
_NOT_BUILT_FROM = ("/build_out", "*/tests/st")  # old packages, and cases for a device
_MARKS_OF_A_PRODUCT = ("CMakeCache.txt", "pyvenv.cfg")


def with_launcher(reading: Reading, table: SpaceFile, is_compiled: bool) -> NpuTable | None:
    """The kit launches any Ascend C operator that has no `run`, and no other op."""
    has_run = table.command and table.command.run
    if is_compiled:
        return table.npu if has_run else (table.npu or NpuTable()).model_copy(update=_BY_KIT)
    if table.npu and table.npu.launcher:
        cause = "the test kit needs an `op` that names a folder with op_host/"
        raise InputError(f"{reading.where('npu.launcher')}: {cause}")
    if table.command and not has_run:
        raise InputError(f"{reading.where('command.run')}: missing")
    return table.npu


def with_kit_defaults(space: Space) -> Space:
    """It may still lack a `build`, which a stored verdict can be applied without."""
    assert space.op is not None and space.npu is not None
    reading, command = Reading(space.file, [*space.warnings]), space.command or CommandTable()
    build = command.build or os.environ.get(BUILD, "").strip() or None
    defaults: dict[str, object] = {"timeout": _CALL_SECONDS}
    if command.source is None:
        library = library_of(space.op.folder.resolve())
        defaults |= {"source": str(library), "exclude": _unneeded(library)}
    own = {key: getattr(command, key) for key in command.model_fields_set}
    of_a_run = {"run": "", "output": None, "pattern": None}
    command = command.model_copy(update=defaults | own | of_a_run | {"build": build})
    for key in (key for key in ("timer", "kernel") if getattr(space.npu, key)):
        reading.warn(f"npu.{key}", "nothing reads it, as the test kit gives the times")
    npu = space.npu.model_copy(update={"timer": None, "kernel": None})
    return replace(space, command=command, npu=npu, warnings=tuple(reading.warnings))


def _unneeded(library: Path) -> list[str]:
    """A build may run git in a third party's folder, which for a submodule needs the top's."""
    history = [] if (library / ".gitmodules").exists() else ["/.git"]
    marks = (file for name in _MARKS_OF_A_PRODUCT for file in library.glob(f"*/{name}"))
    products = sorted(f"/{file.parent.name}" for file in marks)
    return [*history, *_NOT_BUILT_FROM, *products]
