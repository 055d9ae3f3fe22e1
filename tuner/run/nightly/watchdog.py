"""Break out of a space that outstays its time, such as an op that never returns."""

import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_GRACE = 0.05
_MIN_GRACE_SECONDS = 20  # Ray's start and the copy of a tree cannot be cut short
_MIN_TO_LOAD_SECONDS = 5
_AGAIN_SECONDS = 10  # in case the user's code swallows it


class Overdue(BaseException):
    """Not an `Exception`, which would only be held against one candidate."""


def limit_to_load(seconds: float) -> float:
    return max(_MIN_TO_LOAD_SECONDS, _GRACE * seconds)


def limit_to_tune(share: float) -> float:
    """A run keeps to its share by itself, so this lies well after it."""
    return share + max(_MIN_GRACE_SECONDS, _GRACE * share)


@contextmanager
def watchdog(limit: float) -> Iterator[None]:
    if limit == math.inf:
        yield
        return

    def bark(*_: object) -> None:
        raise Overdue(f"it was stopped after {limit:.0f} s, to leave time for the others")

    earlier = signal.signal(signal.SIGALRM, bark)
    signal.setitimer(signal.ITIMER_REAL, limit, _AGAIN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
