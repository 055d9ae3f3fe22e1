"""`tuner nightly`: every space in one budget, held against its history, and then the report."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from tuner.errors import InputError
from tuner.measure.executor import Executor
from tuner.measure.problem import TimeBudget
from tuner.report.night import MAX_IN_FULL, NightResult
from tuner.session import history
from tuner.session.history import find_step
from tuner.session.job import as_error
from tuner.session.messages import captured_log, warnings_in
from tuner.session.night.folder import NightFolder
from tuner.session.night.offer import Offer
from tuner.session.night.patches import NightPatches
from tuner.session.night.results import NightResults
from tuner.session.night.spaces import NightSpaces
from tuner.session.night.turn import NightTask
from tuner.session.schedule import ScheduledSpace, night_order
from tuner.session.scheduler import Progress, Scheduler, SpaceResult
from tuner.session.settings import Settings
from tuner.space.index import SpaceIndex
from tuner.space.workspace import SPACES, space_files
from tuner.store.discoveries import read_discoveries
from tuner.store.history import add_night, history_file, read_nights
from tuner.store.locks import present, try_lock
from tuner.store.prune import Pruner
from tuner.store.resume import supersede, unfinished_file
from tuner.verdict import Verdict

_MAX_REPORT_SHARE = 0.15  # of the time
_PICTURE_SECONDS, _MAX_REPORT_SECONDS = 1, 60


class Nightly:
    def __init__(
        self, names: Sequence[str], settings: Settings, out: Path | None, keep: int | None
    ) -> None:
        if keep is not None and keep < 1:
            raise InputError(f"keep must be an integer of 1 or more, not {keep}")
        self._settings, self._pruner = settings, Pruner(keep, time.time()) if keep else None
        self._index, was_cut = SpaceIndex(), unfinished_file(settings.results, names).exists()
        self._spaces = NightSpaces(names or space_files(), settings, self._index, was_cut)
        self._discoveries = {} if names else read_discoveries(SPACES)
        self.count = len(self._spaces.found) + len(self._spaces.broken)
        self.folder = NightFolder(settings, names, out)
        self._order = sorted((s.scheduled for s in self._spaces.found.values()), key=night_order)
        self._order.sort(key=lambda space: not self.folder.has_done(space.name))
        self._patches = NightPatches(self.folder, self._order, settings)
        self.done: Sequence[NightResult] = ()  # once the night has ended
        self._deferred: list[tuple[ScheduledSpace, NightResult, Offer]] = []
        for space in () if settings.resume else self._order:
            supersede(settings.results / space.name, space.backend)

    def results(self, progress: Progress, started: float) -> Generator[NightResult, None, None]:
        """`settings.time` counts from `started`. They come in the order in which they end."""
        seconds, results = self._settings.time or math.inf, self._settings.results
        reserve = min((2 + len(self._order)) * _PICTURE_SECONDS, _MAX_REPORT_SECONDS)
        end, waiting = started + seconds, [*self._spaces.broken, *(s.name for s in self._order)]
        records = {name: space.records for name, space in self._spaces.found.items()}
        done = NightResults(self.folder, results, records, waiting, self._discoveries)
        with self.folder, present(results) as is_alone:
            tuning_end = end - min(reserve, _MAX_REPORT_SHARE * seconds)
            with done, closing(self._tune(progress, tuning_end, end)) as tuned:
                for result in tuned:
                    if not result.patches:  # any from before the night was resumed has lapsed
                        self.folder.set_patches(result.space, ())
                    done.revise(self._patches.take_revised(), self._patches.revised)
                    done.add(result)
                    yield result
            done.write_report(lambda: time.monotonic() + _PICTURE_SECONDS < end)
            if self._pruner and is_alone():
                done.prune(self._pruner)
        self.done = done.every

    def _tune(
        self, progress: Progress, end: float, checks_end: float
    ) -> Generator[NightResult, None, None]:
        settings, left = self._settings, list[ScheduledSpace]()
        for name, cause in self._spaces.broken.items():
            yield self._not_loaded(name, cause)
        with Executor(settings.address) as executor:
            for space in self._order:
                with self._spaces.at_once(space.name) as ready:
                    left += [] if ready else [space]
                    yield from self._concluded(ready, executor, checks_end) if ready else ()
            scheduler = Scheduler(left, self._task, settings, executor, progress, end, True)
            with closing(scheduler.results()) as results:
                for result in results:
                    yield from self._concluded(result, executor, checks_end)
            # The greater gain stands, and a space of many operators is checked once, on top.
            self._deferred.sort(
                key=lambda d: (len(d[0].op_folders), -d[1].night.speedup, d[0].name)
            )
            for each in self._deferred:
                yield self._offered(*each, executor, scheduler.actors, checks_end)

    def _task(self, space: ScheduledSpace, _: TimeBudget) -> NightTask:
        """A library's hundreds of curves would take minutes, and `tuner plot` draws any."""
        modelled_operator = space.op_folders and space.capabilities.analytic
        curve, folder = not modelled_operator or self.count <= MAX_IN_FULL, self.folder
        own = self._spaces.found[space.name]
        return NightTask(
            own, self._settings, folder.outputs, folder.counts_since, self._index, curve
        )

    def _concluded(
        self, tuned: SpaceResult, executor: Executor, end: float
    ) -> Iterator[NightResult]:
        """Nothing, if its patch has to wait for the others."""
        space, result = tuned.scheduled, self._recorded(tuned)
        if tuned.offer is None:
            yield result
        elif self._patches.can_wait(space, result, tuned.offer):
            self._deferred.append((space, result, tuned.offer))
        else:
            yield self._offered(space, result, tuned.offer, executor, 0, end)

    def _recorded(self, tuned: SpaceResult) -> NightResult:
        """With its line in the history. What was done before an error stands."""
        space, error = tuned.scheduled, str(tuned.error) if tuned.error else None
        night = history.failed_night(space.file, error, self._spaces.found[space.name].fingerprint)
        result = NightResult(space.name, night, share=tuned.share, priority=space.priority.reason)
        if tuned.skipped or not tuned.locked:
            return replace(result, skipped=tuned.skipped)
        with captured_log() as messages:
            is_new = True
            try:
                if tuned.verdict:
                    result, is_new = self._against_history(result, tuned.verdict, tuned)
            except Exception as raised:
                result = _with_error(result, raised, space.file)
            try:
                if is_new:
                    share = round(tuned.share, 1) if tuned.share < math.inf else None
                    night = replace(
                        result.night, seconds=round(tuned.seconds, 1), share_seconds=share
                    )
                    result = replace(result, night=night)
                    add_night(self._settings.results, space.name, result.night)
            except Exception as raised:
                result = _with_error(result, raised, space.file)
        warnings = warnings_in([*tuned.messages, *messages])
        return replace(result, warnings=warnings, unchanged=result.night.unchanged)

    def _against_history(
        self, result: NightResult, verdict: Verdict, tuned: SpaceResult
    ) -> tuple[NightResult, bool]:
        """Also whether the history lacks it. A night that is resumed may have done this space."""
        nights, error = read_nights(self._settings.results, result.space), result.night.error
        result, since = replace(result, verdict=verdict), self.folder.counts_since
        for night in nights:
            if night.run == verdict.run.name and (night.started >= since or not tuned.unchanged):
                return replace(result, night=replace(night, error=error or night.error)), False
        tonight = replace(history.night_of(verdict), error=error)
        if tuned.unchanged:
            return replace(result, night=history.unchanged(tonight, result.night)), True
        step, outlier = find_step([*nights, tonight])
        return replace(result, night=replace(tonight, step=step), outlier=outlier), True

    def _offered(
        self,
        space: ScheduledSpace,
        result: NightResult,
        offer: Offer,
        executor: Executor,
        workers: int,
        end: float,
    ) -> NightResult:
        try:
            return self._patches.offered(space, result, offer, executor, workers, end)
        except Exception as raised:
            return _with_error(result, raised, space.file)

    def _not_loaded(self, name: str, cause: str) -> NightResult:
        """Its name is only a guess, so it starts no history."""
        results, night = self._settings.results, history.failed_night(Path(), cause)
        with suppress(InputError, OSError):  # it has its error already
            if history_file(results, name).exists() and (lock := try_lock(results, name, False)):
                with lock:
                    add_night(results, name, night)
        return NightResult(name, night)


def _with_error(result: NightResult, raised: Exception, file: Path) -> NightResult:
    """The first cause stands, as later ones may follow from it."""
    cause = result.night.error or str(as_error(raised, file))
    return replace(result, night=replace(result.night, error=cause))
