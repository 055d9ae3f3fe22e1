"""Keep commands apart, on a results folder and on devices. A lock ends with its process."""

import fcntl
import os
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from tuner.errors import TunerError


class Busy(TunerError):
    """Another command holds a lock that is worth waiting for."""


class DeviceBusy(Busy):
    """Another command is measuring on these devices."""

    def __init__(self, ids: Sequence[str]) -> None:
        super().__init__(f"another tuner command is measuring on device {', '.join(ids)}")
        self.ids = ids


def try_lock(results: Path, space: str, measuring: bool, guest: bool = False) -> ExitStack | None:
    """The space, and this machine: all of it if `measuring`, as other work would spoil times.

    A `guest` keeps out of the way of nights. It shares the space with other guests, and takes
    only the locks that a night has made and that it can open.
    """
    wanted = {
        results / space / ".lock": fcntl.LOCK_SH if guest else fcntl.LOCK_EX,
        results / f".lock-{platform.node()}": fcntl.LOCK_EX if measuring else fcntl.LOCK_SH,
    }
    if guest:
        wanted = {file: kind for file, kind in wanted.items() if os.access(file, os.W_OK)}
    with ExitStack() as held:
        if all(_taken(held.enter_context(_opened(file)), kind) for file, kind in wanted.items()):
            return held.pop_all()
    return None


def lock_devices(ids: Iterable[str]) -> ExitStack:
    """This machine's, for every user and workspace: all of them, or `DeviceBusy`."""
    with ExitStack() as held:
        for id_ in ids:
            if (hold := try_hold(_device_lock(id_))) is None:
                raise DeviceBusy([id_])
            held.enter_context(hold)
        return held.pop_all()


def is_device_locked(id_: str) -> bool:
    with try_hold(_device_lock(id_)) or nullcontext() as hold:
        return hold is None


def _device_lock(id_: str) -> Path:
    """Not under TMPDIR, which two commands need not share. Any user can lock a folder."""
    folder = Path(os.environ.get("TUNER_LOCK_DIR") or "/tmp", f".tuner-device-{id_}")
    try:
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            folder.chmod(0o755)
    except OSError as error:
        advice = "TUNER_LOCK_DIR names another folder for the locks of devices"
        raise TunerError(f"{folder}: cannot be made: {error.strerror}; {advice}") from None
    return folder


def try_hold(folder: Path) -> ExitStack | None:
    """Lock a folder, such as a run's, so that no other process resumes it meanwhile."""
    with ExitStack() as held:
        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        return held.pop_all() if _taken(descriptor, fcntl.LOCK_EX) else None


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """As `try_hold`, but wait: for a folder that nobody holds for long."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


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
