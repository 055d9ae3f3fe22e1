"""The one loop over spaces, for `tune` and `nightly`: lock each, load it, and run its job.

A space that uses devices runs alone. Offline ones go to Ray actors whole, where that saves time.
"""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import dropwhile, takewhile
from typing import NamedTuple

from tuner.errors import TunerError
from tuner.measure.executor import Executor, usable_cores
from tuner.measure.problem import TimeBudget
from tuner.records import Candidate
from tuner.session.job import (
    SPACE_ERRORS,
    JobOutcome,
    Message,
    SpaceJob,
    as_error,
    captured_log,
    run_job,
    run_job_in_actor,
    watchdog,
)
from tuner.session.locking import lock_own_devices, lock_space
from tuner.session.schedule import ScheduledSpace, share
from tuner.session.settings import Settings
from tuner.space.space import Space
from tuner.store.locks import Busy, DeviceBusy, is_device_locked
from tuner.verdict import Verdict

Progress = Callable[[str, int | None, int, Candidate], None]
"""Takes a space's name, the most trials that it can have if known, those done, and the best."""
Load = Callable[[ScheduledSpace, TimeBudget], SpaceJob]

_POLL_SECONDS = 0.2
_RAY_SECONDS = 12  # what Ray must save to be worth its start and its actors' imports
_MAX_AUTO_WORKERS = 8
_BACKLOG_PER_WORKER = 16  # finished spaces that may wait for an earlier one
_MAX_LATE_CURVES = 20  # once the time is up, only the last so many spaces get theirs

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpaceResult:
    scheduled: ScheduledSpace
    verdict: Verdict | None
    error: TunerError | None
    space: Space | None = None  # as it was tuned
    locked: bool = False  # whether it had its turn, and its lock is held
    share: float = math.inf  # the seconds that it was given
    seconds: float = 0
    messages: Sequence[Message] = ()


class _Blocked(NamedTuple):
    cause: Busy
    until: float  # after which the space is given up


@dataclass
class _Turn:
    scheduled: ScheduledSpace
    time: TimeBudget
    lock: ExitStack | None = None
    space: Space | None = None
    messages: list[Message] = field(default_factory=list)
    outcome: Future[JobOutcome] = field(default_factory=Future)
    in_actor: bool = False


