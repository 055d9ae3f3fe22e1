"""The cache of compiled files. An entry is a folder, named by a digest of all that made it."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from tuner.errors import TunerError

_MAX_BYTES = 4 << 30
_MIN_AGE_SECONDS = 3600  # a younger entry may be in use
_CHECK_SECONDS = 600  # between two looks at the cache's size, which take seconds for a library's
_RELINK_SECONDS = 7 * 86400  # a program counts as this much older, as it is quick to make again
_DONE, _CHECKED = ".done", ".checked"


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("TUNER_CACHE_DIR") or Path(home, "tuner")).absolute()


def digest(files: Mapping[str, bytes]) -> str:
    sha = hashlib.sha256()
    for name, data in files.items():
        sha.update(b"%s %d " % (os.fsencode(name), len(data)) + data)
    return sha.hexdigest()


def entry(inputs: object, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills, once for all processes. `inputs` is told apart by its repr."""
    path = folder() / hashlib.sha256(ascii(inputs).encode()).hexdigest()[:32]
    try:
        with suppress(FileNotFoundError):
            os.utime(path / _DONE)
            return path
        path.mkdir(parents=True, exist_ok=True)
        with (path / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (path / _DONE).exists():
                make(path)
                (path / _DONE).touch()
    except OSError as error:
        advice = "TUNER_CACHE_DIR names another folder for compiled files"
        raise TunerError(f"{path.parent}: cannot be written: {error.strerror}; {advice}") from None
    if _is_due(path.parent):
        _evict(path.parent)
    return path


def _is_due(root: Path) -> bool:
    """For one of all the processes that add entries."""
    with suppress(OSError):
        if abs(time.time() - (root / _CHECKED).stat().st_mtime) < _CHECK_SECONDS:
            return False
    with suppress(OSError):
        (root / _CHECKED).touch()
    return True


def _evict(root: Path) -> None:
    """Drop the least recently used."""
    entries = []
    for lock in root.glob(f"{'[0-9a-f]' * 32}/.lock"):  # the folder may hold a user's files too
        with suppress(OSError):
            stats = [file.stat() for file in lock.parent.iterdir()]
            used, size = max(s.st_mtime for s in stats), sum(s.st_size for s in stats)
            is_program = os.access(lock.parent / "built", os.X_OK)
            entries.append((used - is_program * _RELINK_SECONDS, used, size, lock.parent))
    total = 0
    for _, used, size, path in sorted(entries, reverse=True):
        total += size
        if total > _MAX_BYTES and time.time() - used > _MIN_AGE_SECONDS:
            with suppress(OSError):
                (path / _DONE).unlink(missing_ok=True)
                shutil.rmtree(path)
