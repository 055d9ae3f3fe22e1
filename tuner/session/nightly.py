"""`tuner nightly`: every space in one budget, held against its history, and then the report."""

import logging
import math
import time
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tuner.errors import InputError
from tuner.measure.executor import Executor
from tuner.measure.problem import TimeBudget
from tuner.report.night import NightResult
from tuner.session import history
from tuner.session.history import find_step
from tuner.session.job import SpaceJob, as_error, captured_log, warnings_in
from tuner.session.load import load_problem
from tuner.session.night_folder import NightFolder
from tuner.session.schedule import ScheduledSpace, night_order, priority_after, scheduled
from tuner.session.scheduler import Progress, Scheduler, SpaceResult
from tuner.session.settings import Settings
from tuner.session.space_test import tested_proposal
from tuner.session.tune import RunOptions
from tuner.space.fingerprint import fingerprint
from tuner.space.fit import sourceless
from tuner.space.index import SpaceIndex
from tuner.space.load import load_space
from tuner.space.space import Space
from tuner.space.workspace import space_file, space_files
from tuner.store.accepted import read_accepted
from tuner.store.history import add_night, history_file, read_nights
from tuner.store.locks import present, try_lock
from tuner.store.prune import Pruner
from tuner.store.results import StoredSpace, read_run, stored_space
from tuner.store.resume import supersede, unfinished_file
from tuner.verdict import Verdict
from tuner.writeback import patches
from tuner.writeback.apply import Proposal, propose

_MAX_REPORT_SHARE = 0.15  # of the time
_PICTURE_SECONDS = 1

_log = logging.getLogger(__name__)


