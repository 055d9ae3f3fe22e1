"""Digests of the files that a build could read."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tuner.source.outline import digest, file_digest
from tuner.space.tree import Tree

# Logs, notes, caches and our own records change by themselves, and reach no build.
_IDLE = re.compile(
    r"\.(git|hg|svn|\w+_cache|tuner-.*)|__pycache__|accepted\.json|nohup\.out|.*(\.(log|md|swp)|~)"
)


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
                yield _name(place), file_digest(Path(entry))
            elif entry.is_symlink():
                yield _name(place), digest(Path(entry).readlink())

    return dict(under(Path()))


def _name(place: Path) -> str:
    return os.fsencode(place).decode(errors="backslashreplace")
