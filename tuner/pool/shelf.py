"""One machine's builds. Each is made once, however many jobs want it at a time."""

import time
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Lock, Semaphore

from tuner.backends.protocol import BuildRequest
from tuner.pool.seats import Lost, Seat
from tuner.pool.worker import Made
from tuner.records import Failure

_MAX_IDLE = 32  # a search comes back to its best candidates


@dataclass
class _Entry:
    made: Made | Failure | None = None
    users: int = 0
    lock: Lock = field(default_factory=Lock)


class Shelf:
    def __init__(self, builder: Seat, at_once: int) -> None:
        self.slowest = 0.0
        self._builder, self._turns, self._lock = builder, Semaphore(at_once), Lock()
        self._entries: dict[Hashable, _Entry] = {}  # the last used is last

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    @contextmanager
    def holding(
        self, key: Hashable, order: Callable[[], BuildRequest]
    ) -> Iterator[Made | Failure]:
        """`order` is asked for when the build's turn comes, as its time runs from then."""
        with self._lock:
            entry = self._entries[key] = self._entries.pop(key, _Entry())
            entry.users += 1
        try:
            with entry.lock:
                made = entry.made or self._build(order)
                entry.made = None if isinstance(made, Failure) and not made.is_fault else made
            yield made
        finally:
            with self._lock:
                entry.users -= 1

    def clear(self, kept: Collection[Hashable] = (), most_idle: int = _MAX_IDLE) -> None:
        """Builds that are in use or `kept` stay, and so do some that cost nothing to keep."""
        with self._lock:
            idle = [k for k, each in self._entries.items() if not each.users and k not in kept]
            cheap = [key for key in idle if not _is_scarce(self._entries[key])]
            spared = set(cheap[::-1][:most_idle])
            gone = [self._entries.pop(key).made for key in idle if key not in spared]
        for made in gone:
            if isinstance(made, Made):
                with suppress(Lost):  # the next build will find that out
                    self._builder.call("discard", made.build)

    def _build(self, order: Callable[[], BuildRequest]) -> Made | Failure:
        with self._turns:
            started = time.monotonic()
            made: Made | Failure = self._builder.call("build", order())
        if isinstance(made, Made):
            self.slowest = max(self.slowest, time.monotonic() - started)
        return made


def _is_scarce(entry: _Entry) -> bool:
    return isinstance(entry.made, Made) and entry.made.scarce
