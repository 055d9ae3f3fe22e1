"""Copy the user's tree once, so that every build of a run starts from the same bytes."""

import logging
import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path

from tuner.errors import TunerError
from tuner.space.reading import shortened
from tuner.space.tree import Tree

_log = logging.getLogger(__name__)


def take_snapshot(
    tree: Tree, target: Path, patched: Collection[Path], ours: Collection[Path]
) -> None:
    """Nothing in it leads back into the tree. `ours` are folders to leave out."""
    skipped = {os.path.realpath(each) for each in ours}

    def copy(place: Path) -> None:
        (target / place).mkdir(parents=True)
        for entry in os.scandir(tree.root / place):
            inner = place / entry.name
            if tree.excludes(inner) or entry.path in skipped:
                continue
            if entry.is_symlink() and inner not in patched:
                (target / inner).symlink_to(_relinked(tree.root, inner))
            elif not os.access(entry.path, os.R_OK):
                _log.warning("%s: it cannot be read, so builds lack it", entry.path)
            elif entry.is_dir():
                copy(inner)
            elif entry.is_file() and not _is_configured(entry):
                shutil.copy2(entry.path, target / inner)
        (target / place).chmod(stat.S_IMODE((tree.root / place).stat().st_mode) | stat.S_IRWXU)

    try:
        copy(Path())
    except OSError as error:
        raise TunerError(not_copied(tree.root, error)) from None


def not_copied(root: Path, error: OSError) -> str:
    return (
        f"{shortened(root)}: it could not be copied: {error!s:.300}; "
        "`exclude` leaves folders out, and TMPDIR moves the copies"
    )


def _relinked(root: Path, place: Path) -> str:
    link = root / place
    text = os.fspath(link.readlink())
    meant = Path(os.path.normpath(link.parent / text))
    inside = next(
        (p for p in (meant, Path(os.path.realpath(link))) if p.is_relative_to(root)), None
    )
    return os.path.relpath(inside, link.parent) if inside else os.path.realpath(link)


def _is_configured(entry: os.DirEntry[str]) -> bool:
    """CMake writes absolute paths, by which a copy would build the user's own files."""
    folder = Path(entry.path).parent
    generated = entry.name in ("CMakeCache.txt", "Makefile", "build.ninja")
    if not (generated and (folder / "CMakeCache.txt").exists()):
        return False
    if entry.name == "CMakeCache.txt":
        _log.warning(
            "%s: CMake tied it to your tree, so it is not copied; `build` must configure afresh",
            shortened(Path(entry.path)),
        )
        return True
    return b"CMAKE generated file" in Path(entry.path).read_bytes()[:200]
