"""The folders in which a library keeps the sources for each family of chips."""

import re
from pathlib import Path

from tuner.source import languages, tree

ARCHITECTURES = {"a2": ("arch22", "arch32"), "950": ("arch35",), "310p": ("arch20", "arch22")}

_FOLDER = re.compile(r"arch\d+")


def is_for_family(file: Path, family: str) -> bool:
    """One in no architecture's folder is for all."""
    return _architecture(file) in (None, *ARCHITECTURES[family])


class Architectures:
    """Tells whether two files may be built for one chip. It reads each op_kernel/ once."""

    def __init__(self) -> None:
        self._users: dict[Path, dict[Path, set[Path]]] = {}

    def may_meet(self, one: Path, other: Path) -> bool:
        one, other = one.resolve(), other.resolve()
        first, second = _architecture(one), _architecture(other)
        if first and second:
            return second in _alike(first)
        own = first or second
        return not (own and self._is_left_out(other if first else one, own))

    def _is_left_out(self, file: Path, architecture: str) -> bool:
        """A kernel's file in no such folder may be the older chips' alone.

        It is so if the architecture has a kernel of its own, and only others include the file.
        """
        top = next((folder for folder in file.parents if folder.name == "op_kernel"), None)
        if top is None:
            return False
        if top not in self._users:
            self._users[top] = _users_under(top)
        users, alike = self._users[top], _alike(architecture)
        built = {user for each in users if _architecture(each) in alike for user in users[each]}
        own = users.get(file.relative_to(top), set())
        return _has_unit(built) and _has_unit(own) and built.isdisjoint(own)


def _users_under(top: Path) -> dict[Path, set[Path]]:
    """Each file with itself and those that include it, all relative to `top`."""
    files = [file.relative_to(top) for file in tree.source_files(top) if languages.is_cpp(file)]
    try:
        return {file: {file, *users} for file, users in tree.includers_of(top, files)}
    except OSError:
        return {}


def _has_unit(files: set[Path]) -> bool:
    return not all(map(languages.is_header, files))


def _architecture(file: Path) -> str | None:
    return next(filter(_FOLDER.fullmatch, reversed(file.parent.parts)), None)


def _alike(architecture: str) -> set[str]:
    families = (own for own in ARCHITECTURES.values() if architecture in own)
    return {architecture}.union(*families)
