"""The files around a constant's: those that may read it, and the headers that they include."""

import os
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.io.stamps import are_unchanged, stamp
from tuner.records import Site
from tuner.source import languages, tree

_LISTED: dict[Path, tuple[dict[str, Hashable], list[Path]]] = {}


class Files:
    """Either the given `contents` alone, or with them all that lies under `tops` on disk."""

    def __init__(self, contents: dict[Path, bytes], tops: Sequence[Path] = ()) -> None:
        self.contents, self._tops = contents, tops
        self._direct = cache(self._included_by)
        self._namesakes = cache(lambda name: tree.Namesakes(self._by_name.get(name, ())))
        self._on_disk: dict[tuple[str, Path | None], set[Path]] = {}

    @classmethod
    def around(cls, file: Path) -> "Files":
        return cls({}, [tree.top_of(file)])

    def read(self, file: Path) -> bytes:
        if file not in self.contents:
            self.contents[file] = textfile.read(file, limits.SOURCE_BYTES)
        return self.contents[file]

    def naming(self, names: Collection[str], home: Path, folder: Path | None = None) -> list[Path]:
        """The other files of `home`'s language whose text has a name.

        With a `folder`, no other is searched on disk.
        """
        if new := [name for name in names if (name, folder) not in self._on_disk]:
            self._on_disk |= {(name, folder): set() for name in new}
            for file in self._inside(folder) if self._tops else ():
                with suppress(OSError):
                    data = file.read_bytes()
                    for name in (name for name in new if name.encode() in data):
                        self._on_disk[name, folder].add(file)
        found = set[Path]().union(*(self._on_disk[name, folder] for name in names))
        texts = [name.encode() for name in names]
        found |= {file for file, data in self.contents.items() if any(t in data for t in texts)}
        is_own = languages.is_python if languages.is_python(home) else languages.is_cpp
        return sorted(filter(is_own, found - {home}))

    def included(self, file: Path) -> list[Path]:
        """Directly or not, nearest first."""
        found = {file: None}
        for includer in (waiting := [file]):
            waiting += (new := [each for each in self._direct(includer) if each not in found])
            found |= dict.fromkeys(new)
        return [*found][1:]

    def _inside(self, folder: Path | None) -> list[Path]:
        is_inner = folder and any(map(folder.is_relative_to, self._tops))
        return _under(folder) if folder and is_inner else self._all

    @cached_property
    def _all(self) -> list[Path]:
        if not self._tops:
            return [*self.contents]
        inner = {top for top in self._tops if not set(top.parents).isdisjoint(self._tops)}
        return [file for top in sorted({*self._tops} - inner) for file in _under(top)]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in self._all:
            found[file.name].append(file)
        return found

    def _included_by(self, file: Path) -> list[Path]:
        with suppress(InputError):
            texts = tree.includes(self.read(file))
            return [h for t in texts for h in self._namesakes(Path(t).name).meant(file, t)]
        return []


def _under(folder: Path) -> list[Path]:
    """A library takes seconds to list, so it is listed again only once a folder has changed."""
    if folder not in _LISTED or not are_unchanged(_LISTED[folder][0]):
        stamps = {str(folder): stamp(str(folder))}
        for parent, folders, _ in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            stamps |= {path: stamp(path) for path in (f"{parent}/{name}" for name in folders)}
        _LISTED[folder] = stamps, [f for f in tree.source_files(folder) if not f.is_symlink()]
    return _LISTED[folder][1]


def from_here(text: str) -> str:
    """With the paths in a message relative to the working folder, if they lie in it."""
    here = Path.cwd().resolve()
    return text.replace(os.path.join(here, ""), "") if here.name else text  # noqa: PTH118


def trees_of(site: Site) -> tuple[Path, ...]:
    return site.trees or (tree.top_of(site.file),)
