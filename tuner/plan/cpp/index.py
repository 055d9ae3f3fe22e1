"""The C++ files of some trees. A process walks them again only once a folder has changed."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from tuner.ascend import standin
from tuner.io.stamps import are_unchanged, stamp

SOURCES = (".cpp", ".cc", ".cxx")
SHARED_FOLDERS = ("common", "include", "inc")
SIDES = ("op_host", "op_kernel")

_SUFFIXES = (*SOURCES, ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp", ".def")
# They hold fakes of the real headers, or copies of them.
_SKIPPED = re.compile(r"\..*|tests?|ut|st|stubs?|examples?|docs?|build(_out)?|__pycache__")


class Index:
    """Paths are strings where there are thousands, as a `Path` is slow."""

    def __init__(self, roots: Sequence[Path], way: Collection[Path] = ()) -> None:
        """The folders of `way` are entered whatever their names."""
        self.by_name: dict[str, list[str]] = defaultdict(list)
        self.operators: set[str] = set()  # their folders
        self.folders: set[str] = set()
        self._stamps: dict[str, Hashable] = {}
        entered, waiting = {*map(str, way)}, [*map(str, reversed(roots))]
        while waiting:
            if (folder := waiting.pop()) not in self._stamps and folder != str(standin.FOLDER):
                below = (f"{folder}/{name}" for name in self._add(folder))
                waiting += (
                    path
                    for path in below
                    if not _SKIPPED.fullmatch(path.rpartition("/")[2]) or path in entered
                )

    @property
    def is_current(self) -> bool:
        return are_unchanged(self._stamps)

    @cached_property
    def sources(self) -> list[Path]:
        """The files that are compiled on their own."""
        return [*map(Path, self._sources)]

    def sources_in(self, folder: Path) -> list[Path]:
        start, end = (bisect_left(self._sources, f"{folder}{after}") for after in "/0")
        return [*map(Path, self._sources[start:end])]

    def sources_below(self, *names: str) -> list[str]:
        """Those in a folder with one of these names, at any depth."""
        return [*filter(re.compile(f"/(?:{'|'.join(names)})/").search, self._sources)]

    @cached_property
    def _sources(self) -> list[str]:
        names = (name for name in self.by_name if name.endswith(SOURCES))
        return sorted(file for name in names for file in self.by_name[name])

    def _add(self, folder: str) -> list[str]:
        """Returns the names of its folders, less links."""
        self._stamps[folder] = stamp(folder)
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            return []
        if "pyvenv.cfg" in entries or "CMakeCache.txt" in entries:
            return []
        self.folders.add(folder)
        folders = {name for name, entry in entries.items() if _is_folder(entry)}
        if not folders.isdisjoint(SIDES) and not _is_shared(folder):
            self.operators.add(folder)
        for name in entries:
            if name.endswith(_SUFFIXES) and not name.startswith(".") and name not in folders:
                self.by_name[name].append(f"{folder}/{name}")
        return [name for name in folders if not entries[name].is_symlink()]


def index_of(roots: tuple[Path, ...], way: tuple[Path, ...] = ()) -> Index:
    latest = _latest(roots, way)
    if not (latest and latest[0].is_current):
        latest[:] = [Index(roots, way)]
    return latest[0]


@lru_cache(maxsize=8)
def _latest(roots: tuple[Path, ...], way: tuple[Path, ...]) -> list[Index]:
    return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False


def _is_shared(folder: str) -> bool:
    """Shared code is split into sides too, as in common/inc/op_host and op_common/op_host."""
    is_inside = any(part in SHARED_FOLDERS for part in folder.split("/")[-2:])
    return is_inside or folder.endswith(("_common", "_utils"))
