"""The progress bar, on standard error. In a log it leaves one line for each space."""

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


class ProgressBar:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._bar: Progress | None = None
        self._shown = ""

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self.show("starting", None, 0)
        return self

    def __exit__(self, *exception: object) -> None:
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
        text = f"best so far: {', '.join(map(str, incumbent))}" if incumbent else ""
        self._bar.update(self._bar.task_ids[0], completed=done, incumbent=text)

    def hide(self) -> None:
        if self._bar is not None:
            self._bar.live.stop()
            if not self._console.is_terminal:
                self._console.line()
            self._bar = None
