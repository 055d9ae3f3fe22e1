"""Tell what it means that a device ran another plan than the host's, and when that ends the run.

The built-in operator keeps its plan whatever the candidate. Under a stand-in that is wrong, the
device's plan follows the candidate, but is not the host's.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace

from tuner.errors import TunerError
from tuner.records import Candidate, Failure, Timing
from tuner.space.space import Space

_MAX_UNPROVEN = 3  # candidates with a mismatch, before any has been seen to change the plan


class Mismatches:
    """Those of one stage. One costs only its candidate, once another's new plan has run."""

    def __init__(self, space: Space, build_of: Callable[[Candidate], Hashable]) -> None:
        self._space, self._build_of = space, build_of
        self._proven: set[Hashable] = set()  # the builds that ran a changed plan
        self._first: dict[Candidate, Failure] = {}
        self.has_others = False  # whether any candidate but current has been timed

    @property
    def is_proven(self) -> bool:
        return bool(self._proven)

    def add(self, candidate: Candidate, timing: Timing) -> None:
        self.has_others |= candidate != self._space.current
        if timing.plan_check and timing.plan_check.changed:
            self._proven.add(self._build_of(candidate))

    def explained(self, candidate: Candidate, failure: Failure) -> Failure:
        """For any candidate but current, whose own plan the device has run."""
        if not failure.plan_check:
            return failure
        built_in = failure.plan_check.as_current and self._build_of(candidate) not in self._proven
        failure = replace(failure, cause=f"{failure.cause}: {culprit(self._space, built_in)}")
        self._first.setdefault(candidate, failure)
        if len(self._first) >= _MAX_UNPROVEN:
            self.refuse_unproven()
        return failure

    def refuse_unproven(self) -> None:
        """A `kept` would say that the candidates had been tried."""
        if self._first and not self._proven:
            candidate, failure = next(iter(self._first.items()))
            raise mismatch_error(self._space, self._space.text_of(candidate), failure)


def culprit(space: Space, built_in: bool) -> str:
    if built_in:
        return "the built-in operator ran, or a build that lacks the patch"
    real = "CANN" if space.op and space.op.is_compiled else "the C++, the port,"
    return f"our stand-in for {real} is wrong, or the chip differs from its `[platform]`"


def mismatch_error(space: Space, values: str, failure: Failure) -> TunerError:
    log = f" (see {failure.log})" if failure.log else ""
    return TunerError(
        f"{space.file}: the device did not run the plan of {values}: {failure.cause}{log}"
    )
