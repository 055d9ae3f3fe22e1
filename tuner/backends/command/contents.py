"""Digests of the files that a build could read."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from tuner.source.outline import digest, file_digest
from tuner.space.tree import Tree

# Logs, notes, caches and our own records change by themselves, and reach no build.
_IDLE = re.compile(
    r"\.(git|hg|svn|\w+_cache|tuner-.*)|__pycache__|accepted\.json|nohup\.out|.*(\.(log|md|swp)|~)"
)
_RECORD = re.compile(
    r"(?!CMakeLists|.*[Mm]akefile)([^.]+|.*\.(txt|out|err|jsonl?|[ct]sv|html|png|patch))"
)
_DIRECTIVE = re.compile(rb"(?m)^\s*#\s*(include|define|pragma|!)")  # a header may have no suffix
_MAX_GROWN = 64 * 2**20


def tree_digests(tree: Tree, patched: Collection[Path], ours: Collection[Path]) -> dict[str, str]:
    """By place. It leaves out the `patched` places, and `ours`, which are files or folders."""
    skipped = {os.path.realpath(each) for each in ours}
    followed = {way for place in patched for way in place.parents}

    def under(folder: Path) -> Iterator[tuple[str, str]]:
        for entry in sorted(os.scandir(tree.root / folder), key=lambda each: each.name):
            place = folder / entry.name
            idle = _IDLE.fullmatch(entry.name) or entry.path in skipped or place in patched
            if idle or tree.excludes(place) or not os.access(entry.path, os.R_OK):
                continue
            if entry.is_dir(follow_symlinks=place in followed):
                yield from under(place)
            elif entry.is_file():
                yield _name(place), _content(Path(entry))
            elif entry.is_symlink():
                yield _name(place), digest(Path(entry).readlink())

    return dict(under(Path()))


def is_output(file: Path, earlier: str | None) -> bool:
    """Whether a file that differs from its `earlier` digest was only written as a log is: it is no
    code, and it has come, gone or grown."""
    if not _RECORD.fullmatch(file.name) or os.access(file, os.X_OK):
        return False
    if not file.is_file():
        return True
    size, sized, start = (earlier or "0:").partition(":")
    if not sized:
        return False
    try:
        with file.open("rb") as stream:
            kept = stream.read(int(size))
            code = not file.suffix and _DIRECTIVE.search(kept + stream.read(2**16))
    except OSError:
        return False
    return not code and hashlib.sha256(kept).hexdigest().startswith(start)


def _content(file: Path) -> str:
    with suppress(OSError):
        if _RECORD.fullmatch(file.name) and (size := file.stat().st_size) < _MAX_GROWN:
            return f"{size}:{file_digest(file)}"
    return file_digest(file)


def _name(place: Path) -> str:
    return os.fsencode(place).decode(errors="backslashreplace")
