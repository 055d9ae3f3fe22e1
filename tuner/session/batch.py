"""`tuner tune`: check every space, tune each, and apply its verdict if asked."""

import logging
import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tuner.errors import InputError, TunerError
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem, TimeBudget
from tuner.session.job import SpaceJob, as_error
from tuner.session.load import load_problem
from tuner.session.messages import Message, captured_log, warnings_in
from tuner.session.schedule import ScheduledSpace, scheduled
from tuner.session.scheduler import Progress, Scheduler, SpaceResult
from tuner.session.settings import Settings
from tuner.session.space_test import tested_proposal
from tuner.session.tune import RunOptions
from tuner.source import journal, languages
from tuner.space.dictionary import SpaceSource, SpaceText, file_of, source_named
from tuner.space.fit import sourceless
from tuner.space.index import SpaceIndex
from tuner.space.load import load_space, loadable_files
from tuner.space.space import Space
from tuner.store.locks import DeviceBusy
from tuner.store.resume import supersede
from tuner.verdict import Verdict
from tuner.verdict.writeback import Applied
from tuner.writeback.apply import propose

_FRESH_SECONDS = 1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TuneResult:
    """A verdict, an error, or both where a verdict could not be applied."""

    space: str
    verdict: Verdict | None = None
    applied: Applied | None = None
    error: TunerError | None = None
    writable: bool = True  # whether every constant has a source
    in_cpp: bool = False  # whether any has its own file in C++
    withheld: str | None = None  # why a verdict that was to be applied is not
    warnings: Sequence[str] = ()


def tune_spaces(
    names: Sequence[str | SpaceSource],
    settings: Settings,
    progress: Progress,
    started: float,
    begun: Callable[[], None] = lambda: None,
) -> Generator[TuneResult, None, None]:
    """If any space is bad input, none is tuned. `settings.time` counts from `started`.

    `begun` is called once there is something to resume.
    """
    journal.recover()
    end, index = started + (settings.time or math.inf), SpaceIndex()
    with Executor(settings.address) as executor:
        loader = _Loader(settings, executor)
        spaces, errors = loader.check(names or loadable_files(), end)
        yield from errors
        if any(isinstance(result.error, InputError) for result in errors):
            return
        for space in () if settings.resume else spaces:
            supersede(settings.results / space.name, space.backend)
        begun()
        scheduler = Scheduler(
            spaces, loader.load, settings, executor, progress, end, exclusive=False
        )
        with closing(scheduler.results()) as results:
            yield from (_with_warnings(result, settings, index, end) for result in results)


class _Loader:
    def __init__(self, settings: Settings, executor: Executor) -> None:
        self._settings, self._executor = settings, executor
        # The last one checked, and when. If its turn follows at once, it is not loaded again.
        self._checked: tuple[Problem, float] | None = None
        self._logged: list[Message] = []  # while that one was checked
        self._sources: dict[str, SpaceSource] = {}  # by name

    def check(
        self, names: Sequence[str | SpaceSource], end: float
    ) -> tuple[list[ScheduledSpace], list[TuneResult]]:
        spaces: dict[str, ScheduledSpace] = {}
        errors = []
        for given in names:
            name = given.file if isinstance(given, SpaceText) else given
            try:
                source = source_named(given)
                with captured_log() as self._logged:
                    space = scheduled(self._check(source, end), self._settings)
                first = spaces.setdefault(space.name, space)
                if not _is_same(self._sources.setdefault(space.name, source), source):
                    cause = f"{first.file} is also named {first.name!r}"
                    raise InputError(f"{file_of(source)}: name: {cause}")
            except Exception as error:
                stem = Path(name).name.removesuffix(".toml")
                failed = TuneResult(stem, error=as_error(error, name))
                errors.append(replace(failed, warnings=warnings_in(self._logged)))
        return list(spaces.values()), errors

    def load(self, space: ScheduledSpace, budget: TimeBudget) -> SpaceJob:
        settings, (problem, checked_at) = self._settings, self._checked or (None, -math.inf)
        self._checked, fresh = None, budget.start - checked_at < _FRESH_SECONDS
        if not (problem and fresh and problem.space.name == space.name):
            problem = load_problem(self._sources[space.name], settings, self._executor, budget.end)
            self._logged = []
        options = RunOptions.of(problem, settings, budget)
        return SpaceJob(problem, options, settings, messages=self._logged)

    def _check(self, source: SpaceSource, end: float) -> Space:
        self._checked = None
        try:
            problem = load_problem(source, self._settings, self._executor, end)
        except DeviceBusy:  # the scheduler will wait for it
            return load_space(source, self._settings.socs, self._settings.op_seconds)
        self._checked = problem, time.monotonic()
        return problem.space


def _is_same(one: SpaceSource, other: SpaceSource) -> bool:
    both_files = isinstance(one, Path) and isinstance(other, Path)
    return file_of(one).samefile(file_of(other)) if both_files else one == other


def _with_warnings(
    result: SpaceResult, settings: Settings, index: SpaceIndex, end: float
) -> TuneResult:
    with captured_log() as messages:
        done = _concluded(result, settings, index, end)
    warnings = tuple(warnings_in([*result.messages, *messages]))
    verdict = done.verdict and replace(done.verdict, warnings=warnings)
    return replace(done, verdict=verdict, warnings=warnings)


def _concluded(
    result: SpaceResult, settings: Settings, index: SpaceIndex, end: float
) -> TuneResult:
    name, verdict = result.scheduled.name, result.verdict
    if verdict is None or result.space is None or result.error:
        return TuneResult(name, verdict, error=result.error)
    if not settings.apply:
        sites = [constant.site for constant in result.space.constants]
        in_cpp = any(site and languages.is_cpp(site.file) for site in sites)
        return TuneResult(name, verdict, writable=not sourceless(result.space), in_cpp=in_cpp)
    try:
        return _applied(verdict, settings, index, end)
    except Exception as error:
        return TuneResult(name, verdict, error=as_error(error, result.scheduled.file))


def _applied(verdict: Verdict, settings: Settings, index: SpaceIndex, end: float) -> TuneResult:
    make = partial(
        propose, allow_modelled=settings.allow_modelled, records=settings.results, index=index
    )
    with tested_proposal(verdict, make, [settings.results], end) as (verdict, proposal):
        if proposal is None:
            return TuneResult(verdict.space, verdict)
        if proposal.withheld:
            _log.warning("%s: %s", verdict.space, proposal.withheld)
            return TuneResult(verdict.space, verdict, withheld=proposal.withheld)
        proposal.write()
    return TuneResult(verdict.space, verdict, proposal.applied)
