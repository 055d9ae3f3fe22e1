"""The code that a space's candidates run, and whether it is still what an earlier run saw."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tuner.backends.protocol import Backend
from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.outline import Outline, digest, file_digest, names, outline
from tuner.source.rules.written import has_rule
from tuner.space.index import SpaceIndex
from tuner.space.reach import files_run
from tuner.space.space import Space
from tuner.store.wrong import Code


def code_of(backend: Backend[Any]) -> Code:
    space = backend.space
    assert space.tree is not None
    root, index = space.tree.root, SpaceIndex()
    files = {
        os.path.relpath(file, root): _outline(file, _tuned_in(file, space, index))
        for file in files_run(space, backend.files())
    }
    return Code(_commands(space), os.path.relpath(root, space.file.parent.resolve()), files)


def is_unchanged(code: Code, space: Space) -> bool:
    """A value that any space tunes is no change. Nor is a file that is not there."""
    if code.commands != _commands(space):
        return False
    root = space.tree.root if space.tree else space.file.parent.resolve() / code.root
    index = SpaceIndex()
    for name, then in code.files.items():
        sites = _tuned_in(file := root / name, space, index)
        if not file.is_file() or (now := _outline(file, sites)) == then:
            continue
        if now.digest != then.digest:
            return False
        changed = {key for key, _ in then.values.items() ^ now.values.items()}
        for site in sites:
            with suppress(InputError):  # another space may name a constant that is not there
                changed -= names(file, edit.read(file), [site])
        if changed:
            return False
    return True


def _commands(space: Space) -> str:
    command = space.command
    if space.is_for_kit:  # its build may come from a variable that only a night with devices has
        golden = not space.npu or space.npu.golden
        return digest(["ttk", float(space.tolerance), golden])
    npu = space.npu and space.npu.model_dump(include={"kernel", "timer", "check_blocks"})
    if command is None:
        return digest(None)
    reader = filter(None, [command.output or command.pattern])  # older digests have none
    return digest([command.build, command.run, command.test, command.tolerance, npu, *reader])


def _tuned_in(file: Path, space: Space, index: SpaceIndex) -> list[Site]:
    """With those elsewhere whose rules it may read."""
    own = (s for s in space.sites if s.file.resolve() == file.resolve() or _may_read(file, s))
    return [*own, *(site for _, site in index.others_in(space, file))]


def _may_read(file: Path, site: Site) -> bool:
    return bool(file.suffix) and languages.is_code(file) and has_rule(site)


def _outline(file: Path, tuned: Sequence[Site]) -> Outline:
    if tuned or (file.suffix and languages.is_code(file)):
        with suppress(InputError):
            return outline(file, edit.read(file), (), tuned)
    return Outline(file_digest(file), {})
