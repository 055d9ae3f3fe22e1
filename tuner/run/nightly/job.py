"""A night: every space in turn, inside one budget, and then the report."""

import logging
import math
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tuner.errors import InputError
from tuner.pool.pool import Pool
from tuner.report.entry import Entry
from tuner.run.nightly.agenda import Broken, Due, agenda
from tuner.run.nightly.mishaps import cause_of
from tuner.run.nightly.output import NightFolder
from tuner.run.nightly.patches import records_of
from tuner.run.nightly.shares import share
from tuner.run.nightly.turn import Turns, untuned
from tuner.run.settings import Settings
from tuner.run.spaces import Progress
from tuner.store.accepted import read_accepted
from tuner.store.history import add_night, history_file
from tuner.store.locks import try_lock
from tuner.store.stored import StoredRun, StoredSpace, read_run, stored_space

_POLL_SECONDS = 0.2
_MOST_FOR_REPORT = 0.15  # of the time
_PICTURE_SECONDS = 1

_log = logging.getLogger(__name__)


class Job:
    def __init__(
        self, names: Sequence[str], settings: Settings, out: Path | None, keep: int | None
    ) -> None:
        if keep is not None and keep < 1:
            raise InputError(f"keep must be an integer of 1 or more, not {keep}")
        self._settings, self._keep = settings, keep
        self._due, self._broken = agenda(names, settings)
        self._shown: list[StoredSpace] = []
        self.folder = NightFolder(settings.results, out)

    def entries(self, progress: Progress, started: float) -> Generator[Entry, None, None]:
        """`settings.time` counts from `started`. The summary is whole after every space."""
        seconds, entries = self._settings.time or math.inf, list[Entry]()
        end = started + seconds
        reserve = (2 + len(self._due)) * _PICTURE_SECONDS
        self._summarise(entries)
        with Pool(self._settings.address) as pool:
            turns = Turns(self._settings, self._keep, pool, self.folder, progress)
            for entry in self._serve(turns, end - min(reserve, _MOST_FOR_REPORT * seconds)):
                entries.append(entry)
                self._summarise(entries)
                yield entry
        self.folder.write_report(self._shown, lambda: time.monotonic() + _PICTURE_SECONDS < end)
        if self._keep is not None:
            self.folder.prune_others(self._keep)

    def _serve(self, turns: Turns, end: float) -> Iterator[Entry]:
        """A space that another job holds is passed over, and waited for when no other is left."""
        while self._broken:
            yield self._not_loaded(self._broken.pop(0))
        told = False
        while self._due:
            if entry := self._next_free(turns, end):
                yield entry
            elif time.monotonic() < end:
                if not told:
                    _log.warning("%s: waiting for another job", self._settings.results)
                told = True
                time.sleep(_POLL_SECONDS)
            else:
                cause = "another job held it, or this machine, until the time ran out"
                yield self._passed_over(self._due[0], f"{self._due[0].space.file}: {cause}")

    def _next_free(self, turns: Turns, end: float) -> Entry | None:
        for due in self._due:
            try:
                lock = try_lock(self._settings.results, due.space.name, due.measuring)
            except OSError as error:
                return self._passed_over(due, cause_of(error, due.space.file))
            if lock is not None:
                self._due.remove(due)
                others = [each.claim for each in self._due]
                with lock:
                    entry = turns.take(due, share(end - time.monotonic(), due.claim, others))
                    return self._show(entry, records_of(due.space, self._settings))
        return None

    def _passed_over(self, due: Due, cause: str) -> Entry:
        self._due.remove(due)
        entry = Entry(due.space.name, untuned(due.space.file, cause))
        return self._show(entry, self._settings.results)

    def _not_loaded(self, broken: Broken) -> Entry:
        """Its name is only a guess, so it starts no history."""
        results, entry = self._settings.results, Entry(broken.name, untuned(Path(), broken.cause))
        with suppress(InputError, OSError):  # it has its error already
            known = history_file(results, broken.name).exists()
            if known and (lock := try_lock(results, broken.name, False)):
                with lock:
                    add_night(results, broken.name, entry.night)
        return self._show(entry, results)

    def _show(self, entry: Entry, records: Path) -> Entry:
        """The report's part is read now: once the lock is gone, another job may prune the run."""
        shown = stored_space(self._settings.results, entry.space, _whole_run(entry))
        if entry.night not in shown.nights[-1:]:
            shown = replace(shown, nights=[*shown.nights, entry.night])
        with suppress(InputError):
            shown = replace(shown, accepted=read_accepted(records, entry.space))
        self._shown.append(shown)
        return entry

    def _summarise(self, entries: Sequence[Entry]) -> None:
        waiting = [*(each.name for each in self._broken), *(e.space.name for e in self._due)]
        self.folder.write_summary(entries, waiting)


def _whole_run(entry: Entry) -> StoredRun | None:
    try:
        run = read_run(entry.verdict.run) if entry.verdict else None
        _ = run and (run.trials, run.devices)
    except InputError as error:
        _log.warning("%s: the report leaves its run out: %s", entry.space, error)
        return None
    return run
