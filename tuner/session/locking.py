"""Take a space's locks and its devices', and wait where another command holds them."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from tuner.backends.protocol import Backend
from tuner.errors import TunerError
from tuner.store.locks import Busy, lock_devices, try_lock

T = TypeVar("T")

_POLL_SECONDS = 0.5

_log = logging.getLogger(__name__)


def lock_space(results: Path, name: str, times_host: bool, shared: bool) -> ExitStack:
    if (lock := try_lock(results, name, times_host, shared)) is None:
        raise Busy("another job holds the space, or this machine")
    return lock


def lock_own_devices(backend: Backend[Any]) -> ExitStack:
    """A cluster lends its own."""
    return lock_devices(device.id for device in backend.devices() if device.node is None)


def when_free(name: str, take: Callable[[], T], end: float) -> T:
    """For work outside the scheduler, which has no other space to turn to meanwhile."""
    told = False
    while True:
        try:
            return take()
        except Busy as busy:
            if time.monotonic() >= end:
                raise TunerError(f"the time ran out while {busy}") from None
            if not told:
                _log.warning("%s: waiting, as %s", name, busy)
            told = True
            time.sleep(_POLL_SECONDS)
