"""Walk a source tree: its files, its operators' folders, and which file includes which."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import dropwhile, takewhile
from pathlib import Path

from tuner.source import languages

_PARTS = ("include", "inc", "src")
_PROJECTS = ("CMakeLists.txt", "Makefile", "meson.build", "pyproject.toml", "setup.py")

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(?:include|define|ifndef|pragma)\b", re.MULTILINE)

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n\0]+)')
_COMPUTED = re.compile(rb"^[ \t]*#[ \t]*include[ \t]+[A-Za-z_]", re.MULTILINE)


def source_files(folder: Path) -> Iterator[Path]:
    """Yield the C++ and Python files under a folder, skipping hidden names and linked folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            known = languages.is_python(file) or languages.is_cpp(file)
            if known and file.is_file() and (file.suffix or _has_directive(file)):
                yield file


def code_and_data(
    folder: Path, suffixes: tuple[str, ...], skipped: Collection[str] = ()
) -> Iterator[str]:
    """The C++ files, and those with these suffixes. No build's or night's folder is entered."""
    for parent, folders, names in os.walk(folder):
        if parent in skipped or {"CMakeCache.txt", "report.html"} & set(names):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in (name for name in names if not name.startswith(".")):
            if name.endswith(suffixes) or languages.is_cpp(Path(name)):
                yield os.path.join(parent, name)  # noqa: PTH118 - there are very many


def naming(folder: Path, name: str) -> Iterator[tuple[Path, bytes]]:
    """Yield the C++ files that contain the text `name`. This is far quicker than tokenizing."""
    for file in filter(languages.is_cpp, source_files(folder)):
        if os.access(file, os.R_OK) and name.encode() in (data := file.read_bytes()):
            yield file, data


def operator_folder(file: Path) -> Path | None:
    """The nearest folder above `file` with an `op_host` or an `op_kernel`."""
    above = file.resolve().parents
    return next((f for f in above if (f / "op_host").is_dir() or (f / "op_kernel").is_dir()), None)


def repository_of(path: Path) -> Path | None:
    """The top of the innermost repository that holds `path`. A submodule counts as one."""
    real = path.resolve()
    return next((folder for folder in (real, *real.parents) if (folder / ".git").exists()), None)


def top_of(file: Path) -> Path:
    """Its repository, or else its project by the build files, or else what is `near`."""
    if repository := repository_of(file):
        return repository
    close, above = near(file), file.resolve().parents

    def is_built(folder: Path) -> bool:
        return folder != Path.home() and any((folder / name).is_file() for name in _PROJECTS)

    project = [*takewhile(is_built, dropwhile(lambda folder: not is_built(folder), above))]
    return project[-1] if project and close.is_relative_to(project[-1]) else close


def near(file: Path) -> Path:
    """Its operator's folder, or else the folder that holds its package, `include` or `src`."""
    here = file.resolve().parent
    while (here / "__init__.py").exists() and here != here.parent:
        here = here.parent
    folders = (here, *here.parents[:2])
    inner = next((folder for folder in folders if folder.name == "include"), here)
    return operator_folder(file) or (inner.parent if inner.name in _PARTS else here)


def _has_directive(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            head = stream.read(8192)
    except OSError:
        return False
    return b"\0" not in head and bool(_DIRECTIVE.search(head))


def includes(data: bytes) -> list[str]:
    return [*map(os.fsdecode, _INCLUDE.findall(data))]


def includers_of(top: Path, files: Iterable[Path]) -> Iterator[tuple[Path, set[Path]]]:
    """Yield each file with the C++ files that include it, directly or not.

    All paths are relative to `top`, and none is a link.
    """
    named: dict[str, list[Path]] = defaultdict(list)
    naming: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    links: dict[Path, list[Path]] = defaultdict(list)
    real_top = top.resolve()
    for file in filter(languages.is_cpp, source_files(top)):
        named[file.name].append(place := file.relative_to(top))
        if not file.is_symlink():
            for text in includes(file.read_bytes()):
                naming[text.rpartition("/")[2]].append((place, text))
        elif (real := file.resolve()).is_relative_to(real_top):
            links[real.relative_to(real_top)].append(place)

    @cache
    def direct(name: str) -> dict[Path, list[Path]]:
        namesakes, includers = Namesakes(named[name]), defaultdict(list)
        for includer, text in naming[name]:
            for header in namesakes.meant(includer, text):
                includers[header].append(includer)
        return includers

    for file in files:
        found: set[Path] = set()
        waiting = [file]
        while waiting:
            header = waiting.pop()
            for alias in (header, *links.get(header, ())):
                new = set(direct(alias.name).get(alias, ())) - found
                found |= new
                waiting += new
        yield file, found


def with_computed_includes(top: Path, files: Iterable[Path]) -> Iterator[Path]:
    """Yield the files with an `#include MACRO`, which could name any header."""
    return (file for file in files if _COMPUTED.search((top / file).read_bytes()))


class Namesakes:
    """An index of the files that share one name, of which a library may have thousands."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = set(files)
        self._below: dict[tuple[tuple[str, ...], ...], list[Path]] = defaultdict(list)
        for file in files:
            parts = file.parts
            for depth in range(len(parts)):
                for start in range(len(parts)):
                    self._below[parts[:depth], parts[start:]].append(file)

    def meant(self, includer: Path, text: str) -> Sequence[Path]:
        """The nearest files that `#include "text"` could mean. Leading folders may be links."""
        if (beside := Path(os.path.normpath(includer.parent / text))) in self._files:
            return [beside]
        ending, own = tuple(part for part in Path(text).parts if part != ".."), includer.parts
        for start in range(len(ending)):
            for depth in reversed(range(len(own))):
                if fitting := self._below.get((own[:depth], ending[start:])):
                    return fitting
        return ()
