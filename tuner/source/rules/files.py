"""The files around a constant's: those that may read it, and the headers that they include."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from tuner.errors import InputError
from tuner.io import limits, textfile
from tuner.source import languages, tree

_PARTS = ("include", "src")


class Files:
    """Either the given `contents` alone, or with them all that lies under `top` on disk."""

    def __init__(self, contents: dict[Path, bytes], top: Path | None = None) -> None:
        self.contents, self._top = contents, top
        self._direct = cache(self._included_by)
        self._namesakes = cache(lambda name: tree.Namesakes(self._by_name.get(name, ())))
        self._holding: dict[tuple[str, Path | None], set[Path]] = {}

    @classmethod
    def around(cls, file: Path) -> "Files":
        return cls({}, top_of(file))

    def read(self, file: Path) -> bytes:
        if file not in self.contents:
            self.contents[file] = textfile.read(file, limits.SOURCE_BYTES)
        return self.contents[file]

    def naming(self, names: Collection[str], home: Path, folder: Path | None = None) -> list[Path]:
        """The other files of `home`'s language, under any `folder`, whose text has a name."""
        if new := [name for name in names if (name, folder) not in self._holding]:
            self._holding |= {(name, folder): set() for name in new}
            for file in self._inside(folder):
                with suppress(OSError):
                    data = self.contents.get(file) or (file.read_bytes() if self._top else b"")
                    for name in (name for name in new if name.encode() in data):
                        self._holding[name, folder].add(file)
        found = set[Path]().union(*(self._holding[name, folder] for name in names)) - {home}
        is_own = languages.is_python if languages.is_python(home) else languages.is_cpp
        return sorted(filter(is_own, found))

    def included(self, file: Path) -> list[Path]:
        """Directly or not, nearest first."""
        found = {file: None}
        for includer in (waiting := [file]):
            waiting += (new := [each for each in self._direct(includer) if each not in found])
            found |= dict.fromkeys(new)
        return [*found][1:]

    def _inside(self, folder: Path | None) -> list[Path]:
        is_inner = folder and self._top and folder.is_relative_to(self._top)
        return _under(folder) if folder and is_inner else self._all

    @cached_property
    def _all(self) -> list[Path]:
        if self._top is None:
            return [*self.contents]
        return _under(self._top)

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
    return [file for file in tree.source_files(folder) if not file.is_symlink()]


def from_here(text: str) -> str:
    """With the paths in a message relative to the working folder, if they lie in it."""
    here = Path.cwd().resolve()
    return text.replace(os.path.join(here, ""), "") if here.name else text  # noqa: PTH118


def top_of(file: Path) -> Path:
    """Its repository, or else the folder that is `near`."""
    above = file.resolve().parents
    return next((folder for folder in above if (folder / ".git").exists()), None) or near(file)


def near(file: Path) -> Path:
    """Its operator's folder, or else the folder that holds its package, `include` or `src`."""
    here = file.resolve().parent
    while (here / "__init__.py").exists() and here != here.parent:
        here = here.parent
    folders = (here, *here.parents[:2])
    inner = next((folder for folder in folders if folder.name == "include"), here)
    return tree.operator_folder(file) or (inner.parent if inner.name in _PARTS else here)
