"""A space's turn in a night, here or in a Ray actor: load it, tune it, and make its offer."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tuner.errors import NoModelledTime, OtherChips
from tuner.measure.executor import Executor
from tuner.session import history
from tuner.session.job import SPACE_ERRORS, JobOutcome, SpaceJob, Turn, as_error, run_job, watchdog
from tuner.session.load import load_problem
from tuner.session.locking import lock_own_devices
from tuner.session.messages import Message, captured_log, warnings_in
from tuner.session.night import reuse
from tuner.session.night.budget import within_default_budget
from tuner.session.night.offer import Offer, make_offer, stored
from tuner.session.night.spaces import NightSpace
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions
from tuner.space.fit import sourceless
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.basis import Basis, read_basis, write_basis
from tuner.store.history import read_nights
from tuner.store.locks import Busy
from tuner.store.runs import RunFolder
from tuner.timings.calibrating.refining import refine
from tuner.verdict import Verdict
from tuner.writeback.apply import with_diff

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NightTask:
    space: NightSpace
    settings: Settings
    outputs: Sequence[Path]
    counts_since: str
    index: SpaceIndex
    curve: bool

    def __call__(self, turn: Turn, executor: Executor) -> JobOutcome:
        """Raises `Busy` if another command has its devices. What precedes an error stands."""
        work = _Work(self, turn, executor)
        with captured_log() as work.messages:
            try:
                work.run()
            except Busy:
                raise
            except SPACE_ERRORS as raised:
                if isinstance(raised, NoModelledTime) and self.space.device_only:
                    return JobOutcome(ended=time.monotonic(), skipped=self.space.device_only)
                if isinstance(raised, OtherChips) and self.space.is_discovered:
                    return JobOutcome(ended=time.monotonic(), skipped=str(raised))
                error = as_error(raised, self.space.scheduled.file)
                work.outcome = work.outcome._replace(error=error)
            work.remember()
        return work.outcome._replace(messages=tuple(work.messages), ended=time.monotonic())


class _Work:
    def __init__(self, task: NightTask, turn: Turn, executor: Executor) -> None:
        self._task, self._turn, self._executor = task, turn, executor
        self._entry, self._settings = task.space.scheduled, task.settings
        self._named: reuse.Digests = {}
        self._conditions = ""
        self._read: dict[Path, bytes] = {}
        self._basis: Basis | None = None  # if its verdict is reused
        self._offer_warnings: list[str] | None = None  # None if the offer cannot be stored
        self.messages: list[Message] = []
        self.outcome = JobOutcome()

    def run(self) -> None:
        space = None if self._reuses() else self._tune()
        if (verdict := self.outcome.verdict) is None or self.outcome.error:
            return
        if space and (keys := sourceless(space)):
            why = f"there is no source for {', '.join(keys)}"
            offer = Offer(withheld=why if verdict.changes_constants else None)
            self.outcome = self.outcome._replace(offer=offer)
        elif self.outcome.offer is None:
            self._offer(verdict)

    def remember(self) -> None:
        settings, name, verdict = self._settings, self._entry.name, self.outcome.verdict
        if not self._named or (self._basis and self._offer_warnings is None):
            return
        basis = self._basis or reuse.basis_of(self._named, self._read)
        if verdict and not self._basis and self._entry.capabilities.analytic and self._read:
            records = self._task.space.records
            reusable = reuse.reusable(self._entry, verdict, self._conditions, settings, records)
            basis = replace(basis, reusable=reusable)
        if basis.reusable and (offer := self.outcome.offer) and self._offer_warnings is not None:
            conditions = reuse.offer_conditions(name, settings)
            left = stored(Offer() if offer.applied else offer, conditions, self._offer_warnings)
            basis = replace(basis, reusable=replace(basis.reusable, offer=left))
        write_basis(settings.results, name, basis)

    def _reuses(self) -> bool:
        entry, settings = self._entry, self._settings
        if not entry.op_folders:
            return False
        inputs, basis = reuse.Inputs(settings), read_basis(settings.results, entry.name)
        self._named, self._conditions = inputs.named_by(entry), reuse.conditions_of(settings)
        if not (entry.capabilities.analytic and basis and inputs.match(entry, basis)):
            return False
        found = reuse.reused(entry, basis, self._conditions, settings, self._task.space.records)
        if found:
            self._basis = basis
            self.outcome = JobOutcome(found.verdict, offer=found.offer, unchanged=True)
            for warning in found.warnings:
                _log.warning("%s", warning)
        return bool(found)

    def _tune(self) -> Space:
        task, entry, budget = self._task, self._entry, self._turn.time
        nights = read_nights(self._settings.results, entry.name)
        settings = history.settings_after(nights, self._settings)
        with watchdog(budget):
            problem = load_problem(
                entry.file, settings, self._executor, budget.end, task.space.records, task.outputs
            )
        options = RunOptions.of(problem, settings, budget)
        if entry.op_folders and entry.capabilities.analytic and not settings.has_budget:
            options = within_default_budget(problem, options, settings)
        options = history.options_after(nights, problem, options, bool(settings.warm_start))
        curve, said = task.curve and self._turn.curve, [*self.messages]
        job = SpaceJob(problem, options, settings, task.counts_since, curve, said, task.index)
        with ExitStack() if entry.capabilities.offline else lock_own_devices(problem.backend):
            progress = partial(self._turn.progress, options.search.max_trials)
            self.outcome = run_job(job, self._executor, progress)
        if self.outcome.verdict:
            run = self.outcome.verdict.run
            refine(problem.without(RunFolder(run).info().subject.left_out), run, settings.results)
        self._read = self._files_of(problem.space)
        return problem.space

    def _offer(self, verdict: Verdict) -> None:
        task, settings = self._task, self._settings
        with captured_log() as messages:
            verdict, offer, space = make_offer(
                verdict, settings, task.space.records, task.outputs, task.index, self._turn.end
            )
        if space and self._basis:
            verdict = _with_new_diff(verdict, space, settings)
        self.outcome = self.outcome._replace(verdict=verdict, offer=offer, error=offer.error)
        # The space's own test reads files that we do not know.
        if space and not (offer.error or (space.command and space.command.test)):
            self._offer_warnings = warnings_in(messages)

    def _files_of(self, space: Space) -> dict[Path, bytes]:
        """The tests matter only to a verdict that changes something."""
        if not (space.op and self._named):
            return {}
        tested = self.outcome.verdict and self.outcome.verdict.changes_constants
        suites = space.op.tiling_tests(()) if tested else ()
        tests = {file: data for suite in suites for file, data in suite.files.items()}
        return {**tests, **space.op.files_read}


def _with_new_diff(verdict: Verdict, space: Space, settings: Settings) -> Verdict:
    """`--allow-modelled` may have come or gone since the run, and reports read the stored diff."""
    new = with_diff(verdict, space, settings.allow_modelled) if not settings.apply else verdict
    if new.diff != verdict.diff:
        RunFolder(new.run).amend(diff=new.diff, left_behind=new.left_behind)
    return new
