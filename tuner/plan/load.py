"""Load an op, of either kind."""

from collections.abc import Sequence
from pathlib import Path

from tuner.errors import InputError
from tuner.plan.planner import LOAD_SECONDS, Planner


def is_compiled(folder: Path) -> bool:
    return (folder / "op_host").is_dir()


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if folder.resolve().name in ("op_host", "op_kernel"):
        raise InputError(f"{folder}: this is a part of an operator; name the folder above it")


def load_planner(
    folder: Path, timeout: float = LOAD_SECONDS, include: Sequence[Path] = ()
) -> Planner:
    """`include` names more trees with headers and sources. `timeout` is for a port's Python."""
    for each in (folder, *include):
        if not each.is_dir():
            raise InputError(f"{each}: no such folder")
    if is_compiled(folder):
        from tuner.plan.ascendc.planner import CompiledPlanner

        return CompiledPlanner(folder, include)
    check_folder(folder)
    from tuner.plan.python import load_port

    return load_port(folder, timeout)
