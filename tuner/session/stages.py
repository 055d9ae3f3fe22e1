"""Say which stage a run is in, and print that now and then for a log."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from itertools import chain, repeat
from threading import Event, Thread
from typing import Self

from tuner.measure.evaluator import Evaluator
from tuner.records import Candidate
from tuner.report.text import value_text

_STAGES = logging.getLogger("tuner.stages")
_FIRST_PAUSES, _LATER_PAUSE = (15, 30, 45, 90, 120), 300  # in seconds, between lines


def announce(space: str, stage: str, evaluator: Evaluator | None = None) -> None:
    """The record's `measurements` tells how many the stage has taken by the time it is called."""
    extra = {"measurements": lambda: evaluator.taken.total() if evaluator else 0}
    _STAGES.debug("%s: %s", space, stage, extra=extra)


def best_text(incumbent: Candidate) -> str:
    return f"best so far: {', '.join(map(value_text, incumbent))}" if incumbent else ""


class ProgressLines(logging.Handler):
    """Prints what is under way from a thread, as one build or measurement may take an hour."""

    def __init__(self) -> None:
        super().__init__()
        self.doing, self.count = "loading the spaces", ""
        self._measurements: Callable[[], int] = lambda: 0
        self._started, self._done = time.monotonic(), Event()
        self._thread = Thread(target=self._print_now_and_then, daemon=True)

    def __enter__(self) -> Self:
        _STAGES.addHandler(self)
        _STAGES.setLevel(logging.DEBUG)
        _STAGES.propagate = False
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        _STAGES.removeHandler(self)
        _STAGES.setLevel(logging.NOTSET)
        _STAGES.propagate = True
        self._done.set()
        self._thread.join()

    def emit(self, record: logging.LogRecord) -> None:
        self.doing, self._measurements = record.getMessage(), vars(record)["measurements"]

    def say(self, doing: str) -> None:
        """For work outside a run's stages."""
        self.doing, self._measurements = doing, lambda: 0

    def show(self, name: str, total: int | None, done: int, incumbent: Candidate = ()) -> None:
        if total:
            self.doing = f"{name}: searching, {done}/{total} trials; {best_text(incumbent)}"
        else:
            self.say(f"{name}: tuning")

    def _print_now_and_then(self) -> None:
        for pause in chain(_FIRST_PAUSES, repeat(_LATER_PAUSE)):
            if self._done.wait(pause):
                return
            elapsed = timedelta(seconds=round(time.monotonic() - self._started))
            taken = f"; measurements: {count:,}" if (count := self._measurements()) else ""
            whole = f"; {self.count}" if self.count else ""
            with suppress(OSError):  # the log's reader may be gone
                sys.stderr.write(f"{elapsed} {self.doing}{taken}{whole}\n")
                sys.stderr.flush()
