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
from tuner.report.night import NightResult
from tuner.run.nightly.agenda import Broken, Due, agenda
from tuner.run.nightly.mishaps import cause_of
from tuner.run.nightly.output import NightFolder
from tuner.run.nightly.patches import records_of
from tuner.run.nightly.shares import share
from tuner.run.nightly.turn import Turns, untuned
from tuner.run.spaces import Progress
from tuner.session.settings import Settings
from tuner.store.accepted import read_accepted
from tuner.store.history import add_night, history_file
from tuner.store.locks import present, try_lock
from tuner.store.prune import Pruner
from tuner.store.stored import StoredSpace, read_run, stored_space
from tuner.store.superseded import supersede

_POLL_SECONDS = 0.2
_MAX_FOR_REPORT = 0.15  # of the time
_PICTURE_SECONDS = 1

_log = logging.getLogger(__name__)


class Job:
    def __init__(
        self, names: Sequence[str], settings: Settings, out: Path | None, keep: int | None
    ) -> None:
        if keep is not None and keep < 1:
            raise InputError(f"keep must be an integer of 1 or more, not {keep}")
        self._settings, self._pruner = settings, Pruner(keep, time.time()) if keep else None
        self._due, self._broken = agenda(names, settings)
        self._spaces = {each.space.name: each.space for each in self._due}
        self.folder = NightFolder(settings, names, out)
        self._due.sort(key=lambda each: not self.folder.has_done(each.space.name))
        for space in () if settings.resume else self._spaces.values():
            supersede(settings.results / space.name, settings.backend_or(space.backend))

    def entries(self, progress: Progress, started: float) -> Generator[NightResult, None, None]:
        """`settings.time` counts from `started`. The summary is whole after every space."""
        seconds, entries = self._settings.time or math.inf, list[NightResult]()
        end = started + seconds
        reserve = (2 + len(self._due)) * _PICTURE_SECONDS
        self._summarise(entries)
        with self.folder, present(self._settings.results) as is_alone:
            with Pool(self._settings.address) as pool:
                turns = Turns(self._settings, pool, self.folder, progress)
                for entry in self._serve(turns, end - min(reserve, _MAX_FOR_REPORT * seconds)):
                    entries.append(entry)
                    if not entry.patches:  # any from before the night was resumed has lapsed
                        self.folder.set_patches(entry.space, ())
                    self._summarise(entries)
                    yield entry
            shown = [*map(self._shown, entries)]
            self.folder.write_report(shown, lambda: time.monotonic() + _PICTURE_SECONDS < end)
            if self._pruner and is_alone():
                self._prune(self._pruner, shown)

    def _serve(self, turns: Turns, end: float) -> Iterator[NightResult]:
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

    def _next_free(self, turns: Turns, end: float) -> NightResult | None:
        for due in self._due:
            try:
                lock = try_lock(self._settings.results, due.space.name, due.measuring)
            except OSError as error:
                return self._passed_over(due, cause_of(error, due.space.file))
            if lock is not None:
                self._due.remove(due)
                others = [each.claim for each in self._due]
                with lock:
                    return turns.take(due, share(end - time.monotonic(), due.claim, others))
        return None

    def _passed_over(self, due: Due, cause: str) -> NightResult:
        self._due.remove(due)
        return NightResult(due.space.name, untuned(due.space.file, cause))

    def _not_loaded(self, broken: Broken) -> NightResult:
        """Its name is only a guess, so it starts no history."""
        results, entry = (
            self._settings.results,
            NightResult(broken.name, untuned(Path(), broken.cause)),
        )
        with suppress(InputError, OSError):  # it has its error already
            known = history_file(results, broken.name).exists()
            if known and (lock := try_lock(results, broken.name, False)):
                with lock:
                    add_night(results, broken.name, entry.night)
        return entry

    def _shown(self, entry: NightResult) -> StoredSpace:
        """Tonight's run, though another job may have made a later one."""
        results, run = self._settings.results, None
        try:
            run = read_run(entry.verdict.run) if entry.verdict else None
        except InputError as error:
            _log.warning("%s: the report leaves its run out: %s", entry.space, error)
        shown = stored_space(results, entry.space, run)
        if entry.night in shown.nights:
            nights = shown.nights[: shown.nights.index(entry.night) + 1]
        else:
            nights = [*shown.nights, entry.night]
        if space := self._spaces.get(entry.space):
            with suppress(InputError):  # its turn has reported that
                shown = replace(
                    shown, accepted=read_accepted(records_of(space, results), space.name)
                )
        return replace(shown, nights=nights)

    def _prune(self, pruner: Pruner, shown: Sequence[StoredSpace]) -> None:
        """Not a space that failed tonight: its record may be unread, or its last runs wanted."""
        for each in shown:
            if not each.error:
                pruner.runs(self._settings.results / each.name, each.accepted)
        self.folder.prune_others(pruner)

    def _summarise(self, entries: Sequence[NightResult]) -> None:
        waiting = [*(each.name for each in self._broken), *(e.space.name for e in self._due)]
        self.folder.write_summary(entries, waiting)
