"""The user's source trees: an operator's folder, the library around it, and any more."""

import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from tuner.plan.cpp.index import SHARED_FOLDERS, SIDES, Index, index_of
from tuner.source import edit
from tuner.source.tree import repository_of

_ARCHITECTURE = re.compile(r"arch\d+")


class Target(NamedTuple):
    """What a program is built for."""

    side: str  # of the stand-in: host or kernel
    architectures: tuple[str, ...]  # the folders of any other are passed over
    flags: tuple[str, ...]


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

    @property
    def sources(self) -> list[Path]:
        """The files that are compiled on their own."""
        return self._index.sources

    @property
    def own_sources(self) -> list[Path]:
        return self._index.sources_in(self.folder)

    def sources_below(self, *names: str) -> list[str]:
        return self._index.sources_below(*names)

    def is_other_operators(self, file: Path) -> bool:
        """Whether it lies in the folder of an operator other than this one."""
        return not _lies_in(file, self.folder) and any(
            folder in self._index.operators and not f"{self.folder}/".startswith(f"{folder}/")
            for folder in accumulate(str(file.parent).split("/"), "{}/{}".format)
        )

    def is_other_architectures(self, file: Path, target: Target) -> bool:
        found = [part for part in self._parts(file) if _ARCHITECTURE.fullmatch(part)]
        return bool(found) and found[-1] not in target.architectures

    def is_other_sides(self, file: Path, target: Target) -> bool:
        parts = self._parts(file)
        return f"op_{target.side}" not in parts and any(side in parts for side in SIDES)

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
        root = next((root for root in self.roots if _lies_in(file, root)), None)
        return file.parts[len(root.parts) :] if root else file.parts

    @cached_property
    def _index(self) -> Index:
        """All operators share one, but for any that lies where its library's does not look."""
        if str(self.folder) in (index := index_of(self.roots)).folders:
            return index
        return index_of((self.folder, *self.roots), tuple(self.folder.parents))


def library_of(folder: Path) -> Path:
    """The outermost CMake project around an operator, or else the likeliest folder."""
    top, too_wide = repository_of(folder), (Path.home(), Path(tempfile.gettempdir()), Path("/"))
    above = []
    for parent in (folder, *folder.parents):
        if parent in too_wide:
            break
        above.append(parent)
        if parent == top:
            break
    marked = [parent for parent in above if (parent / "CMakeLists.txt").is_file()]
    marked += [p for p in above[1:4] if any((p / name).is_dir() for name in SHARED_FOLDERS)][:1]
    if marked:
        return min(marked, key=lambda parent: len(parent.parts))
    return top if top and top in above else [folder, *above[:2]][-1]


def _lies_in(file: Path, folder: Path) -> bool:
    """As `is_relative_to`, which is too slow for all the files of a library."""
    return file.parts[: len(folder.parts)] == folder.parts