class Scheduler:
    def __init__(
        self,
        spaces: Sequence[ScheduledSpace],
        load: Load,
        settings: Settings,
        executor: Executor,
        progress: Progress,
        end: float,
        exclusive: bool,
    ) -> None:
        """`end` is on the monotonic clock.

        An `exclusive` scheduler shares no space with another command, and passes over one that it
        cannot have yet. Any other keeps to the order given.
        """
        self._waiting, self._running = list(spaces), deque[_Turn]()
        self._load, self._settings, self._executor = load, settings, executor
        self._progress, self._end, self._exclusive = progress, end, exclusive
        self._blocked: dict[ScheduledSpace, _Blocked] = {}
        self._actors = 0
        self._estimated = self._taken = 1.0  # seconds, of the offline spaces that ran here

    def results(self) -> Generator[SpaceResult, None, None]:
        """In the order started. A space stays locked until the next result is asked for."""
        try:
            while self._waiting or self._running:
                if self._running and self._running[0].outcome.done():
                    with (turn := self._running.popleft()).lock or ExitStack():
                        yield self._result(turn)
                elif not self._start_next():
                    self._wait()
        finally:
            if any(turn.in_actor for turn in self._running):
                self._executor.stop_ray()
            for turn in self._running:
                if turn.lock:
                    turn.lock.close()

    def _start_next(self) -> bool:
        for scheduled in self._waiting if self._exclusive else self._waiting[:1]:
            if not self._has_room_for(scheduled):
                return False
            busy = self._blocked[scheduled].cause if scheduled in self._blocked else None
            if isinstance(busy, DeviceBusy) and all(map(is_device_locked, busy.ids)):
                continue
            if turn := self._start(scheduled):
                self._waiting.remove(scheduled)
                self._running.append(turn)
                return True
        return False

    def _has_room_for(self, scheduled: ScheduledSpace) -> bool:
        if not self._running:
            return True
        if not scheduled.capabilities.offline:  # other work would disturb its times
            return False
        if self._settings.apply and any(
            scheduled.shares_files(t.scheduled) for t in self._running
        ):
            return False  # it is tuned on top of the other's change
        backlog = len(self._running) < _BACKLOG_PER_WORKER * self._actors
        return backlog and len(self._unfinished()) < self._actors

    def _start(self, scheduled: ScheduledSpace) -> _Turn | None:
        """None if another command holds the space, the machine or the devices."""
        turn = _Turn(scheduled, TimeBudget(time.monotonic()))
        with ExitStack() as held, ExitStack() as devices:
            try:
                held.enter_context(self._lock(scheduled))
                turn.lock = held
                self._run(turn, self._load_job(turn, devices))
            except Busy as busy:
                self._block(turn, busy)
                return None
            except SPACE_ERRORS as error:
                turn.outcome.set_result(_failed(error, scheduled))
            self._blocked.pop(scheduled, None)
            turn.lock = turn.lock and held.pop_all()
        return turn

    def _block(self, turn: _Turn, cause: Busy) -> None:
        """Where the spaces keep their order, waiting must not take the time of the later ones."""
        if not self._blocked:
            _log.warning("%s: waiting, as %s", turn.scheduled.name, cause)
        now, earlier = time.monotonic(), self._blocked.get(turn.scheduled)
        until = self._end if self._exclusive else now + self._share(turn, now)
        self._blocked[turn.scheduled] = _Blocked(cause, earlier.until if earlier else until)

    def _lock(self, scheduled: ScheduledSpace) -> ExitStack:
        kind, settings = scheduled.capabilities, self._settings
        may_time_host = not (kind.offline or kind.npus or settings.address)
        return lock_space(settings.results, scheduled.name, may_time_host, not self._exclusive)

    def _load_job(self, turn: _Turn, devices: ExitStack) -> SpaceJob:
        scheduled = turn.scheduled
        if not scheduled.capabilities.offline:
            self._actors = 0  # Ray may be stopped for it
        elif count := self._actors or self._actors_that_pay(scheduled):
            self._executor.actors(count)  # its start is no part of the space's time
            self._actors, turn.in_actor = count, True
        turn.time = TimeBudget(now := time.monotonic(), self._share(turn, now))
        with captured_log() as turn.messages, watchdog(turn.time):
            job = self._load(scheduled, turn.time)
        if not scheduled.capabilities.offline:
            devices.enter_context(lock_own_devices(job.problem.backend))
        turn.space = job.problem.space
        turn.messages[:0] = job.messages
        curve = now < self._end or len(self._waiting) <= _MAX_LATE_CURVES
        return replace(job, curve=curve, messages=turn.messages)

    def _run(self, turn: _Turn, job: SpaceJob) -> None:
        scheduled = turn.scheduled
        if turn.in_actor:
            turn.outcome = self._executor.actors(self._actors).submit(
                partial(run_job_in_actor, job)
            )
            return
        progress = partial(self._progress, scheduled.name, job.options.search.max_trials)
        turn.outcome.set_result(outcome := run_job(job, self._executor, progress))
        if scheduled.capabilities.offline and outcome.verdict:
            self._estimated += scheduled.estimated_seconds
            self._taken += outcome.ended - turn.time.start

    def _actors_that_pay(self, first: ScheduledSpace) -> int:
        """For the offline spaces from this one up to the next that needs a device."""
        settings, offline = self._settings, sum(s.capabilities.offline for s in self._waiting)
        if settings.has_callers_objects:
            return 0
        if settings.workers is not None:
            return min(settings.workers, offline)
        count = min(usable_cores(), _MAX_AUTO_WORKERS, offline)
        rest = dropwhile(lambda space: space is not first, self._waiting)
        spaces = [*takewhile(lambda space: space.capabilities.offline, rest)]
        seconds = [space.estimated_seconds * self._taken / self._estimated for space in spaces]
        saved = sum(seconds) - max(*seconds, sum(seconds) / count)
        one_by_one = settings.apply and all(map(first.shares_files, spaces))
        pays = saved > _RAY_SECONDS and settings.has_time_for_ray and not one_by_one
        return count if pays or settings.address else 0

    def _share(self, turn: _Turn, now: float) -> float:
        if (left := self._end - now) == math.inf:
            return left
        others = [space for space in self._waiting if space is not turn.scheduled]
        total = left
        if turn.in_actor and all(space.capabilities.offline for space in others):
            committed = sum(max(other.time.end - now, 0) for other in self._unfinished())
            total = left * self._actors - committed
        return max(
            min(share(total, turn.scheduled.priority, [s.priority for s in others]), left), 0
        )

    def _unfinished(self) -> list[_Turn]:
        return [turn for turn in self._running if not turn.outcome.done()]

    def _wait(self) -> None:
        if self._running:
            self._progress(self._running[0].scheduled.name, None, 0, ())
            wait([turn.outcome for turn in self._unfinished()], _POLL_SECONDS, FIRST_COMPLETED)
        elif (now := time.monotonic()) < self._blocked[self._waiting[0]].until:
            time.sleep(_POLL_SECONDS)
        else:
            turn = _Turn(scheduled := self._waiting.pop(0), TimeBudget(now))
            cause = f"{scheduled.file}: the time ran out while {self._blocked[scheduled].cause}"
            turn.outcome.set_result(_failed(TunerError(cause), scheduled))
            self._running.append(turn)

    def _result(self, turn: _Turn) -> SpaceResult:
        try:
            outcome = turn.outcome.result()
        except Exception as error:  # its actor died
            outcome = _failed(TunerError(f"{turn.scheduled.file}: {error}"), turn.scheduled)
        for message in outcome.messages if turn.in_actor else ():
            _log.log(message.level, "%s", message.text)
        return SpaceResult(
            scheduled=turn.scheduled,
            verdict=outcome.verdict,
            error=outcome.error,
            space=turn.space,
            locked=turn.lock is not None,
            share=turn.time.seconds,
            seconds=outcome.ended - turn.time.start,
            messages=[*turn.messages, *outcome.messages],
        )


def _failed(error: BaseException, scheduled: ScheduledSpace) -> JobOutcome:
    return JobOutcome(error=as_error(error, scheduled.file), ended=time.monotonic())
