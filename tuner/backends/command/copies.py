"""The private copies of one machine. They are used again, so that builds are incremental."""

import errno
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock

from tuner.errors import TunerError
from tuner.io import files
from tuner.records import Failure

_PROBE_BYTES = 2**16
_MAX_IDLE = 3  # copies that wait for another candidate with their setting
_SECOND = 10**9
_MIN_FREE = 256 * 2**20  # a compiler that runs out removes what it had written


class Copies:
    """A copy is a folder with the tree, and a scratch folder beside that."""

    def __init__(self, snapshot: Path, parent: Path) -> None:
        self._snapshot, self._parent = snapshot, parent
        self._free: list[Path] = []  # the last used is last
        self._settings: dict[Path, Hashable] = {}
        self._lock = Lock()
        self._last_ns = 0  # the time of the last patch

    def take(self, clean: bool, setting: Hashable) -> Path:
        """The tree of a copy, for the caller alone. A used one was built with the same setting."""
        with self._lock:
            alike = [tree for tree in self._free if self._settings[tree] == setting]
            if alike and not clean:
                self._free.remove(alike[-1])
                return alike[-1]
            # Only confirmation asks for a clean one, and it has no use for those of the search.
            count = len(self._free) if clean else max(len(self._free) - _MAX_IDLE, 0)
            idle, self._free = self._free[:count], self._free[count:]
        for idle_tree in idle:
            remove(idle_tree.parent)
        tree = new_folder(self._parent, "copy") / self._snapshot.name
        shutil.copytree(self._snapshot, tree, symlinks=True)
        scratch_of(tree).mkdir()
        self._settings[tree] = setting
        return tree

    def give_back(self, tree: Path) -> None:
        with self._lock:
            self._free.append(tree)

    def patch(
        self, tree: Path, contents: Mapping[Path, bytes], readers: Mapping[Path, Collection[Path]]
    ) -> None:
        """Write files, and touch those that may include them, which many a Makefile would miss."""
        # The first time all count as changed, or a build left in the user's tree might be used.
        new = is_new(tree)
        changed = {
            tree / relative: data
            for relative, data in contents.items()
            if new or not (tree / relative).exists() or (tree / relative).read_bytes() != data
        }
        earlier = filter(Path.exists, changed) if new else [_stamp(tree)]
        seen = max((file.stat().st_mtime_ns for file in earlier), default=0)
        now = mark_time(tree)
        if not changed:
            return
        # Many caches go by a file's size and its time in whole seconds, so each patch gets a
        # second of its own. That lies ahead only while builds take less than one.
        with self._lock:
            next_second = (max(self._last_ns, seen) // _SECOND + 1) * _SECOND
            self._last_ns = stamp = max(now, next_second)
        files.replace(changed)
        touched = {
            tree / reader for file in changed for reader in readers.get(file.relative_to(tree), ())
        }
        for file in filter(Path.exists, {*changed, *touched}):
            # The constants' files are the newest, as another may be generated from them.
            os.utime(file, ns=(now, stamp + 1000 * (file.relative_to(tree) in readers)))


def new_folder(parent: Path, kind: str) -> Path:
    """A folder whose name has a fixed length, as its length could shift a program's stack."""
    return Path(tempfile.mkdtemp(prefix=f"{kind}-", dir=parent))


def scratch_of(tree: Path) -> Path:
    return tree.with_name(f"{tree.name}.scratch")


def check_disk(folder: Path, failure: Failure) -> Failure:
    """After a command has failed. The disk is asked, as the command's own words may be of the UB.

    A disk that takes no more would fail every candidate alike, so that ends the run.
    """
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        state = "is full" if error.errno == errno.ENOSPC else f"fails ({error.strerror})"
        raise TunerError(
            f"{folder.parent}: the disk {state}, and the copies lie there; free some space or set "
            "TMPDIR, and --resume goes on from here"
        ) from None
    if failure.kind != "crash" or (free := shutil.disk_usage(folder).free) >= _MIN_FREE:
        return failure
    cause = f"{failure.cause}; only {free >> 20} MiB are free in {folder.parent}"
    return replace(failure, cause=cause, transient=True)


def remove(folder: Path) -> None:
    for parent, folders, _ in os.walk(folder):  # installers leave folders read-only
        for path in (Path(parent, name) for name in folders):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def is_new(tree: Path) -> bool:
    return not _stamp(tree).exists()


def mark_time(tree: Path) -> int:
    """A time of the copy's file system that is later than all changes so far."""
    (stamp := _stamp(tree)).touch()
    start = stamp.stat().st_mtime_ns
    while (now := stamp.stat().st_mtime_ns) == start:
        time.sleep(0.001)
        stamp.touch()
    return now


def _stamp(tree: Path) -> Path:
    """Its time is that of the last patch or build."""
    return tree.with_name(f"{tree.name}.patched")
