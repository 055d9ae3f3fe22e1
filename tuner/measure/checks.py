"""Whether a measurement's result is right, and what follows if the current candidate fails."""

import re
from dataclasses import replace
from math import isclose, isfinite
from pathlib import Path

from tuner.backends.command.output import telling_lines
from tuner.errors import TunerError
from tuner.measure.calls import CallMatcher
from tuner.measure.wrong import WrongCandidates
from tuner.records import Candidate, Failure, Measurement, Timing
from tuner.space.space import Space

OTHER_VALUES = "if their values are the cause, --allow-failing-current looks for others"

# Not the digits inside a word or a hash, which have to be the same.
_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\w.])", re.ASCII)
_NOT_FINITE = re.compile(r"\b(?:[qs]?nan[qs]?|inf(?:inity)?)j?\b|#(?:ind|qnan)", re.IGNORECASE)
# What stands before and after one that is part of a name, such as `inf-norm` or `nan=0`.
_NAME_START, _NAME_END = re.compile(r"[a-zA-Z][-.]$"), re.compile(r"[-.](?!nan|inf)[a-zA-Z]")
_LABEL_END, _VALUE_START = re.compile(r" ?[=:] ?\S"), re.compile(r"[=:] ?[-+]?$")

# The rounding error that a number leaves in others, as a share of it: two of float32's last
# places. A whole number may be a count, which leaves none; it may also be a value with no point.
_ROUNDING, _WHOLE_ROUNDING = 2e-7, 1e-9
_MAX_SCALE = 1000  # or a large sum would hide an error in a value of ordinary size


def checks_agree(check: str | None, reference: str | None, tolerance: float) -> bool:
    """`tolerance` is relative, and for numbers. At 0 the texts must be equal."""
    if check == reference or check is None or reference is None or not tolerance:
        return check == reference
    return _same_words(check, reference) and not _differing(check, reference, tolerance)


class ResultChecker:
    """Compares each `check=` with its workload's first, which must be the current one's.

    Small differences would add up over runs, so the `original` values' first counts too.
    """

    def __init__(
        self, space: Space, original: Candidate | None = None, wrong: WrongCandidates | None = None
    ) -> None:
        self._current, self._expected = space.current, dict[int, str | None]()
        self._original, self._originals, self._wrong = original, dict[int, str](), wrong
        self._workloads, self._metrics = space.workloads, dict[int, set[str]]()
        self._calls = CallMatcher(space.current)
        self._tolerance = space.tolerance
        self._has_runtime_constants = any(not constant.rebuild for constant in space.constants)

    def checked(self, measurement: Measurement) -> Measurement:
        """One workload that is wrong fails the run that timed it."""
        for index, part in (parts := measurement.by_workload()).items():
            if not isinstance(timing := part.outcome, Timing):
                break
            remembered = self._wrong and self._wrong.objection(part, timing)
            if failure := (
                self._failure(part, timing.check) or remembered or self._lacking(index, timing)
            ):
                if len(parts) > 1:
                    failure = failure.at(self._workloads[index].label)
                return replace(measurement, outcome=replace(failure, output=timing.output))
        return self._calls.matched(measurement)

    def _lacking(self, workload: int, timing: Timing) -> Failure | None:
        """A run that leaves a metric out would escape its guard."""
        usual = self._metrics.setdefault(workload, {*timing.metrics})
        if odd := sorted(usual ^ {*timing.metrics}):
            does = "does not report" if odd[0] in usual else "reports"
            return Failure("bad_time", f"it {does} {odd[0]}, unlike the first run")
        return None

    def _failure(self, measurement: Measurement, check: str | None) -> Failure | None:
        candidate, workload = measurement.candidate, measurement.workload
        if word := _not_finite(check or ""):
            cause = f"its check is {check!r:.120}, and {word} verifies nothing"
            return Failure("wrong", f"{cause}; print finite numbers, or a hash")
        expected = self._expected.setdefault(workload, check)
        agrees = checks_agree(check, expected, self._tolerance)
        if candidate == self._current:
            return None if agrees else Failure("wrong", self._unsteady(check, expected))
        if self._tolerance and check and expected and _same_words(check, expected):
            if candidate == self._original:
                self._originals.setdefault(workload, check)
            original = self._originals.get(workload, expected)
            if agrees and self._drifts(check, expected, original):
                cause = f"{_difference(check, original)} as before the first tuning"
                return Failure("wrong", f"{cause}; `tolerance` holds against that too")
            if not agrees and candidate == self._original and check == original:
                # It may be current that has drifted. A resumed run needs this result again.
                return Failure("wrong", _difference(check, expected), transient=True)
        return None if agrees else Failure("wrong", _difference(check, expected))

    def _drifts(self, check: str, current: str, original: str) -> bool:
        """Where current is already too far from the original, a candidate may go no further."""
        own, now, first = map(_numbers, (check, current, original))
        return any(
            abs(own[n] - first[n]) > abs(now[n] - first[n])
            for n in _differing(check, original, self._tolerance)
        )

    def _unsteady(self, check: str | None, expected: str | None) -> str:
        cause = f"{_difference(check, expected)} as before; `tolerance` lets numbers differ"
        if self._has_runtime_constants:
            cause += "; or else `rebuild = false` changes the result"
        return cause


def _difference(check: str | None, reference: str | None) -> str:
    return f"its check is {check!r:.120}, not {reference!r:.120}"


def _not_finite(check: str) -> str | None:
    for found in _NOT_FINITE.finditer(check):
        before, end = check[max(found.start() - 3, 0) : found.start()], found.end()
        is_label = _LABEL_END.match(check, end) and not _VALUE_START.search(before)
        if not (is_label or _NAME_START.search(before) or _NAME_END.match(check, end)):
            return found[0]
    return None


def _same_words(check: str, reference: str) -> bool:
    return _NUMBER.split(check)[::2] == _NUMBER.split(reference)[::2]


def _numbers(check: str) -> list[float]:
    return [*map(float, _NUMBER.findall(check))]


def _differing(check: str, reference: str, tolerance: float) -> list[int]:
    """The places of the numbers that differ by more than the tolerance, and than the floor."""
    ours, theirs = _NUMBER.findall(check), _NUMBER.findall(reference)
    floor = max((_floor(text, tolerance) for text in theirs), default=0)
    return [
        place
        for place, (a, b) in enumerate(zip(ours, theirs, strict=True))
        if a != b
        and not (
            isfinite(float(a)) and isclose(float(a), float(b), rel_tol=tolerance, abs_tol=floor)
        )
    ]


def _floor(number: str, tolerance: float) -> float:
    share = _WHOLE_ROUNDING if number.lstrip("+-").isdigit() else _ROUNDING
    return min(share, tolerance) * min(abs(float(number)), _MAX_SCALE)


class CurrentFails(TunerError):
    """Without the current candidate's times, no other can be judged."""

    failure: Failure


def current_fails(space: Space, failure: Failure) -> CurrentFails:
    shown = last_lines(Path(failure.log).read_text(encoding="utf-8")) if failure.log else ""
    error = CurrentFails(f"{space.file}: the current constants fail: {failure}{shown}")
    error.failure = failure
    return error


def last_lines(output: str) -> str:
    return "".join(f"\n  | {line:.200}" for line in telling_lines(output))
