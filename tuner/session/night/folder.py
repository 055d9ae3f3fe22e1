"""The folder in which a night leaves its patches, its summary and its report."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files
from tuner.report.markdown import night_markdown
from tuner.report.night import NightResult
from tuner.report.page.render import html_page
from tuner.session.settings import Settings
from tuner.space.reading import shortened
from tuner.space.workspace import SHIPPED
from tuner.store import documents
from tuner.store.discoveries import Discovery
from tuner.store.locks import try_hold
from tuner.store.prune import Pruner
from tuner.store.results import StoredSpace
from tuner.store.resume import (
    LeftPatch,
    Unfinished,
    add_left,
    left_file,
    read_unfinished,
    unfinished_file,
)
from tuner.store.runs import stamp
from tuner.writeback.patches import Patch

Discoveries = Mapping[str, Discovery]

_NIGHTS = "nightly"
_NEVER = datetime.max.isoformat()


class NightFolder:
    """No two jobs get the same one, and only a night that is resumed has old patches."""

    def __init__(self, settings: Settings, names: Sequence[str], out: Path | None) -> None:
        now, results = datetime.now(UTC), settings.results
        self._nights, self._note_file = results / _NIGHTS, unfinished_file(results, names)
        self._results, self._held, fresh = results, ExitStack(), not results.exists()
        self._earlier = earlier = self._unfinished_night() if settings.resume else None
        # A finished run counts for this night only if it started since then.
        self.counts_since = earlier.started if earlier else _NEVER
        self.path = out or (self._folder_of(earlier) if earlier else self._nights / stamp(now))
        self.outputs = (self.path, self._folder_of(earlier)) if earlier else (self.path,)
        self.summary, self.report = self.path / "summary.md", self.path / "report.html"
        self._started = earlier.started if earlier else now.isoformat(timespec="seconds")
        goes_on = earlier and self._folder_of(earlier).resolve() == self.path.resolve()
        self._left = dict(earlier.patches) if earlier and goes_on else {}
        self._taken = {patch.file for left in self._left.values() for patch in left}
        if goes_on:
            return
        self._claim()
        note = Unfinished(self._started, os.path.relpath(self.path.resolve(), results.resolve()))
        if fresh:  # or `git add` would take the runs along with the records
            files.replace({results / ".gitignore": (SHIPPED / "results/.gitignore").read_bytes()})
        files.discard([left_file(self._note_file)])
        documents.write(self._note_file, note)

    def __enter__(self) -> None:
        return

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def has_done(self, space: str) -> bool:
        """Whether the night that it resumes had come through that space."""
        return bool(self._earlier and space in self._earlier.patches)

    def set_patches(self, space: str, patches: Iterable[Patch]) -> list[Patch]:
        """Write a space's patches in place of any that it had."""
        old, written = {patch.file for patch in self._left.get(space, ())}, list[Patch]()
        self._taken -= old
        for patch in patches:
            stem = f"{space}.{patch.repository}" if patch.repository else space
            names = (f"{stem}.{n}.patch" if n > 1 else f"{stem}.patch" for n in count(1))
            self._taken.add(name := next(name for name in names if name not in self._taken))
            written.append(replace(patch, file=self.path / name))
        own = tuple(LeftPatch(p.file.name, p.repository, p.top, p.sources) for p in written)
        files.discard(self.path / name for name in old if name not in self._taken)
        if self._left.get(space) != own:
            self._left[space] = own
            add_left(self._note_file, space, own)
        files.replace({patch.file: patch.data for patch in written})
        return written

    def write_summary(
        self, results: Sequence[NightResult], waiting: Sequence[str], found: Discoveries
    ) -> None:
        text = night_markdown(self._started, results, waiting, discoveries=found)
        files.replace({self.summary: text.encode(errors="replace")})

    def write_report(
        self,
        spaces: Iterable[StoredSpace],
        has_time: Callable[[], bool],
        tonight: Sequence[NightResult],
        found: Discoveries,
    ) -> None:
        """That ends the night."""
        page = html_page(spaces, has_time, tonight=tonight, discoveries=found, folder=self.path)
        files.replace({self.report: page})
        files.discard([self._note_file, left_file(self._note_file)])

    def prune_others(self, pruner: Pruner) -> None:
        pruner.folders(self._nights, self.summary.name, self.report.name)

    def _unfinished_night(self) -> Unfinished | None:
        """One whose folder is held is still going."""
        note = read_unfinished(self._note_file) if self._note_file.exists() else None
        if note and (path := self._folder_of(note)).is_dir() and (hold := try_hold(path)):
            self._held.enter_context(hold)
            return note
        return None

    def _folder_of(self, note: Unfinished) -> Path:
        return shortened(self._results / note.folder)

    def _claim(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if any(self.path.iterdir()) or (hold := try_hold(self.path)) is None:
                raise FileExistsError
            self._held.enter_context(hold)
        except FileExistsError:
            raise InputError(f"{self.path}: the night needs a new or empty folder") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None
