"""Keep the jobs on one results folder apart. A lock ends with its process, however it ends."""

import fcntl
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path


def try_lock(results: Path, space: str, measuring: bool) -> ExitStack | None:
    """The space, and this machine: all of it if `measuring`, as other work would spoil times."""
    wanted = {
        results / space / ".lock": fcntl.LOCK_EX,
        results / f".lock-{platform.node()}": fcntl.LOCK_EX if measuring else fcntl.LOCK_SH,
    }
    with ExitStack() as held:
        if all(_taken(held.enter_context(_opened(file)), kind) for file, kind in wanted.items()):
            return held.pop_all()
    return None


def try_hold(folder: Path) -> ExitStack | None:
    """A run's or a night's, so that no other process resumes it meanwhile."""
    with ExitStack() as held:
        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        return held.pop_all() if _taken(descriptor, fcntl.LOCK_EX) else None


@contextmanager
def present(results: Path) -> Iterator[Callable[[], bool]]:
    """It yields a last question: whether no other job is there. If so, none can start."""
    with _opened(results / ".lock") as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield partial(_taken, descriptor, fcntl.LOCK_EX)


@contextmanager
def _opened(file: Path) -> Iterator[int]:
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _taken(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
