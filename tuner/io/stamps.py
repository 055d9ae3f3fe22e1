"""Tell from its status alone that a file or a folder is as it was, and so keep what was read."""

import os
import time
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import TypeVar

from tuner.io.textfile import open_at_once

T = TypeVar("T")

_TICK_NS = 2 * 10**9  # of the coarsest file systems' clocks
_MAX_FILES = 100_000


def stamp(path: str) -> Hashable:
    """Take it before reading. One that could still change within the same tick equals no other."""
    try:
        status = os.stat(path)  # noqa: PTH116 - far quicker
    except OSError:
        return None
    if time.time_ns() - status.st_ctime_ns < _TICK_NS:
        return object()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def are_unchanged(stamps: Mapping[str, Hashable]) -> bool:
    return all(stamp(path) == then for path, then in stamps.items())


def until_changed(digested: Callable[[bytes], T]) -> Callable[[str], T]:
    """Make a function of a file's content one of its path. An unreadable file counts as empty."""

    @lru_cache(_MAX_FILES)
    def stamped(path: str, _: Hashable) -> T:
        return digested(content(path))

    return lambda path: stamped(path, stamp(path))


def content(path: str) -> bytes:
    """Empty if it cannot be read, or is no regular file."""
    try:
        with open(path, "rb", buffering=0, opener=open_at_once) as file:
            return (os.fstat(file.fileno()).st_size and file.readall()) or b""
    except OSError:
        return b""
