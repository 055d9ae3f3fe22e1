"""One space's turn: tune it, hold it against its history, and offer the verdict."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tuner.pool.pool import Pool
from tuner.records import socs_of
from tuner.report.night import NightResult
from tuner.run.clock import Clock
from tuner.run.nightly import lessons, patches
from tuner.run.nightly.agenda import Due, fingerprint_digest
from tuner.run.nightly.mishaps import MISHAPS, cause_of, warnings_heard
from tuner.run.nightly.output import NightFolder
from tuner.run.nightly.steps import find_step
from tuner.run.nightly.watchdog import limit_to_tune, watchdog
from tuner.run.prepare import Prepared, prepare
from tuner.run.spaces import Progress
from tuner.run.tune import tune_space
from tuner.session.settings import Settings
from tuner.source import git, journal
from tuner.store.history import Night, add_night, read_nights
from tuner.store.runs import RunFolder
from tuner.verdict import Verdict
from tuner.writeback.apply import offered


@dataclass(frozen=True)
class Turns:
    """What all the turns of a night share."""

    settings: Settings
    pool: Pool
    folder: NightFolder
    progress: Progress

    def take(self, due: Due, seconds: float) -> NightResult:
        """The caller holds the space's lock. What was done before a mishap stands."""
        space, began = due.space, time.monotonic()
        entry = NightResult(
            space.name, untuned(space.file), share=seconds, favour=due.claim.favour
        )
        with warnings_heard() as heard:
            try:
                nights = read_nights(self.settings.results, space.name)
                records = patches.records_of(space, self.settings.results)
                with watchdog(limit_to_tune(seconds)):
                    run, entry = self._tuned(entry, space.file, nights, records)
                entry = self._offered(entry, run, records, due.crowded)
                if entry.night in nights:  # the night that is resumed had done this space
                    return replace(entry, warnings=heard)
            except MISHAPS as error:
                entry = _failed(entry, cause_of(error, space.file))
                self.pool.reset()
            took = round(time.monotonic() - began, 1)
            entry = replace(entry, night=replace(entry.night, seconds=took))
            try:
                add_night(self.settings.results, space.name, entry.night)
            except MISHAPS as error:
                entry = _failed(entry, cause_of(error, space.file))
        return replace(entry, warnings=heard)

    def _tuned(
        self, entry: NightResult, file: Path, nights: Sequence[Night], records: Path
    ) -> tuple[Prepared, NightResult]:
        clock, settings = Clock(entry.share), lessons.settings_after(nights, self.settings)
        run = lessons.run_after(nights, prepare(file, settings, self.pool, records), settings)
        run = replace(run, since=self.folder.since)
        # Taken now: a source that is edited during the run has still to be tuned.
        night = replace(entry.night, fingerprint=fingerprint_digest(run.space))
        progress = partial(self.progress, entry.space, run.most_trials)
        verdict = tune_space(run, settings, self.pool, clock, progress)
        if done := next((each for each in nights if each.run == verdict.run.name), None):
            return run, replace(entry, night=done, verdict=verdict)
        night = _judged(night, run, verdict)
        step, outlier = find_step([*nights, night])
        return run, replace(
            entry, night=replace(night, step=step), verdict=verdict, outlier=outlier
        )

    @journal.lock()
    def _offered(
        self, entry: NightResult, run: Prepared, records: Path, crowded: bool
    ) -> NightResult:
        assert entry.verdict is not None
        if keys := run.space.sourceless:
            why = f"there is no source for {', '.join(keys)}"
            return replace(entry, withheld=why if entry.verdict.verdict == "improved" else None)
        proposal = offered(entry.verdict, self.settings.allow_modelled, records)
        if proposal is None or proposal.withheld:
            return replace(entry, withheld=proposal.withheld if proposal else None)
        proposal = patches.with_copies(proposal, run.space, self.settings)
        cut = [*patches.cut(proposal, run.space, crowded)]
        if not cut and entry.verdict.reused:
            cut = self.folder.earlier_patches(entry.space)
        written = self.folder.set_patches(entry.space, cut)
        if not self.settings.apply:
            return replace(entry, patches=written)
        proposal.write()
        return replace(entry, patches=written, applied=proposal.applied)


def untuned(file: Path, error: str | None = None) -> Night:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return Night(started, None, error=error, commit=git.commit(file.parent))


def _judged(night: Night, run: Prepared, verdict: Verdict) -> Night:
    origin = RunFolder(verdict.run).origin()
    changed = verdict.comparisons if verdict.verdict == "improved" else ()
    return replace(
        night,
        started=origin.started,
        verdict=verdict.verdict,
        reason=verdict.reason,
        run=verdict.run.name,
        commit=origin.commit,
        source_commits=origin.source_commits,
        evidence=verdict.evidence,
        backend=verdict.backend,
        socs=socs_of(run.space.workloads),
        exact=run.backend.exact,
        whole_space=verdict.whole_space,
        current=verdict.current,
        chosen=verdict.chosen,
        finalists=tuple(each.values for each in verdict.finalists),
        speedup=verdict.speedup,
        interval=verdict.interval,
        current_us={c.workload.label: c.current_us for c in verdict.comparisons if c.current_us},
        chosen_us={each.workload.label: each.chosen_us for each in changed},
    )


def _failed(entry: NightResult, cause: str) -> NightResult:
    """The first cause stands, as later ones may follow from it."""
    return replace(entry, night=replace(entry.night, error=entry.night.error or cause))
