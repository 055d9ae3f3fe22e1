"""A night's results so far, and the summary, the report and the pruning that follow from them."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tuner.errors import InputError
from tuner.report.night import MAX_IN_FULL, NightResult
from tuner.session.night.folder import NightFolder
from tuner.store.accepted import Accepted, read_accepted
from tuner.store.discoveries import Discovery
from tuner.store.patches import write_note
from tuner.store.prune import Pruner
from tuner.store.results import StoredSpace, read_run, stored_space

_PAUSE_FACTOR = 50  # times what the summary took to write, as it grows with the night

_log = logging.getLogger(__name__)


class NightResults:
    """Once its block is left, for whatever reason, the summary has them all."""

    def __init__(
        self,
        folder: NightFolder,
        results: Path,
        records: Mapping[str, Path],
        waiting: Sequence[str],
        discoveries: Mapping[str, Discovery],
    ) -> None:
        self._folder, self._results, self._records = folder, results, records
        self._waiting, self._discoveries = dict.fromkeys(waiting), discoveries
        self._done: dict[str, NightResult] = {}
        self._prunable: dict[str, Accepted | None] = {}
        self._write_summary()

    def __enter__(self) -> None:
        return

    def __exit__(self, *_: object) -> None:
        if self._is_behind:
            self._write_summary()

    @property
    def every(self) -> list[NightResult]:
        return [*self._done.values()]

    def add(self, result: NightResult) -> None:
        if verdict := result.verdict:  # hundreds of spaces' plans would fill the memory
            comparisons = tuple(replace(each, plan=None) for each in verdict.comparisons)
            result = replace(result, verdict=replace(verdict, comparisons=comparisons))
        self._keep(result)
        del self._waiting[result.space]
        if len(self._done) <= MAX_IN_FULL or time.monotonic() > self._next_summary:
            self._write_summary()

    def revise(self, names: Iterable[str], revised: Callable[[NightResult], NightResult]) -> None:
        for name in names:
            self._keep(revised(self._done[name]))

    def write_report(self, has_time: Callable[[], bool]) -> None:
        self._folder.write_report(self._stored_spaces(), has_time, self.every, self._discoveries)

    def prune(self, pruner: Pruner) -> None:
        """Not a space that failed tonight: its record may be unread, or its last runs wanted."""
        for name, accepted in self._prunable.items():
            tonights = filter(None, [self._done[name].night.run])
            pruner.runs(self._results / name, accepted, [*tonights])
        self._folder.prune_others(pruner)

    def _keep(self, result: NightResult) -> None:
        self._done[result.space], self._is_behind = result, True
        if result.verdict:
            write_note(result.verdict.run, result.patch_note)

    def _write_summary(self) -> None:
        started = time.monotonic()
        self._folder.write_summary(self.every, [*self._waiting], self._discoveries)
        self._is_behind, now = False, time.monotonic()
        self._next_summary = now + _PAUSE_FACTOR * (now - started)

    def _stored_spaces(self) -> Iterator[StoredSpace]:
        for result in self._done.values():
            if not (stored := self._stored(result)).error:
                accepted = stored.accepted and replace(stored.accepted, fingerprint=None)
                self._prunable[stored.name] = accepted
            yield stored

    def _stored(self, result: NightResult) -> StoredSpace:
        """With tonight's run, though another job may have made a later one."""
        run = None
        try:
            run = read_run(result.verdict.run) if result.verdict else None
        except InputError as error:
            _log.warning("%s: the report leaves its run out: %s", result.space, error)
        if run:  # with the write-back's too
            run = replace(run, verdict=replace(run.verdict, warnings=tuple(result.warnings)))
        stored = stored_space(self._results, result.space, run)
        # An error in its patch came after its line was written.
        same = [
            replace(night, error=result.night.error) == result.night for night in stored.nights
        ]
        earlier = stored.nights[: same.index(True)] if True in same else stored.nights
        if records := self._records.get(result.space):
            with suppress(InputError):  # its turn has reported that
                stored = replace(stored, accepted=read_accepted(records, result.space))
        return replace(stored, nights=[*earlier, result.night])
