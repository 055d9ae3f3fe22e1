"""The files that a space's commands run, as far as names show: no notes, and no outputs."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from tuner.source import languages
from tuner.space.space import Space

_MAX_FILES, _MAX_BYTES = 500, 2**22
_BUILD_FILES = {"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "BUILD"}
_OTHER_CODE = {".sh", ".bash", ".mk", ".cmake", ".s", ".f", ".f90", ".rs", ".go", ".pl", ".awk"}
_WORD = re.compile(r"[\w./*+-]+")
_OUTPUT = re.compile(r"(?:>|\btee(?: -a)?|\s-o)\s*[\"']?([\w./+-]+)")
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)')
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t].*")
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")


def files_run(space: Space, others: Collection[str]) -> list[Path]:
    """The constants' files, their users, and what those and the commands name; the nearest first.

    `others` are the paths of the rest of the tree.
    """
    assert space.tree and space.command
    root, command = space.tree.root, space.command
    own = [site.file.resolve() for site in space.sites]
    tree = _Names({*own, *(root / name for name in others)})
    texts = " ; ".join(filter(None, (command.build, command.run, command.test)))
    choices = (c.values for c in space.constants if c.site is None and c.domain.kind == "choice")
    texts = " ".join([os.path.expandvars(texts), ";", *map(str, chain(*choices))])
    outputs = {Path(name).name for name in _OUTPUT.findall(texts)}
    words = [word for word in _WORD.findall(texts) if Path(word).name not in outputs]
    named = [file for word in words for file in tree.named(word, root) if _text_of(file)]
    outside = [Path(word) for word in words if word.startswith("/") and _is_code(Path(word))]
    op = filter(_is_code, sorted(space.op.folder.resolve().glob("*"))) if space.op else ()
    found = dict.fromkeys([*own, *named, *outside, *op, *tree.users_of(own)])
    waiting = [*found]
    for file in waiting:
        for other in tree.needed_by(file):
            if other not in found and len(found) < _MAX_FILES:
                found[other] = None
                waiting.append(other)
    return [*found][:_MAX_FILES]


class _Names:
    """Finds the files of a tree that a word or another file names."""

    def __init__(self, files: Collection[Path]) -> None:
        self._files = files
        self._by_stem, self._by_folder = defaultdict(list), defaultdict(list)
        for file in sorted(files):
            self._by_stem[file.stem].append(file)
            self._by_folder[file.parent].append(file)

    def named(self, word: str, folder: Path) -> list[Path]:
        """A program, an object or a module also names its source. Of namesakes, the nearest."""
        path = Path(word)
        if "*" in path.name:
            home = Path(os.path.normpath(folder / str(path.parent).lstrip("/")))
            return [f for f in self._by_folder[home] if path.suffix and fnmatch(f.name, path.name)]
        made = path.suffix in ("", ".o")
        alike = [
            file
            for file in self._by_stem[path.stem]
            if file.name == path.name or (made and _is_code(file))
        ]

        def nearness(file: Path) -> tuple[bool, int]:
            shared = Path(os.path.commonpath([file, folder]))
            return file.parent.name == path.parent.name, 2 * len(shared.parts) - len(file.parts)

        nearest = max(map(nearness, alike), default=None)
        return [file for file in alike if nearness(file) == nearest]

    def needed_by(self, file: Path) -> Iterator[Path]:
        """What it names, the source that goes with a header, and the build files above it."""
        if not _is_code(file):
            return
        stem = [f"{file.stem}.o"] if file.suffix and languages.is_header(file) else []
        for word in (*_words_of(file), *stem):
            yield from filter(_is_code, self.named(word, file.parent))
        for folder in file.parents:
            yield from (other for other in self._by_folder[folder] if other.name in _BUILD_FILES)

    def users_of(self, files: Collection[Path]) -> list[Path]:
        """Those that include or import the files, however indirectly. A pattern may build them."""
        users = defaultdict(list)
        for file in sorted(filter(_is_source, self._files)):
            for word in _words_of(file):
                for used in self.named(word, file.parent):
                    users[used].append(file)
        found, seen = [*files], {*files}
        for file in found:
            found += (new := [user for user in dict.fromkeys(users[file]) if user not in seen])
            seen.update(new)
        return found


def _words_of(file: Path) -> list[str]:
    text = _text_of(file)
    if languages.is_python(file):
        words = re.findall(r"\w+", " ".join(_IMPORT.findall(text)))
        words += (word for word in _WORD.findall(text) if Path(word).suffix)
    elif _is_source(file):
        words = _INCLUDE.findall(text)
    else:
        words = _WORD.findall(_COMMENT.sub("", text))
    return [*dict.fromkeys(words)]


def _is_source(file: Path) -> bool:
    return bool(file.suffix) and languages.is_code(file)


def _is_code(file: Path) -> bool:
    known = _is_source(file) or file.name in _BUILD_FILES or file.suffix.lower() in _OTHER_CODE
    return os.path.isfile(file) and (known or _text_of(file).startswith("#!"))  # noqa: PTH113


def _text_of(file: Path) -> str:
    """Empty for a binary file, which a build may have made."""
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(1024)
        return "" if b"\0" in start else (start + stream.read(_MAX_BYTES)).decode(errors="replace")
    return ""
