"""Break out of a space that outstays its time, such as an op that never returns."""

import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_LEAST_GRACE_SECONDS = 20
_GRACE = 0.05
_AGAIN_SECONDS = 10  # in case the user's code swallows it


class Overdue(BaseException):
    """Not an `Exception`, which would only be held against one candidate."""


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """A run keeps to its `seconds` by itself, so this only acts well after them."""
    if seconds == math.inf:
        yield
        return
    limit = max(seconds, 0) + max(_LEAST_GRACE_SECONDS, _GRACE * seconds)

    def bark(*_: object) -> None:
        raise Overdue(f"it was stopped after {limit:.0f} s, with a share of {seconds:.0f} s")

    earlier = signal.signal(signal.SIGALRM, bark)
    signal.setitimer(signal.ITIMER_REAL, limit, _AGAIN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