class Nightly:
    def __init__(
        self, names: Sequence[str], settings: Settings, out: Path | None, keep: int | None
    ) -> None:
        if keep is not None and keep < 1:
            raise InputError(f"keep must be an integer of 1 or more, not {keep}")
        self._settings, self._pruner = settings, Pruner(keep, time.time()) if keep else None
        self._index = SpaceIndex()
        self._fingerprints: dict[Path, str] = {}  # by a space's file, as it was scheduled
        self._records: dict[Path, Path] = {}  # likewise, the folder of its accepted record
        self._last_was_cut = unfinished_file(settings.results, names).exists()
        self._spaces, self._broken = self._schedule(names or space_files())
        self._tuners = Counter(file for s in self._spaces.values() for file in s.tuned_files)
        self.folder = NightFolder(settings, names, out)
        for space in () if settings.resume else self._spaces.values():
            supersede(settings.results / space.name, space.backend)

    def results(self, progress: Progress, started: float) -> Generator[NightResult, None, None]:
        """`settings.time` counts from `started`. The summary is whole after every space."""
        seconds, results = self._settings.time or math.inf, list[NightResult]()
        end, reserve = started + seconds, (2 + len(self._spaces)) * _PICTURE_SECONDS
        spaces = sorted(self._spaces.values(), key=night_order)
        spaces.sort(key=lambda space: not self.folder.has_done(space.name))
        waiting = [*self._broken, *(space.name for space in spaces)]
        self.folder.write_summary(results, waiting)
        with self.folder, present(self._settings.results) as is_alone:
            tuning_end = end - min(reserve, _MAX_REPORT_SHARE * seconds)
            with closing(self._tune(spaces, progress, tuning_end)) as tuned:
                for result in tuned:
                    results.append(result)
                    waiting.remove(result.space)
                    if not result.patches:  # any from before the night was resumed has lapsed
                        self.folder.set_patches(result.space, ())
                    self.folder.write_summary(results, waiting)
                    yield result
            stored = [*map(self._stored, results)]
            self.folder.write_report(stored, lambda: time.monotonic() + _PICTURE_SECONDS < end)
            if self._pruner and is_alone():
                self._prune(self._pruner, stored)

    def _schedule(
        self, names: Sequence[str | Path]
    ) -> tuple[dict[str, ScheduledSpace], dict[str, str]]:
        """By name: the spaces that load, and why each of the others does not."""
        found, broken = [], []
        for name in dict.fromkeys(names):
            try:
                found.append(self._scheduled(space_file(name)))
            except Exception as error:
                broken.append((Path(name), str(as_error(error, name))))
        spaces: dict[str, ScheduledSpace] = {}
        # A copy that kept its original's name must not take its place.
        for space in sorted(found, key=lambda space: space.file.stem != space.name):
            if not (first := spaces.setdefault(space.name, space)).file.samefile(
                file := space.file
            ):
                broken.append((file, f"{file}: name: {first.file} is also named {first.name!r}"))
        causes: dict[str, str] = {}
        for file, cause in broken:
            stem = file.name.removesuffix(".toml")
            causes[str(file) if stem in spaces or stem in causes else stem] = cause
        return spaces, causes

    def _scheduled(self, file: Path) -> ScheduledSpace:
        settings = self._settings
        space = load_space(file, settings.socs, settings.op_seconds)
        nights = read_nights(settings.results, space.name)
        self._records[file] = patches.records_of(space, settings.results)
        digest = self._fingerprints[file] = history.fingerprint_digest(
            fingerprint(space, self._index)
        )
        broke_off = self._last_was_cut and history.broke_off(settings.results / space.name, nights)
        priority = priority_after(nights, digest, space.named(space.current), broke_off)
        return scheduled(space, settings, priority)

    def _tune(
        self, spaces: Sequence[ScheduledSpace], progress: Progress, end: float
    ) -> Generator[NightResult, None, None]:
        for name, cause in self._broken.items():
            yield self._not_loaded(name, cause)
        with Executor(self._settings.address) as executor:
            load = partial(self._load, executor)
            scheduler = Scheduler(spaces, load, self._settings, executor, progress, end, True)
            with closing(scheduler.results()) as results:
                yield from (self._concluded(result, end) for result in results)

    def _load(self, executor: Executor, space: ScheduledSpace, budget: TimeBudget) -> SpaceJob:
        nights = read_nights(self._settings.results, space.name)
        settings, records = (
            history.settings_after(nights, self._settings),
            self._records[space.file],
        )
        outputs = self.folder.outputs
        problem = load_problem(space.file, settings, executor, budget.end, records, outputs)
        options = RunOptions.of(problem, settings, budget)
        options = history.options_after(nights, problem, options, bool(settings.warm_start))
        return SpaceJob(problem, options, settings, self.folder.counts_since)

    def _concluded(self, tuned: SpaceResult, end: float) -> NightResult:
        """What was done before an error stands."""
        space, error = tuned.scheduled, str(tuned.error) if tuned.error else None
        night = history.failed_night(space.file, error, self._fingerprints[space.file])
        result = NightResult(space.name, night, share=tuned.share, priority=space.priority.reason)
        if not tuned.locked:
            return result
        with captured_log() as messages:
            is_new = True
            try:
                if tuned.verdict and tuned.space:
                    result, is_new = self._against_history(result, tuned.verdict)
                    result = self._proposed(result, tuned.verdict, tuned.space, space, end)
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
        return replace(result, warnings=warnings_in([*tuned.messages, *messages]))

    def _against_history(self, result: NightResult, verdict: Verdict) -> tuple[NightResult, bool]:
        """Also whether the history lacks it. A night that is resumed may have done this space."""
        nights = read_nights(self._settings.results, result.space)
        if done := next((night for night in nights if night.run == verdict.run.name), None):
            return replace(result, night=done, verdict=verdict), False
        step, outlier = find_step([*nights, tonight := history.night_of(verdict)])
        return replace(
            result, night=replace(tonight, step=step), verdict=verdict, outlier=outlier
        ), True

    def _proposed(
        self,
        result: NightResult,
        verdict: Verdict,
        space: Space,
        entry: ScheduledSpace,
        end: float,
    ) -> NightResult:
        settings = self._settings
        if keys := sourceless(space):
            why = f"there is no source for {', '.join(keys)}"
            return replace(result, withheld=why if verdict.changes_constants else None)
        records, outputs = self._records[entry.file], [settings.results, *self.folder.outputs]
        make = partial(
            propose, allow_modelled=settings.allow_modelled, records=records, index=self._index
        )
        with tested_proposal(verdict, make, outputs, end) as (verdict, proposal):
            result = replace(result, verdict=verdict)
            if proposal is None or proposal.withheld:
                return replace(result, withheld=proposal.withheld if proposal else None)
            return self._offered(result, proposal, space, entry)

    def _offered(
        self, result: NightResult, proposal: Proposal, space: Space, entry: ScheduledSpace
    ) -> NightResult:
        settings = self._settings
        proposal = patches.with_copies(
            proposal, space, settings.results if settings.apply else None
        )
        shared_file = any(self._tuners[file] > 1 for file in entry.tuned_files)
        made = [*patches.split(proposal, space, shared_file)]
        if not made and result.verdict and result.verdict.reused:
            made = self.folder.earlier_patches(result.space)
        result = replace(result, patches=self.folder.set_patches(result.space, made))
        if not settings.apply:
            return result
        proposal.write()
        return replace(result, applied=proposal.applied)

    def _not_loaded(self, name: str, cause: str) -> NightResult:
        """Its name is only a guess, so it starts no history."""
        results, night = self._settings.results, history.failed_night(Path(), cause)
        with suppress(InputError, OSError):  # it has its error already
            if history_file(results, name).exists() and (lock := try_lock(results, name, False)):
                with lock:
                    add_night(results, name, night)
        return NightResult(name, night)

    def _stored(self, result: NightResult) -> StoredSpace:
        """With tonight's run, though another job may have made a later one."""
        run = None
        try:
            run = read_run(result.verdict.run) if result.verdict else None
        except InputError as error:
            _log.warning("%s: the report leaves its run out: %s", result.space, error)
        if run:  # with the write-back's too
            run = replace(run, verdict=replace(run.verdict, warnings=tuple(result.warnings)))
        stored = stored_space(self._settings.results, result.space, run)
        if result.night in stored.nights:
            nights = stored.nights[: stored.nights.index(result.night) + 1]
        else:
            nights = [*stored.nights, result.night]
        if space := self._spaces.get(result.space):
            with suppress(InputError):  # its turn has reported that
                stored = replace(
                    stored, accepted=read_accepted(self._records[space.file], space.name)
                )
        return replace(stored, nights=nights)

    def _prune(self, pruner: Pruner, spaces: Sequence[StoredSpace]) -> None:
        """Not a space that failed tonight: its record may be unread, or its last runs wanted."""
        for space in spaces:
            if not space.error:
                pruner.runs(self._settings.results / space.name, space.accepted)
        self.folder.prune_others(pruner)


def _with_error(result: NightResult, raised: Exception, file: Path) -> NightResult:
    """The first cause stands, as later ones may follow from it."""
    cause = result.night.error or str(as_error(raised, file))
    return replace(result, night=replace(result.night, error=cause))
