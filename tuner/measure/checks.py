"""Whether a measurement's result is right, and what follows if the current candidate fails."""

import re
from dataclasses import replace
from math import isclose
from pathlib import Path

from tuner.errors import TunerError
from tuner.records import Failure, Measurement, Timing
from tuner.space.space import Space

_LINES_SHOWN = 12
# Not the digits inside a word or a hash, which have to be the same.
_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\w.])", re.ASCII)


def checks_agree(first: str | None, second: str | None, tolerance: float) -> bool:
    """`tolerance` is relative, and for numbers. At 0 the texts must be equal."""
    if first == second or first is None or second is None or not tolerance:
        return first == second
    ours, theirs = _NUMBER.split(first), _NUMBER.split(second)
    return ours[::2] == theirs[::2] and all(
        isclose(float(a), float(b), rel_tol=tolerance)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


class ResultChecker:
    """Compares each `check=` with its workload's first, which must be the current one's."""

    def __init__(self, space: Space) -> None:
        self._current, self._expected = space.current, dict[int, str | None]()
        self._tolerance = space.command.tolerance if space.command else 0
        self._has_runtime_constants = any(not constant.rebuild for constant in space.constants)

    def checked(self, measurement: Measurement) -> Measurement:
        timing = measurement.outcome
        if not isinstance(timing, Timing):
            return measurement
        expected = self._expected.setdefault(measurement.workload, timing.check)
        if checks_agree(timing.check, expected, self._tolerance):
            return measurement
        cause = f"its check is {timing.check!r:.120}, not {expected!r:.120}"
        if measurement.candidate == self._current:
            cause += " as before; `tolerance` lets numbers differ"
            if self._has_runtime_constants:
                cause += "; or else `rebuild = false` changes the result"
        return replace(measurement, outcome=Failure("wrong", cause, output=timing.output))


class CurrentFails(TunerError):
    """Without the current candidate's times, no other can be judged."""

    failure: Failure


def current_fails(space: Space, failure: Failure) -> CurrentFails:
    shown = last_lines(Path(failure.log).read_text(encoding="utf-8")) if failure.log else ""
    error = CurrentFails(f"{space.file}: the current constants fail: {failure}{shown}")
    error.failure = failure
    return error


def last_lines(output: str) -> str:
    return "".join(f"\n  | {line:.200}" for line in output.splitlines()[-_LINES_SHOWN:])
