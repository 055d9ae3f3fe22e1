"""How long an op may take to plan a candidate."""

import math
import time
from dataclasses import dataclass, field

from tuner.errors import OutOfTime
from tuner.records import Failure

_FIRST_SECONDS, _MIN_SECONDS = 16.0, 1.0
_FACTOR, _MIN_FACTOR = 100, 3  # times what the source's own values take
_MAX_OVERTIME_SECONDS = 2  # of planning after the deadline, which a verdict may still need


@dataclass
class Timeout:
    """How long a call may take in one run.

    It is generous, since a slow candidate may be the best. It halves with each candidate that has
    to be stopped, since then many may loop.
    """

    seconds: float = field(default_factory=lambda: _FIRST_SECONDS)
    usual_seconds: float = 0  # what the source's own values take
    deadline: float = math.inf
    overtime: float = 0
    allows_batches: bool = True

    @property
    def batch_seconds(self) -> float:
        """A batch that takes longer is asked again, one candidate at a time."""
        return _MIN_SECONDS

    def next(self) -> float:
        if self.overtime > _MAX_OVERTIME_SECONDS:
            raise OutOfTime
        wanted = max(self.seconds, _FACTOR * self.usual_seconds)
        allowed = min(wanted, (self.deadline - time.monotonic()) / 3)
        return max(allowed, _MIN_SECONDS, _MIN_FACTOR * self.usual_seconds)

    def returned(self, started: float) -> None:
        self.overtime += max(time.monotonic() - max(started, self.deadline), 0)

    def failed(self, started: float, failure: Failure) -> None:
        if started > self.deadline:  # the next candidates may well do the same
            raise OutOfTime
        if failure.kind == "timeout":
            self.seconds /= 2
