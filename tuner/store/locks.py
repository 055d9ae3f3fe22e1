"""Keep nightly jobs on one results folder apart. A lock ends with its process, however it ends."""

import fcntl
import os
import platform
from contextlib import ExitStack
from pathlib import Path


def try_lock(results: Path, space: str, measuring: bool) -> ExitStack | None:
    """The space, and this machine: all of it if `measuring`, as other work would spoil times."""
    wanted = {
        results / space / ".lock": fcntl.LOCK_EX,
        results / f".lock-{platform.node()}": fcntl.LOCK_EX if measuring else fcntl.LOCK_SH,
    }
    (results / space).mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        for file, kind in wanted.items():
            descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                return None
        return held.pop_all()
