"""The progress bar, on standard error. A log gets a line now and then, and one for each space."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import timedelta
from itertools import chain, repeat
from threading import Event, Thread
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
)

from tuner.records import Candidate
from tuner.session.stages import STAGES
from tuner.values import spelt

_FIRST_PAUSES, _LATER_PAUSE = (15, 30, 45, 90, 120), 300  # in seconds, between lines


class ProgressLines(logging.Handler):
    """Prints what is under way from a thread, as one build or measurement may take an hour."""

    def __init__(self) -> None:
        super().__init__()
        self.doing = "loading the spaces"
        self._measurements: Callable[[], int] = lambda: 0
        self._started, self._done = time.monotonic(), Event()
        self._thread = Thread(target=self._print_now_and_then, daemon=True)

    def __enter__(self) -> Self:
        STAGES.addHandler(self)
        STAGES.setLevel(logging.DEBUG)
        STAGES.propagate = False
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        STAGES.removeHandler(self)
        STAGES.setLevel(logging.NOTSET)
        STAGES.propagate = True
        self._done.set()
        self._thread.join()

    def emit(self, record: logging.LogRecord) -> None:
        self.doing, self._measurements = record.getMessage(), vars(record)["measurements"]

    def say(self, doing: str) -> None:
        """For work outside a run's stages."""
        self.doing, self._measurements = doing, lambda: 0

    def _print_now_and_then(self) -> None:
        for pause in chain(_FIRST_PAUSES, repeat(_LATER_PAUSE)):
            if self._done.wait(pause):
                return
            elapsed = timedelta(seconds=round(time.monotonic() - self._started))
            taken = f"; measurements: {count:,}" if (count := self._measurements()) else ""
            with suppress(OSError):  # the log's reader may be gone
                sys.stderr.write(f"{elapsed} {self.doing}{taken}\n")
                sys.stderr.flush()


class ProgressBar:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._bar: Progress | None = None
        self._shown = ""
        self._lines, self._held = ProgressLines(), ExitStack()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self.show("starting", None, 0)
        if not self._console.is_interactive:
            self._held.enter_context(self._lines)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._held:
            self.hide()

    def show(self, name: str, total: int | None, done: int, incumbent: Candidate = ()) -> None:
        if self._bar is None or name != self._shown:
            self.hide()
            self._shown = name
            self._bar = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                *([MofNCompleteColumn(), TextColumn("trials")] if total else []),
                TimeElapsedColumn(),
                TextColumn("{task.fields[incumbent]}"),
                console=self._console,
                transient=self._console.is_terminal,
                redirect_stdout=False,
            )
            self._bar.add_task(name, total=total, incumbent="")
            self._bar.start()
        text = f"best so far: {', '.join(map(spelt, incumbent))}" if incumbent else ""
        self._bar.update(self._bar.task_ids[0], completed=done, incumbent=text)
        if total:
            self._lines.doing = f"{name}: searching, {done}/{total} trials; {text}"
        else:
            self._lines.say(f"{name}: tuning")

    def hide(self) -> None:
        if self._bar is not None:
            self._bar.live.stop()
            if not self._console.is_terminal:
                self._console.line()
            self._bar = None
            self._lines.say(f"{self._shown}: done")
