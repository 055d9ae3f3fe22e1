"""Which C++ files of a tree include a file, directly or not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from tuner.source import languages, tree

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n\0]+)')


def includers_of(top: Path, files: Iterable[Path]) -> Iterator[tuple[Path, set[Path]]]:
    """Yield each file with the C++ files that include it, directly or not.

    All paths are relative to `top`, and none is a link.
    """
    named: dict[str, list[Path]] = defaultdict(list)
    naming: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    links: dict[Path, list[Path]] = defaultdict(list)
    real_top = top.resolve()
    for file in filter(languages.is_cpp, tree.source_files(top)):
        named[file.name].append(place := file.relative_to(top))
        if not file.is_symlink():
            for text in map(os.fsdecode, _INCLUDE.findall(file.read_bytes())):
                naming[text.rpartition("/")[2]].append((place, text))
        elif (real := file.resolve()).is_relative_to(real_top):
            links[real.relative_to(real_top)].append(place)

    @cache
    def direct(name: str) -> dict[Path, list[Path]]:
        namesakes, includers = _Namesakes(named[name]), defaultdict(list)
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


class _Namesakes:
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
