"""Fit a space to its back end: the workloads that it can measure, and the tree that it builds."""

import os
from dataclasses import replace
from pathlib import Path

from tuner.errors import InputError, first_few, nearest
from tuner.source import edit
from tuner.space.domain import Domain
from tuner.space.kit import with_kit_defaults
from tuner.space.reading import Reading, shortened
from tuner.space.space import Constant, Space
from tuner.space.tree import Tree
from tuner.values import spelt

_MAX_NAMED = 8


def fit(space: Space, backend: str, builds: bool) -> Space:
    by_kit = backend == "npu" and space.is_for_kit
    if by_kit:
        space = with_kit_defaults(space)
    elif backend != "model":
        space = _own_operator_only(space, backend)
    workloads = tuple(w for w in space.workloads if w.backends is None or backend in w.backends)
    if all(workload.holdout for workload in workloads):
        raise InputError(f"{space.file}: workloads: none is for the {backend} back end to search")
    space = replace(space, backend=backend, workloads=workloads)
    if builds and not (by_kit or (space.command and space.command.run)):
        needed = "a `run` in [command]" if space.command else "a [command] table"
        raise InputError(f"{space.file}: the {backend} back end needs {needed}")
    return _as_built(space) if builds else space


def sourceless(space: Space) -> list[str]:
    """The keys of the constants that are in no file, and that neither `build` nor `run` takes."""
    if space.backend == "function" and space.sites:
        return []  # it takes them all
    taken = space.command.named("build", "run") if space.command else []
    return [c.key for c in space.constants if c.site is None and c.key not in taken]


def _own_operator_only(space: Space, backend: str) -> Space:
    """A command, a table or a function times one operator."""
    others = tuple(workload for workload in space.workloads if workload.other_op)
    if not (others and space.op):
        return space
    names = [*dict.fromkeys(str(space.op.name_in_label(w.fields)) for w in others)]
    warning = (
        f"{space.file}: workloads: the {backend} back end times only {space.op.kernel_key}, "
        f"so those of {first_few(names, _MAX_NAMED)} are planned and not measured"
    )
    own = tuple(workload for workload in space.workloads if not workload.other_op)
    return replace(space, workloads=own, unmeasured=others, warnings=(*space.warnings, warning))


def _as_built(space: Space) -> Space:
    assert space.command is not None
    reading = Reading(space.file, list(space.warnings))
    with reading.at("command.source"):
        source = space.command.source or ""
        if unset := reading.unset_variable(source):
            advice = "set it to your copy of the repository that is to be built"
            raise InputError(f"it needs the variable {unset}, which is not set; {advice}")
        root = reading.path(source) if source else _around(space)
        if not root.is_dir():
            raise InputError(f"{root}: no such folder{reading.variable_hint(source)}")
    tree = Tree(root.resolve(), tuple(space.command.exclude))
    constants = tuple(
        _in_tree(reading, tree, constant)
        if constant.site
        else _in_commands(reading, space, constant)
        for constant in space.constants
    )
    if all(constant.unwritable for constant in constants):
        first = constants[0]
        raise InputError(
            f"{reading.where(f'constants.{first.key}')}: {first.unwritable}; "
            "so no constant can change in a real build"
        )
    return replace(space, tree=tree, constants=constants, warnings=tuple(reading.warnings))


def _around(space: Space) -> Path:
    """The space's own folder if every constant is in it, or else the folder of the constants."""
    here = space.file.parent.resolve()
    folders = [
        constant.site.file.parent.resolve() for constant in space.constants if constant.site
    ]
    inside = all(folder.is_relative_to(here) for folder in folders)
    return here if inside else Path(os.path.commonpath(folders))


def _in_tree(reading: Reading, tree: Tree, constant: Constant) -> Constant:
    sites = (site for site in constant.writable_sites if tree.relative_path(site.file))
    built = [*map(edit.value_of, sites)]
    if built:
        lagging = constant.current != built[0] and len(set(built)) == 1
        constant = replace(constant, current=built[0], lagging=lagging)
    if built and not constant.unwritable:
        return constant
    absent = f"neither its file nor a twin is in {shortened(tree.root)}, or they are excluded"
    cause = constant.unwritable or absent
    why = "it cannot be written there" if constant.unwritable else absent
    return _held(reading, constant, cause, why)


def _in_commands(reading: Reading, space: Space, constant: Constant) -> Constant:
    if constant.key not in sourceless(space):
        return constant
    assert space.command is not None
    cause = f"it has no `file`, and neither `build` nor `run` takes {{{constant.key}}}"
    others = [name for name in space.command.named("build", "run") if name not in space.keys]
    if alike := nearest(constant.key, others):
        cause += f"; is {{{alike}}} meant for it?"
    return _held(reading, constant, cause, cause)


def _held(reading: Reading, constant: Constant, cause: str, why: str) -> Constant:
    stays = f"it stays {spelt(constant.current)} in builds, as {why}"
    reading.warn(f"constants.{constant.key}", stays)
    return replace(constant, domain=Domain.of([constant.current]), unwritable=cause)
