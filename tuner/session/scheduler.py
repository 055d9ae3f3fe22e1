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
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tuner.errors import TunerError
from tuner.measure.executor import Executor
from tuner.measure.problem import TimeBudget
from tuner.records import Candidate
from tuner.session.job import (
    SPACE_ERRORS,
    JobOutcome,
    SpaceJob,
    Task,
    Turn,
    as_error,
    no_progress,
    run_job,
    run_job_in_actor,
    run_task_in_actor,
    watchdog,
)
from tuner.session.locking import lock_own_devices, lock_space
from tuner.session.messages import Message, captured_log
from tuner.session.night.offer import Offer
from tuner.session.schedule import ScheduledSpace, share
from tuner.session.settings import Settings
from tuner.session.workers import actors_that_pay
from tuner.space.index import SpaceIndex
from tuner.space.space import Space
from tuner.store.locks import Busy, DeviceBusy, is_device_locked
from tuner.verdict import Verdict

if TYPE_CHECKING:
    from tuner.measure.ray.processes import ActorPool

Progress = Callable[[str, int | None, int, Candidate], None]
"""Takes a space's name, the most trials that it can have if known, those done, and the best."""
Load = Callable[[ScheduledSpace, TimeBudget], SpaceJob | Task]

_POLL_SECONDS = 0.2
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
    offer: Offer | None = None
    unchanged: bool = False
    skipped: str | None = None


class _Blocked(NamedTuple):
    cause: Busy
    until: float  # after which the space is given up


@dataclass(eq=False)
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

        An `exclusive` scheduler shares no space with another command, passes over one that it
        cannot have yet, and gives results as they come. Any other keeps to the order given.
        """
        self._waiting, self._running = list(spaces), deque[_Turn]()
        self._load, self._settings, self._executor = load, settings, executor
        self._progress, self._end, self._exclusive = progress, end, exclusive
        self._blocked: dict[ScheduledSpace, _Blocked] = {}
        self._index = SpaceIndex()
        self.actors = 0  # how many there are for offline spaces
        self._estimated = self._taken = 1.0  # seconds, of the offline spaces that ran here

    def results(self) -> Generator[SpaceResult, None, None]:
        """A space stays locked until the next result is asked for."""
        try:
            while self._waiting or self._running:
                due = islice(self._running, None if self._exclusive else 1)
                if turn := next((turn for turn in due if turn.outcome.done()), None):
                    self._running.remove(turn)
                    with turn.lock or ExitStack():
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
            if self._settings.apply and any(
                scheduled.shares_files(turn.scheduled) for turn in self._running
            ):
                continue  # it is tuned on top of the other's change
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
        backlog = len(self._running) < _BACKLOG_PER_WORKER * self.actors
        return backlog and len(self._unfinished()) < self.actors

    def _start(self, scheduled: ScheduledSpace) -> _Turn | None:
        """None if another command holds the space, the machine or the devices."""
        turn = _Turn(scheduled, TimeBudget(time.monotonic()))
        with ExitStack() as held, ExitStack() as devices:
            try:
                held.enter_context(self._lock(scheduled))
                turn.lock = held
                self._run(turn, devices)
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

    def _run(self, turn: _Turn, devices: ExitStack) -> None:
        scheduled = turn.scheduled
        pool = self._pool_for(scheduled)  # its start is no part of the space's time
        self.actors, turn.in_actor = len(pool or ()), pool is not None
        turn.time = TimeBudget(now := time.monotonic(), self._share(turn, now))
        with captured_log() as turn.messages, watchdog(turn.time):
            job = self._load(scheduled, turn.time)
        curve = now < self._end or len(self._waiting) <= _MAX_LATE_CURVES
        progress = partial(self._progress, scheduled.name)
        if isinstance(job, SpaceJob):
            if not scheduled.capabilities.offline:
                devices.enter_context(lock_own_devices(job.problem.backend))
            turn.space, turn.messages[:0] = job.problem.space, job.messages
            job = replace(job, curve=curve, messages=turn.messages, index=self._index)
            if pool:  # once only, as its deadlines were set when it was loaded
                turn.outcome = pool.submit(partial(run_job_in_actor, job), attempts=1)
                return
            outcome = run_job(
                job, self._executor, partial(progress, job.options.search.max_trials)
            )
        elif pool:
            given = Turn(turn.time, self._end, curve, no_progress)
            turn.outcome = pool.submit(partial(run_task_in_actor, job, given, time.time()))
            return
        else:
            outcome = job(Turn(turn.time, self._end, curve, progress), self._executor)
        turn.outcome.set_result(outcome)
        if scheduled.capabilities.offline and outcome.verdict and not outcome.unchanged:
            self._estimated += scheduled.estimated_seconds
            self._taken += outcome.ended - turn.time.start

    def _pool_for(self, scheduled: ScheduledSpace) -> "ActorPool | None":
        """A night's tasks go to every node that shares the files. Loaded jobs stay here."""
        settings = self._settings
        if not scheduled.capabilities.offline:  # Ray may be stopped for it
            return None
        if self.actors:
            return self._executor.actors(self.actors)
        correction = self._taken / self._estimated
        if not (count := actors_that_pay(scheduled, self._waiting, settings, correction)):
            return None
        if not (self._exclusive and settings.address):
            return self._executor.actors(count)
        read = {folder for space in self._waiting for folder in space.folders}
        return self._executor.actors(settings.workers and count, settings.results, sorted(read))

    def _share(self, turn: _Turn, now: float) -> float:
        if (left := self._end - now) == math.inf:
            return left
        others = [space for space in self._waiting if space is not turn.scheduled]
        total = left
        if turn.in_actor and all(space.capabilities.offline for space in others):
            committed = sum(max(other.time.end - now, 0) for other in self._unfinished())
            total = left * self.actors - committed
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
            offer=outcome.offer,
            unchanged=outcome.unchanged,
            skipped=outcome.skipped,
        )


def _failed(error: BaseException, scheduled: ScheduledSpace) -> JobOutcome:
    return JobOutcome(error=as_error(error, scheduled.file), ended=time.monotonic())
