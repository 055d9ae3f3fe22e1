"""Limit a run by the wall time of the current candidate, so that no one run takes the budget."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from math import inf
from statistics import median
from threading import Lock

from tuner.records import Candidate, Measurement, Timing
from tuner.space.space import Space

_TIMES_TYPICAL, _TIMES_LONGEST = 10, 3  # the longest may have compiled, as any candidate's may
_SPARE_SECONDS = 5.0  # for a loaded machine or a cold start
_GROWTH, _RETRY_FACTOR = 4, 2
_REMEMBERED = 15


class RunTimeouts:
    """How long a run may take on each workload.

    A `run` that compiles may find the current candidate in a cache, and no other. So the limit
    grows while all others time out, and the first to end shows what they need.
    """

    def __init__(self, space: Space) -> None:
        self._current = space.current
        self._most = space.command.timeout if space.command else inf
        self._latest: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))
        self._longest: dict[int, float] = {}
        self._timed_out: set[Candidate] = set()
        self._spare: float | None = None  # known once another candidate has ended
        self._lock = Lock()

    def add(self, measurements: Iterable[Measurement]) -> None:
        with self._lock:
            for taken in measurements:
                index, seconds = taken.workload, taken.seconds
                if not isinstance(taken.outcome, Timing):
                    if taken.outcome.kind == "timeout" and taken.candidate != self._current:
                        self._timed_out.add(taken.candidate)
                elif taken.candidate == self._current:
                    self._latest[index].append(seconds)
                    self._longest[index] = max(self._longest.get(index, 0), seconds)
                elif self._spare is None:
                    extra = seconds - self._longest.get(index, seconds)
                    self._spare = max(_SPARE_SECONDS, _TIMES_LONGEST * extra)

    def limit(self, workload: int) -> float:
        """Infinite where the space's own `timeout` is no longer."""
        with self._lock:
            if workload not in self._longest:
                return inf
            spare = self._spare or _SPARE_SECONDS * _GROWTH ** max(len(self._timed_out) - 1, 0)
            typical, longest = median(self._latest[workload]), self._longest[workload]
            limit = spare + max(_TIMES_TYPICAL * typical, _TIMES_LONGEST * longest)
            return limit if limit < self._most else inf

    def was_too_short(self, workload: int, seconds: float) -> bool:
        """Whether other candidates have since been seen to need far more than such a limit."""
        grown = self._spare is not None and self._spare > _SPARE_SECONDS
        return grown and min(self.limit(workload), self._most) > _RETRY_FACTOR * seconds

    def excuses(self, control: Measurement, limit: float) -> bool:
        """Whether a control was so slow that the run before it had too short a limit."""
        return _TIMES_LONGEST * control.seconds > limit

    def explained(self, taken: Measurement, limit: float) -> Measurement:
        """Say where the limit came from, if the run went over it."""
        if not (taken.fault and taken.fault.kind == "timeout" and limit < inf):
            return taken
        with self._lock:
            typical = median(self._latest[taken.workload])
        cause = (
            f"it took over {limit:.1f} s, which is {_TIMES_TYPICAL} times the {typical:.3g} s of "
            f"the current constants and {limit - _TIMES_TYPICAL * typical:.0f} s more"
        )
        return replace(taken, outcome=replace(taken.fault, cause=cause))
