"""A space's share of `--time`, and when its search has to leave the rest to confirmation."""

import time

_CLOSING_SECONDS = 0.5  # for the run's files and its curve
# Of the whole time, what confirmation is left.
_MIN_SHARE = 0.1
_MAX_SHARE = 0.6


class OutOfTime(Exception):
    """A command was cut by `--time`."""


class Clock:
    """Its moments are on the monotonic clock."""

    def __init__(self, seconds: float) -> None:
        """`seconds` may be infinite."""
        self._start, self._seconds = time.monotonic(), seconds
        self.end = self._start + seconds - _CLOSING_SECONDS

    def search_end(self, confirmation_seconds: float) -> float:
        share = min(max(confirmation_seconds / max(self._seconds, 1e-9), _MIN_SHARE), _MAX_SHARE)
        return self._start + self._seconds * (1 - share) - _CLOSING_SECONDS

    def search_is_over(self, confirmation_seconds: float) -> bool:
        return time.monotonic() >= self.search_end(confirmation_seconds)

    def has_time_for(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self.end
