"""The folder in which a night leaves its patches, its summary and its report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from tuner.errors import InputError
from tuner.report.entry import Entry, Patch
from tuner.report.markdown.night import night_markdown
from tuner.report.page.render import html_page
from tuner.source import files
from tuner.store.prune import Pruner
from tuner.store.runs import stamp
from tuner.store.shipped import SHIPPED
from tuner.store.stored import StoredSpace

_NIGHTS = "nightly"


class NightFolder:
    """No two jobs get the same one, and none inherits an old patch."""

    def __init__(self, results: Path, out: Path | None) -> None:
        now = datetime.now(UTC)
        self._nights, self._started = results / _NIGHTS, now.isoformat(timespec="seconds")
        self.path = out or self._nights / stamp(now)
        self.summary, self.report = self.path / "summary.md", self.path / "report.html"
        fresh = not results.exists()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if any(self.path.iterdir()):
                raise FileExistsError
            self.summary.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(f"{self.path}: the night needs a new or empty folder") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None
        if fresh:  # or `git add` would take the runs along with the records
            files.replace({results / ".gitignore": (SHIPPED / "results/.gitignore").read_bytes()})

    def add_patches(self, space: str, patches: Iterable[Patch]) -> list[Patch]:
        written = []
        for patch in patches:
            stem = f"{space}.{patch.repository}" if patch.repository else space
            names = (f"{stem}{f'.{n}' * (n > 1)}.patch" for n in count(1))
            file = next(self.path / name for name in names if not (self.path / name).exists())
            files.replace({file: patch.data})
            written.append(replace(patch, file=file))
        return written

    def write_summary(self, entries: Sequence[Entry], waiting: Sequence[str]) -> None:
        text = night_markdown(self._started, entries, waiting)
        files.replace({self.summary: text.encode(errors="replace")})

    def write_report(self, spaces: Sequence[StoredSpace], has_time: Callable[[], bool]) -> None:
        files.replace({self.report: html_page(spaces, has_time)})

    def prune_others(self, pruner: Pruner) -> None:
        pruner.folders(self._nights, self.summary.name, self.report.name)
