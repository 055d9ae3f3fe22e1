"""Collect what is logged during some work, to store it or to send it back from an actor."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

_MAX_WARNING_CHARACTERS = 1_990


class Message(NamedTuple):
    level: int
    text: str


class _Capture(logging.Handler):
    def __init__(self, on_message: Callable[[Message], None]) -> None:
        super().__init__()
        self.messages: list[Message] = []
        self._on_message = on_message

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(message := Message(record.levelno, record.getMessage()))
        self._on_message(message)
        if logging.lastResort and record.levelno >= logging.WARNING and self._has_to_print():
            logging.lastResort.handle(record)

    def _has_to_print(self) -> bool:
        """With no handler Python prints a warning itself, and ours must not stop that."""
        handlers = *logging.getLogger("tuner").handlers, *logging.getLogger().handlers
        return handlers[:1] == (self,) and all(isinstance(each, _Capture) for each in handlers)


@contextmanager
def captured_log(
    on_message: Callable[[Message], None] = lambda _: None,
) -> Iterator[list[Message]]:
    log, capture = logging.getLogger("tuner"), _Capture(on_message)
    log.addHandler(capture)
    try:
        yield capture.messages
    finally:
        log.removeHandler(capture)


def warnings_in(messages: Iterable[Message]) -> list[str]:
    """Their texts, each once, and fit to be stored."""
    return [*dict.fromkeys(_fit(text) for level, text in messages if level >= logging.WARNING)]


def _fit(warning: str) -> str:
    text = warning.encode(errors="backslashreplace").decode()  # a file's name need not be UTF-8
    return text[:_MAX_WARNING_CHARACTERS] + "…" * (len(text) > _MAX_WARNING_CHARACTERS)
