"""Which C++ files of a tree include a file, directly or not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tuner.source import languages, tree

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n\0]+)')


def includers_of(top: Path, files: Iterable[Path]) -> Iterator[tuple[Path, set[Path]]]:
    """All paths are from `top`. Of several files that a name fits, the nearest are meant."""
    named: dict[str, list[Path]] = defaultdict(list)
    naming: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for file in filter(languages.is_cpp, tree.source_files(top)):
        if not file.is_symlink():  # it may lead out of the tree
            named[file.name].append(place := file.relative_to(top))
            for text in map(os.fsdecode, _INCLUDE.findall(file.read_bytes())):
                naming[text.rpartition("/")[2]].append((place, text))

    for file in files:
        found: set[Path] = set()
        waiting = [file]
        while waiting:
            header = waiting.pop()
            for includer, text in naming[header.name]:
                if includer not in found and header in _meant(includer, text, named[header.name]):
                    found.add(includer)
                    waiting.append(includer)
        yield file, found


def _meant(includer: Path, text: str, namesakes: Sequence[Path]) -> list[Path]:
    if (beside := Path(os.path.normpath(includer.parent / text))) in namesakes:
        return [beside]
    ending = tuple(part for part in Path(text).parts if part != "..")
    fitting = [each for each in namesakes if each.parts[-len(ending) :] == ending]
    nearness = {each: len(Path(os.path.commonpath([each, includer])).parts) for each in fitting}
    return [each for each in fitting if nearness[each] == max(nearness.values())]
