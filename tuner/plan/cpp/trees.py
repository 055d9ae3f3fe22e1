"""The user's source trees: an operator's folder, the library around it, and any more."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tuner.ascend import standin
from tuner.source import edit, git

_SOURCES = (".cpp", ".cc", ".cxx")
_SUFFIXES = (*_SOURCES, ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp", ".def")
# They hold fakes of the real headers, or copies of them.
_SKIPPED = re.compile(r"\..*|tests?|ut|st|stubs?|examples?|docs?|build(_out)?|__pycache__")
_ARCHITECTURE = re.compile(r"arch\d+")
_SHARED_FOLDERS = ("common", "include", "inc")
_SIDES = ("op_host", "op_kernel")


class Target(NamedTuple):
    """What a program is built for."""

    side: str  # of the stand-in: host or kernel
    architectures: tuple[str, ...]  # the folders of any other are passed over
    flags: tuple[str, ...]


class _Index(NamedTuple):
    by_name: dict[str, list[str]]
    operators: set[str]  # their folders


class Trees:
    """Paths are absolute. A file stays as it was first read, so an edit cannot affect a run."""

    def __init__(self, folder: Path, include: Sequence[Path] = ()) -> None:
        self.folder = folder.resolve()
        self.roots = (library_of(self.folder), *(tree.resolve() for tree in include))
        self._contents: dict[Path, bytes] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("folder", "roots", "_contents")}

    def read(self, file: Path) -> bytes:
        if file not in self._contents:
            self._contents[file] = edit.read(file)
        return self._contents[file]

    def exists(self, file: Path) -> bool:
        return file in self._contents or os.path.isfile(file)  # noqa: PTH113 - never raises

    def named(self, name: str) -> list[Path]:
        return [*map(Path, self._index.by_name.get(name, ()))]

    @cached_property
    def sources(self) -> list[Path]:
        """The files that are compiled on their own."""
        names = (name for name in self._index.by_name if name.endswith(_SOURCES))
        return [*map(Path, sorted(file for name in names for file in self._index.by_name[name]))]

    def is_other_operators(self, file: Path) -> bool:
        """Whether it lies in the folder of an operator other than this one."""
        return not file.is_relative_to(self.folder) and any(
            str(parent) in self._index.operators and not self.folder.is_relative_to(parent)
            for parent in file.parents
        )

    def is_other_architectures(self, file: Path, target: Target) -> bool:
        found = [part for part in self._parts(file) if _ARCHITECTURE.fullmatch(part)]
        return bool(found) and found[-1] not in target.architectures

    def is_other_sides(self, file: Path, target: Target) -> bool:
        parts = self._parts(file)
        return f"op_{target.side}" not in parts and any(side in parts for side in _SIDES)

    def nearest_first(self, files: Iterable[Path], origin: Path, target: Target) -> list[Path]:
        """In the order in which a file at `origin` is likely to mean them."""
        home = next((p for p in origin.parents if str(p) in self._index.operators), origin.parent)

        def rank(file: Path) -> tuple[object, ...]:
            is_at_home = file.is_relative_to(home)
            return (
                self.is_other_architectures(file, target),
                not is_at_home and self.is_other_operators(file),
                self.is_other_sides(file, target),
                not is_at_home,
                -len(Path(os.path.commonpath([file, origin])).parts),
                -len(Path(os.path.commonpath([file, self.folder])).parts),
                len(file.parts),
                file,
            )

        return sorted(files, key=rank)

    def _parts(self, file: Path) -> tuple[str, ...]:
        """Those below its tree, as the folders above that say nothing of it."""
        root = next((root for root in self.roots if file.is_relative_to(root)), None)
        return file.parts[len(root.parts) :] if root else file.parts

    @cached_property
    def _index(self) -> _Index:
        index, seen = _Index(defaultdict(list), set()), {str(standin.FOLDER)}
        for root in (self.folder, *self.roots):
            for parent, folders, names in self._walk(root, seen):
                if any(side in folders for side in _SIDES) and not _is_shared(parent):
                    index.operators.add(parent)
                for name in names:
                    if name.endswith(_SUFFIXES) and not name.startswith("."):
                        index.by_name[name].append(f"{parent}/{name}")
        return index

    def _walk(self, root: Path, seen: set[str]) -> Iterator[tuple[str, list[str], list[str]]]:
        way = {*map(str, self.folder.parents)}
        for parent, folders, names in os.walk(root):
            if parent in seen or "pyvenv.cfg" in names or "CMakeCache.txt" in names:
                folders.clear()
                continue
            seen.add(parent)
            folders[:] = [
                name
                for name in folders
                if not _SKIPPED.fullmatch(name) or f"{parent}/{name}" in way
            ]
            yield parent, folders, names


def library_of(folder: Path) -> Path:
    """The outermost CMake project around an operator, or else the likeliest folder."""
    top, too_wide = git.top(folder), (Path.home(), Path(tempfile.gettempdir()), Path("/"))
    above = []
    for parent in (folder, *folder.parents):
        if parent in too_wide:
            break
        above.append(parent)
        if parent == top:
            break
    marked = [parent for parent in above if (parent / "CMakeLists.txt").is_file()]
    marked += [p for p in above[1:4] if any((p / name).is_dir() for name in _SHARED_FOLDERS)][:1]
    if marked:
        return min(marked, key=lambda parent: len(parent.parts))
    return top if top and top in above else [folder, *above[:2]][-1]


def _is_shared(folder: str) -> bool:
    """Shared code is split into sides too, as in common/inc/op_host and op_common/op_host."""
    is_inside = any(part in _SHARED_FOLDERS for part in folder.split("/")[-2:])
    return is_inside or folder.endswith(("_common", "_utils"))
