"""Load a space's op, and the other operators that its workloads name."""

from collections.abc import Sequence
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.load import is_compiled, load_planner
from tuner.plan.planner import Planner
from tuner.plan.shared import SharedPlanner
from tuner.space.reading import Reading
from tuner.space.schema import SpaceFile


def read_ops(
    reading: Reading, table: SpaceFile, seconds: float
) -> tuple[Planner | None, dict[str, str]]:
    """The planner, and for each `_op` that is another operator's, its first spelling."""
    with reading.at("op"):
        folder = reading.path(table.op) if table.op else None
    with reading.at("include"):
        include = [*map(reading.path, table.include)]
        if absent := next((tree for tree in include if not tree.is_dir()), None):
            raise InputError(f"{absent}: no such folder")
    with reading.at("op"):
        op = load_planner(folder, seconds, include) if folder else None
    has_twins = any(constant.twins for constant in table.constants.values())
    if include and not (folder and (has_twins or is_compiled(folder))):
        reading.warn("include", "nothing reads it, as `op` names no folder with op_host/")
    others, spellings = _others(reading, table, folder, include)
    return SharedPlanner(op, others) if op and others else op, spellings


def _others(
    reading: Reading, table: SpaceFile, own: Path | None, include: Sequence[Path]
) -> tuple[dict[str, Planner], dict[str, str]]:
    first: dict[Path, str] = {}
    planners, spellings = {}, {}
    for number, workload in enumerate(table.workloads, start=1):
        if (text := workload.other_op) is None or text in spellings:
            continue
        with reading.at(f"workloads[#{number}]._op"):
            if not (own and is_compiled(own)):
                raise InputError("it needs an `op` that names a folder with op_host/")
            if (real := (folder := reading.path(text)).resolve()) == own.resolve():
                continue
            if not is_compiled(folder):
                cause = "it has no op_host/" if folder.is_dir() else "no such folder"
                raise InputError(f"{folder}: {cause}{reading.variable_hint(text)}")
            spellings[text] = first.setdefault(real, text)
            if first[real] == text:
                planners[text] = load_planner(folder, include=include)
    return planners, spellings
