"""Whether a space, or the code around its constants, has changed. Tuned values do not count."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit
from tuner.source.outline import Fingerprint, digest, names, outline
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.space.workspace import any_space_files


def fingerprint(space: Space) -> Fingerprint:
    """Of its op, and of each file that holds a constant or a twin and is within reach."""
    keys = {key: digest(value) for key, value in tomllib.loads(space.text).items()}
    loaded = space.op.sources if space.op else {}
    files = {
        label: outline(file, loaded[file] if file in loaded else edit.read(file), space.sites)
        for label, file in _files(space).items()
    }
    return Fingerprint(keys, files)


def changes(space: Space, old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    """A file that only one of them could reach is not compared."""
    if keys := [k for k in {**old.space, **new.space} if old.space.get(k) != new.space.get(k)]:
        yield f"{space.file}: {', '.join(keys)} changed"

    @cache
    def tuned() -> list[Site]:
        return [site for each in (space, *neighbours(space)) for site in each.sites]

    for label, file in _files(space).items():
        before, after = old.files.get(label), new.files.get(label)
        if not (before and after) or before == after:
            continue
        if before.digest != after.digest:
            yield f"{file}: its code changed"
            continue
        excused = names(file, edit.read(file), tuned())
        for name in {**before.values, **after.values}:
            then, now = before.values.get(name, 0), after.values.get(name, 0)
            if then != now and name not in excused:
                yield f"{file}: {name} changed from {then} to {now}"


def unseen(space: Space, old: Fingerprint) -> list[Path]:
    """Its files that are within reach now, and that `old` lacks."""
    return [file for label, file in _files(space).items() if label not in old.files]


def neighbours(space: Space) -> Iterator[Space]:
    """The other spaces of its folder and of the workspace, as far as they load."""
    files = [*space.file.parent.glob("[!.]*.toml"), *any_space_files()]
    for real, file in {each.resolve(): each for each in files}.items():
        with suppress(InputError):
            if real != space.file.resolve():
                yield load_space(file)


def _files(space: Space) -> dict[str, Path]:
    op, spelt = space.op, space.spellings
    files = {f"{spelt[op.folder]}/{file.name}": file for file in op.sources} if op else {}
    return files | {spelt[s.file]: s.file for s in space.sites if not (op and op.own(s))}
