"""One space's job, here or in a Ray actor. Whatever goes wrong in it is that space's alone."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, OutOfTime, Overdue, TunerError
from tuner.measure.checks import CurrentFails
from tuner.measure.executor import Executor
from tuner.measure.problem import Problem, TimeBudget
from tuner.records import Candidate
from tuner.report.pictures.curve import draw_curve
from tuner.search.run import Progress
from tuner.session.left_out import leave_out
from tuner.session.messages import Message, captured_log, warnings_in
from tuner.session.names import find_names, with_names
from tuner.session.night.offer import Offer
from tuner.session.repair import find_repair
from tuner.session.resume import open_run, resumed
from tuner.session.retime import leaving_time, still_holds
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions, tune_space
from tuner.space.index import SpaceIndex
from tuner.store.pairs import carried_pairs
from tuner.store.runs import RunFolder
from tuner.verdict import Verdict

# A run keeps to its time by itself. Ray's start and the copy of a tree cannot be cut short.
_GRACE_SHARE, _MIN_GRACE_SECONDS = 0.05, 20
_ALARM_AGAIN_SECONDS = 10  # in case a library swallows it
_MAX_TRANSIT_SECONDS = 10  # more is a clock that is wrong, or a task that runs again

_log = logging.getLogger(__name__)


SPACE_ERRORS = (Exception, Overdue)


@dataclass(frozen=True)
class SpaceJob:
    problem: Problem
    options: RunOptions
    settings: Settings
    counts_since: str | None = None  # in a night: no finished run from before it is resumed
    curve: bool = True
    messages: Sequence[Message] = ()  # those that were logged while it was loaded
    index: SpaceIndex | None = None  # the command's, as a new one reads every space

    @property
    def writes(self) -> bool:
        """Whether its verdict goes on to a source, or to a night's patch."""
        return self.settings.apply or self.counts_since is not None


class JobOutcome(NamedTuple):
    verdict: Verdict | None = None
    error: TunerError | None = None
    messages: tuple[Message, ...] = ()  # those that were logged meanwhile
    ended: float = 0  # on the monotonic clock
    # Only of a night:
    offer: Offer | None = None
    unchanged: bool = False  # whether the verdict is an earlier night's
    skipped: str | None = None


class Turn(NamedTuple):
    """What the scheduler gives a task."""

    time: TimeBudget
    end: float  # the command's, on the monotonic clock
    curve: bool
    progress: Callable[[int | None, int, Candidate], None]  # the most trials come first


Task = Callable[[Turn, Executor], JobOutcome]
"""It loads its space itself, so it can run on any node that shares the files."""


def run_job(job: SpaceJob, executor: Executor, progress: Progress) -> JobOutcome:
    verdict = error = None
    with captured_log() as messages:
        try:
            with watchdog(job.options.time):
                verdict = _run(job, executor, progress, messages)
            if job.curve:
                _draw(verdict)
        except SPACE_ERRORS as raised:
            error = as_error(raised, job.problem.space.file)
            if not isinstance(raised, TunerError):
                executor.stop_ray()  # the run broke off, and its work may still be under way
    return JobOutcome(verdict, error, tuple(messages), time.monotonic())


def no_progress(*_: object) -> None:
    """An actor has no bar."""


def run_job_in_actor(job: SpaceJob) -> JobOutcome:
    logging.getLogger("tuner").setLevel(logging.INFO)
    return run_job(job, Executor(), no_progress)


def run_task_in_actor(task: Task, turn: Turn, sent: float) -> JobOutcome:
    """`sent` is the wall clock at the turn's start. Nodes do not share the monotonic one."""
    logging.getLogger("tuner").setLevel(logging.INFO)
    start = time.monotonic() - min(max(time.time() - sent, 0), _MAX_TRANSIT_SECONDS)
    shift = start - turn.time.start
    here = turn._replace(time=replace(turn.time, start=start), end=turn.end + shift)
    outcome = task(here, Executor())
    return outcome._replace(ended=outcome.ended - shift)


def as_error(raised: BaseException, file: str | Path) -> TunerError:
    """One of the two public kinds, with a message that names the space's file or another."""
    if isinstance(raised, TunerError):
        text = (
            f"{file}: {raised} while its op was planning"
            if isinstance(raised, OutOfTime)
            else str(raised)
        )
    elif isinstance(raised, OSError):
        text = f"{raised.filename or file}: {raised.strerror or raised}"
    else:
        text = f"{file}: {raised}" if isinstance(raised, Overdue) else f"{file}: {raised!r}"
    error = InputError(text) if isinstance(raised, InputError) else TunerError(text)
    error.__cause__ = None if isinstance(raised, TunerError) else raised
    return error


