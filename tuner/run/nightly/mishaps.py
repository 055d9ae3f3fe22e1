"""Whatever goes wrong in one space, or is warned of, is kept for the morning."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tuner.errors import TunerError
from tuner.run.nightly.watchdog import Overdue

MISHAPS = (Exception, Overdue)


def cause_of(error: BaseException, space: str | Path) -> str:
    if isinstance(error, TunerError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or space}: {error.strerror or error}"
    return f"{space}: {error}" if isinstance(error, Overdue) else f"{space}: {error!r}"


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.heard: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.heard:
            self.heard.append(message)


@contextmanager
def warnings_heard() -> Iterator[list[str]]:
    log, listener = logging.getLogger("tuner"), _Listener()
    log.addHandler(listener)
    try:
        yield listener.heard
    finally:
        log.removeHandler(listener)
