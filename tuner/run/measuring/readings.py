"""What a worker's reply means: a time, a wrong result, or the end of the run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tuner.confirm.checks import checks_agree
from tuner.errors import TunerError
from tuner.records import Failure, Measurement, Timing
from tuner.space.space import Space

_LINES_SHOWN = 12


class CurrentFails(TunerError):
    """Without the current candidate's times, no other can be judged."""

    def __init__(self, message: str, failure: Failure | None = None) -> None:
        super().__init__(message)
        self.failure = failure


class Checker:
    """The current candidate must meet each workload first, as the others are held to its check."""

    def __init__(self, space: Space) -> None:
        self._current, self._expected = space.current, dict[int, str | None]()
        self._tolerance = space.command.tolerance if space.command else 0
        self._loose = any(not each.rebuild for each in space.constants)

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
            cause += "; or else `rebuild = false` changes the result" * self._loose
        return replace(measurement, outcome=Failure("wrong", cause, output=timing.output))


def decisive(reply: Sequence[Measurement]) -> list[Measurement]:
    """Those that were asked for, up to the first failure.

    A control that failed counts only at the end, as otherwise another device took over.
    """
    last = reply[-1]
    if last.control and isinstance(last.outcome, Failure):
        return [last]
    asked = [each for each in reply if not each.control]
    failed = (n for n, each in enumerate(asked, start=1) if isinstance(each.outcome, Failure))
    return asked[: next(failed, None)]


def located(space: Space, measurement: Measurement, failure: Failure) -> Failure:
    if failure.kind == "build":
        return failure
    return replace(
        failure, cause=f"{space.workloads[measurement.workload].label}: {failure.cause}"
    )


def current_fails(space: Space, failure: Failure) -> CurrentFails:
    shown = last_lines(Path(failure.log).read_text(encoding="utf-8")) if failure.log else ""
    return CurrentFails(f"{space.file}: the current constants fail: {failure}{shown}", failure)


def last_lines(output: str) -> str:
    return "".join(f"\n  | {line:.200}" for line in output.splitlines()[-_LINES_SHOWN:])