@contextmanager
def watchdog(budget: TimeBudget) -> Iterator[None]:
    """Break out of work that is well past its time. Only the main thread can be interrupted."""
    if budget.seconds == math.inf or threading.current_thread() is not threading.main_thread():
        yield
        return
    limit = budget.seconds + max(_MIN_GRACE_SECONDS, _GRACE_SHARE * budget.seconds)

    def interrupt(*_: object) -> None:
        raise Overdue(
            f"it was stopped after {limit:.0f} s, as it was far over its share of the time"
        )

    handler = signal.signal(signal.SIGALRM, interrupt)
    left = max(budget.start + limit - time.monotonic(), 1)
    timer = signal.setitimer(signal.ITIMER_REAL, left, _ALARM_AGAIN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, *timer)  # a script's own


def _run(
    job: SpaceJob, executor: Executor, progress: Progress, logged: Sequence[Message]
) -> Verdict:
    """`logged` grows as the job goes."""
    for warning in job.problem.space.warnings:
        _log.warning("%s", warning)
    if job.problem.space.awaits_names and job.problem.backend.capabilities.builds:
        names = find_names(job.problem, job.options, executor, job.settings.allow_failing_current)
        job = replace(job, problem=with_names(job.problem, names, job.settings.results))
    while True:
        try:
            return _tune_until_it_holds(job, executor, progress, logged)
        except CurrentFails as error:
            if not (unrun := leave_out(job.problem.space, error.failure)):
                raise
            job = replace(job, problem=job.problem.without(unrun))


def _tune_until_it_holds(
    job: SpaceJob, executor: Executor, progress: Progress, logged: Sequence[Message]
) -> Verdict:
    """If a verdict does not hold, a run with new times follows."""
    settings, options = replace(job.settings, resume=False), replace(job.options, carry=False)
    for attempt in (job, replace(job, settings=settings, options=options)):
        verdict = _tune(attempt, executor, progress, logged)
        if not job.writes or still_holds(verdict, job.problem, job.options, executor):
            return verdict
    raise TunerError(f"{job.problem.space.file}: twice, a verdict did not hold when timed again")


def _tune(
    job: SpaceJob, executor: Executor, progress: Progress, logged: Sequence[Message]
) -> Verdict:
    problem = job.problem
    with (
        open_run(problem, job.settings, executor, job.counts_since, job.index) as (folder, state),
        _keeping_warnings(folder, state.verdict, [*job.messages, *logged]),
    ):
        if state.verdict:
            return state.verdict
        options, repair = job.options, None
        if job.settings.allow_failing_current and (
            repair := find_repair(
                problem, executor, folder, options.workers, options.time, options.search
            )
        ):
            problem, options = repair.problem, replace(options, carry=False)
        earlier, search = resumed(problem, options.search, state.lines)
        options = replace(options, search=search)
        # A run that took another's samples over has its pairs already.
        if options.carry and not any(line.copied_from for line in state.lines):
            carried = carried_pairs(folder, problem.space.keys)
            options = replace(options, confirm=replace(options.confirm, carried=carried))
        if job.writes:
            reuses = bool(state.lines or options.confirm.carried)
            options = leaving_time(options, problem, reuses)
        return tune_space(problem, options, executor, folder, earlier, progress, repair)


@contextmanager
def _keeping_warnings(
    folder: RunFolder, stored: Verdict | None, before: Sequence[Message]
) -> Iterator[None]:
    """Give the run's folder its warnings, and repeat those from before it was resumed."""

    def keep(*messages: Message) -> None:
        if not stored:
            folder.add_warnings(warnings_in(messages))

    said, earlier = warnings_in(before), stored.warnings if stored else folder.warnings_so_far()
    keep(*before)
    with captured_log(keep):
        for warning in earlier:
            if warning not in said:
                _log.warning("%s", warning)
        yield


def _draw(verdict: Verdict) -> None:
    """The verdict is stored by now, and a picture is never worth losing it."""
    try:
        draw_curve(verdict)
    except Exception as error:
        _log.warning("the curve was not drawn: %s", as_error(error, verdict.curve))
