"""The progress bar, on standard error. A log gets a line now and then, and one for each space."""

from contextlib import ExitStack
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
from tuner.session.stages import ProgressLines, best_text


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
                TextColumn("{task.fields[count]}"),
                console=self._console,
                transient=self._console.is_terminal,
                redirect_stdout=False,
            )
            self._bar.add_task(name, total=total, incumbent="", count=self._lines.count)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, incumbent=best_text(incumbent))
        self._lines.show(name, total, done, incumbent)

    def count(self, noun: str, total: int, done: int, failed: int) -> None:
        """How far the whole command is, as in "12/300 spaces done, 2 failed"."""
        failures = f", {failed:,} failed" if failed else ""
        self._lines.count = f"{done:,}/{total:,} {noun} done{failures}" if total > 1 else ""
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], count=self._lines.count)
        else:
            self._lines.say("working")

    def hide(self) -> None:
        if self._bar is not None:
            self._bar.live.stop()
            if not self._console.is_terminal:
                self._console.line()
            self._bar = None
            self._lines.say(f"{self._shown}: done")
