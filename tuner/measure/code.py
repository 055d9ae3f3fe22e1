"""The code that a space's candidates run, and whether it is still what an earlier run saw."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tuner.backends.protocol import Backend
from tuner.errors import InputError
from tuner.source import edit, languages
from tuner.source.outline import Outline, digest, file_digest, names, outline
from tuner.space.index import SpaceIndex
from tuner.space.reach import files_run
from tuner.space.space import Space
from tuner.store.wrong import Code


def code_of(backend: Backend[Any]) -> Code:
    space = backend.space
    assert space.tree is not None
    root = space.tree.root
    files = {
        os.path.relpath(f, root): _outline(space, f) for f in files_run(space, backend.files())
    }
    return Code(_commands(space), os.path.relpath(root, space.file.parent.resolve()), files)


def is_unchanged(code: Code, space: Space) -> bool:
    """A value that any space tunes is no change. Nor is a file that is not there."""
    if code.commands != _commands(space):
        return False
    root = space.tree.root if space.tree else space.file.parent.resolve() / code.root
    index = SpaceIndex()
    for name, then in code.files.items():
        if not (file := root / name).is_file() or (now := _outline(space, file)) == then:
            continue
        if now.digest != then.digest:
            return False
        changed = {key for key, _ in then.values.items() ^ now.values.items()}
        for site in {*space.sites, *(site for _, site in index.others_in(space, file))}:
            with suppress(InputError):  # another space may name a constant that is not there
                changed -= names(file, edit.read(file), [site])
        if changed:
            return False
    return True


def _commands(space: Space) -> str:
    command, npu = space.command, space.npu and space.npu.model_dump()
    return digest(command and [command.build, command.run, command.test, command.tolerance, npu])


def _outline(space: Space, file: Path) -> Outline:
    tuned = any(site.file.resolve() == file.resolve() for site in space.sites)
    if tuned or (file.suffix and (languages.is_cpp(file) or languages.is_python(file))):
        with suppress(InputError):
            return outline(file, edit.read(file), ())
    return Outline(file_digest(file), {})
