"""Copy the user's tree once, so that every build of a run starts from the same bytes."""

import logging
import os
import shutil
import stat
import time
from collections.abc import Collection
from pathlib import Path

from tuner.backends.command.git_folders import copy_folder, missed_folder
from tuner.backends.command.needs import OWN_FILES, root_pattern
from tuner.backends.command.products import is_machine_code
from tuner.backends.command.readers import SCRIPT
from tuner.errors import TunerError, first_few
from tuner.space.reading import shortened
from tuner.space.tree import Tree

_OF_CMAKE = ("CMakeCache.txt", "CMakeFiles", "cmake_install.cmake", "CTestTestfile.cmake")
# Compilers use a precompiled header unasked, and ninja remakes all that its log lacks.
_OF_A_BUILD = (".gch", ".pch", ".ninja_log", ".ninja_deps")
_LONG_AGO = 347_155_200  # 1981, as a zip file takes no time before 1980
_MAX_NAMED = 3

_log = logging.getLogger(__name__)


def snapshot_in(folder: Path, tree: Tree) -> Path:
    return folder / "snapshot" / (tree.root.name or "tree")


def take_snapshot(
    tree: Tree, target: Path, patched: Collection[Path], ours: Collection[Path]
) -> None:
    """Copy a tree so that no link leads back into it. `ours` are folders to leave out."""
    snapshot = _Snapshot(tree, target, patched, ours)
    try:
        snapshot.copy(Path())
    except OSError as error:
        raise TunerError(not_copied(tree.root, error)) from None
    for cause, files in snapshot.warnings.items():
        named = [str(shortened(file.parent) / file.name) for file in sorted(files)]
        _log.warning("%s: %s", first_few(named, _MAX_NAMED), cause)


def not_copied(root: Path, error: OSError) -> str:
    return (
        f"{shortened(root)}: it could not be copied: {error!s:.300}; "
        "`exclude` leaves folders out, and TMPDIR moves the copies"
    )


class _Snapshot:
    def __init__(
        self, tree: Tree, target: Path, patched: Collection[Path], ours: Collection[Path]
    ) -> None:
        self.warnings: dict[str, list[Path]] = {}
        self._tree, self._target, self._started = tree, target, time.time_ns()
        self._skipped = {os.path.realpath(path) for path in ours}
        self._naming_root = root_pattern(tree.root)
        # A patch must not go through a link, so what such a link leads to is copied in its place.
        ways = {way for relative in patched for way in (relative, *relative.parents)}
        self._followed = sorted(way for way in ways if (tree.root / way).is_symlink())
        self._homes = [
            ((tree.root / relative).resolve(), relative) for relative in (Path(), *self._followed)
        ]

    def copy(self, relative: Path) -> None:
        folder, target = self._tree.root / relative, self._target / relative
        target.mkdir(parents=True)
        for entry in list(os.scandir(folder)):
            inner = relative / entry.name
            if self._tree.excludes(inner) or entry.path in self._skipped:
                continue
            if entry.is_symlink() and inner not in self._followed:
                (target / entry.name).symlink_to(self._relinked(inner))
            elif not os.access(entry.path, os.R_OK):
                self._warn(inner, "it cannot be read, so builds lack it")
            elif self._is_configured(inner, entry) or entry.name.endswith(_OF_A_BUILD):
                continue
            elif entry.is_dir():
                self.copy(inner)
            elif entry.name == ".git" and (home := missed_folder(self._tree, Path(entry.path))):
                copy_folder(home, target / entry.name)
            elif entry.is_file():
                self._copy_file(inner, entry, target / entry.name)
        target.chmod(stat.S_IMODE(folder.stat().st_mode) | stat.S_IRWXU)

    def _copy_file(self, relative: Path, entry: os.DirEntry[str], target: Path) -> None:
        if SCRIPT.fullmatch(entry.name):
            data = Path(entry.path).read_bytes()
            if data.startswith(b"# CMAKE generated file"):
                return
            if self._naming_root.search(data):
                self._warn(relative, f"{OWN_FILES}; use a relative path, or `exclude` it")
        shutil.copy2(entry.path, target)
        if is_machine_code(target):  # it is made anew if any rule can make it
            os.utime(target, (_LONG_AGO, _LONG_AGO))
        # To `make`, a file from another machine's clock could be newer than any patch.
        elif entry.stat().st_mtime_ns > self._started:
            os.utime(target)

    def _relinked(self, relative: Path) -> str:
        link = self._tree.root / relative
        real = Path(os.path.realpath(link))
        meant = os.path.normpath(link.parent / link.readlink())
        # A chain of links is kept, as one of them may be the file that is patched.
        for target in (Path(meant), real) if Path(os.path.realpath(meant)) == real else (real,):
            for home, copied_to in self._homes:
                if target.is_relative_to(home):
                    inside = self._tree.root / copied_to / target.relative_to(home)
                    return os.path.relpath(inside, link.parent)
        if os.path.isdir(real) and os.access(real, os.W_OK):  # noqa: PTH112, it never raises
            self._warn(
                relative,
                "it links to a folder outside the tree, which all copies share with you; "
                "`exclude` it if a command writes there",
            )
        return str(real)

    def _is_configured(self, relative: Path, entry: os.DirEntry[str]) -> bool:
        """CMake writes absolute paths, by which a copy would build the user's own files."""
        if entry.name == "CMakeCache.txt":
            self._warn(
                relative,
                "CMake tied it to your tree, so it is not copied; `build` must configure afresh",
            )
        return entry.name in _OF_CMAKE

    def _warn(self, relative: Path, cause: str) -> None:
        self.warnings.setdefault(cause, []).append(self._tree.root / relative)
